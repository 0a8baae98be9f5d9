'use strict';
// Runs before the package is packed, as it is when installed from a git URL. The binary that was just
// built goes into the tarball, so that installing it takes no script: many package managers run none.
const { copyFileSync, existsSync, mkdirSync } = require('node:fs');
const { join } = require('node:path');
const { root } = require('./node-gyp');

const built = join(root, 'build', 'Release', 'green_threads.node');
if (existsSync(built)) {
  const folder = join(root, 'prebuilds', `${process.platform}-${process.arch}`);
  mkdirSync(folder, { recursive: true });
  copyFileSync(built, join(folder, `green-threads.abi${process.versions.modules}.node`));
}
