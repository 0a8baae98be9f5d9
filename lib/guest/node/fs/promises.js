'use strict';
const { loadBuiltin } = require('../index');
const { denied, unsupported } = require('../support/refusals');
const fs = require('./index');
const { operations, runAsync } = require('./operations');

/** @type {Functions} */
const functions = Object.fromEntries(Object.entries(operations).map(([name, operation]) => [name, (...args) => runAsync(operation(...args))]));

/** The methods of a FileHandle. @type {Functions} */
const handleMethods = {
  async close() {
    const { fd } = this;
    this.fd = -1;
    if (fd >= 0) await functions.close(fd).catch(() => {});
  },
  createReadStream(options) {
    return fs.createReadStream(undefined, { ...options, fd: this.fd });
  },
  createWriteStream(options) {
    return fs.createWriteStream(undefined, { ...options, fd: this.fd });
  },
  readLines(options) {
    return loadBuiltin('readline').createInterface({ input: this.createReadStream(options) });
  },
  readableWebStream() {
    return loadBuiltin('stream').Readable.toWeb(this.createReadStream({ autoClose: false }));
  },
};
const BY_DESCRIPTOR = {
  appendFile: 'appendFile', chmod: 'fchmod', chown: 'fchown', datasync: 'fdatasync', read: 'read', readFile: 'readFile', readv: 'readv', stat: 'fstat',
  sync: 'fsync', truncate: 'ftruncate', utimes: 'futimes', write: 'write', writeFile: 'writeFile', writev: 'writev',
};
for (const [method, name] of Object.entries(BY_DESCRIPTOR)) {
  handleMethods[method] = function withDescriptor(...args) {
    return (fs[name][Symbol.for('nodejs.util.promisify.custom')] ?? functions[name])(this.fd, ...args);
  };
}
Reflect.set(handleMethods, Symbol.asyncDispose, handleMethods.close);

const BY_PATH = 'access appendFile chmod chown copyFile cp lchmod lchown link lstat lutimes mkdir mkdtemp mkdtempDisposable opendir readFile readdir ' +
  'mkstemp readlink realpath rename rm rmdir stat symlink truncate unlink utimes writeFile';

module.exports = {
  ...Object.fromEntries(BY_PATH.split(' ').map((name) => [name, functions[name]])),
  open: async (/** @type {unknown[]} */ ...args) => ({ __proto__: handleMethods, fd: await functions.open(...args) }),
  constants: fs.constants,
  ...denied('fs/promises', 'statfs watch'),
  ...unsupported('fs/promises', 'glob'),
};
