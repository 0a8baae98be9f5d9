'use strict';
// What `fs` says of a file. Links have been followed, and times and owners are the host's secret.
const { S_IFDIR, S_IFREG } = require('./constants');

const IS_FOLDER = Symbol('isFolder');

class Kind {
  /** @param {boolean} isFolder */
  constructor(isFolder) {
    Object.defineProperty(this, IS_FOLDER, { value: isFolder });
  }

  isDirectory() {
    return Reflect.get(this, IS_FOLDER);
  }

  isFile() {
    return !this.isDirectory();
  }
}
for (const name of ['isBlockDevice', 'isCharacterDevice', 'isFIFO', 'isSocket', 'isSymbolicLink']) Reflect.set(Kind.prototype, name, () => false);

/** Packages tell files apart by this number. @param {string} path */
function inodeOf(path) {
  let hash = 1;
  for (let i = 0; i < path.length; i++) hash = (hash * 257 + path.charCodeAt(i)) % 35184372088777;
  return hash;
}

class Stats extends Kind {
  /**
   * @param {{ path: string, isFolder: boolean, size: number }} entry
   * @param {boolean} [bigint]
   */
  constructor({ path, isFolder, size }, bigint) {
    super(isFolder);
    const mode = isFolder ? S_IFDIR | 0o555 : S_IFREG | 0o444;
    const numbers = { dev: 1, mode, nlink: 1, uid: 0, gid: 0, rdev: 0, blksize: 4096, ino: inodeOf(path), size, blocks: Math.ceil(size / 512) };
    for (const [name, number] of Object.entries(numbers)) Reflect.set(this, name, bigint ? BigInt(number) : number);
    for (const time of ['atime', 'mtime', 'ctime', 'birthtime']) {
      Object.assign(this, { [time]: new Date(0), [`${time}Ms`]: bigint ? 0n : 0 }, bigint && { [`${time}Ns`]: 0n });
    }
  }
}

class Dirent extends Kind {
  /**
   * @param {unknown} name
   * @param {boolean} isFolder
   * @param {string} parentPath
   */
  constructor(name, isFolder, parentPath) {
    super(isFolder);
    this.name = name;
    this.parentPath = parentPath;
  }
}

/** @type {(result: unknown, callback: AnyFunction | undefined) => unknown} */
const answer = (result, callback) => (callback ? require('../support/runtime').addTick(callback, [null, result]) : Promise.resolve(result));

class Dir {
  #entries;

  /**
   * @param {string} path
   * @param {Dirent[]} entries
   */
  constructor(path, entries) {
    this.path = path;
    this.#entries = entries.reverse();
  }

  readSync() {
    return this.#entries.pop() ?? null;
  }

  closeSync() {
    this.#entries = [];
  }

  /** @param {AnyFunction} [callback] */
  read(callback) {
    return answer(this.readSync(), callback);
  }

  /** @param {AnyFunction} [callback] */
  close(callback) {
    return answer(this.closeSync(), callback);
  }

  async* [Symbol.asyncIterator]() {
    while (this.#entries.length) yield this.readSync();
  }
}

module.exports = { Dir, Dirent, Stats };
