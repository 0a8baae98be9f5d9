'use strict';
// What requests and responses have in common with those of a server.
const { loadBuiltin } = require('../index');
const { checkString, coded } = require('../support/errors');

const { Readable, Writable } = loadBuiltin('stream');

const isValidHeaderName = (/** @type {unknown} */ name) => typeof name === 'string' && /^[\w!#$%&'*+.^`|~-]+$/.test(name);
const isValidHeaderValue = (/** @type {unknown} */ value) => value !== undefined && !/[^\t -~\x80-\xff]/.test(`${value}`);

/** @type {(name: unknown, label?: string) => void} */
function validateHeaderName(name, label = 'Header name') {
  if (!isValidHeaderName(name)) throw coded('ERR_INVALID_HTTP_TOKEN', `${label} must be a valid HTTP token ["${name}"]`, TypeError);
}

/** @type {(name: string, value: unknown) => void} */
function validateHeaderValue(name, value) {
  if (value === undefined) throw coded('ERR_HTTP_INVALID_HEADER_VALUE', `Invalid value "undefined" for header "${name}"`, TypeError);
  if (!isValidHeaderValue(value)) throw coded('ERR_INVALID_CHAR', `Invalid character in header content ["${name}"]`, TypeError);
}

const keyOf = (/** @type {unknown} */ name) => checkString(name, 'name').toLowerCase();

class OutgoingMessage extends Writable {
  headersSent = false;
  /** Each name as it was spelled, with its value. @type {Map<string, [string, any]>} */
  #headers = new Map();

  /** @param {object} [options] Of the stream. */
  constructor(options) {
    super(options);
  }

  /** @param {string} action */
  #checkUnsent(action) {
    if (this.headersSent) throw coded('ERR_HTTP_HEADERS_SENT', `Cannot ${action} headers after they are sent to the client`);
  }

  get finished() {
    return this.writableEnded;
  }

  /** @type {AnyFunction} */
  setHeader(name, value) {
    this.#checkUnsent('set');
    validateHeaderName(name);
    validateHeaderValue(name, value);
    this.#headers.set(keyOf(name), [name, value]);
    return this;
  }

  /** @param {Iterable<[string, unknown]>} headers */
  setHeaders(headers) {
    for (const [name, value] of headers) this.setHeader(name, value);
    return this;
  }

  /** @type {AnyFunction} */
  appendHeader(name, value) {
    return this.setHeader(name, this.hasHeader(name) ? [this.getHeader(name), value].flat() : value);
  }

  /** @param {string} name */
  removeHeader(name) {
    this.#checkUnsent('remove');
    this.#headers.delete(keyOf(name));
  }

  /** @param {string} name */
  hasHeader(name) {
    return this.#headers.has(keyOf(name));
  }

  /** @param {string} name */
  getHeader(name) {
    return this.#headers.get(keyOf(name))?.[1];
  }

  getHeaders() {
    return Object.setPrototypeOf(Object.fromEntries([...this.#headers].map(([key, [, value]]) => [key, value])), null);
  }

  getHeaderNames() {
    return [...this.#headers.keys()];
  }

  getRawHeaderNames() {
    return [...this.#headers.values()].map(([name]) => name);
  }

  flushHeaders() {
    this.headersSent = true;
  }
}

class IncomingMessage extends Readable {
  httpVersion = '1.1';
  httpVersionMajor = 1;
  httpVersionMinor = 1;
  complete = false;
  aborted = false;
  url = '';
  method = null;
  /** @type {Record<string, any>} */
  headers = {};
  /** @type {string[]} */
  rawHeaders = [];
  trailers = {};
  /** @type {string[]} */
  rawTrailers = [];

  /**
   * @param {any} socket
   * @param {object} [options] Of the stream.
   */
  constructor(socket, options) {
    super(options);
    this.socket = this.connection = socket;
  }

  get headersDistinct() {
    return Object.fromEntries(Object.entries(this.headers).map(([name, value]) => [name, [value].flat()]));
  }

  /** @type {AnyFunction} */
  setTimeout(ms, callback) {
    if (callback) this.on('timeout', callback);
    this.socket.setTimeout(ms);
    return this;
  }
}

module.exports = { IncomingMessage, OutgoingMessage, isValidHeaderName, isValidHeaderValue, validateHeaderName, validateHeaderValue };
