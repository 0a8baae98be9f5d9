'use strict';

// Headers cross to and from the host as *lines*: one text of `\nname:value` for each, with names in
// lower case. They stay in that form until they are changed or listed.

const { SafeMap, indexOfText, push, sliceText, toJson } = require('../../rpc/intrinsics');
const { each, join, sliceList, sort } = require('../../rpc/safe/lists');
const { codeAt, exec, hasText, lowerCase, matches } = require('../../rpc/safe/text');
const {
  INTERNAL,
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
  if (exec(TOKEN, text)) return lowerCase(text);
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

/**
 * @param {string} lines
 * @param {number} from
 */
function restOfLine(lines, from) {
  const end = indexOfText(lines, '\n', from);
  return sliceText(lines, from, end < 0 ? lines.length : end);
}

/** Longer lines are parsed, or many look-ups in them would take quadratic time. */
const MAX_SEARCHED = 4096;

/** @type {(headers: Headers) => readonly [string, string][]} Sorted and combined. */
let pairsOfHeaders;
/** @type {(headers: Headers | string) => string} Only `set-cookie` may come twice. */
let linesOf;
/** @type {(headers: Headers) => Headers} */
let freezeHeaders;
/** @type {(headers: Headers | string) => Headers | string} The copy is frozen if the original is. */
let cloneHeaders;

class Headers extends Uncloneable {
  #lines = '';
  /** Once there is this, `#lines` is empty. @type {Map<string, string[]> | undefined} */
  #parsed;
  /** @type {[string, string][] | undefined} */
  #sorted;
  #frozen = false;

  static {
    pairsOfHeaders = (headers) => (headers.#sorted ??= headers.#sort());
    linesOf = (headers) => (typeof headers === 'string' ? headers : headers.#serialize());
    freezeHeaders = (headers) => {
      headers.#frozen = true;
      return headers;
    };
    cloneHeaders = (headers) => {
      if (typeof headers === 'string') return headers;
      const copy = new Headers(INTERNAL, headers.#serialize());
      copy.#frozen = headers.#frozen;
      return copy;
    };
    definePairIteration(this, pairsOfHeaders);
  }

  /**
   * @param {unknown} [init]
   * @param {string} [lines]
   */
  constructor(init = undefined, lines = '') {
    super();
    if (init === INTERNAL) this.#lines = lines;
    if (init === undefined || init === INTERNAL) return;
    if (!isObject(init)) {
      throw typeError('ERR_INVALID_ARG_TYPE', 'Headers must be an object or a list of pairs');
    }
    forEachPair(init, toByteString, (name, value) => this.#append(toName(name), toValue(value)));
  }

  #values() {
    if (this.#parsed) return this.#parsed;
    const lines = this.#lines;
    /** @type {Map<string, string[]>} */
    const parsed = new SafeMap();
    for (let at = 0; at < lines.length; ) {
      const colon = indexOfText(lines, ':', at);
      const name = sliceText(lines, at + 1, colon);
      const value = restOfLine(lines, colon + 1);
      if (parsed.has(name)) push(/** @type {string[]} */ (parsed.get(name)), value);
      else parsed.set(name, [value]);
      at = colon + 1 + value.length;
    }
    this.#parsed = parsed;
    this.#lines = '';
    return parsed;
  }

  #serialize() {
    let lines = this.#lines;
    this.#parsed?.forEach((values, name) => {
      lines += `\n${name}:${name === 'set-cookie' ? join(values, '\nset-cookie:') : combine(name, values)}`;
    });
    return lines;
  }

  #sort() {
    const parsed = this.#values();
    /** @type {[string, string][]} */
    const pairs = [];
    /** @type {string[]} */
    const names = [];
    parsed.forEach((_, name) => push(names, name));
    each(sort(names), (name) => {
      const values = /** @type {string[]} */ (parsed.get(name));
      if (name !== 'set-cookie') push(pairs, [name, combine(name, values)]);
      else each(values, (value) => push(pairs, [name, value]));
    });
    return pairs;
  }

  #isSearchable() {
    return !this.#parsed && this.#lines.length <= MAX_SEARCHED;
  }

  /** @param {string} name */
  #find(name) {
    if (name !== 'set-cookie' && !this.#parsed && this.#lines.length <= MAX_SEARCHED) {
      const at = indexOfText(this.#lines, `\n${name}:`);
      return at < 0 ? null : restOfLine(this.#lines, at + name.length + 2);
    }
    const values = this.#values().get(name);
    return values ? combine(name, values) : null;
  }

  #change() {
    if (this.#frozen) throw typeError('ERR_INVALID_STATE', 'These headers are immutable');
    this.#sorted = undefined;
  }

  /**
   * @param {string} name
   * @param {string} value
   * @returns {boolean} False if the lines must be parsed first.
   */
  #addLine(name, value) {
    if (!this.#isSearchable() || hasText(this.#lines, `\n${name}:`)) return false;
    this.#lines += `\n${name}:${value}`;
    return true;
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  #append(name, value) {
    this.#change();
    if (this.#addLine(name, value)) return;
    const values = this.#values().get(name);
    if (values) push(values, value);
    else this.#values().set(name, [value]);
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
    this.#change();
    this.#values().delete(key);
  }

  /** @param {string} name */
  get(name) {
    requireArguments(arguments.length, 1, 'get()');
    return this.#find(toName(name));
  }

  getSetCookie() {
    return sliceList(this.#values().get('set-cookie') ?? []);
  }

  /** @param {string} name */
  has(name) {
    requireArguments(arguments.length, 1, 'has()');
    const key = toName(name);
    return this.#isSearchable() ? hasText(this.#lines, `\n${key}:`) : this.#values().has(key);
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  set(name, value) {
    requireArguments(arguments.length, 2, 'set()');
    const key = toName(name);
    const text = toValue(value);
    this.#change();
    if (!this.#addLine(key, text)) this.#values().set(key, [text]);
  }
}
defineInterface(Headers);

/**
 * The headers of a request or response, which holds only their lines until they are asked for.
 * @param {{ headers: Headers | string }} state
 */
function headersOf(state) {
  return typeof state.headers === 'string' ? (state.headers = new Headers(INTERNAL, state.headers)) : state.headers;
}

/**
 * @param {{ headers: Headers | string }} state
 * @param {string} type A valid value for its Content-Type, unless it has one.
 */
function suggestType(state, type) {
  if (state.headers === '') state.headers = `\ncontent-type:${type}`;
  else if (!headersOf(state).has('content-type')) headersOf(state).set('content-type', type);
}

module.exports = { Headers, cloneHeaders, freezeHeaders, headersOf, linesOf, pairsOfHeaders, suggestType, toValue };
hideBases(module.exports);
