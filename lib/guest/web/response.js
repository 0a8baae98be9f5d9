'use strict';

const { coded } = require('../../rpc/errors');
const { errorClasses, toJson } = require('../../rpc/intrinsics');
const { includes } = require('../../rpc/safe/lists');
const { matches } = require('../../rpc/safe/text');
const { Body, createBody, defineBodyMembers } = require('./body');
const { Headers, cloneHeaders, freezeHeaders, headersOf, suggestType } = require('./headers');
const {
  INTERNAL,
  Uncloneable,
  defineInterface,
  hideBases,
  requireArguments,
  toDictionary,
  typeError,
} = require('./idl');
const { defineResponseKind } = require('./message-values');

const { RangeError } = errorClasses;

/**
 * @typedef {object} ResponseState
 * @property {string} type
 * @property {string} url
 * @property {boolean} redirected
 * @property {number} status
 * @property {string} statusText
 * @property {Headers | string} headers
 * @property {Body | null} body
 * @property {import('./sockets/web-socket').WebSocket} [webSocket]
 */

const BODILESS_STATUSES = [101, 204, 205, 304];
const REDIRECT_STATUSES = [301, 302, 303, 307, 308];

/** @param {string} message */
function outOfRange(message) {
  return coded('ERR_OUT_OF_RANGE', message, RangeError);
}

/**
 * @param {unknown} webSocket
 * @param {number} status
 */
function checkWebSocket(webSocket, status) {
  if (!require('./sockets/web-socket').isWebSocket(webSocket)) throw typeError('ERR_INVALID_ARG_TYPE', 'webSocket must be an end of a WebSocketPair');
  if (status !== 101) throw outOfRange(`A response with a webSocket must have the status 101, but has ${status}`);
}

/**
 * @param {unknown} options
 * @param {boolean} hasBody
 * @returns {ResponseState}
 */
function toState(options, hasBody) {
  if (options === undefined) return { type: 'default', url: '', redirected: false, status: 200, statusText: '', headers: '', body: null };
  const init = toDictionary(options, 'The options');
  const given = init.headers;
  const headers = given === undefined ? '' : new Headers(given);
  const status = init.status === undefined ? 200 : init.status & 0xffff;
  const statusText = init.statusText === undefined ? '' : `${init.statusText}`;
  const webSocket = init.webSocket ?? undefined;
  if (webSocket !== undefined) checkWebSocket(webSocket, status);
  else if (status < 200 || status > 599) throw outOfRange(`status must be from 200 to 599, but is ${status}`);
  if (matches(/[^\t -~\x80-\xff]/, statusText)) {
    throw typeError('ERR_INVALID_CHAR', 'statusText holds a character that HTTP does not allow');
  }
  if (hasBody && includes(BODILESS_STATUSES, status)) {
    throw typeError('ERR_INVALID_ARG_VALUE', `A response with status ${status} cannot have a body`);
  }
  return { type: 'default', url: '', redirected: false, status, statusText, headers, body: null, webSocket };
}

/** @type {(value: unknown) => ResponseState | undefined} */
let stateOfResponse;

class Response extends Uncloneable {
  /** @type {ResponseState} */
  #state;

  static {
    stateOfResponse = (value) => (typeof value === 'object' && value !== null && #state in value ? value.#state : undefined);
    defineBodyMembers(this, (response) => response.#state);
  }

  /**
   * @param {unknown} [body]
   * @param {any} [options]
   */
  constructor(body = null, options = undefined) {
    super();
    if (body === INTERNAL) {
      this.#state = options;
      return;
    }
    this.#state = toState(options, body !== null);
    if (body !== null) this.#state.body = createBody(body, this.#state);
  }

  static error() {
    const state = toState(undefined, false);
    freezeHeaders(headersOf(state));
    return new Response(INTERNAL, { ...state, type: 'error', status: 0 });
  }

  /**
   * @param {unknown} data
   * @param {unknown} [options]
   */
  static json(data, options = undefined) {
    requireArguments(arguments.length, 1, 'Response.json()');
    const text = toJson(data);
    if (text === undefined) throw typeError('ERR_INVALID_ARG_VALUE', 'The value has no JSON form');
    const state = toState(options, true);
    suggestType(state, 'application/json');
    state.body = new Body(text);
    return new Response(INTERNAL, state);
  }

  /**
   * @param {unknown} url
   * @param {number} [status]
   */
  static redirect(url, status = 302) {
    requireArguments(arguments.length, 1, 'Response.redirect()');
    const location = require('./url-parser').parseUrl(`${url}`);
    if (!includes(REDIRECT_STATUSES, status & 0xffff)) throw outOfRange(`${status} is not a redirect status`);
    const state = toState({ status, headers: { location } }, false);
    freezeHeaders(headersOf(state));
    return new Response(INTERNAL, state);
  }

  get type() {
    return this.#state.type;
  }

  get url() {
    return this.#state.url;
  }

  get redirected() {
    return this.#state.redirected;
  }

  get status() {
    return this.#state.status;
  }

  get ok() {
    return this.#state.status >= 200 && this.#state.status <= 299;
  }

  get statusText() {
    return this.#state.statusText;
  }

  get headers() {
    return headersOf(this.#state);
  }

  get webSocket() {
    return (this.#state.status === 101 && this.#state.webSocket) || null;
  }

  clone() {
    if (this.#state.status === 101) throw typeError('ERR_INVALID_STATE', 'A response with a webSocket cannot be cloned');
    const { body, headers } = this.#state;
    return new Response(INTERNAL, {
      ...this.#state,
      body: body?.clone() ?? null,
      headers: cloneHeaders(headers),
    });
  }
}
defineInterface(Response, 'status statusText headers bodyUsed ok redirected type url');
defineResponseKind(Response, stateOfResponse);

module.exports = { Response, stateOfResponse };
hideBases(module.exports);
