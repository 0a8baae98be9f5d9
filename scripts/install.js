'use strict';
// The install script: builds from source, unless a binary that works is there.
const { spawnSync } = require('node:child_process');
const { rmSync } = require('node:fs');
const { join } = require('node:path');
const { nodeGyp, root } = require('./node-gyp');

/** @param {'ignore' | 'inherit'} stdio */
const loads = (stdio) => spawnSync(process.execPath, [join(root, 'lib', 'host', 'native', 'binding.js')], { stdio }).status === 0;

function hasBinary() {
  if (loads('ignore')) return true;
  // A build for another Node hides the prebuilt binary for this one.
  rmSync(join(root, 'build'), { recursive: true, force: true });
  return loads('ignore');
}

if (process.env.npm_config_build_from_source === 'true' || !hasBinary()) {
  console.error('Building green-threads from source, which takes a minute or two.');
  nodeGyp('rebuild');
  if (!loads('inherit')) process.exitCode = 1;
}
