'use strict';
// Checks the options of each kind of stream.
const { Format, openBrotli, openZlib } = require('../../web/compression-codec');
const { checkNumber, coded, invalidType, outOfRange } = require('../support/errors');
const { toBytes } = require('../support/input');
const { notSupported } = require('../support/refusals');
const constants = require('./constants');

/** @typedef {{ compresses: boolean, format?: number }} Kind Brotli has no format. */

/** @type {Record<string, Kind>} */
const KINDS = {
  Deflate: { compresses: true, format: Format.ZLIB },
  Inflate: { compresses: false, format: Format.ZLIB },
  Gzip: { compresses: true, format: Format.GZIP },
  Gunzip: { compresses: false, format: Format.GZIP_MEMBERS },
  DeflateRaw: { compresses: true, format: Format.RAW },
  InflateRaw: { compresses: false, format: Format.RAW },
  Unzip: { compresses: false, format: Format.DETECTED },
  BrotliCompress: { compresses: true },
  BrotliDecompress: { compresses: false },
};

/** @type {(value: any, name: string, min: number, max: number, fallback: number) => number} */
function numberIn(value, name, min, max, fallback) {
  if (value === undefined || Number.isNaN(value)) return fallback;
  if (!Number.isFinite(checkNumber(value, name))) throw outOfRange(name, 'a finite number', value);
  if (value < min || value > max) throw outOfRange(name, `>= ${min} and <= ${max}`, value);
  return Math.trunc(value);
}

/** @type {(compresses: boolean, format: number, options: any) => () => ReturnType<typeof openZlib>} */
function zlibOpener(compresses, format, options) {
  // An inflater can take the size from the header. zlib has no deflater of 8 bits without its own wrapper.
  const fromHeader = !compresses && format !== Format.RAW && !options.windowBits;
  const bits = fromHeader ? 0 : numberIn(options.windowBits, 'options.windowBits', format === Format.GZIP ? 9 : 8, 15, 15);
  const windowBits = compresses && format === Format.RAW ? Math.max(bits, 9) : bits;
  const level = numberIn(options.level, 'options.level', -1, 9, -1);
  const memLevel = numberIn(options.memLevel, 'options.memLevel', 1, 9, 8);
  const strategy = numberIn(options.strategy, 'options.strategy', 0, constants.Z_FIXED, 0);
  if (typeof options.dictionary === 'string') throw invalidType('options.dictionary', 'an instance of Buffer, TypedArray, DataView, or ArrayBuffer', options.dictionary);
  const dictionary = options.dictionary === undefined ? undefined : toBytes(options.dictionary, 'options.dictionary');
  return () => openZlib(compresses, format, windowBits, level, memLevel, strategy, dictionary);
}

/** @type {(compresses: boolean, options: any) => () => ReturnType<typeof openBrotli>} */
function brotliOpener(compresses, options) {
  if (options.dictionary !== undefined) throw notSupported("Brotli's options.dictionary");
  const pairs = Object.entries(options.params ?? {}).flatMap(([key, value]) => {
    if (!/^[0-8]$/.test(key)) throw coded('ERR_BROTLI_INVALID_PARAM', `${key} is not a valid Brotli parameter`, RangeError);
    if (typeof value !== 'number' && typeof value !== 'boolean') throw invalidType('options.params[key]', 'of type number', value);
    return [+key, +value];
  });
  return () => openBrotli(compresses, Uint32Array.from(pairs));
}

/**
 * @param {Kind} kind
 * @param {any} given
 */
function toSettings({ compresses, format }, given) {
  const options = given ?? {};
  const isBrotli = format === undefined;
  const lastFlush = isBrotli ? constants.BROTLI_OPERATION_FINISH : constants.Z_BLOCK;
  return {
    open: isBrotli ? brotliOpener(compresses, options) : zlibOpener(compresses, format, options),
    chunkSize: numberIn(options.chunkSize, 'options.chunkSize', constants.Z_MIN_CHUNK, Infinity, constants.Z_DEFAULT_CHUNK),
    flush: numberIn(options.flush, 'options.flush', 0, lastFlush, 0),
    finishFlush: numberIn(options.finishFlush, 'options.finishFlush', 0, lastFlush, isBrotli ? constants.BROTLI_OPERATION_FINISH : constants.Z_FINISH),
    fullFlush: isBrotli ? constants.BROTLI_OPERATION_FLUSH : constants.Z_FULL_FLUSH,
    lastFlush,
    maxOutputLength: numberIn(options.maxOutputLength, 'options.maxOutputLength', 1, Number.MAX_SAFE_INTEGER, Infinity),
    rejectsGarbage: !!options.rejectGarbageAfterEnd,
  };
}

module.exports = { KINDS, numberIn, toSettings };
