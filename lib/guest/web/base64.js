'use strict';

const { originals, sliceText } = require('../../rpc/intrinsics');
const { Uint8Array, sizeOf } = require('../../rpc/safe/bytes');
const { codeAt, endsWith, replaceMatches } = require('../../rpc/safe/text');
const { DOMException } = require('./dom-exception');
const { requireArguments } = require('./idl');
const services = require('./services');

const { ceil, trunc } = originals;

const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
const PADDING = 0x3d;
/** Each digit's value plus one, by its code. */
const SEXTETS = new Uint8Array(128);
for (let value = 0; value < 64; value++) SEXTETS[codeAt(ALPHABET, value)] = value + 1;

/** @param {Uint8Array} bytes */
function encodeBase64(bytes) {
  const length = sizeOf(bytes);
  const end = ceil(length / 3) * 4;
  const out = new Uint8Array(end);
  let size = 0;
  let bits = 0;
  let held = 0;
  for (let at = 0; at < length; at++) {
    bits = (bits << 8) | bytes[at];
    for (held += 8; held >= 6; held -= 6) {
      out[size++] = codeAt(ALPHABET, (bits >> (held - 6)) & 63);
    }
  }
  if (held > 0) out[size++] = codeAt(ALPHABET, (bits << (6 - held)) & 63);
  while (size < end) out[size++] = PADDING;
  return services.readLatin1(out);
}

/**
 * The HTML standard's forgiving decoding. Undefined if `text` is not base64.
 * @param {string} text
 */
function decodeBase64(text) {
  let digits = replaceMatches(text, /[\t\n\f\r ]+/g, '');
  if (digits.length % 4 === 0 && endsWith(digits, '=')) {
    digits = sliceText(digits, 0, endsWith(digits, '==') ? -2 : -1);
  }
  if (digits.length % 4 === 1) return undefined;
  const out = new Uint8Array(trunc((digits.length * 3) / 4));
  let size = 0;
  let bits = 0;
  let held = 0;
  for (let at = 0; at < digits.length; at++) {
    const sextet = (SEXTETS[codeAt(digits, at)] ?? 0) - 1;
    if (sextet < 0) return undefined;
    bits = (bits << 6) | sextet;
    held += 6;
    if (held >= 8) out[size++] = bits >> (held -= 8);
  }
  return out;
}

/** @param {string} data */
function atob(data) {
  requireArguments(arguments.length, 1, 'atob()');
  const bytes = decodeBase64(`${data}`);
  if (!bytes) throw new DOMException('The string is not valid base64', 'InvalidCharacterError');
  return services.readLatin1(bytes);
}

/** @param {string} data */
function btoa(data) {
  requireArguments(arguments.length, 1, 'btoa()');
  const text = `${data}`;
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) {
    const unit = codeAt(text, at);
    if (unit > 0xff) {
      throw new DOMException(`The character at index ${at} is above 255`, 'InvalidCharacterError');
    }
    bytes[at] = unit;
  }
  return encodeBase64(bytes);
}

module.exports = { atob, btoa, decodeBase64, encodeBase64 };
