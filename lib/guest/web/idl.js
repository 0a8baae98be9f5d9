'use strict';

// The argument conversions and class conventions that Web IDL prescribes.

const { coded } = require('../../rpc/errors');
const { Branded, hideBrand } = require('../../rpc/references');
const { expose, illegalConstructor } = require('./interface');

/** HTTP's word for a method, a header's name or a part of a media type. */
const TOKEN = /^[!#$%&'*+.^_`|~\w-]+$/;
const LONE_SURROGATE = /\p{Surrogate}/gu;
const NOT_A_BYTE = /[^\0-\xff]/;
const IteratorPrototype = Object.getPrototypeOf(
  Object.getPrototypeOf([][Symbol.iterator]()),
);

/** Passed to constructors that only the runtime may call. */
const INTERNAL = Symbol('internal');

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
  return `${value}`.replace(LONE_SURROGATE, '\ufffd');
}

/** @param {unknown} value */
function toByteString(value) {
  const text = `${value}`;
  if (NOT_A_BYTE.test(text)) {
    throw typeError(
      'ERR_INVALID_ARG_VALUE',
      `The character at index ${text.search(NOT_A_BYTE)} is above 255, so it does not fit in a byte`,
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
  if (value === undefined || value === null) return {};
  if (isObject(value)) return value;
  throw typeError('ERR_INVALID_ARG_TYPE', `${name} must be an object`);
}

/**
 * @param {unknown} value
 * @param {string} name
 * @returns {any[]}
 */
function toSequence(value, name) {
  if (isObject(value) && typeof value[Symbol.iterator] === 'function') {
    return [.../** @type {Iterable<any>} */ (value)];
  }
  throw typeError('ERR_INVALID_ARG_TYPE', `${name} must be an iterable object`);
}

/**
 * @param {unknown} value
 * @param {readonly string[]} allowed
 * @param {string} name
 */
function toEnum(value, allowed, name) {
  const text = `${value}`;
  if (allowed.includes(text)) return text;
  throw typeError(
    'ERR_INVALID_ARG_VALUE',
    `${name} must be one of '${allowed.join("', '")}', but is '${text}'`,
  );
}

/**
 * Reads a sequence of pairs, or a record.
 * @param {Record<PropertyKey, any>} init
 * @param {(name: unknown, value: unknown) => void} add
 */
function forEachPair(init, add) {
  if (init[Symbol.iterator] === undefined || init[Symbol.iterator] === null) {
    for (const key of Reflect.ownKeys(init)) {
      if (Reflect.getOwnPropertyDescriptor(init, key)?.enumerable) {
        add(key, init[key]);
      }
    }
    return;
  }
  for (const entry of toSequence(init, 'The list of pairs')) {
    const pair = toSequence(entry, 'Each pair');
    if (pair.length !== 2) {
      throw typeError('ERR_INVALID_TUPLE', 'Each pair must be [name, value]');
    }
    add(pair[0], pair[1]);
  }
}

/**
 * A view of the bytes of a buffer or of another view, else undefined.
 * @param {unknown} value
 * @returns {Uint8Array | undefined}
 */
function viewBytes(value) {
  const isView = ArrayBuffer.isView(value);
  if (!isView && !(value instanceof ArrayBuffer) && !isShared(value)) {
    return undefined;
  }
  // A detached buffer counts as empty, and allows no view.
  if ((isView ? value.buffer : value).byteLength === 0) return new Uint8Array(0);
  return isView
    ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    : new Uint8Array(value);
}

/**
 * @param {unknown} value
 * @returns {value is SharedArrayBuffer}
 */
function isShared(value) {
  return typeof SharedArrayBuffer === 'function' && value instanceof SharedArrayBuffer;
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

/** @param {Uint8Array[]} chunks */
function concatBytes(chunks) {
  const all = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    all.set(chunk, offset);
    offset += chunk.length;
  }
  return all;
}

/**
 * Gives a class its tag, and makes its members enumerable.
 * @param {Function} type
 */
function defineInterface(type) {
  if (Object.getPrototypeOf(type) === Branded) hideBrand(type);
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
  Object.setPrototypeOf(PairIterator.prototype, IteratorPrototype);
  Object.defineProperty(PairIterator.prototype, Symbol.toStringTag, {
    value: `${type.name} Iterator`,
    configurable: true,
  });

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
        const [name, value] = pairsOf(this)[index];
        Reflect.apply(callback, thisArg, [value, name, this]);
      }
    },
  };
  Object.defineProperties(type.prototype, {
    ...Object.getOwnPropertyDescriptors(methods),
    [Symbol.iterator]: { value: methods.entries, writable: true, configurable: true },
  });
}

/**
 * The list with `pair` in place of the first of its name, and no other of it.
 * @template {readonly [string, unknown]} Pair
 * @param {Pair[]} pairs
 * @param {Pair} pair
 */
function withPair(pairs, pair) {
  const first = pairs.findIndex(([name]) => name === pair[0]);
  const others = pairs.filter(([name]) => name !== pair[0]);
  others.splice(first < 0 ? others.length : first, 0, pair);
  return others;
}

module.exports = {
  INTERNAL,
  TOKEN,
  /** Without this base, an object whose fields are private would clone as an empty one. */
  Uncloneable: Branded,
  concatBytes,
  defineInterface,
  definePairIteration,
  forEachPair,
  isObject,
  isShared,
  requireArguments,
  requireInternal,
  toByteString,
  toBytes,
  toDictionary,
  toEnum,
  toSequence,
  toUSVString,
  typeError,
  viewBytes,
  withPair,
};
