'use strict';

const { SafeMap, indexOfText, isArray, iteratorSymbol, originals, push, sliceText } = require('../../rpc/intrinsics');
const { Uint8Array } = require('../../rpc/safe/bytes');
const { each, filter, find, join, map, some, sort } = require('../../rpc/safe/lists');
const { codeAt, hexOf, replaceMatches, replaceText, split, startsWith, upperCase } = require('../../rpc/safe/text');
const {
  Uncloneable,
  defineInterface,
  definePairIteration,
  forEachPair,
  hideBases,
  isObject,
  requireArguments,
  toUSVString,
  withPair,
} = require('./idl');
const { decodeUtf8 } = require('./utf8');

const { encodeURIComponent } = originals;

/** @typedef {[string, string]} Pair */

/** @param {string} text */
function decodeField(text) {
  return replaceMatches(replaceText(text, '+', ' '), /(?:%[\da-f]{2})+/gi, (escapes) => {
    const bytes = new Uint8Array(escapes.length / 3);
    for (let at = 0; at < escapes.length; at += 3) bytes[at / 3] = +`0x${escapes[at + 1]}${escapes[at + 2]}`;
    return decodeUtf8(bytes);
  });
}

/** @param {string} text */
function encodeField(text) {
  return replaceMatches(encodeURIComponent(text), /[!'()~]|%20/g, (found) =>
    found === '%20' ? '+' : `%${upperCase(hexOf(codeAt(found, 0)))}`,
  );
}

/**
 * Parses application/x-www-form-urlencoded.
 * @param {string} query
 */
function parseQuery(query) {
  /** @type {Pair[]} */
  const pairs = [];
  each(split(query, '&'), (field) => {
    if (field === '') return;
    const equals = indexOfText(field, '=');
    const end = equals < 0 ? field.length : equals;
    push(pairs, [decodeField(sliceText(field, 0, end)), decodeField(sliceText(field, end + 1))]);
  });
  return pairs;
}

/** @type {(params: URLSearchParams, query: string, onChange: () => void) => void} */
let followQuery;
/** @type {(params: URLSearchParams) => string} */
let serializeQuery;

class URLSearchParams extends Uncloneable {
  /** @type {Pair[]} */
  #pairs = [];
  /** @type {(() => void) | undefined} */
  #onChange;

  static {
    followQuery = (params, query, onChange) => {
      params.#pairs = parseQuery(query);
      params.#onChange = onChange;
    };
    serializeQuery = (params) =>
      join(map(params.#pairs, ({ 0: name, 1: value }) => `${encodeField(name)}=${encodeField(value)}`), '&');
    definePairIteration(this, (params) => params.#pairs);
  }

  /** @param {unknown} [init] */
  constructor(init = '') {
    super();
    if (!isObject(init)) {
      const query = toUSVString(init);
      this.#pairs = parseQuery(startsWith(query, '?') ? sliceText(query, 1) : query);
      return;
    }
    forEachPair(init, toUSVString, (name, value) => push(this.#pairs, [name, value]));
    // Two keys of a record may have become one, by their lone surrogates.
    if (isArray(init) || init[iteratorSymbol]) return;
    const byName = new SafeMap();
    each(this.#pairs, (pair) => byName.set(pair[0], pair));
    this.#pairs = [];
    byName.forEach((pair) => push(this.#pairs, pair));
  }

  get size() {
    return this.#pairs.length;
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  append(name, value) {
    requireArguments(arguments.length, 2, 'append()');
    push(this.#pairs, [toUSVString(name), toUSVString(value)]);
    this.#onChange?.();
  }

  /**
   * @param {string} name
   * @param {string} [value]
   */
  delete(name, value = undefined) {
    requireArguments(arguments.length, 1, 'delete()');
    const isDeleted = matcher(name, value);
    this.#pairs = filter(this.#pairs, (pair) => !isDeleted(pair));
    this.#onChange?.();
  }

  /** @param {string} name */
  get(name) {
    requireArguments(arguments.length, 1, 'get()');
    return find(this.#pairs, matcher(name))?.[1] ?? null;
  }

  /** @param {string} name */
  getAll(name) {
    requireArguments(arguments.length, 1, 'getAll()');
    return map(filter(this.#pairs, matcher(name)), (pair) => pair[1]);
  }

  /**
   * @param {string} name
   * @param {string} [value]
   */
  has(name, value = undefined) {
    requireArguments(arguments.length, 1, 'has()');
    return some(this.#pairs, matcher(name, value));
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  set(name, value) {
    requireArguments(arguments.length, 2, 'set()');
    /** @type {Pair} */
    const pair = [toUSVString(name), toUSVString(value)];
    this.#pairs = withPair(this.#pairs, pair);
    this.#onChange?.();
  }

  sort() {
    sort(this.#pairs, ({ 0: a }, { 0: b }) => (a < b ? -1 : a > b ? 1 : 0));
    this.#onChange?.();
  }

  toString() {
    return serializeQuery(this);
  }
}
defineInterface(URLSearchParams);

/**
 * @param {unknown} name
 * @param {unknown} [value]
 * @returns {(pair: Pair) => boolean}
 */
function matcher(name, value) {
  const wantedName = toUSVString(name);
  if (value === undefined) return (pair) => pair[0] === wantedName;
  const wantedValue = toUSVString(value);
  return (pair) => pair[0] === wantedName && pair[1] === wantedValue;
}

module.exports = { URLSearchParams, followQuery, parseQuery, serializeQuery };
hideBases(module.exports);
