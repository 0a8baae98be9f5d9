'use strict';
// Makes a checkout ready to run: installs what is missing, and builds what has changed.
const { existsSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { version } = require('../package.json');
const { nodeGyp, root, run } = require('./node-gyp');

/** @param {string} path */
const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

let hasSpoken = false;

function sayBusy() {
  if (!hasSpoken) console.error('Building green-threads. The first time takes a minute or two.');
  hasSpoken = true;
}

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  sayBusy();
  run('npm ci --ignore-scripts --include=dev');
}

const sources = readdirSync(join(root, 'src'), { recursive: true }).sort().map((file) => `src/${file}`);
const configurationPath = join(root, 'build', 'configured-for');
const configuration = [process.version, version, modified('binding.gyp'), ...sources].join('\n');
if (!existsSync(configurationPath) || readFileSync(configurationPath, 'utf8') !== configuration) {
  sayBusy();
  nodeGyp('configure');
  mkdirSync(join(root, 'build'), { recursive: true });
  writeFileSync(configurationPath, configuration);
}
const built = modified('build/Release/green_threads.node');
if (['build/configured-for', ...sources].some((path) => modified(path) > built)) {
  sayBusy();
  nodeGyp('build');
}
