'use strict';

// The only way from packages() to the disk. What lies outside the root does not exist here, so no
// error can tell a guest whether it does elsewhere.

const fs = require('node:fs');
const path = require('node:path');
const { coded } = require('../../../rpc/errors');
const { sourceText } = require('../source-text');
const { follow, weigh } = require('./disk-cache');

const MAX_FILE_BYTES = 64 * 1024 * 1024;

/**
 * @param {string} folder
 * @param {string} file Absolute and normalised.
 */
function contains(folder, file) {
  return file === folder || file.startsWith(folder.endsWith(path.sep) ? folder : folder + path.sep);
}

/**
 * Windows ignores case in most folders, but not in all. So whether a real path is inside the root goes by its exact case.
 * @param {string} name
 */
const foldCase = (name) => (process.platform === 'win32' ? name.toLowerCase() : name);

class RootFolder {
  #given;

  /** @param {string} folder */
  constructor(folder) {
    this.#given = path.resolve(folder);
    this.path = fs.realpathSync.native(folder);
    /** For the disk cache. */
    this.key = `${this.#given}\0${this.path}`;
  }

  /**
   * @param {string} file
   * @returns {string | undefined} Its real path, if it exists and that is inside.
   */
  locate(file) {
    const asked = path.resolve(file);
    const real = this.covers(asked) ? follow(asked) : undefined;
    return real !== undefined && contains(this.path, real) ? real : undefined;
  }

  /** @param {string} asked Absolute and normalised. Only its spelling counts. */
  covers(asked) {
    return [this.path, this.#given].some((folder) => contains(foldCase(folder), foldCase(asked)));
  }

  /** @param {string} real */
  holds(real) {
    return contains(this.path, real);
  }

  /** @param {string} file */
  stat(file) {
    const real = this.locate(file);
    return real === undefined ? undefined : fs.statSync(real);
  }

  /** @param {string} folder A result of `locate`. Links in it are followed, and those that lead outside are left out. */
  list(folder) {
    return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const file = path.join(folder, entry.name);
      const real = entry.isSymbolicLink() ? this.locate(file) : file;
      return real === undefined ? [] : [{ name: entry.name, real, kind: real === file ? entry : fs.statSync(real) }];
    });
  }

  /**
   * @param {string} real A result of `locate`.
   * @returns {Buffer | undefined} Undefined unless it is a regular file.
   */
  readBytes(real, maxBytes = MAX_FILE_BYTES) {
    // Not blocking, since opening a named pipe would wait for a writer.
    const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
    const descriptor = fs.openSync(real, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      const stats = fs.fstatSync(descriptor);
      if (!stats.isFile()) return undefined;
      if (stats.size > maxBytes) throw coded('ERR_FS_FILE_TOO_LARGE', `${real} has ${stats.size} bytes; a file may have ${maxBytes}`, RangeError);
      return fs.readFileSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  }

  /**
   * @param {string} real A result of `locate`.
   * @param {number} [maxBytes]
   */
  readText(real, maxBytes) {
    const bytes = this.readBytes(real, maxBytes);
    weigh(bytes?.length ?? 0);
    // A user cannot correct a stray byte in a published package, and Node accepts it.
    return bytes && sourceText(bytes, real, { lenient: this.packageFolderOf(real) !== undefined });
  }

  /**
   * @param {string} real
   * @returns {string | undefined} The installed package that holds it, if any.
   */
  packageFolderOf(real) {
    const names = path.relative(this.path, real).split(path.sep);
    const start = names.map(foldCase).lastIndexOf('node_modules') + 1;
    if (start === 0) return undefined;
    // Yarn's store has each package in node_modules/.store/NAME/package.
    const depth = names[start] === '.store' ? 3 : names[start]?.startsWith('@') ? 2 : 1;
    return path.join(this.path, ...names.slice(0, start + depth));
  }

  /** @param {string} real Is it inside an installed package? Folders such as node_modules/.cache belong to tools. */
  isPublished(real) {
    const folder = this.packageFolderOf(real);
    return folder !== undefined && folder !== real && !path.basename(folder).startsWith('.');
  }

  /**
   * `folder` and its parents, up to the root.
   * @param {string} folder
   */
  *upFrom(folder) {
    for (; contains(this.path, folder); folder = path.dirname(folder)) {
      yield folder;
      if (folder === this.path) return;
    }
  }
}

module.exports = { RootFolder };
