'use strict';
// Not classes, since packages such as graceful-fs call them on objects of their own.
const { Buffer } = require('../buffer/buffer');
const { loadBuiltin } = require('../index');
const { operations, runSync, toOptions, toPath } = require('./operations');

const { Readable, Writable } = loadBuiltin('stream');

/** @type {(stream: any, path: unknown, options: any, flags: string) => void} */
function setUp(stream, path, options, flags) {
  if (options.fd == null) toPath(path);
  Object.assign(stream, { path, fd: options.fd?.fd ?? options.fd ?? null, flags: options.flags ?? flags, autoClose: options.autoClose ?? true });
}

/** @type {Functions} */
const shared = {
  _construct(done) {
    if (this.fd !== null) return done();
    return loadBuiltin('fs').open(this.path, this.flags, (/** @type {unknown} */ error, /** @type {number} */ fd) => {
      if (error) return done(error);
      this.fd = fd;
      done();
      this.emit('open', fd);
      return this.emit('ready');
    });
  },
  _destroy(error, done) {
    if (this.fd !== null) runSync(operations.close(this.fd));
    this.fd = null;
    done(error);
  },
  close(callback) {
    if (callback) this.once('close', callback);
    this.destroy();
  },
};

/** @type {any} */
const ReadStream = /** @type {AnyFunction} */ function ReadStream(path, given) {
  const stream = this instanceof Readable ? this : Object.create(ReadStream.prototype);
  const options = toOptions(given);
  setUp(stream, path, options, 'r');
  Object.assign(stream, { start: options.start, end: options.end ?? Infinity, bytesRead: 0 });
  Readable.call(stream, { ...options, autoDestroy: stream.autoClose });
  return stream;
};
ReadStream.prototype = Object.assign(Object.create(Readable.prototype), shared, { constructor: ReadStream }, /** @type {Functions} */ ({
  _read(size) {
    const position = (this.start ?? 0) + this.bytesRead;
    const chunk = Buffer.alloc(Math.max(Math.min(size, this.end + 1 - position), 0));
    const count = runSync(operations.read(this.fd, chunk, 0, chunk.length, this.start === undefined ? null : position));
    this.bytesRead += count;
    this.push(count ? Buffer.from(chunk.subarray(0, count)) : null);
  },
}));

/** @type {any} */
const WriteStream = /** @type {AnyFunction} */ function WriteStream(path, given) {
  const stream = this instanceof Writable ? this : Object.create(WriteStream.prototype);
  setUp(stream, path, toOptions(given), 'w');
  stream.bytesWritten = 0;
  Writable.call(stream, toOptions(given));
  return stream;
};
WriteStream.prototype = Object.assign(Object.create(Writable.prototype), shared, { constructor: WriteStream }, /** @type {Functions} */ ({
  _write(chunk, _encoding, done) {
    loadBuiltin('fs').write(this.fd, chunk, (/** @type {unknown} */ error, size = 0) => {
      this.bytesWritten += size;
      done(error);
    });
  },
}));

module.exports = { ReadStream, WriteStream };
