'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { loadBinary } = require('../../lib/host/native/binary');
const manifest = require('../../package.json');
const { root } = require('./child');
const { makeFolder } = require('./folder');

/** Another installed copy of the package, until the test ends. It has a binary unless `files` are given. */
function copyOfPackage(files = { 'build/Release/green_threads.node': fs.readFileSync(loadBinary().path) }) {
  const folder = makeFolder({ 'package.json': manifest, 'node_modules': { linkTo: path.join(root, 'node_modules') }, ...files });
  for (const name of ['lib', 'scripts']) fs.cpSync(path.join(root, name), path.join(folder, name), { recursive: true });
  return folder;
}

module.exports = { copyOfPackage };
