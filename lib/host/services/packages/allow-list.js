'use strict';

// The `allow` option: the listed packages, and all that they declare they depend on.

const path = require('node:path');
const { remember } = require('./disk-cache');
const { manifestIn } = require('./manifests');

/**
 * Why a package is admitted: `name` leads to it from the folder `from`.
 * @typedef {object} Admission
 * @property {string} name
 * @property {string} from
 * @property {Admission} [dependent] That of `from`, unless the name is listed.
 */

/** @param {string} specifier */
function packageNameOf(specifier) {
  return specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/');
}

class AllowList {
  #root;
  #names;
  /** Where listed names were asked for. @type {Map<string, Admission>} */
  #starts = new Map();
  /** By real path, as of the last refresh(). @type {Map<string, Admission>} */
  #admitted = new Map();

  /**
   * @param {import('./root-folder').RootFolder} root
   * @param {string[]} names
   */
  constructor(root, names) {
    this.#root = root;
    this.#names = new Set(names);
    for (const name of names) this.#starts.set(`${name}\0${root.path}`, { name, from: root.path });
  }

  /**
   * Whether code in `folder` may ask for a package by name. Asking admits the copy that it sees.
   * @param {string} specifier
   * @param {string} folder
   */
  admitsImport(specifier, folder) {
    const name = packageNameOf(specifier);
    if (this.#names.has(name)) {
      const found = this.#find(name, folder);
      if (found !== undefined && found !== this.#find(name, this.#root.path)) this.#starts.set(`${name}\0${folder}`, { name, from: folder });
      return true;
    }
    // A package's own imports are judged by the file that they lead to.
    return specifier.startsWith('#') || this.#admitsAny([...this.#root.upFrom(folder)]);
  }

  /** @param {string} real */
  admitsFile(real) {
    const folder = this.#root.packageFolderOf(real);
    return folder === undefined || this.#admitsAny([folder]);
  }

  /** @returns {Map<string, unknown>} By the real path of each package that is admitted now. */
  refresh() {
    return (this.#admitted = remember(`allow\0${this.#root.key}\0${[...this.#starts.keys()].join('\0')}`, () => {
      const admitted = new Map();
      const pending = [...this.#starts.values()];
      for (const wanted of pending) {
        const folder = this.#find(wanted.name, wanted.from);
        if (folder === undefined || admitted.has(folder)) continue;
        admitted.set(folder, wanted);
        for (const name of this.#dependenciesOf(folder)) pending.push({ name, from: folder, dependent: wanted });
      }
      return admitted;
    }));
  }

  /** @param {string[]} folders */
  #admitsAny(folders) {
    if (folders.some((folder) => this.#stillHolds(folder, this.#admitted.get(folder)))) return true;
    const admitted = this.refresh();
    return folders.some((folder) => admitted.has(folder));
  }

  /**
   * Checks one chain of dependencies, which costs far less than refresh().
   * @param {string} folder
   * @param {Admission | undefined} admission
   * @returns {boolean}
   */
  #stillHolds(folder, admission) {
    if (!admission) return false;
    const { name, from, dependent } = admission;
    if (this.#find(name, from) !== folder) return false;
    return !dependent || (this.#dependenciesOf(from).includes(name) && this.#stillHolds(from, dependent));
  }

  /** @param {string} folder */
  #dependenciesOf(folder) {
    const { dependencies, optionalDependencies, peerDependencies } = manifestIn(this.#root, folder) ?? {};
    return Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies });
  }

  /**
   * @param {string} name
   * @param {string} from
   */
  #find(name, from) {
    return remember(`package\0${this.#root.key}\0${from}\0${name}`, () => {
      for (const parent of this.#root.upFrom(from)) {
        const folder = this.#root.locate(path.join(parent, 'node_modules', name));
        if (folder !== undefined) return folder;
      }
      return undefined;
    });
  }
}

module.exports = { AllowList, packageNameOf };
