'use strict';

const { keys } = require('../../rpc/intrinsics');
const { each, every, flatten, includes } = require('../../rpc/safe/lists');
const { isInstance } = require('../../rpc/safe/objects');
const { hasText, matches, upperCase } = require('../../rpc/safe/text');
const { createBody, defineBodyMembers, isStream } = require('./body');
const { Headers, cloneHeaders, headersOf, linesOf } = require('./headers');
const {
  INTERNAL,
  TOKEN,
  Uncloneable,
  defineInterface,
  hideBases,
  isObject,
  requireArguments,
  toDictionary,
  toEnum,
  typeError,
} = require('./idl');
const { defineRequestKind } = require('./message-values');
const { parseUrl, splitUrl } = require('./url-parser');

/**
 * @typedef {object} RequestState
 * @property {string} url
 * @property {string} method
 * @property {Headers | string} headers
 * @property {import('./body').Body | null} body
 * @property {Readonly<Record<string, any>>} settings
 * @property {() => any} follows Gives the signal that this request's follows, or null.
 */

/** @type {Record<string, string[]>} */
const CHOICES = {
  cache: ['default', 'no-store', 'reload', 'no-cache', 'force-cache', 'only-if-cached'],
  credentials: ['same-origin', 'omit', 'include'],
  mode: ['cors', 'same-origin', 'no-cors'],
  redirect: ['follow', 'manual', 'error'],
  referrerPolicy: [
    '',
    'no-referrer',
    'no-referrer-when-downgrade',
    'same-origin',
    'origin',
    'strict-origin',
    'origin-when-cross-origin',
    'strict-origin-when-cross-origin',
    'unsafe-url',
  ],
};

/** @type {Readonly<Record<string, any>>} */
const DEFAULT_SETTINGS = {
  cache: 'default',
  credentials: 'same-origin',
  mode: 'cors',
  redirect: 'follow',
  referrerPolicy: '',
  integrity: '',
  keepalive: false,
  referrer: 'about:client',
};
const INIT_MEMBERS = flatten([keys(DEFAULT_SETTINGS), ['body', 'duplex', 'headers', 'method', 'priority', 'signal', 'window']]);

const noSignal = () => null;

/** @param {string} message */
function invalid(message) {
  return typeError('ERR_INVALID_ARG_VALUE', message);
}

/** @param {unknown} method */
function toMethod(method) {
  const text = `${method}`;
  if (!matches(TOKEN, text) || matches(/^(?:connect|trace|track)$/i, text)) {
    throw invalid(`'${text}' is not a method that a Request can have`);
  }
  return matches(/^(?:delete|get|head|options|post|put)$/i, text) ? upperCase(text) : text;
}

/** @param {unknown} input */
function toUrl(input) {
  const url = parseUrl(`${input}`);
  if (hasText(url, '@')) {
    const { username, password } = splitUrl(url);
    if (username || password) throw invalid('The URL of a Request cannot hold credentials');
  }
  return url;
}

/**
 * @param {Readonly<Record<string, any>>} inherited
 * @param {Record<string, any>} init
 */
function toSettings(inherited, init) {
  if (every(INIT_MEMBERS, (name) => init[name] === undefined)) return inherited;
  /** @type {Record<string, any>} */
  const settings = { ...inherited, referrer: DEFAULT_SETTINGS.referrer, referrerPolicy: '' };
  each(keys(CHOICES), (name) => {
    if (init[name] !== undefined) settings[name] = toEnum(init[name], CHOICES[name], name);
  });
  const { duplex, integrity, keepalive, priority, referrer, window } = init;
  if (duplex !== undefined) toEnum(duplex, ['half'], 'duplex');
  if (integrity !== undefined) settings.integrity = `${integrity}`;
  if (keepalive !== undefined) settings.keepalive = !!keepalive;
  if (priority !== undefined) toEnum(priority, ['high', 'low', 'auto'], 'priority');
  if (referrer !== undefined) settings.referrer = `${referrer}` && parseUrl(`${referrer}`);
  if (window !== undefined && window !== null) throw invalid('window must be null');
  if (settings.cache === 'only-if-cached' && settings.mode !== 'same-origin') {
    throw invalid("The cache mode 'only-if-cached' needs the mode 'same-origin'");
  }
  return settings;
}

/** @param {unknown} signal */
function toFollowed(signal) {
  if (signal === null) return noSignal;
  if (isInstance(signal, require('./abort').AbortSignal)) return () => signal;
  throw typeError('ERR_INVALID_ARG_TYPE', 'signal must be an AbortSignal');
}

/**
 * @param {RequestState} state With all but its body.
 * @param {Record<string, any>} init
 * @param {import('./body').Body | null} inherited
 */
function toBody(state, init, inherited) {
  const { method, settings } = state;
  const given = init.body ?? null;
  if (given === null && inherited === null) return null;
  if (method === 'GET' || method === 'HEAD') throw invalid(`A ${method} request cannot have a body`);
  if (given === null) return inherited?.move() ?? null;
  const body = createBody(given, state);
  // The standard also asks for `duplex`, which code that was written for workerd leaves out.
  if (isStream(body.peek()) && (settings.keepalive || settings.mode === 'no-cors')) {
    throw invalid("A keepalive or 'no-cors' request cannot have a stream as its body");
  }
  return body;
}

/** @type {(value: unknown) => RequestState | undefined} */
let stateOfRequest;

class Request extends Uncloneable {
  /** @type {RequestState} */
  #state;
  /** @type {any} */
  #signal;

  static {
    stateOfRequest = (value) => (isObject(value) && #state in value ? value.#state : undefined);
    defineBodyMembers(this, (request) => request.#state);
  }

  /**
   * @param {unknown} input
   * @param {any} [options]
   */
  constructor(input, options = undefined) {
    super();
    if (input === INTERNAL) {
      this.#state = options;
      return;
    }
    requireArguments(arguments.length, 1, 'new Request()');
    const init = toDictionary(options, 'The options');
    const from = stateOfRequest(input);
    const { headers, method, signal } = init;
    /** @type {RequestState} */
    const state = {
      url: from?.url ?? toUrl(input),
      method: method === undefined ? (from?.method ?? 'GET') : toMethod(method),
      headers: headers === undefined ? linesOf(from?.headers ?? '') : new Headers(headers),
      body: null,
      settings: toSettings(from?.settings ?? DEFAULT_SETTINGS, init),
      follows: signal === undefined ? (from?.follows ?? noSignal) : toFollowed(signal),
    };
    if (init.mode === 'no-cors' && !includes(['GET', 'HEAD', 'POST'], state.method)) {
      throw invalid(`A 'no-cors' request cannot have the method ${state.method}`);
    }
    state.body = toBody(state, init, from?.body ?? null);
    this.#state = state;
  }

  get url() {
    return this.#state.url;
  }

  get method() {
    return this.#state.method;
  }

  get headers() {
    return headersOf(this.#state);
  }

  get signal() {
    if (!this.#signal) {
      const followed = this.#state.follows();
      this.#signal = require('./abort').AbortSignal.any(followed ? [followed] : []);
    }
    return this.#signal;
  }

  get cache() {
    return this.#state.settings.cache;
  }

  get credentials() {
    return this.#state.settings.credentials;
  }

  get integrity() {
    return this.#state.settings.integrity;
  }

  get keepalive() {
    return this.#state.settings.keepalive;
  }

  get mode() {
    return this.#state.settings.mode;
  }

  get redirect() {
    return this.#state.settings.redirect;
  }

  get referrer() {
    return this.#state.settings.referrer;
  }

  get referrerPolicy() {
    return this.#state.settings.referrerPolicy;
  }

  get destination() {
    return this.#state && '';
  }

  get duplex() {
    return this.#state && 'half';
  }

  get isHistoryNavigation() {
    return this.#state && false;
  }

  get isReloadNavigation() {
    return this.#state && false;
  }

  clone() {
    const { body, headers } = this.#state;
    return new Request(INTERNAL, {
      ...this.#state,
      body: body?.clone() ?? null,
      headers: cloneHeaders(headers),
    });
  }
}
defineInterface(Request, 'method url headers destination referrer referrerPolicy mode credentials cache redirect integrity keepalive bodyUsed');
defineRequestKind(Request, stateOfRequest);

module.exports = { DEFAULT_SETTINGS, Request };
hideBases(module.exports);
