'use strict';

// Output is made only as it is read. A TransformStream would queue all that one chunk inflates to.

const { Promise } = require('../../rpc/intrinsics');
const { Uint8Array, bufferOf, copyBytes, isShared } = require('../../rpc/safe/bytes');
const { Format, openBrotli, openZlib } = require('./compression-codec');
const { Uncloneable, defineInterface, hideBases, toBytes, toEnum, typeError } = require('./idl');
const { ReadableStream, WritableStream } = require('./streams');

const FORMATS = ['deflate', 'deflate-raw', 'gzip', 'brotli'];
const CHUNK_BYTES = 64 * 1024;
/** So that a small text can be written and closed before anything reads. */
const QUEUED_CHUNKS = 16;

/** Each step's output is copied out of it at once. @type {Uint8Array | undefined} */
let scratch;

/**
 * @param {boolean} compresses
 * @param {unknown} format
 */
function newPair(compresses, format) {
  const name = toEnum(format, FORMATS, 'The format');
  const codec = name === 'brotli' ? openBrotli(compresses) : openZlib(compresses, name === 'gzip' ? Format.GZIP : name === 'deflate' ? Format.ZLIB : Format.RAW);
  /** @type {any} */
  let source;
  /** @type {any} */
  let sink;
  /** The write or close that is under way. @type {{ flush: number, resolve: () => void, reject: (reason: unknown) => void } | undefined} */
  let job;

  /** @param {unknown} reason */
  function fail(reason) {
    codec.close();
    source.error(reason);
    sink.error(reason);
    job?.reject(reason);
    job = undefined;
  }

  function work() {
    try {
      while (job && source.desiredSize > 0) {
        const { flush, resolve } = job;
        const size = codec.step(flush, (scratch ??= new Uint8Array(CHUNK_BYTES)));
        if (size > 0) source.enqueue(copyBytes(scratch, 0, size));
        if (codec.ended && codec.hasInput) throw typeError('ERR_TRAILING_JUNK_AFTER_STREAM_END', 'Trailing junk found after the end of the compressed stream');
        if (codec.hasMore) continue;
        if (flush === codec.finish) (codec.close(), source.close());
        job = undefined;
        resolve();
      }
    } catch (/** @type {any} */ error) {
      fail(error.errno === undefined ? error : typeError(error.code, error.message));
    }
  }

  /** @param {number} flush */
  function begin(flush) {
    return new Promise((resolve, reject) => {
      job = { flush, resolve: () => resolve(undefined), reject };
      work();
    });
  }

  const readable = new ReadableStream({
    start: (controller) => void (source = controller),
    pull: work,
    cancel: fail,
  }, { highWaterMark: QUEUED_CHUNKS });
  const writable = new WritableStream({
    start: (controller) => void (sink = controller),
    write(chunk) {
      try {
        const bytes = toBytes(chunk, 'A chunk');
        if (isShared(bufferOf(bytes))) throw typeError('ERR_INVALID_ARG_TYPE', 'A chunk cannot be shared memory');
        codec.give(bytes);
      } catch (error) {
        fail(error);
        throw error;
      }
      return begin(0);
    },
    close: () => begin(codec.finish),
    abort: fail,
  });
  return { readable, writable };
}

class CompressionStream extends Uncloneable {
  #pair;

  /** @param {string} format */
  constructor(format) {
    super();
    this.#pair = newPair(true, format);
  }

  get readable() {
    return this.#pair.readable;
  }

  get writable() {
    return this.#pair.writable;
  }
}
defineInterface(CompressionStream, 'readable writable');

class DecompressionStream extends Uncloneable {
  #pair;

  /** @param {string} format */
  constructor(format) {
    super();
    this.#pair = newPair(false, format);
  }

  get readable() {
    return this.#pair.readable;
  }

  get writable() {
    return this.#pair.writable;
  }
}
defineInterface(DecompressionStream, 'readable writable');

module.exports = { CompressionStream, DecompressionStream };
hideBases(module.exports);
