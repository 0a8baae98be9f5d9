'use strict';
// Runs node-gyp, which npm puts on the PATH of a package's scripts.
const { spawnSync } = require('node:child_process');
const { existsSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const root = join(__dirname, '..');

/** Prefers the headers that came with the running Node: they fit it, and need no download. */
function useOwnHeaders() {
  const prefix = join(process.execPath, '..', '..');
  if (!process.env.npm_config_nodedir && existsSync(join(prefix, 'include', 'node', 'common.gypi'))) {
    process.env.npm_config_nodedir = prefix;
  }
}

/**
 * Says nothing unless the command fails. Then it prints the command's log, and ends this process.
 * @param {string} command
 */
function run(command) {
  const { status, stdout, error } = spawnSync(`${command} 2>&1`, { cwd: root, shell: true, encoding: 'utf8', maxBuffer: Infinity });
  if (status === 0) return;
  // Not console.error(), whose write to a pipe may be cut short by the exit.
  writeFileSync(2, `${error ?? stdout}\ngreen-threads: \`${command}\` failed.\n`);
  process.exit(status ?? 1);
}

/** @param {string} action */
function nodeGyp(action) {
  useOwnHeaders();
  run(`node-gyp ${action} --jobs ${process.env.JOBS || 'max'} --loglevel=error`);
}

module.exports = { nodeGyp, root, run, useOwnHeaders };
