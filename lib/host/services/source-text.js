'use strict';

// Turns source, as people and their editors save it, into the text that V8 is given.

const { isUtf8 } = require('node:buffer');
const { coded } = require('../../rpc/errors');

/**
 * @param {string} name
 * @param {string} problem
 */
function encodingError(name, problem) {
  return coded('ERR_ENCODING_INVALID_ENCODED_DATA', `${name} ${problem}`, TypeError);
}

/**
 * A byte order mark tells, and so do the zero bytes of a first character that is ASCII.
 * @param {Uint8Array} bytes
 */
function detectEncoding([first, second, third, fourth]) {
  if ((first === 0 && second === 0) || (third === 0 && fourth === 0)) return 'utf-32';
  if ((first === 0xff && second === 0xfe) || second === 0) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || first === 0) return 'utf-16be';
  return 'utf-8';
}

/** @param {Buffer} bytes */
function firstInvalidLine(bytes) {
  const lines = bytes.toString('latin1').split('\n');
  return lines.findIndex((line) => !isUtf8(Buffer.from(line, 'latin1'))) + 1;
}

/**
 * @param {Buffer} bytes
 * @param {string} name
 * @param {boolean} lenient
 */
function decodeBytes(bytes, name, lenient) {
  const encoding = detectEncoding(bytes);
  if (encoding === 'utf-8') {
    if (lenient || isUtf8(bytes)) return bytes.toString();
    throw encodingError(name, `is not UTF-8 at line ${firstInvalidLine(bytes)}. Save it as UTF-8`);
  }
  if (encoding === 'utf-32') throw encodingError(name, 'is UTF-32 or binary. Save it as UTF-8');
  if (bytes.length % 2 !== 0) throw encodingError(name, 'is UTF-16, but ends in half a character');
  return (encoding === 'utf-16be' ? Buffer.from(bytes).swap16() : bytes).toString('utf16le');
}

/**
 * @param {unknown} value
 * @returns {value is string | ArrayBuffer | ArrayBufferView}
 */
function isSource(value) {
  return typeof value === 'string' || ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
}

/**
 * @param {string | ArrayBuffer | ArrayBufferView} source
 * @param {string} name What errors call it.
 * @param {{ lenient?: boolean }} [options] `lenient` replaces bytes that are not UTF-8, as Node does.
 * @returns {string}
 */
function sourceText(source, name, { lenient = false } = {}) {
  let text;
  if (typeof source === 'string') {
    if (/^(?:\ufffd\ufffd)?[^]?\0/.test(source)) {
      throw encodingError(name, 'looks like UTF-16 that was read as UTF-8. Pass its bytes instead');
    }
    text = source;
  } else if (ArrayBuffer.isView(source)) {
    const bytes = Buffer.from(source.buffer, source.byteOffset, source.byteLength);
    text = decodeBytes(bytes, name, lenient);
  } else {
    text = decodeBytes(Buffer.from(source), name, lenient);
  }
  // V8 skips a byte order mark, but not before "#!", and not in JSON.
  return text.startsWith('\ufeff') ? text.slice(1) : text;
}

module.exports = { isSource, sourceText };
