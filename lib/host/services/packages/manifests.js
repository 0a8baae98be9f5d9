'use strict';

// The package.json files under a root.

const path = require('node:path');
const { coded } = require('../../../rpc/errors');
const { remember } = require('./disk-cache');

/** @typedef {Record<string, any>} Manifest */
/** @typedef {import('./root-folder').RootFolder} RootFolder */

/**
 * @param {RootFolder} root
 * @param {string} folder
 * @returns {Manifest | undefined}
 */
function manifestIn(root, folder) {
  return remember(`manifest\0${root.key}\0${folder}`, () => {
    const file = root.locate(path.join(folder, 'package.json'));
    const text = file && root.readText(file);
    if (text === undefined) return undefined;
    try {
      return { ...JSON.parse(text) };
    } catch {
      // The parser's message quotes the file, which a link may make any file under the root.
      throw coded('ERR_INVALID_PACKAGE_CONFIG', `${path.join(folder, 'package.json')} is not valid JSON`);
    }
  });
}

/**
 * @param {RootFolder} root
 * @param {string} file
 * @returns {Manifest}
 */
function governingManifest(root, file) {
  for (const folder of root.upFrom(path.dirname(file))) {
    if (path.basename(folder) === 'node_modules') break;
    const manifest = manifestIn(root, folder);
    if (manifest) return manifest;
  }
  return {};
}

module.exports = { governingManifest, manifestIn };
