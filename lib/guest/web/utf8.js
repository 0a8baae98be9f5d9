'use strict';

const { sliceText } = require('../../rpc/intrinsics');
const { Uint8Array, bufferOf, copyBytes, isShared, sizeOf } = require('../../rpc/safe/bytes');
const { codeAt } = require('../../rpc/safe/text');
const services = require('./services');

/**
 * Lone surrogates become U+FFFD.
 * @param {string} text
 */
function encodeUtf8(text) {
  const bytes = new Uint8Array(services.utf8Length(text));
  services.writeUtf8(text, bytes);
  return bytes;
}

/**
 * Keeps a byte order mark. Malformed bytes become U+FFFD.
 * @param {Uint8Array} bytes
 */
function decodeUtf8(bytes) {
  return services.readUtf8(isShared(bufferOf(bytes)) ? copyBytes(bytes) : bytes);
}

/** @param {string} text */
function withoutByteOrderMark(text) {
  return codeAt(text, 0) === 0xfeff ? sliceText(text, 1) : text;
}

/**
 * How many bytes at the end begin a character that more bytes could complete.
 * @param {Uint8Array} bytes
 */
function unfinishedUtf8(bytes) {
  for (let count = 1; count <= 3 && count <= sizeOf(bytes); count++) {
    const lead = bytes[sizeOf(bytes) - count];
    if ((lead & 0xc0) === 0x80) continue;
    if (lead < 0xc2 || lead > 0xf4) return 0;
    if (count >= (lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4)) return 0;
    if (count === 1) return 1;
    // These leads narrow their second byte, to bar overlong forms and surrogates.
    const lowest = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80;
    const highest = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf;
    const second = bytes[sizeOf(bytes) - count + 1];
    return second >= lowest && second <= highest ? count : 0;
  }
  return 0;
}

module.exports = { decodeUtf8, encodeUtf8, unfinishedUtf8, withoutByteOrderMark };
