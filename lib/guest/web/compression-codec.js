'use strict';

// One stream of zlib's or Brotli's, for CompressionStream and node:zlib.

const { coded } = require('../../rpc/errors');
const { define, originals } = require('../../rpc/intrinsics');
const { Uint8Array, bufferOf, copyBytes, isShared, sizeOf, subarray } = require('../../rpc/safe/bytes');
const { NO_MEMORY, lastFailure, noMemory } = require('./failures');
const services = require('./services');

/** As in src/web/zlib_codec.c. */
const Format = { ZLIB: 0, RAW: 1, GZIP: 2, GZIP_MEMBERS: 3, DETECTED: 4 };
/** As in src/web/codec.h. */
const NEEDS_INPUT = 0;
const NEEDS_ROOM = 1;
const ENDED = 2;

const Z_FINISH = 4;
const BROTLI_FINISH = 2;
const Z_BUF_ERROR = -5;
/** From 2 down to -6. */
const ZLIB_CODES = ['Z_NEED_DICT', 'Z_STREAM_END', 'Z_OK', 'Z_ERRNO', 'Z_STREAM_ERROR', 'Z_DATA_ERROR', 'Z_MEM_ERROR', 'Z_BUF_ERROR', 'Z_VERSION_ERROR'];

/** A gt_codec_progress. */
const report = new originals.Int32Array(3);

/** @type {(errno: number, code: string, message: string) => Error} */
function codecError(errno, code, message) {
  const error = coded(code, message);
  define(error, 'errno', errno);
  return error;
}

class Codec {
  #id;
  #isBrotli;
  /** What is left of the input. */
  input = /** @type {Uint8Array} */ (new Uint8Array(0));
  /** Whether the last step has more to write. */
  hasMore = false;
  /** Whether the compressed data has come to its end. */
  ended = false;

  /**
   * @param {boolean} isBrotli
   * @param {(owner: object) => number} open
   */
  constructor(isBrotli, open) {
    this.#isBrotli = isBrotli;
    this.#id = open(this);
    if (this.#id === NO_MEMORY) throw noMemory();
    if (this.#id < 0) throw coded('ERR_ZLIB_INITIALIZATION_FAILED', lastFailure() || 'Initialization failed');
  }

  /** The flush mode that ends the data. */
  get finish() {
    return this.#isBrotli ? BROTLI_FINISH : Z_FINISH;
  }

  /** @param {Uint8Array} bytes */
  give(bytes) {
    this.input = isShared(bufferOf(bytes)) ? copyBytes(bytes) : bytes;
  }

  /**
   * Works on the input until it is used up or `out` is full, and gives the size written.
   * @param {number} flush
   * @param {Uint8Array} out
   */
  step(flush, out) {
    const status = (this.#isBrotli ? services.runBrotli : services.runZlib)(this.#id, flush, this.input, out, report);
    if (status === NO_MEMORY) throw noMemory();
    if (status < 0) throw this.#failure(report[2]);
    this.input = subarray(this.input, report[0]);
    this.hasMore = status === NEEDS_ROOM;
    this.ended = status === ENDED;
    if (status === NEEDS_INPUT && flush === this.finish) throw codecError(Z_BUF_ERROR, 'Z_BUF_ERROR', 'unexpected end of file');
    return report[1];
  }

  /** @param {number} errno */
  #failure(errno) {
    const reason = lastFailure();
    if (!this.#isBrotli) return codecError(errno, ZLIB_CODES[2 - errno], reason);
    // The decoder names its errors, and the encoder has but one.
    if (reason[0] === '_') return codecError(errno, `ERR_${reason}`, 'Decompression failed');
    return codecError(errno, 'ERR_BROTLI_COMPRESSION_FAILED', 'Compression failed');
  }

  /** For zlib's compressors, after a flush. @type {(level: number, strategy: number) => void} */
  tune(level, strategy) {
    if (services.tuneZlib(this.#id, level >>> 0, strategy) < 0) throw codecError(-2, 'Z_STREAM_ERROR', 'Failed to set parameters');
  }

  get hasInput() {
    return sizeOf(this.input) > 0;
  }

  close() {
    services.closeHandle(this.#id);
    this.#id = 0;
  }
}

/**
 * @param {boolean} compresses
 * @param {number} format
 */
const openZlib = (compresses, format, windowBits = 15, level = -1, memLevel = 8, strategy = 0, dictionary = /** @type {Uint8Array} */ (new Uint8Array(0))) =>
  new Codec(false, (owner) => services.openZlib(owner, +compresses, format, windowBits, level >>> 0, memLevel, strategy, dictionary));

/**
 * @param {boolean} compresses
 * @param {ArrayBufferView} parameters Each one's number and then its value, in 32 bits.
 */
const openBrotli = (compresses, parameters = new Uint8Array(0)) => new Codec(true, (owner) => services.openBrotli(owner, +compresses, parameters));

module.exports = { Codec, Format, ZLIB_CODES, openBrotli, openZlib };
