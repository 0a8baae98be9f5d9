'use strict';

// The only way from packages() to the disk. What lies outside the root does not exist here, so no
// error can tell a guest whether it does elsewhere.

const fs = require('node:fs');
const path = require('node:path');
const { coded } = require('../../../rpc/errors');
const { sourceText } = require('../source-text');

const MAX_FILE_BYTES = 64 * 1024 * 1024;

/**
 * @param {string} folder
 * @param {string} file Absolute and normalised.
 */
function contains(folder, file) {
  return file === folder || file.startsWith(folder.endsWith(path.sep) ? folder : folder + path.sep);
}

class RootFolder {
  #given;

  /** @param {string} folder */
  constructor(folder) {
    this.#given = path.resolve(folder);
    this.path = fs.realpathSync.native(folder);
  }

  /**
   * @param {string} file
   * @returns {string | undefined} Its real path, if it exists and that is inside.
   */
  locate(file) {
    const asked = path.resolve(file);
    if (!contains(this.path, asked) && !contains(this.#given, asked)) return undefined;
    // Most probes miss, and this call misses without the cost of an exception.
    if (!fs.existsSync(asked)) return undefined;
    const real = fs.realpathSync.native(asked);
    return contains(this.path, real) ? real : undefined;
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

  /**
   * @param {string} real A result of `locate`.
   * @returns {string | undefined} Undefined unless it is a regular file.
   */
  readText(real) {
    // Not blocking, since opening a named pipe would wait for a writer.
    const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
    const descriptor = fs.openSync(real, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      const stats = fs.fstatSync(descriptor);
      if (!stats.isFile()) return undefined;
      if (stats.size > MAX_FILE_BYTES) {
        const message = `${real} has ${stats.size} bytes; a module may have ${MAX_FILE_BYTES}`;
        throw coded('ERR_FS_FILE_TOO_LARGE', message, RangeError);
      }
      // A user cannot correct a stray byte in a published package, and Node accepts it.
      const lenient = this.packageFolderOf(real) !== undefined;
      return sourceText(fs.readFileSync(descriptor), real, { lenient });
    } finally {
      fs.closeSync(descriptor);
    }
  }

  /**
   * @param {string} real
   * @returns {string | undefined} The installed package that holds it, if any.
   */
  packageFolderOf(real) {
    const names = path.relative(this.path, real).split(path.sep);
    const start = names.lastIndexOf('node_modules') + 1;
    if (start === 0) return undefined;
    const end = start + (names[start]?.startsWith('@') ? 2 : 1);
    return path.join(this.path, ...names.slice(0, end));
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
