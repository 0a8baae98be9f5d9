'use strict';

// Whether a file's folder is its own, or also holds other plugins or the host's program.

const path = require('node:path');
const { hostFiles } = require('./host-files');
const { manifestIn } = require('./manifests');
const { RootFolder } = require('./root-folder');

/**
 * @param {unknown} field Paths, perhaps under conditions or in arrays.
 * @returns {string[]}
 */
const pathsIn = (field) => (typeof field === 'string' ? [field] : Object.values(field ?? {}).flatMap(pathsIn));

/**
 * @param {RootFolder} root
 * @param {string} file
 */
function isNamedByManifest(root, file) {
  try {
    const { main, module, browser, exports } = manifestIn(root, root.path) ?? {};
    const named = pathsIn([main, module, exports, typeof browser === 'string' && browser]);
    return named.some((name) => ['', '.js', '.mjs', '.cjs'].some((extension) => root.locate(path.join(root.path, name + extension)) === file));
  } catch {
    // A package.json that cannot be read names nothing, and may well be someone else's.
    return false;
  }
}

/**
 * @param {string} file A real path.
 * @returns {string | undefined} Why its folder is not its own, if it is not.
 */
function whyFolderIsShared(file) {
  const root = new RootFolder(path.dirname(file));
  if (!/^(?:index|main)$/i.test(path.parse(file).name) && !isNamedByManifest(root, file)) return "it is not its folder's entry point";
  return hostFiles().some((own) => root.holds(own)) ? "its folder holds the host's own program" : undefined;
}

module.exports = { whyFolderIsShared };
