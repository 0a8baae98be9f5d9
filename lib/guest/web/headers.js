'use strict';

const { SafeMap, push, sliceText, toJson } = require('../../rpc/intrinsics');
const { each, join, sliceList, sort } = require('../../rpc/safe/lists');
const { codeAt, lowerCase, matches } = require('../../rpc/safe/text');
const {
  TOKEN,
  Uncloneable,
  defineInterface,
  definePairIteration,
  forEachPair,
  hideBases,
  isObject,
  requireArguments,
  toByteString,
  typeError,
} = require('./idl');

/** @param {unknown} name */
function toName(name) {
  const text = `${name}`;
  if (matches(TOKEN, text)) return lowerCase(text);
  throw typeError('ERR_INVALID_HTTP_TOKEN', `${toJson(text)} is not a valid header name`);
}

/** @param {number} unit */
function isHttpSpace(unit) {
  return unit === 0x20 || unit === 0x09 || unit === 0x0a || unit === 0x0d;
}

/** @param {unknown} value */
function toValue(value) {
  const text = toByteString(value);
  let start = 0;
  let end = text.length;
  while (start < end && isHttpSpace(codeAt(text, start))) start++;
  while (end > start && isHttpSpace(codeAt(text, end - 1))) end--;
  const trimmed = sliceText(text, start, end);
  if (!matches(/[\0\r\n]/, trimmed)) return trimmed;
  throw typeError('ERR_INVALID_CHAR', 'A header value cannot hold NUL, CR or LF');
}

/**
 * @param {string} name
 * @param {string[]} values
 */
function combine(name, values) {
  // As in Node: a server would misread cookies joined by commas.
  return join(values, name === 'cookie' ? '; ' : ', ');
}

/** @type {(headers: Headers) => readonly [string, string][]} Sorted and combined. */
let pairsOfHeaders;
/** @type {(headers: Headers) => Headers} */
let freezeHeaders;
/** @type {(headers: Headers) => Headers} The copy is frozen if the original is. */
let cloneHeaders;

class Headers extends Uncloneable {
  /** @type {Map<string, string[]>} */
  #values = new SafeMap();
  /** @type {[string, string][] | undefined} */
  #sorted;
  #frozen = false;

  static {
    pairsOfHeaders = (headers) => (headers.#sorted ??= headers.#sort());
    freezeHeaders = (headers) => {
      headers.#frozen = true;
      return headers;
    };
    cloneHeaders = (headers) => {
      const copy = new Headers();
      headers.#values.forEach((values, name) => copy.#values.set(name, sliceList(values)));
      copy.#frozen = headers.#frozen;
      return copy;
    };
    definePairIteration(this, pairsOfHeaders);
  }

  /** @param {unknown} [init] */
  constructor(init = undefined) {
    super();
    if (init === undefined) return;
    if (!isObject(init)) {
      throw typeError('ERR_INVALID_ARG_TYPE', 'Headers must be an object or a list of pairs');
    }
    forEachPair(init, toByteString, (name, value) => this.#append(toName(name), toValue(value)));
  }

  #sort() {
    /** @type {[string, string][]} */
    const pairs = [];
    /** @type {string[]} */
    const names = [];
    this.#values.forEach((_, name) => push(names, name));
    each(sort(names), (name) => {
      const values = /** @type {string[]} */ (this.#values.get(name));
      if (name !== 'set-cookie') push(pairs, [name, combine(name, values)]);
      else each(values, (value) => push(pairs, [name, value]));
    });
    return pairs;
  }

  #change() {
    if (this.#frozen) throw typeError('ERR_INVALID_STATE', 'These headers are immutable');
    this.#sorted = undefined;
    return this.#values;
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  #append(name, value) {
    const values = this.#change().get(name);
    if (values) push(values, value);
    else this.#values.set(name, [value]);
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  append(name, value) {
    requireArguments(arguments.length, 2, 'append()');
    this.#append(toName(name), toValue(value));
  }

  /** @param {string} name */
  delete(name) {
    requireArguments(arguments.length, 1, 'delete()');
    const key = toName(name);
    this.#change().delete(key);
  }

  /** @param {string} name */
  get(name) {
    requireArguments(arguments.length, 1, 'get()');
    const key = toName(name);
    const values = this.#values.get(key);
    return values ? combine(key, values) : null;
  }

  getSetCookie() {
    return sliceList(this.#values.get('set-cookie') ?? []);
  }

  /** @param {string} name */
  has(name) {
    requireArguments(arguments.length, 1, 'has()');
    return this.#values.has(toName(name));
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  set(name, value) {
    requireArguments(arguments.length, 2, 'set()');
    const key = toName(name);
    const values = [toValue(value)];
    this.#change().set(key, values);
  }
}
defineInterface(Headers);

module.exports = { Headers, cloneHeaders, freezeHeaders, pairsOfHeaders };
hideBases(module.exports);
