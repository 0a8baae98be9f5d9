'use strict';

const { sliceText } = require('../../rpc/intrinsics');
const { includes } = require('../../rpc/safe/lists');
const { matches } = require('../../rpc/safe/text');
const { Uncloneable, defineInterface, hideBases, requireArguments } = require('./idl');
const { parseUrl, splitUrl, tryParseUrl, updateUrl } = require('./url-parser');

const HAS_ORIGIN = ['http:', 'https:', 'ws:', 'wss:', 'ftp:'];

const searchParams = () => require('./url-search-params');

/** @param {unknown} base */
function toBase(base) {
  return base === undefined ? undefined : `${base}`;
}

class URL extends Uncloneable {
  #href;
  /** @type {ReturnType<typeof splitUrl> | undefined} */
  #parts;
  /** @type {import('./url-search-params').URLSearchParams | undefined} */
  #params;
  // Serializing at each change would make a run of appends quadratic.
  #paramsChanged = false;

  /**
   * @param {unknown} url
   * @param {unknown} [base]
   */
  constructor(url, base = undefined) {
    super();
    requireArguments(arguments.length, 1, 'new URL()');
    this.#href = parseUrl(`${url}`, base === undefined ? base : `${base}`);
  }

  /**
   * @param {unknown} url
   * @param {unknown} [base]
   */
  static canParse(url, base = undefined) {
    requireArguments(arguments.length, 1, 'URL.canParse()');
    return tryParseUrl(`${url}`, toBase(base)) !== undefined;
  }

  /**
   * @param {unknown} url
   * @param {unknown} [base]
   */
  static parse(url, base = undefined) {
    requireArguments(arguments.length, 1, 'URL.parse()');
    const input = `${url}`;
    const against = toBase(base);
    return tryParseUrl(input, against) === undefined ? null : new URL(input, against);
  }

  #serialize() {
    if (this.#paramsChanged && this.#params) {
      this.#href = updateUrl(this.#href, 'search', searchParams().serializeQuery(this.#params));
      this.#parts = undefined;
      this.#paramsChanged = false;
    }
    return this.#href;
  }

  #split() {
    if (this.#paramsChanged) this.#serialize();
    return (this.#parts ??= splitUrl(this.#href));
  }

  /**
   * @param {string} part
   * @param {string} value
   */
  #update(part, value) {
    const replacesQuery = part === 'href' || part === 'search';
    const href = replacesQuery ? this.#href : this.#serialize();
    this.#href = part === 'href' ? parseUrl(value) : updateUrl(href, part, value);
    this.#parts = undefined;
    this.#paramsChanged = false;
    if (replacesQuery && this.#params) this.#share(this.#params);
  }

  /** @param {import('./url-search-params').URLSearchParams} params */
  #share(params) {
    searchParams().followQuery(params, sliceText(this.#split().search, 1), () => {
      this.#paramsChanged = true;
    });
    return params;
  }

  get href() {
    return this.#serialize();
  }

  set href(value) {
    this.#update('href', `${value}`);
  }

  /** @returns {string} */
  get origin() {
    let parts = this.#split();
    if (parts.protocol === 'blob:') {
      const inner = tryParseUrl(parts.pathname);
      if (!inner || !matches(/^https?:/, inner)) return 'null';
      parts = splitUrl(inner);
    }
    return includes(HAS_ORIGIN, parts.protocol) ? `${parts.protocol}//${hostOf(parts)}` : 'null';
  }

  get protocol() {
    return this.#split().protocol;
  }

  set protocol(value) {
    this.#update('protocol', `${value}`);
  }

  get username() {
    return this.#split().username;
  }

  set username(value) {
    this.#update('username', `${value}`);
  }

  get password() {
    return this.#split().password;
  }

  set password(value) {
    this.#update('password', `${value}`);
  }

  get host() {
    return hostOf(this.#split());
  }

  set host(value) {
    this.#update('host', `${value}`);
  }

  get hostname() {
    return this.#split().hostname;
  }

  set hostname(value) {
    this.#update('hostname', `${value}`);
  }

  get port() {
    return this.#split().port;
  }

  set port(value) {
    this.#update('port', `${value}`);
  }

  get pathname() {
    return this.#split().pathname;
  }

  set pathname(value) {
    this.#update('pathname', `${value}`);
  }

  get search() {
    return this.#split().search;
  }

  set search(value) {
    this.#update('search', `${value}`);
  }

  get hash() {
    return this.#split().hash;
  }

  set hash(value) {
    this.#update('hash', `${value}`);
  }

  get searchParams() {
    return (this.#params ??= this.#share(new (searchParams().URLSearchParams)()));
  }

  toString() {
    return this.#serialize();
  }

  toJSON() {
    return this.#serialize();
  }
}
defineInterface(URL, 'href origin protocol username password host hostname port pathname search searchParams hash');

/** @param {{hostname: string, port: string}} parts */
function hostOf({ hostname, port }) {
  return port === '' ? hostname : `${hostname}:${port}`;
}

module.exports = { URL };
hideBases(module.exports);
