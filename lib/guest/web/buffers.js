'use strict';
// Without nodeCompat a guest has no Buffer class. A Buffer stays a Uint8Array there, whose toString()
// decodes as Buffer's does, so that it never gives a list of numbers to code that asked for text.
const { coded } = require('../../rpc/errors');
const { apply, define, errorClasses, getPrototypeOf, originals, setPrototypeOf } = require('../../rpc/intrinsics');
const { Uint8Array, bufferOf, copyBytes, sizeOf, subarray } = require('../../rpc/safe/bytes');
const { lowerCase, replaceText } = require('../../rpc/safe/text');

const { Uint16Array, trunc } = originals;

/** @typedef {(bytes: Uint8Array) => string} Decoder */

const services = () => require('./services');

/** @type {Decoder} */
function toHex(bytes) {
  const digits = new Uint8Array(sizeOf(bytes) * 2);
  for (let i = sizeOf(digits) - 1; i >= 0; i--) {
    const nibble = i % 2 ? bytes[i >>> 1] & 15 : bytes[i >>> 1] >> 4;
    digits[i] = nibble + (nibble < 10 ? 0x30 : 0x57);
  }
  return services().readLatin1(digits);
}

/** @type {Decoder} */
function toAscii(bytes) {
  const low = copyBytes(bytes);
  for (let i = sizeOf(low) - 1; i >= 0; i--) low[i] &= 0x7f;
  return services().readLatin1(low);
}

/** @type {Decoder} */
const toUtf8 = (bytes) => require('./utf8').decodeUtf8(bytes);
/** @type {Decoder} */
const toLatin1 = (bytes) => services().readLatin1(new Uint8Array(bytes));
/** @type {Decoder} */
const toUtf16 = (bytes) => services().readUtf16(new Uint16Array(bufferOf(new Uint8Array(bytes)), 0, sizeOf(bytes) >>> 1));
/** @type {Decoder} */
const toBase64 = (bytes) => require('./base64').encodeBase64(bytes);

/** @type {Record<string, Decoder>} */
const DECODERS = {
  __proto__: /** @type {any} */ (null),
  'utf8': toUtf8,
  'utf-8': toUtf8,
  'hex': toHex,
  'base64': toBase64,
  'base64url': (bytes) => replaceText(replaceText(replaceText(toBase64(bytes), '=', ''), '+', '-'), '/', '_'),
  'latin1': toLatin1,
  'binary': toLatin1,
  'ascii': (bytes) => toAscii(bytes),
  'utf16le': toUtf16,
  'utf-16le': toUtf16,
  'ucs2': toUtf16,
  'ucs-2': toUtf16,
};

/**
 * The prototype of a host's Buffer in a guest. It has no `constructor`, so that stays Uint8Array.
 * @param {any} parent Uint8Array's prototype.
 * @param {boolean} isSure Otherwise it may never have been a Buffer, and decodes only when given an encoding.
 */
function newPrototype(parent, isSure) {
  const prototype = { __proto__: parent };
  /** @type {(view: Uint8Array) => Uint8Array} */
  const adopt = (view) => (setPrototypeOf(view, prototype), view);
  const methods = {
    /** @this {Uint8Array} @param {unknown} [encoding] */
    toString(encoding = undefined, start = 0, end = Infinity) {
      if (encoding === undefined && !isSure) return apply(parent.toString, this, []);
      const decode = DECODERS[encoding === undefined ? 'utf8' : lowerCase(`${encoding}`)];
      if (!decode) throw coded('ERR_UNKNOWN_ENCODING', `Unknown encoding: ${encoding}`, errorClasses.TypeError);
      return decode(subarray(this, start > 0 ? trunc(start) : 0, end > 0 ? trunc(end) : 0));
    },
    /** @param {unknown[]} range */
    subarray(...range) {
      return adopt(apply(parent.subarray, this, range));
    },
    /** @param {unknown[]} range */
    slice(...range) {
      return adopt(apply(parent.slice, this, range));
    },
  };
  define(prototype, 'toString', methods.toString, false);
  define(prototype, 'subarray', methods.subarray, false);
  define(prototype, 'slice', methods.slice, false);
  return prototype;
}

/** @type {{ sure: object, unsure: object } | undefined} */
let prototypes;

/**
 * @param {object} view A Uint8Array that has just been deserialized.
 * @param {boolean} isSure
 */
function adoptBuffer(view, isSure) {
  prototypes ??= { sure: newPrototype(getPrototypeOf(view), true), unsure: newPrototype(getPrototypeOf(view), false) };
  setPrototypeOf(view, isSure ? prototypes.sure : prototypes.unsure);
}

module.exports = { adoptBuffer };
