'use strict';
// A request is one call of the guest's global fetch(), made once its body is whole.
const { AbortController } = require('../../web/abort');
const { Buffer } = require('../buffer/buffer');
const EventEmitter = require('../events');
const { loadBuiltin } = require('../index');
const { abortError, coded } = require('../support/errors');
const { accessDenied } = require('../support/refusals');
const { addTick } = require('../support/runtime');
const { IncomingMessage, OutgoingMessage, validateHeaderName } = require('./messages');
const { STATUS_CODES } = require('./names');

/** The host's fetch() decides these. */
const OF_THE_CONNECTION = ['connection', 'content-length', 'expect', 'host', 'keep-alive', 'transfer-encoding'];

/** Stands for the connection, which is the host's. Clients set their timeouts on it. */
class Socket extends EventEmitter {
  connecting = false;
  destroyed = false;
  /** @type {any} */
  #timer;

  /** @type {AnyFunction} */
  setTimeout(ms, callback) {
    if (callback) this.once('timeout', callback);
    this.#timer?.close();
    this.#timer = ms > 0 && !this.destroyed ? loadBuiltin('timers').setTimeout(() => this.emit('timeout'), ms) : undefined;
    return this;
  }

  noteActivity() {
    this.#timer?.refresh();
  }

  /** @param {unknown} [error] */
  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this.#timer?.close();
    this.emit('close', error !== undefined);
    return this;
  }
}
// Hints about a connection, which the host is free to ignore.
for (const name of ['ref', 'setKeepAlive', 'setNoDelay', 'unref']) Socket.prototype[name] = Object.prototype.valueOf;

/** @type {(input: any, options: any) => any} */
function toOptions(input, options) {
  const { URL, urlToHttpOptions } = loadBuiltin('url');
  if (typeof input === 'string') input = new URL(input);
  return { ...(input instanceof URL ? urlToHttpOptions(input) : input), ...options };
}

/** Node's clients go by the code, which fetch() puts in the cause. @param {any} error */
const forNode = (error) => (error?.code === undefined && error?.cause?.code ? error.cause : error);

class ClientRequest extends OutgoingMessage {
  aborted = false;
  reusedSocket = false;
  /** @type {any} */
  res = null;
  #url;
  /** @type {Uint8Array[]} */
  #chunks = [];
  #controller = new AbortController();

  /**
   * @param {any} input
   * @param {any} [given]
   * @param {any} [callback]
   */
  constructor(input, given, callback, protocol = 'http:') {
    // It is over only once its response is.
    super({ autoDestroy: false });
    if (typeof given === 'function') [given, callback] = [undefined, given];
    const options = toOptions(input, given);
    const name = `${protocol.slice(0, -1)}.request`;
    if (typeof Reflect.get(globalThis, 'fetch') !== 'function') throw accessDenied(name, ', unless its host gives it the option fetch');
    if (options.socketPath) throw accessDenied(`The socketPath of ${name}`);
    if ((options.protocol ?? protocol) !== protocol) throw coded('ERR_INVALID_PROTOCOL', `Protocol "${options.protocol}" not supported. Expected "${protocol}"`, TypeError);
    validateHeaderName(options.method || 'GET', 'Method');
    this.method = (options.method || 'GET').toUpperCase();
    this.protocol = protocol;
    this.host = options.hostname || options.host || 'localhost';
    this.path = options.path || '/';
    this.agent = options.agent;
    if (/[^!-\xff]/.test(this.path)) throw coded('ERR_UNESCAPED_CHARACTERS', 'Request path contains unescaped characters', TypeError);
    const host = /^[^[]*:.*:/.test(this.host) ? `[${this.host}]` : this.host;
    const { origin, host: authority } = new (loadBuiltin('url').URL)(`${protocol}//${host}${options.port ? `:${options.port}` : ''}`);
    this.#url = `${origin}${this.path.startsWith('/') ? '' : '/'}${this.path}`;
    this.#setFirstHeaders(options, authority);
    this.socket = this.connection = new Socket()
      .on('timeout', () => (this.emit('timeout'), this.res?.emit('timeout')))
      .on('close', () => this.destroy());
    if (callback) this.once('response', callback);
    if (options.timeout) this.setTimeout(options.timeout);
    if (options.signal) this.#follow(options.signal);
    addTick(() => this.destroyed || this.emit('socket', this.socket), []);
  }

  /** @type {AnyFunction} */
  #setFirstHeaders({ headers, auth }, authority) {
    const flat = Array.isArray(headers) ? headers.flat() : [];
    for (let i = 0; i < flat.length; i += 2) this.appendHeader(flat[i], flat[i + 1]);
    if (!Array.isArray(headers)) this.setHeaders(Object.entries(headers ?? {}));
    if (!this.hasHeader('host')) this.setHeader('Host', authority);
    if (auth && !this.hasHeader('authorization')) this.setHeader('Authorization', `Basic ${Buffer.from(auth).toString('base64')}`);
  }

  /** @param {AbortSignal} signal */
  #follow(signal) {
    const listening = EventEmitter.addAbortListener(signal, () => this.destroy(abortError(signal.reason)));
    this.once('close', listening[Symbol.dispose]);
  }

  /** @type {AnyFunction} */
  _write(chunk, _encoding, done) {
    this.headersSent = true;
    this.#chunks.push(Buffer.from(chunk));
    done();
  }

  /** @param {AnyFunction} done */
  _final(done) {
    this.headersSent = true;
    const headers = Object.entries(this.getHeaders())
      .filter(([name]) => !OF_THE_CONNECTION.includes(name))
      .map(([name, value]) => [name, [value].flat().join(name === 'cookie' ? '; ' : ', ')]);
    const body = Buffer.concat(this.#chunks.splice(0));
    const init = { method: this.method, headers, body: body.length ? body : undefined, redirect: 'manual', signal: this.#controller.signal };
    new Promise((resolve) => resolve(Reflect.get(globalThis, 'fetch')(this.#url, /** @type {any} */ (init)))).then(
      (response) => addTick(() => this.#receive(response), []),
      (error) => this.destroy(forNode(error)),
    );
    done();
  }

  /** @param {Response} response */
  #receive({ status, statusText, headers, body }) {
    const reader = body?.getReader();
    const cancel = () => void reader?.cancel().catch(() => {});
    if (this.destroyed) return cancel();
    const read = async () => {
      const { done, value } = (await reader?.read()) ?? { done: true };
      this.socket.noteActivity();
      res.complete = done;
      // An empty chunk would end the reading.
      if (value?.length === 0) await read();
      else addTick(() => res.destroyed || res.push(done ? null : value), []);
    };
    /** @type {any} */
    const res = new IncomingMessage(this.socket, {
      read: () => read().catch((error) => res.destroy(forNode(error))),
      /** @type {AnyFunction} */
      destroy: (error, done) => {
        if (!res.complete) {
          cancel();
          res.aborted = true;
          res.emit('aborted');
        }
        done(res.listenerCount('error') ? error : null);
        this.destroy();
      },
    });
    Object.assign(res, { req: this, statusCode: status, statusMessage: statusText || (STATUS_CODES[status] ?? '') });
    for (const [name, value] of headers) {
      res.rawHeaders.push(name, value);
      res.headers[name] = name === 'set-cookie' ? [...(res.headers[name] ?? []), value] : value;
    }
    this.res = res;
    this.socket.noteActivity();
    return this.emit('response', res) || res.resume();
  }

  /** @type {AnyFunction} */
  _destroy(error, done) {
    if (!this.res?.complete) {
      this.#controller.abort();
      this.res?.destroy(coded('ECONNRESET', 'aborted'));
    }
    this.socket.destroy();
    done(error ?? (this.res ? null : coded('ECONNRESET', 'socket hang up')));
  }

  abort() {
    if (!this.aborted) addTick(() => this.emit('abort'), []);
    this.aborted = true;
    this.destroy();
  }

  /** @type {AnyFunction} */
  setTimeout(ms, callback) {
    if (callback) this.once('timeout', callback);
    this.socket.setTimeout(ms);
    return this;
  }

  setNoDelay() {
    this.socket.setNoDelay();
  }

  setSocketKeepAlive() {
    this.socket.setKeepAlive();
  }
}

module.exports = { ClientRequest };
