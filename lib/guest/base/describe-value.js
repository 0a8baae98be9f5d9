'use strict';
// Describes any value as plain data, from which lib/host/services/rebuild-value.js makes an
// object that Node prints the same way. No getter and no proxy trap runs.
const {
  SafeMap, String, apply, getOwnPropertyDescriptor, getPrototypeOf, inspectSymbol, isArray, mapForEach, ownKeys, push,
  setForEach, sliceText, sourceOf, toStringTagSymbol,
} = require('../../rpc/intrinsics');
const { Limit } = require('../../rpc/protocol');
const realm = require('../../rpc/realm');
const { errorTypeOf, toText } = require('../../rpc/thrown');
const native = require('./native');

const MAX_PROTOTYPES = 64;
const inspectOptions = { depth: 2, stylize: (/** @type {string} */ text) => text };

/**
 * A primitive other than a symbol stands for itself.
 * @typedef {object} Description
 * @property {string} kind
 * @property {unknown} [value] By kind: its text, length, clone, contents, or which ancestor it is.
 * @property {string | null} [className]
 * @property {string} [tag]
 * @property {Map<unknown, unknown>} [items] A set's or a map's. As a Map, so that the core sees if its keys collide.
 * @property {unknown[]} [properties] Key, value, enumerable; and so on.
 */

/** @type {(kind: string, value?: unknown) => Description} */
const node = (kind, value) => /** @type {any} */ ({ __proto__: null, kind, value });

/** @param {any} value */
const isObject = (value) => (typeof value === 'object' && value !== null) || typeof value === 'function';

/**
 * A data property, own or inherited.
 * @param {any} object
 * @param {PropertyKey} key
 */
function lookUp(object, key) {
  for (let i = 0; isObject(object) && i < MAX_PROTOTYPES && realm.typeOf(object) !== 'proxy'; i++) {
    const found = getOwnPropertyDescriptor(object, key);
    if (found) return getOwnPropertyDescriptor(found, 'value')?.value;
    object = getPrototypeOf(object);
  }
  return undefined;
}

/** @param {unknown} value */
const textOrNothing = (value) => (typeof value === 'string' ? value : '');

/** @param {object} value */
function classNameOf(value) {
  const prototype = getPrototypeOf(value);
  return prototype && (textOrNothing(lookUp(lookUp(prototype, 'constructor'), 'name')) || 'Object');
}

class Describer {
  /** Each object that encloses the current one, and its depth. */
  #ancestors = new SafeMap();
  #left = Limit.CONSOLE_VALUES;

  /**
   * @param {any} value
   * @returns {unknown}
   */
  describe(value) {
    this.#left--;
    if (typeof value === 'symbol') return node('symbol', sliceText(String(value), 'Symbol('.length, -1));
    if (!isObject(value)) return value;
    const depth = this.#ancestors.size;
    if (this.#ancestors.has(value)) return node('ancestor', this.#ancestors.get(value));
    if (this.#left < 0 || depth >= Limit.CONSOLE_DEPTH) return node('text', isArray(value) ? '[Array]' : '[Object]');
    const peeked = native.peek(value);
    if (peeked[0] === 'proxy') return peeked[1] ? this.describe(peeked[1]) : node('text', '<Revoked Proxy>');
    try {
      const inspect = lookUp(value, inspectSymbol);
      const isPrototype = lookUp(lookUp(value, 'constructor'), 'prototype') === value;
      const shown = typeof inspect === 'function' && !isPrototype ? apply(inspect, value, [2, inspectOptions, toText]) : value;
      if (shown !== value) return typeof shown === 'string' ? node('text', shown) : this.describe(shown);
      this.#ancestors.set(value, depth);
      return this.#describe(value, peeked[0], peeked[1]);
    } catch {
      return node('text', '[Unreadable]');
    } finally {
      this.#ancestors.delete(value);
    }
  }

  /**
   * @param {any} value
   * @param {string} kind
   * @param {unknown} contents
   */
  #describe(value, kind, contents) {
    const type = realm.typeOf(value);
    if (type === 'leaf' || kind === 'boxed') return node('clone', value);
    const result = node(kind);
    result.className = classNameOf(value);
    result.tag = textOrNothing(lookUp(value, toStringTagSymbol));
    result.properties = [];
    const errorType = errorTypeOf(value);
    if (typeof value === 'function') {
      result.kind = sliceText(sourceOf(value), 0, 6) === 'class ' || sliceText(sourceOf(value), 0, 6) === 'class{' ? 'class' : 'function';
      result.value = [textOrNothing(lookUp(value, 'name')), textOrNothing(lookUp(getPrototypeOf(value), 'name'))];
    } else if (errorType) {
      result.kind = 'error';
      result.value = [errorType, toText(value.name), toText(value.message), textOrNothing(value.stack)];
    } else if (isArray(value)) {
      result.kind = 'array';
      result.value = value.length;
    } else if (type === 'map' || type === 'set') {
      result.kind = type;
      result.items = this.#items(value, type === 'map');
    } else {
      result.value = this.describe(contents);
    }
    this.#addProperties(value, result);
    return result;
  }

  /**
   * @param {object} collection
   * @param {boolean} isMap
   */
  #items(collection, isMap) {
    const items = new SafeMap();
    let count = 0;
    (isMap ? mapForEach : setForEach)(collection, (/** @type {unknown} */ item, /** @type {unknown} */ key) => {
      if (++count > Limit.CONSOLE_ITEMS || this.#left <= 0) return;
      items.set(this.describe(key), isMap ? this.describe(item) : undefined);
    });
    return items;
  }

  /**
   * @param {any} object
   * @param {Description} result
   */
  #addProperties(object, result) {
    const properties = /** @type {unknown[]} */ (result.properties);
    // Listing the keys of a long array would take more memory than the array.
    const isLong = result.kind === 'array' && object.length > Limit.CONSOLE_ITEMS;
    const names = isLong ? undefined : ownKeys(object);
    for (let i = 0; i < (names ? names.length : Infinity) && i < Limit.CONSOLE_ITEMS && this.#left > 0; i++) {
      const key = names ? names[i] : `${i}`;
      const found = getOwnPropertyDescriptor(object, key);
      if (!found || !(found.enumerable || (result.kind === 'error' && (key === 'cause' || key === 'errors')))) continue;
      const isData = getOwnPropertyDescriptor(found, 'value');
      push(properties, typeof key === 'symbol' ? this.describe(key) : key);
      push(properties, isData ? this.describe(found.value) : (this.#left--, node('accessor', (found.get ? 1 : 0) + (found.set ? 2 : 0))));
      push(properties, found.enumerable);
    }
  }
}

/** @param {ArrayLike<unknown>} values */
function describeAll(values) {
  const describer = new Describer();
  /** @type {unknown[]} */
  const descriptions = [];
  for (let i = 0; i < values.length; i++) push(descriptions, describer.describe(values[i]));
  return descriptions;
}

module.exports = { describeAll, lookUp };
