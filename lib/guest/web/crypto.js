'use strict';

const { DOMException } = require('./dom-exception');
const { INTERNAL, defineInterface, isShared, requireArguments, requireInternal, toBytes } = require('./idl');
const { fillRandom } = require('./random');

const MAX_RANDOM_BYTES = 65536;

class Crypto {
  /** @param {symbol} key */
  constructor(key) {
    requireInternal(key);
  }

  get subtle() {
    return require('./subtle/subtle-crypto').subtle;
  }

  /** @param {any} array */
  getRandomValues(array) {
    requireArguments(arguments.length, 1, 'getRandomValues()');
    const isIntegers = ArrayBuffer.isView(array) && /Int|Uint/.test(Reflect.get(array, Symbol.toStringTag));
    if (!isIntegers) throw new DOMException('The array must be a typed array of integers', 'TypeMismatchError');
    const bytes = toBytes(array, 'The array');
    if (bytes.length > MAX_RANDOM_BYTES) {
      throw new DOMException(`At most ${MAX_RANDOM_BYTES} random bytes can be had at once`, 'QuotaExceededError');
    }
    if (isShared(bytes.buffer)) bytes.set(fillRandom(new Uint8Array(bytes.length)));
    else fillRandom(bytes);
    return array;
  }

  randomUUID() {
    const bytes = fillRandom(new Uint8Array(16));
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    let hex = '';
    for (const byte of bytes) hex += byte.toString(16).padStart(2, '0');
    return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  }
}
defineInterface(Crypto);

module.exports = { Crypto, crypto: new Crypto(INTERNAL) };
