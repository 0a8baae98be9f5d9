'use strict';
// Turns source, as people and their editors save it, into the text that V8 is given.
const { isUtf8 } = require('node:buffer');
const { isArrayBuffer } = require('node:util').types;
const { coded } = require('../../rpc/errors');

const NOT_TEXT = 'ERR_ENCODING_INVALID_ENCODED_DATA';
const HAS_ZEROS = 'has zero bytes: it is UTF-16 with no byte order mark, UTF-32, or not text. Save it as UTF-8';

/** Bytes with any other start are UTF-8. @type {Record<string, string>} */
const ENCODING_OF_MARK = { fffe: 'utf-16le', feff: 'utf-16be' };

/** @type {(name: string, problem: string) => Error} */
const notText = (name, problem) => coded(NOT_TEXT, `${name} ${problem}`, TypeError);

/**
 * Why the decoder refused these bytes, which it does not say.
 * @param {Buffer} bytes
 * @param {string} encoding
 */
function problemWith(bytes, encoding) {
  if (encoding !== 'utf-8') return 'has the byte order mark of UTF-16, but holds half a character';
  if (bytes.includes(0)) return HAS_ZEROS;
  const line = bytes.toString('latin1').split('\n').findIndex((each) => !isUtf8(Buffer.from(each, 'latin1'))) + 1;
  return `is not UTF-8 at line ${line}. Save it as UTF-8`;
}

/**
 * @param {Buffer} bytes
 * @param {string} name
 * @param {boolean} lenient
 */
function decode(bytes, name, lenient) {
  const encoding = ENCODING_OF_MARK[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: !lenient || encoding !== 'utf-8' }).decode(bytes);
  } catch (/** @type {any} */ error) {
    throw error.code === NOT_TEXT ? notText(name, problemWith(bytes, encoding)) : error;
  }
}

/**
 * @param {unknown} value
 * @returns {value is string | ArrayBuffer | ArrayBufferView}
 */
function isSource(value) {
  return typeof value === 'string' || ArrayBuffer.isView(value) || isArrayBuffer(value);
}

/**
 * @param {string | ArrayBuffer | ArrayBufferView} source
 * @param {string} name What errors call it.
 * @param {{ lenient?: boolean }} [options] `lenient` replaces bytes that are not UTF-8, as Node does.
 * @returns {string}
 */
function sourceText(source, name, { lenient = false } = {}) {
  if (typeof source === 'string') {
    if (/^(?:\ufffd\ufffd)?[^]?\0/.test(source)) throw notText(name, 'looks like UTF-16 that was read as UTF-8. Pass its bytes instead');
    // V8 skips a byte order mark, but not before "#!", and not in JSON.
    return source.startsWith('\ufeff') ? source.slice(1) : source;
  }
  const text = decode(ArrayBuffer.isView(source) ? Buffer.from(source.buffer, source.byteOffset, source.byteLength) : Buffer.from(source), name, lenient);
  // Zero bytes decode without error, and V8 would report only an invalid token. Further on, a string may hold one.
  if (text.slice(0, 2).includes('\0')) throw notText(name, HAS_ZEROS);
  return text;
}

module.exports = { isSource, sourceText };
