'use strict';
const { Buffer } = require('./buffer/buffer');
const { BASE64, BASE64URL, NAMES, UTF16, UTF8, toEncoding } = require('./support/encodings');
const { invalidType } = require('./support/errors');

/** The bytes that a decoder keeps until more come. */
const HELD = Symbol('held');

/** @param {number} lead */
const utf8SizeFrom = (lead) => (lead >= 0xf8 || lead < 0xc0 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2);

/**
 * How many bytes at the end more bytes could change the meaning of.
 * @param {Uint8Array} bytes
 * @param {number} encoding
 */
function unfinished(bytes, encoding) {
  const { length } = bytes;
  if (encoding === BASE64 || encoding === BASE64URL) return length % 3;
  if (encoding === UTF16) return (length % 2) + ((bytes[length - (length % 2) - 1] & 0xfc) === 0xd8 ? 2 : 0);
  for (let count = 1; encoding === UTF8 && count <= 3 && count <= length; count++) {
    const byte = bytes[length - count];
    if ((byte & 0xc0) !== 0x80) return count < utf8SizeFrom(byte) ? count : 0;
  }
  return 0;
}

/** Not a class, since packages call it on objects of their own. @type {AnyFunction} */
const StringDecoder = function StringDecoder(encoding) {
  this.encoding = NAMES[toEncoding(encoding || undefined)];
  this[HELD] = Buffer.alloc(0);
};

Object.assign(StringDecoder.prototype, /** @type {Functions} */ ({
  write(chunk) {
    if (typeof chunk === 'string') return chunk;
    if (!ArrayBuffer.isView(chunk)) throw invalidType('buf', 'an instance of Buffer, TypedArray, or DataView', chunk);
    let bytes = Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
    if (this[HELD].length) bytes = Buffer.concat([this[HELD], bytes]);
    const end = bytes.length - unfinished(bytes, toEncoding(this.encoding));
    if (end < bytes.length || this[HELD].length) this[HELD] = Buffer.from(bytes.subarray(end));
    return bytes.toString(this.encoding, 0, end);
  },
  end(chunk) {
    const text = (chunk === undefined ? '' : this.write(chunk)) + this[HELD].toString(this.encoding);
    this[HELD] = Buffer.alloc(0);
    return text;
  },
  text(chunk, offset) {
    this[HELD] = Buffer.alloc(0);
    return this.write(chunk.slice(offset));
  },
}));

/** @type {Functions} */
const getters = {
  lastChar() {
    return Buffer.concat([this[HELD]], 4);
  },
  lastTotal() {
    if (this[HELD].length === 0) return 0;
    return this.encoding === 'utf8' ? utf8SizeFrom(this[HELD][0]) : this.encoding !== 'utf16le' ? 3 : this[HELD].length > 1 ? 4 : 2;
  },
  lastNeed() {
    return this.lastTotal - this[HELD].length;
  },
};
for (const [name, get] of Object.entries(getters)) Object.defineProperty(StringDecoder.prototype, name, { get, enumerable: true, configurable: true });

module.exports = { StringDecoder };
