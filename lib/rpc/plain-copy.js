'use strict';
// Copies small plain data. A chunk that is read ahead waits to be sent, and its source may change it meanwhile.
const { ObjectPrototype, SafeMap, define, getOwnPropertyDescriptor, getPrototypeOf, hasOwn, isArray, keys } = require('./intrinsics');
const { lengthen } = require('./safe/lists');

const ArrayPrototype = getPrototypeOf([]);
const MAX_VALUES = 256;
const VALUE_BYTES = 16;

class PlainCopy {
  /** About what the value takes in a frame. Infinity if it is not small plain data, and there is no copy. */
  bytes = 0;
  /** @type {unknown} */
  value;
  #count = 0;
  /** @type {Map<object, boolean> | undefined} */
  #seen;

  /** @param {unknown} original */
  constructor(original) {
    this.value = this.#copy(original);
  }

  #giveUp() {
    this.bytes = Infinity;
  }

  /** @param {any} value */
  #copy(value) {
    const type = typeof value;
    if (++this.#count > MAX_VALUES || type === 'function' || type === 'symbol' || type === 'bigint') return this.#giveUp();
    this.bytes += type === 'string' ? VALUE_BYTES + value.length : VALUE_BYTES;
    return type === 'object' && value !== null ? this.#copyObject(value) : value;
  }

  /** @param {object} object */
  #copyObject(object) {
    const isList = isArray(object);
    const seen = (this.#seen ??= new SafeMap());
    if (seen.has(object) || getPrototypeOf(object) !== (isList ? ArrayPrototype : ObjectPrototype)) return this.#giveUp();
    if (isList && object.length > MAX_VALUES) return this.#giveUp();
    seen.set(object, true);
    const copy = /** @type {any} */ (isList ? [] : {});
    const names = keys(object);
    for (let i = 0; i < names.length && this.bytes < Infinity; i++) {
      const found = getOwnPropertyDescriptor(object, names[i]);
      if (!found || !hasOwn(found, 'value')) return this.#giveUp();
      this.bytes += names[i].length;
      // Assigning is many times faster than defining, and as safe where no prototype has the key.
      if (names[i] in copy) define(copy, names[i], this.#copy(found.value));
      else copy[names[i]] = this.#copy(found.value);
    }
    if (isList) lengthen(copy, object.length);
    return copy;
  }
}

module.exports = { PlainCopy };
