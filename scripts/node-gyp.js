'use strict';
// Runs node-gyp, which npm puts on the PATH of a package's scripts.
const { spawnSync } = require('node:child_process');
const { existsSync } = require('node:fs');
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
 * Ends this process if the command fails.
 * @param {string} command
 */
function run(command) {
  const { status } = spawnSync(command, { cwd: root, shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

/** @param {string} action */
function nodeGyp(action) {
  useOwnHeaders();
  run(`node-gyp ${action} --jobs ${process.env.JOBS || 'max'} --loglevel=error`);
}

module.exports = { nodeGyp, root, run, useOwnHeaders };
