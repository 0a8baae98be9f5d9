'use strict';
// A read-only file system, of what the host serves.
const { Buffer } = require('../buffer/buffer');
const { loadBuiltin } = require('../index');
const { constructible } = require('../support/constructible');
const { checkFunction } = require('../support/errors');
const { defineLazy } = require('../support/lazy');
const { denied, unsupported } = require('../support/refusals');
const { addTick } = require('../support/runtime');
const constants = require('./constants');
const { operations, runAsync, runSync } = require('./operations');

const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom');
/** Their callbacks also get the buffer. These are the names of both, for util.promisify(). @type {Record<string, string[]>} */
const PAIRS = { read: ['bytesRead', 'buffer'], readv: ['bytesRead', 'buffers'], write: ['bytesWritten', 'buffer'], writev: ['bytesWritten', 'buffers'] };

/** @type {any} */
const fs = {
  ...require('./entries'),
  constants,
  F_OK: constants.F_OK,
  R_OK: constants.R_OK,
  W_OK: constants.W_OK,
  X_OK: constants.X_OK,
  ...denied('fs', 'statfs statfsSync unwatchFile watch watchFile'),
  ...unsupported('fs', 'Utf8Stream glob globSync openAsBlobSync'),
};

/** @param {unknown} error */
function rethrow(error) {
  if (error) throw error;
}

for (const [name, operation] of Object.entries(operations)) {
  fs[`${name}Sync`] = (/** @type {unknown[]} */ ...args) => runSync(operation(...args));
  fs[name] = (/** @type {any[]} */ ...args) => {
    const callback = name === 'close' && args.length < 2 ? rethrow : checkFunction(args.pop(), 'cb');
    if (name === 'read' && !ArrayBuffer.isView(args[1])) args = [args[0], args[1]?.buffer ?? Buffer.alloc(16384), args[1]];
    const steps = operation(...args);
    let first;
    try {
      first = steps.next();
    } catch (/** @type {any} */ error) {
      // Node throws at once for a bad argument.
      if (error?.code?.startsWith('ERR_')) throw error;
      addTick(callback, [error]);
      return;
    }
    runAsync(steps, first).then(
      (result) => addTick(callback, PAIRS[name] ? [null, result, args[1]] : result === undefined ? [null] : [null, result]),
      (error) => addTick(callback, [error]),
    );
  };
}
for (const [name, [count, data]] of Object.entries(PAIRS)) {
  fs[name][PROMISIFIED] = (/** @type {unknown[]} */ ...args) => new Promise((resolve, reject) => {
    fs[name](...args, /** @type {AnyFunction} */ (error, size, bytes) => (error ? reject(error) : resolve({ [count]: size, [data]: bytes })));
  });
}
fs.realpath.native = fs.realpath;
fs.realpathSync.native = fs.realpathSync;

const streams = () => require('./streams');

Object.assign(fs, constructible({
  existsSync(path) {
    try {
      return runSync(operations.stat(path, { throwIfNoEntry: false })) !== undefined;
    } catch {
      return false;
    }
  },
  exists(path, callback) {
    checkFunction(callback, 'cb');
    fs.access(path, (/** @type {unknown} */ error) => callback(!error));
  },
  openAsBlob: async (path, options) => new (require('../../web/blob').Blob)([await runAsync(operations.readFile(path))], options),
  createReadStream: (path, options) => streams().ReadStream(path, options),
  createWriteStream: (path, options) => streams().WriteStream(path, options),
}));
fs.exists[PROMISIFIED] = (/** @type {unknown} */ path) => new Promise((resolve) => fs.exists(path, resolve));

module.exports = defineLazy(fs, {
  promises: () => loadBuiltin('fs/promises'),
  ReadStream: () => streams().ReadStream,
  WriteStream: () => streams().WriteStream,
  FileReadStream: () => streams().ReadStream,
  FileWriteStream: () => streams().WriteStream,
});
