'use strict';
// URLPattern is urlpattern-polyfill's. This adds what Web IDL asks of its arguments and its shape.
const { each } = require('../../rpc/safe/lists');
const { copyMembers } = require('../../rpc/safe/objects');
const { Uncloneable, defineInterface, hideBases, isObject, toDictionary, toUSVString, typeError } = require('./idl');

const { URLPattern: Pattern } = /** @type {any} */ (require('urlpattern-polyfill/urlpattern'));

const COMPONENTS = ['protocol', 'username', 'password', 'hostname', 'port', 'pathname', 'search', 'hash'];
/** In the order in which Web IDL reads them. */
const MEMBERS = ['baseURL', 'hash', 'hostname', 'password', 'pathname', 'port', 'protocol', 'search', 'username'];

/** @param {unknown} input */
function toInput(input) {
  if (!isObject(input) && input !== undefined && input !== null) return toUSVString(input);
  const given = toDictionary(input, 'The input');
  /** @type {Record<string, string>} */
  const init = {};
  each(MEMBERS, (name) => {
    const value = given[name];
    if (value !== undefined) init[name] = toUSVString(value);
  });
  return init;
}

/**
 * @param {unknown} input Converted.
 * @param {unknown} base
 */
function toBase(input, base) {
  if (base === undefined) return undefined;
  if (typeof input === 'string') return toUSVString(base);
  throw typeError('ERR_INVALID_ARG_VALUE', 'A base URL goes only with a string. In an object, give it as baseURL');
}

class URLPattern extends Uncloneable {
  #pattern;

  /**
   * @param {unknown} [input]
   * @param {unknown} [baseOrOptions]
   * @param {unknown} [options]
   */
  constructor(input = undefined, baseOrOptions = undefined, options = undefined) {
    super();
    const source = toInput(input);
    const hasBase = arguments.length > 2 || (!isObject(baseOrOptions) && baseOrOptions !== undefined && baseOrOptions !== null);
    const base = hasBase ? toBase(source, baseOrOptions) : undefined;
    const settings = { ignoreCase: !!toDictionary(hasBase ? options : baseOrOptions, 'The options').ignoreCase };
    this.#pattern = base === undefined ? new Pattern(source, settings) : new Pattern(source, base, settings);
  }

  /**
   * @param {unknown} [input]
   * @param {unknown} [base]
   * @returns {boolean}
   */
  test(input = undefined, base = undefined) {
    const source = toInput(input);
    // eslint-disable-next-line runtime/no-replaceable -- The library's own method.
    return this.#pattern.test(source, toBase(source, base));
  }

  /**
   * @param {unknown} [input]
   * @param {unknown} [base]
   */
  exec(input = undefined, base = undefined) {
    const source = toInput(input);
    // eslint-disable-next-line runtime/no-replaceable -- The library's own method.
    return this.#pattern.exec(source, toBase(source, base));
  }

  get hasRegExpGroups() {
    return this.#pattern.hasRegExpGroups;
  }

  static {
    each(COMPONENTS, (name) => copyMembers(this.prototype, {
      get [name]() {
        return /** @type {any} */ (this).#pattern[name];
      },
    }));
  }
}
defineInterface(URLPattern, 'protocol username password hostname port pathname search hash hasRegExpGroups');

module.exports = { URLPattern };
hideBases(module.exports);
