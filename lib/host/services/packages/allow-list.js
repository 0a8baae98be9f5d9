'use strict';

// The `allow` option: the listed packages, and all that they declare they depend on.

const path = require('node:path');

/** @param {string} specifier */
function packageNameOf(specifier) {
  return specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/');
}

class AllowList {
  #root;
  #manifests;
  #names;
  /** @type {Set<string>} Real paths. */
  #folders = new Set();

  /**
   * @param {import('./root-folder').RootFolder} root
   * @param {import('./manifests').Manifests} manifests
   * @param {string[]} names
   */
  constructor(root, manifests, names) {
    this.#root = root;
    this.#manifests = manifests;
    this.#names = new Set(names);
    for (const name of names) this.#admit(name, root.path);
  }

  /**
   * Whether code in `folder` may ask for a package by name. Asking admits the copy that it sees.
   * @param {string} specifier
   * @param {string} folder
   */
  admitsImport(specifier, folder) {
    const name = packageNameOf(specifier);
    if (this.#names.has(name)) {
      this.#admit(name, folder);
      return true;
    }
    if (specifier.startsWith('#')) return true;
    // A package's own imports are judged by the file that they lead to.
    return [...this.#root.upFrom(folder)].some((parent) => this.#folders.has(parent));
  }

  /** @param {string} real */
  admitsFile(real) {
    const folder = this.#root.packageFolderOf(real);
    return folder === undefined || this.#folders.has(folder);
  }

  /**
   * @param {string} name
   * @param {string} from
   */
  #admit(name, from) {
    const pending = [{ name, from }];
    for (const wanted of pending) {
      const folder = this.#find(wanted.name, wanted.from);
      if (folder === undefined || this.#folders.has(folder)) continue;
      this.#folders.add(folder);
      const manifest = this.#manifests.in(folder) ?? {};
      const { dependencies, optionalDependencies, peerDependencies } = manifest;
      for (const needed in { ...dependencies, ...optionalDependencies, ...peerDependencies }) {
        pending.push({ name: needed, from: folder });
      }
    }
  }

  /**
   * @param {string} name
   * @param {string} from
   */
  #find(name, from) {
    for (const parent of this.#root.upFrom(from)) {
      const folder = this.#root.locate(path.join(parent, 'node_modules', name));
      if (folder !== undefined) return folder;
    }
    return undefined;
  }
}

module.exports = { AllowList, packageNameOf };
