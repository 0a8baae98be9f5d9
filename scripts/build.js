'use strict';
// Makes a checkout ready to run: installs what is missing, and builds what has changed.
const { spawnSync } = require('node:child_process');
const { existsSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const root = join(__dirname, '..');

/** @param {string} command */
function run(command) {
  const { status } = spawnSync(command, { cwd: root, shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

/** @param {string} path */
const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  run('npm ci --ignore-scripts --include=dev');
}

const sources = readdirSync(join(root, 'src'), { recursive: true }).sort().map((file) => `src/${file}`);
const stampPath = join(root, 'build', 'configured-for');
const stamp = [process.version, modified('binding.gyp'), ...sources].join('\n');
if (!existsSync(stampPath) || readFileSync(stampPath, 'utf8') !== stamp) {
  run('node-gyp configure --loglevel=error');
  mkdirSync(join(root, 'build'), { recursive: true });
  writeFileSync(stampPath, stamp);
}
const built = modified('build/Release/green_threads.node');
if (['build/configured-for', ...sources].some((path) => modified(path) > built)) {
  run('node-gyp build --jobs max --loglevel=error');
}
