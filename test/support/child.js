'use strict';

const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const path = require('node:path');
const { childTimeoutMs } = require('./system');

const root = path.join(__dirname, '..', '..');

/** V8 may print this before it reports a fatal allocation, for which the guest is abandoned. The host's exit may cut it short. */
const V8_REPORT = /^\s*<--- Last few GCs --->[^]*?(<--- JS stacktrace --->\s*|$)/;

/** Runs Node to its end. A child that hangs is killed, and shows as `signal: 'SIGKILL'`. */
function runNode(args, { cwd = root, env, timeoutMs = childTimeoutMs } = {}) {
  const options = {
    cwd,
    env: { ...process.env, ...env },
    timeout: timeoutMs,
    killSignal: 'SIGKILL',
    maxBuffer: 64 * 1024 * 1024,
  };
  return new Promise((resolve) => {
    const child = execFile(process.execPath, args, options, (_error, stdout, stderr) => {
      resolve({ code: child.exitCode, signal: child.signalCode, stdout, stderr });
    });
  });
}

/** Source that calls `main(library, input)`. It closes over nothing, and `require` is in scope. */
function programOf(main, input) {
  return `(${main})(require(${JSON.stringify(root)}), ${JSON.stringify(input)});`;
}

/** Runs `main(library, input)` in a process of its own. */
function runChild(main, { input, flags = [], ...options } = {}) {
  return runNode([...flags, '-e', programOf(main, input)], options);
}

/** The same, for a child that must end cleanly. Gives the value that `main` resolved to. */
async function resultOfChild(main, options) {
  const printing = `async (...args) => console.log(JSON.stringify(await (${main})(...args)))`;
  const { stdout, ...ending } = await runChild(printing, options);
  assert.deepEqual(ending, { code: 0, signal: null, stderr: '' });
  return JSON.parse(stdout);
}

module.exports = { V8_REPORT, programOf, resultOfChild, root, runChild, runNode };
