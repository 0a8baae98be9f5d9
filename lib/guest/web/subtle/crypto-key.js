'use strict';

const { copyBytes } = require('../../../rpc/safe/bytes');
const { sliceList } = require('../../../rpc/safe/lists');
const { INTERNAL, Uncloneable, defineInterface, hideBases, isObject, requireInternal, typeError } = require('../idl');
const { usageError } = require('./parameters');

/**
 * @typedef {object} Material What an algorithm makes or imports.
 * @property {'secret' | 'public' | 'private'} type
 * @property {Record<string, any>} algorithm
 * @property {Uint8Array} bytes
 *
 * @typedef {Material & {extractable: boolean, usages: string[]}} Key
 */

/** @type {(value: unknown) => Key} */
let keyOf;

class CryptoKey extends Uncloneable {
  #key;
  // The guest gets copies, so that changing them changes no key.
  /** @type {object | undefined} */
  #algorithm;
  /** @type {string[] | undefined} */
  #usages;

  static {
    keyOf = (value) => {
      if (isObject(value) && #key in value) return value.#key;
      throw typeError('ERR_INVALID_ARG_TYPE', 'The key must be a CryptoKey');
    };
  }

  /**
   * @param {object} [internal]
   * @param {Key} [key]
   */
  constructor(internal = undefined, key = undefined) {
    super();
    requireInternal(internal);
    this.#key = /** @type {Key} */ (key);
  }

  get type() {
    return this.#key.type;
  }

  get extractable() {
    return this.#key.extractable;
  }

  get algorithm() {
    const { algorithm } = this.#key;
    return (this.#algorithm ??= {
      ...algorithm,
      ...(algorithm.hash && { hash: { ...algorithm.hash } }),
      ...(algorithm.publicExponent && { publicExponent: copyBytes(algorithm.publicExponent) }),
    });
  }

  get usages() {
    return (this.#usages ??= sliceList(this.#key.usages));
  }
}
defineInterface(CryptoKey, 'type extractable algorithm usages');

/**
 * @param {Material} material
 * @param {boolean} extractable
 * @param {string[]} usages
 */
function createKey(material, extractable, usages) {
  if (material.type !== 'public' && usages.length === 0) {
    throw usageError(`A ${material.type} key needs at least one usage`);
  }
  return new CryptoKey(INTERNAL, { ...material, extractable, usages });
}

module.exports = { CryptoKey, createKey, keyOf };
hideBases(module.exports);
