'use strict';
// readable-stream is Node 18's module. This adds what that package leaves out, and what has come since.
const { Buffer } = require('../buffer/buffer');
const { loadPackage } = require('../support/packages');

const Stream = loadPackage('streams/lib/stream.js');
const { Duplex, Readable, Writable } = Stream;

const adapters = () => require('./web-adapters');

Stream.setDefaultHighWaterMark(false, 64 * 1024);
// Any view is a chunk.
Stream._isUint8Array = Stream._isArrayBufferView = ArrayBuffer.isView;
Stream._uint8ArrayToBuffer = (/** @type {ArrayBufferView} */ view) => Buffer.from(view.buffer, view.byteOffset, view.byteLength);

Readable.fromWeb = /** @type {AnyFunction} */ (readable, options) => adapters().fromWeb(Readable, { readable }, options);
Writable.fromWeb = /** @type {AnyFunction} */ (writable, options) => adapters().fromWeb(Writable, { writable }, options);
Duplex.fromWeb = /** @type {AnyFunction} */ (pair, options) =>
  adapters().fromWeb(Duplex, { readable: pair?.readable, writable: pair?.writable }, { allowHalfOpen: false, ...options });
Readable.toWeb = /** @type {AnyFunction} */ (stream, options) => adapters().readableToWeb(stream, Stream.finished, options);
Writable.toWeb = /** @type {AnyFunction} */ (stream) => adapters().writableToWeb(stream, Stream.finished);
Duplex.toWeb = /** @type {AnyFunction} */ (stream) => ({ readable: Readable.toWeb(stream), writable: Writable.toWeb(stream) });

Writable.prototype[Symbol.asyncDispose] ??= /** @type {AnyFunction} */ function dispose() {
  if (!this.destroyed) this.destroy(this.writableFinished ? null : require('../support/errors').abortError());
  return Stream.promises.finished(this).catch((/** @type {Error} */ error) => {
    if (error.name !== 'AbortError') throw error;
  });
};

/** @param {object} [options] */
Stream.duplexPair = function duplexPair(options) {
  /** What each side calls once it wants more. @type {(AnyFunction | undefined)[]} */
  const waiting = [];
  /** @type {any[]} */
  const sides = [0, 1].map((own) => new Duplex({
    ...options,
    read() {
      const done = waiting[own];
      waiting[own] = undefined;
      done?.();
    },
    /** @type {AnyFunction} */
    write(chunk, _encoding, done) {
      if (chunk.length === 0) return done();
      waiting[1 - own] = done;
      return sides[1 - own].push(chunk);
    },
    /** @param {AnyFunction} done */
    final(done) {
      sides[1 - own].once('end', done).push(null);
    },
  }));
  return sides;
};

module.exports = Stream;
