'use strict';
// The classes of node:zlib. They are plain functions, since packages extend them with util.inherits().
const { Buffer } = require('../buffer/buffer');
const { checkFunction, coded } = require('../support/errors');
const { toBytes, toOutput } = require('../support/input');
const { LazyTransform, loadTransform } = require('../support/lazy-transform');
const constants = require('./constants');
const { KINDS, numberIn, toSettings } = require('./settings');
const { runWhole, trailingJunk } = require('./whole');

const STATE = Symbol('state');
/** An empty chunk with this property asks for a flush of that mode. */
const FLUSH = Symbol('flush');
/** With this one too, for a new level and strategy after that. */
const TUNING = Symbol('tuning');

/** @type {(stream: any) => import('../../web/compression-codec').Codec} */
function codecOf(stream) {
  if (!stream[STATE].codec) throw coded('ERR_STREAM_DESTROYED', 'The zlib stream is closed');
  return stream[STATE].codec;
}

/** @param {any} stream */
function closeCodec(stream) {
  stream[STATE].codec?.close();
  stream[STATE].codec = undefined;
  stream._handle = null;
}

/**
 * What pngjs and minizlib use of Node's internals.
 * @param {any} stream
 * @returns {Functions}
 */
const handleOf = (stream) => ({
  // minizlib swaps this out to keep the stream open, so all closing goes through it.
  close: () => closeCodec(stream),
  writeSync(flush, input, inOffset, inSize, out, outOffset, outSize) {
    const codec = codecOf(stream);
    codec.give(input.subarray(inOffset, inOffset + inSize));
    stream._writeState[0] = outSize - codec.step(flush, out.subarray(outOffset, outOffset + outSize));
    stream._writeState[1] = codec.input.length;
  },
});

/**
 * Pushes the output of the input that the codec has. It waits for the reader between chunks, so that a small input
 * that inflates to a great deal is never all in memory.
 * @type {(stream: any, flush: number, done: AnyFunction) => void}
 */
function pump(stream, flush, done) {
  const state = stream[STATE];
  const { codec } = state;
  while (!stream.destroyed) {
    const before = codec.input.length;
    let size;
    try {
      size = codec.step(flush, stream._outBuffer);
    } catch (error) {
      return done(error);
    }
    stream.bytesWritten += before - codec.input.length;
    const wantsMore = size === 0 || stream.push(toOutput(new Uint8Array(stream._outBuffer.subarray(0, size))));
    if (!codec.hasMore) break;
    if (wantsMore || state.kind.compresses) continue;
    state.resume = () => pump(stream, flush, done);
    return undefined;
  }
  if (stream.destroyed || !codec.ended || !codec.hasInput) return done();
  if (state.settings.rejectsGarbage) return done(trailingJunk());
  // What follows the compressed data is left unread.
  state.isPastEnd = true;
  stream.push(null);
  return done();
}

/** @type {Functions} */
const methods = {
  _transform(chunk, _encoding, done) {
    if (this[STATE].isPastEnd) return done();
    codecOf(this).give(chunk);
    return pump(this, chunk[FLUSH] ?? this[STATE].settings.flush, (error) => {
      if (!error && !this.destroyed && chunk[TUNING]) codecOf(this).tune(chunk[TUNING][0], chunk[TUNING][1]);
      this[STATE].tuning = chunk[TUNING] ?? this[STATE].tuning;
      done(error);
    });
  },
  _flush(done) {
    return this[STATE].isPastEnd ? done() : pump(this, this._finishFlushFlag, done);
  },
  _read(size) {
    const { resume } = this[STATE];
    this[STATE].resume = undefined;
    resume?.();
    if (!this[STATE].resume) loadTransform().prototype._read.call(this, size);
  },
  _destroy(error, done) {
    closeCodec(this);
    done(error);
  },
  _processChunk(chunk, flush, callback) {
    if (callback) {
      codecOf(this).give(chunk);
      return pump(this, flush, (error) => (error ? this.destroy(error) : callback()));
    }
    const input = toBytes(chunk, 'chunk');
    try {
      const output = runWhole(codecOf(this), input, flush, this[STATE].settings);
      this.bytesWritten = input.length - codecOf(this).input.length;
      return output;
    } finally {
      this._handle?.close();
    }
  },
  flush(kind, callback) {
    if (typeof kind === 'function') return this.flush(undefined, kind);
    const { fullFlush, lastFlush } = this[STATE].settings;
    const mode = numberIn(kind, 'kind', 0, lastFlush, fullFlush);
    if (!this.writableEnded) this.write(Object.assign(Buffer.alloc(0), { [FLUSH]: mode }), callback);
    else if (callback && this.writableFinished) require('../support/runtime').addTick(callback, []);
    else if (callback) this.once('end', callback);
    return undefined;
  },
  reset() {
    codecOf(this).close();
    this[STATE].codec = this[STATE].settings.open();
    if (this[STATE].tuning) this[STATE].codec.tune(...this[STATE].tuning);
  },
  close(callback) {
    if (callback) require('../stream/index').finished(this, callback);
    this.destroy();
  },
};

/** @type {AnyFunction} */
function params(level, strategy, callback) {
  const newLevel = numberIn(level, 'level', -1, 9, -1);
  const newStrategy = numberIn(strategy, 'strategy', 0, constants.Z_FIXED, 0);
  if (callback !== undefined) checkFunction(callback, 'callback');
  const tuning = this[STATE].kind.compresses ? [newLevel, newStrategy] : undefined;
  this.write(Object.assign(Buffer.alloc(0), { [FLUSH]: constants.Z_SYNC_FLUSH, [TUNING]: tuning }), callback);
}

const base = Object.create(LazyTransform.prototype, {
  ...Object.getOwnPropertyDescriptors(methods),
  _closed: { get() { return !this._handle; } },
});

/** @type {(name: string, kind: import('./settings').Kind) => any} */
function defineClass(name, kind) {
  /** @type {AnyFunction} */
  function Stream(options) {
    if (!(this instanceof Stream)) return Reflect.construct(Stream, [options]);
    const settings = toSettings(kind, options);
    loadTransform().call(this, { ...options, flush: undefined, encoding: null, objectMode: false, writableObjectMode: false });
    return Object.assign(this, {
      [STATE]: { kind, settings, codec: settings.open() },
      bytesWritten: 0,
      _handle: handleOf(this),
      _writeState: new Uint32Array(2),
      _chunkSize: settings.chunkSize,
      _finishFlushFlag: settings.finishFlush,
      _outBuffer: Buffer.alloc(settings.chunkSize),
      _outOffset: 0,
    });
  }
  const member = (/** @type {unknown} */ value) => ({ value, writable: true, configurable: true });
  Stream.prototype = Object.create(base, { constructor: member(Stream), ...(kind.format !== undefined && { params: member(params) }) });
  return Object.defineProperty(Stream, 'name', { value: name });
}

module.exports = Object.fromEntries(Object.entries(KINDS).map(([name, kind]) => [name, defineClass(name, kind)]));
