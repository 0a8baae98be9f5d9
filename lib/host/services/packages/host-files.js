'use strict';

// Where the host's own program is, so that fromFile() never takes its folder for a plugin's.

const { readFileSync, realpathSync } = require('node:fs');
const path = require('node:path');
const { isMainThread } = require('node:worker_threads');

/** With one of these there is no main file, and all other arguments are the program's own. */
const EVAL_FLAG = /^(?:-e|-p|-pe|--eval|--print)(?:=|$)/;

/** @returns {string[]} The process's. A report is slow to make, so it is the last resort. */
function commandLine() {
  if (process.platform === 'linux') return readFileSync('/proc/self/cmdline', 'utf8').split('\0');
  return /** @type {any} */ (process.report.getReport()).header.commandLine;
}

/** The file that Node was started with, as it was typed. */
function processScript() {
  if (process.execArgv.some((flag) => EVAL_FLAG.test(flag))) return undefined;
  if (isMainThread) return process.argv[1];
  // A Worker's `argv` is its own.
  return commandLine().slice(1).find((word) => !word.startsWith('-') && !process.execArgv.includes(word));
}

/** @param {string | undefined} script As Node takes it: it may be a link or a folder, or lack its extension. */
const mainFileOf = (script) => script && require.resolve(path.resolve(script));

const FINDERS = [
  () => mainFileOf(processScript()),
  () => (isMainThread ? undefined : mainFileOf(process.argv[1])),
  // A process manager may load the program as the main module, and leave `argv` alone.
  () => require.main?.filename,
  // Whatever started it, a folder in which this library is installed is the program's.
  () => __filename,
];

/** @type {string[] | undefined} */
let found;

/** @returns {string[]} Real paths. */
function hostFiles() {
  return (found ??= FINDERS.flatMap((find) => {
    try {
      const file = find();
      return file ? [realpathSync.native(file)] : [];
    } catch {
      // There is no such file, or the host may not read it, and so no guest can.
      return [];
    }
  }));
}

module.exports = { hostFiles };
