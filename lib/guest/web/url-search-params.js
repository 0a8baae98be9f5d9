'use strict';

const {
  Uncloneable,
  defineInterface,
  definePairIteration,
  forEachPair,
  isObject,
  requireArguments,
  toUSVString,
  withPair,
} = require('./idl');
const { decodeUtf8 } = require('./utf8');

/** @typedef {[string, string]} Pair */

/** @param {string} text */
function decodeField(text) {
  return text.replaceAll('+', ' ').replace(/(?:%[\da-f]{2})+/gi, (escapes) => {
    const bytes = new Uint8Array(escapes.length / 3);
    for (let at = 0; at < bytes.length; at++) {
      bytes[at] = parseInt(escapes.slice(at * 3 + 1, at * 3 + 3), 16);
    }
    return decodeUtf8(bytes);
  });
}

/** @param {string} text */
function encodeField(text) {
  return encodeURIComponent(text).replace(/[!'()~]|%20/g, (found) =>
    found === '%20' ? '+' : `%${found.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

/**
 * Parses application/x-www-form-urlencoded.
 * @param {string} query
 */
function parseQuery(query) {
  /** @type {Pair[]} */
  const pairs = [];
  for (const field of query.split('&')) {
    if (field === '') continue;
    const equals = field.indexOf('=');
    const end = equals < 0 ? field.length : equals;
    pairs.push([decodeField(field.slice(0, end)), decodeField(field.slice(end + 1))]);
  }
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
      params.#pairs.map(([name, value]) => `${encodeField(name)}=${encodeField(value)}`).join('&');
    definePairIteration(this, (params) => params.#pairs);
  }

  /** @param {unknown} [init] */
  constructor(init = '') {
    super();
    if (!isObject(init)) {
      this.#pairs = parseQuery(toUSVString(init).replace(/^\?/, ''));
      return;
    }
    forEachPair(init, (name, value) => this.#pairs.push([toUSVString(name), toUSVString(value)]));
    // Two keys of a record may have become one, by their lone surrogates.
    if (!init[Symbol.iterator]) this.#pairs = [...new Map(this.#pairs)];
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
    this.#pairs.push([toUSVString(name), toUSVString(value)]);
    this.#onChange?.();
  }

  /**
   * @param {string} name
   * @param {string} [value]
   */
  delete(name, value = undefined) {
    requireArguments(arguments.length, 1, 'delete()');
    const matches = matcher(name, value);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#onChange?.();
  }

  /** @param {string} name */
  get(name) {
    requireArguments(arguments.length, 1, 'get()');
    return this.#pairs.find(matcher(name))?.[1] ?? null;
  }

  /** @param {string} name */
  getAll(name) {
    requireArguments(arguments.length, 1, 'getAll()');
    return this.#pairs.filter(matcher(name)).map((pair) => pair[1]);
  }

  /**
   * @param {string} name
   * @param {string} [value]
   */
  has(name, value = undefined) {
    requireArguments(arguments.length, 1, 'has()');
    return this.#pairs.some(matcher(name, value));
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
    this.#pairs.sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0));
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
