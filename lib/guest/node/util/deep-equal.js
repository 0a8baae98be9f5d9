'use strict';
// The comparisons of assert.deepEqual(), deepStrictEqual() and partialDeepStrictEqual().
const { classOf, compareBytes } = require('../support/runtime');

/** @typedef {'loose' | 'strict' | 'partial'} Mode */

const { hasOwnProperty, propertyIsEnumerable, toString } = Object.prototype;
const INCOMPARABLE = ['WeakMap', 'WeakSet', 'Promise'];
/** @type {Record<string, any>} */
const BOXES = { NumberObject: Number, StringObject: String, BooleanObject: Boolean, BigIntObject: BigInt, SymbolObject: Symbol, Date };

const isObject = (/** @type {unknown} */ value) => typeof value === 'object' && value !== null;

/** A proxy is compared as what it stands for. @param {object} value */
const kindOf = (value) => (Array.isArray(value) ? 'Array' : value instanceof Error ? 'NativeError' : classOf(value).replace('Proxy', ''));

class Comparison {
  /** What each object on the path from the root is being compared with. @type {Map<object, object[]>} */
  #open = new Map();
  #mode;
  #skipsPrototypes;

  /**
   * @param {Mode} mode
   * @param {boolean} skipsPrototypes
   */
  constructor(mode, skipsPrototypes) {
    this.#mode = mode;
    this.#skipsPrototypes = skipsPrototypes || mode !== 'strict';
  }

  /** @type {(a: any, b: any) => boolean} */
  equal(a, b) {
    if (Object.is(a, b)) return true;
    // eslint-disable-next-line eqeqeq
    if (!isObject(a) || !isObject(b)) return this.#mode === 'loose' && !isObject(a) && !isObject(b) && a == b;
    if (!this.#skipsPrototypes && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
    const kind = kindOf(a);
    if (kind !== kindOf(b) || toString.call(a) !== toString.call(b) || INCOMPARABLE.includes(kind)) return false;
    const partners = this.#open.get(a) ?? [];
    if (partners.includes(b)) return true;
    this.#open.set(a, [...partners, b]);
    const isEqual = this.#contents(kind, a, b) && this.#fields(kind, a, b);
    this.#open.set(a, partners);
    return isEqual;
  }

  /** @type {(kind: string, a: any, b: any) => boolean} */
  #contents(kind, a, b) {
    if (kind in BOXES) return Object.is(BOXES[kind].prototype.valueOf.call(a), BOXES[kind].prototype.valueOf.call(b));
    if (kind === 'RegExp') return a.source === b.source && a.flags === b.flags && a.lastIndex === b.lastIndex;
    if (kind === 'Map' || kind === 'Set') return this.#members(a, b, kind === 'Map');
    if (kind === 'Array') return this.#mode === 'partial' ? this.#holdsInOrder(a, b) : a.length === b.length;
    if (kind.endsWith('ArrayBuffer')) return this.#views(new Uint8Array(a), new Uint8Array(b));
    if (kind === 'DataView') return this.#views(new Uint8Array(a.buffer, a.byteOffset, a.byteLength), new Uint8Array(b.buffer, b.byteOffset, b.byteLength));
    if (kind === 'TypedArray') return this.#views(a, b);
    if (kind === 'NativeError') {
      const isWanted = (/** @type {string} */ key) => this.#mode !== 'partial' || (b[key] !== undefined && b[key] !== '');
      return ['message', 'name', 'cause', 'errors'].every((key) => !isWanted(key) || this.equal(a[key], b[key]));
    }
    const tag = a[Symbol.toStringTag];
    return tag === 'URL' ? a.href === b.href : tag !== 'KeyObject' || a.equals(b);
  }

  /** @type {(a: any, b: any) => boolean} */
  #views(a, b) {
    if (this.#mode === 'partial') return this.#holdsInOrder(a, b);
    if (this.#mode === 'loose') return a.length === b.length && a.every((/** @type {unknown} */ item, /** @type {number} */ i) => item === b[i]);
    return compareBytes(a, 0, a.byteLength, b, 0, b.byteLength) === 0;
  }

  /** @type {(a: any, b: any) => boolean} */
  #holdsInOrder(a, b) {
    let found = 0;
    for (let i = 0; i < a.length && found < b.length; i++) if (this.equal(a[i], b[found])) found++;
    return found === b.length;
  }

  /** @type {(a: any, b: any, isMap: boolean) => boolean} */
  #members(a, b, isMap) {
    if (this.#mode === 'partial' ? a.size < b.size : a.size !== b.size) return false;
    /** @param {unknown} key */
    const matchesItself = (key) => a.has(key) && b.has(key) && (!isMap || this.equal(a.get(key), b.get(key)));
    const matched = new Set([...b.keys()].filter(matchesItself));
    const spare = [...a.keys()].filter((key) => !matched.has(key));
    return [...b.keys()].every((key) => {
      if (matched.has(key)) return true;
      const at = spare.findIndex((other) => this.equal(other, key) && (!isMap || this.equal(a.get(other), b.get(key))));
      return at >= 0 && spare.splice(at, 1);
    });
  }

  /** @type {(kind: string, value: any) => (string | symbol)[]} */
  #keysOf(kind, value) {
    /** @type {(string | symbol)[]} */
    let keys = Object.keys(value);
    // Their items have been compared.
    if (kind === 'TypedArray') keys = keys.slice(value.length);
    else if (kind === 'Array' && this.#mode === 'partial') keys = keys.filter((key) => !/^\d+$/.test(String(key)));
    return this.#mode === 'loose' ? keys : keys.concat(Object.getOwnPropertySymbols(value).filter((key) => propertyIsEnumerable.call(value, key)));
  }

  /** @type {(kind: string, a: any, b: any) => boolean} */
  #fields(kind, a, b) {
    const keys = this.#keysOf(kind, b);
    if (this.#mode !== 'partial' && keys.length !== this.#keysOf(kind, a).length) return false;
    return keys.every((key) => (this.#mode === 'partial' ? hasOwnProperty : propertyIsEnumerable).call(a, key) && this.equal(a[key], b[key]));
  }
}

/** @type {(actual: unknown, expected: unknown, mode: Mode, skipsPrototypes?: boolean) => boolean} */
const isDeepEqual = (actual, expected, mode, skipsPrototypes = false) => new Comparison(mode, skipsPrototypes).equal(actual, expected);

module.exports = { isDeepEqual };
