'use strict';

const { Uint8Array, bufferOf, isShared, setBytes, sizeOf, typedArrayName } = require('../../rpc/safe/bytes');
const { hexOf, matches } = require('../../rpc/safe/text');
const { DOMException } = require('./dom-exception');
const { INTERNAL, defineInterface, requireArguments, requireInternal, toBytes } = require('./idl');
const { fillRandom } = require('./random');

const MAX_RANDOM_BYTES = 65536;

class Crypto {
  // Each member reads it, so as to refuse a receiver of another class.
  #isCrypto = true;

  /** @param {object} [key] */
  constructor(key = undefined) {
    requireInternal(key);
  }

  get subtle() {
    void this.#isCrypto;
    return require('./subtle/subtle-crypto').subtle;
  }

  /** @param {any} array */
  getRandomValues(array) {
    void this.#isCrypto;
    requireArguments(arguments.length, 1, 'getRandomValues()');
    const isIntegers = matches(/Int|Uint/, typedArrayName(array) ?? '');
    if (!isIntegers) throw new DOMException('The array must be a typed array of integers', 'TypeMismatchError');
    const bytes = toBytes(array, 'The array');
    if (sizeOf(bytes) > MAX_RANDOM_BYTES) {
      throw new DOMException(`At most ${MAX_RANDOM_BYTES} random bytes can be had at once`, 'QuotaExceededError');
    }
    if (isShared(bufferOf(bytes))) setBytes(bytes, fillRandom(new Uint8Array(sizeOf(bytes))));
    else fillRandom(bytes);
    return array;
  }

  randomUUID() {
    void this.#isCrypto;
    const bytes = fillRandom(new Uint8Array(16));
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    let hex = '';
    for (let at = 0; at < 16; at++) hex += (at === 4 || at === 6 || at === 8 || at === 10 ? '-' : '') + hexOf(bytes[at]);
    return hex;
  }
}
defineInterface(Crypto);

module.exports = { Crypto, crypto: new Crypto(INTERNAL) };
