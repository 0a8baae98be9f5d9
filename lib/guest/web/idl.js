'use strict';

// The argument conversions and class conventions that Web IDL prescribes.

const { coded } = require('../../rpc/errors');
const { Branded, hideBrand } = require('../../rpc/references');
const {
  SafeMap, apply, define, defineProperty, errorClasses, getOwnPropertyDescriptor, getPrototypeOf, isArray, iteratorSymbol, ownKeys, push, setPrototypeOf, toStringTagSymbol,
} = require('../../rpc/intrinsics');
const { viewBytes } = require('../../rpc/safe/bytes');
const { each, filter, findIndex, includes, itemsOf, join } = require('../../rpc/safe/lists');
const { copyMembers } = require('../../rpc/safe/objects');
const { exec, matches, replaceMatches } = require('../../rpc/safe/text');
const { expose, hideBases, illegalConstructor, showFields, showMembers } = require('./interface');

const { TypeError } = errorClasses;

/** HTTP's word for a method, a header's name or a part of a media type. */
const TOKEN = /^[!#$%&'*+.^_`|~\w-]+$/;
const LONE_SURROGATE = /\p{Surrogate}/gu;
const NOT_A_BYTE = /[^\0-\xff]/;
const IteratorPrototype = getPrototypeOf(/** @type {object} */ (getPrototypeOf((function* () {}).prototype)));

/** Passed to constructors that only the runtime may call. */
const INTERNAL = /** @type {object} */ ({ __proto__: null });

/**
 * @param {string} code
 * @param {string} message
 */
function typeError(code, message) {
  return coded(code, message, TypeError);
}

/** @param {unknown} key */
function requireInternal(key) {
  if (key !== INTERNAL) throw illegalConstructor();
}

/**
 * @param {number} given
 * @param {number} needed
 * @param {string} name
 */
function requireArguments(given, needed, name) {
  if (given >= needed) return;
  throw typeError(
    'ERR_MISSING_ARGS',
    `${name} needs ${needed} argument${needed === 1 ? '' : 's'}, but got ${given}`,
  );
}

/**
 * @param {unknown} value
 * @returns {value is Record<PropertyKey, any>}
 */
function isObject(value) {
  return typeof value === 'object' ? value !== null : typeof value === 'function';
}

/** @param {unknown} value */
function toUSVString(value) {
  return replaceMatches(`${value}`, LONE_SURROGATE, '\ufffd');
}

/** @param {unknown} value */
function toByteString(value) {
  const text = `${value}`;
  if (matches(NOT_A_BYTE, text)) {
    throw typeError(
      'ERR_INVALID_ARG_VALUE',
      `The character at index ${exec(NOT_A_BYTE, text)?.index} is above 255, so it does not fit in a byte`,
    );
  }
  return text;
}

/**
 * @param {unknown} value
 * @param {string} name
 * @returns {Record<string, any>}
 */
function toDictionary(value, name) {
  if (value === undefined || value === null) return { __proto__: null };
  if (isObject(value)) return value;
  throw typeError('ERR_INVALID_ARG_TYPE', `${name} must be an object`);
}

/**
 * @param {unknown} value
 * @param {string} name
 * @param {(item: unknown) => unknown} [convert]
 * @returns {any[]}
 */
function toSequence(value, name, convert) {
  const items = isObject(value) && itemsOf(value, convert);
  if (items) return items;
  throw typeError('ERR_INVALID_ARG_TYPE', `${name} must be an iterable object`);
}

/**
 * @param {unknown} value
 * @param {readonly string[]} allowed
 * @param {string} name
 */
function toEnum(value, allowed, name) {
  const text = `${value}`;
  if (includes(allowed, text)) return text;
  throw typeError(
    'ERR_INVALID_ARG_VALUE',
    `${name} must be one of '${join(allowed, "', '")}', but is '${text}'`,
  );
}

/**
 * Reads a sequence of pairs, or a record.
 * @param {Record<PropertyKey, any>} init
 * @param {(text: unknown) => string} convert
 * @param {(name: string, value: string) => void} add
 */
function forEachPair(init, convert, add) {
  if (!isArray(init) && (init[iteratorSymbol] === undefined || init[iteratorSymbol] === null)) {
    each(ownKeys(init), (key) => getOwnPropertyDescriptor(init, key)?.enumerable && add(convert(key), convert(init[key])));
    return;
  }
  each(toSequence(init, 'The list of pairs'), (entry) => {
    const pair = toSequence(entry, 'Each pair', convert);
    if (pair.length !== 2) {
      throw typeError('ERR_INVALID_TUPLE', 'Each pair must be [name, value]');
    }
    add(pair[0], pair[1]);
  });
}

/**
 * @param {unknown} value
 * @param {string} name
 */
function toBytes(value, name) {
  const bytes = viewBytes(value);
  if (bytes) return bytes;
  throw typeError(
    'ERR_INVALID_ARG_TYPE',
    `${name} must be an ArrayBuffer, a typed array or a DataView`,
  );
}

/**
 * Gives a class its tag, and makes its members enumerable.
 * @param {Function} type
 * @param {string} [shown] The members that the console prints, with spaces between.
 */
function defineInterface(type, shown) {
  if (shown) showMembers(type, shown);
  if (getPrototypeOf(type) === Branded) hideBrand(type);
  expose(type);
}

/**
 * Adds the iteration methods of a list of pairs. They see changes made on the way.
 * @param {Function} type
 * @param {(self: any) => readonly (readonly [string, any])[]} pairsOf
 */
function definePairIteration(type, pairsOf) {
  class PairIterator {
    #index = 0;
    #owner;
    #pick;

    /**
     * @param {object} owner
     * @param {(pair: readonly [string, any]) => unknown} pick
     */
    constructor(owner, pick) {
      pairsOf(owner);
      this.#owner = owner;
      this.#pick = pick;
    }

    next() {
      const pairs = pairsOf(this.#owner);
      if (this.#index >= pairs.length) return { value: undefined, done: true };
      return { value: this.#pick(pairs[this.#index++]), done: false };
    }
  }
  setPrototypeOf(PairIterator.prototype, IteratorPrototype);
  delete (/** @type {any} */ (PairIterator.prototype).constructor);
  define(PairIterator.prototype, 'next', PairIterator.prototype.next);
  defineProperty(PairIterator.prototype, toStringTagSymbol, /** @type {any} */ ({ __proto__: null, value: `${type.name} Iterator`, configurable: true }));

  const methods = {
    entries() {
      return new PairIterator(this, (pair) => [pair[0], pair[1]]);
    },
    keys() {
      return new PairIterator(this, (pair) => pair[0]);
    },
    values() {
      return new PairIterator(this, (pair) => pair[1]);
    },
    /**
     * @param {Function} callback
     * @param {unknown} [thisArg]
     */
    forEach(callback, thisArg = undefined) {
      if (typeof callback !== 'function') {
        throw typeError('ERR_INVALID_ARG_TYPE', 'The callback must be a function');
      }
      for (let index = 0; index < pairsOf(this).length; index++) {
        const { 0: name, 1: value } = pairsOf(this)[index];
        apply(callback, thisArg, [value, name, this]);
      }
    },
  };
  copyMembers(type.prototype, methods);
  define(type.prototype, iteratorSymbol, methods.entries, false);
  showFields(type, (self, show) => {
    /** @type {Map<string, unknown[]>} */
    const byName = new SafeMap();
    each(pairsOf(self), ({ 0: name, 1: value }) => {
      if (!byName.has(name)) byName.set(name, []);
      push(/** @type {unknown[]} */ (byName.get(name)), value);
    });
    byName.forEach((values, name) => show(name, values.length === 1 ? values[0] : values));
  });
}

/**
 * The list with `pair` in place of the first of its name, and no other of it.
 * @template {readonly [string, unknown]} Pair
 * @param {Pair[]} pairs
 * @param {Pair} pair
 */
function withPair(pairs, pair) {
  const first = findIndex(pairs, ({ 0: name }) => name === pair[0]);
  const others = filter(pairs, ({ 0: name }, i) => i === first || name !== pair[0]);
  if (first < 0) push(others, pair);
  else others[first] = pair;
  return others;
}

module.exports = {
  INTERNAL,
  TOKEN,
  /** Without this base, an object whose fields are private would clone as an empty one. */
  Uncloneable: Branded,
  defineInterface,
  definePairIteration,
  forEachPair,
  hideBases,
  isObject,
  requireArguments,
  requireInternal,
  toByteString,
  toBytes,
  toDictionary,
  toEnum,
  toSequence,
  toUSVString,
  typeError,
  withPair,
};
