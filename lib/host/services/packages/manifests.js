'use strict';

// The package.json files under a root, each read once.

const path = require('node:path');
const { coded } = require('../../../rpc/errors');

/** @typedef {Record<string, any>} Manifest */

class Manifests {
  #root;
  /** @type {Map<string, Manifest | undefined>} Keyed by real path, so a guest cannot grow it. */
  #byFolder = new Map();

  /** @param {import('./root-folder').RootFolder} root */
  constructor(root) {
    this.#root = root;
  }

  /**
   * @param {string} folder
   * @returns {Manifest | undefined}
   */
  in(folder) {
    const real = this.#byFolder.has(folder) ? folder : this.#root.locate(folder);
    if (real === undefined) return undefined;
    if (!this.#byFolder.has(real)) this.#byFolder.set(real, this.#read(real));
    return this.#byFolder.get(real);
  }

  /**
   * @param {string} file
   * @returns {Manifest}
   */
  governing(file) {
    for (const folder of this.#root.upFrom(path.dirname(file))) {
      if (path.basename(folder) === 'node_modules') break;
      const manifest = this.in(folder);
      if (manifest) return manifest;
    }
    return {};
  }

  /** @param {string} folder */
  #read(folder) {
    const file = this.#root.locate(path.join(folder, 'package.json'));
    const text = file && this.#root.readText(file);
    if (text === undefined) return undefined;
    try {
      return { ...JSON.parse(text) };
    } catch {
      // The parser's message quotes the file, which a link may make any file under the root.
      throw coded('ERR_INVALID_PACKAGE_CONFIG', `${path.join(folder, 'package.json')} is not valid JSON`);
    }
  }
}

module.exports = { Manifests };
