'use strict';

// The guest's half of lib/host/calls/exchanges.js. One call lasts until the response's body has been
// sent and what was given to waitUntil() has settled, so that the call's limits cover all of it.

const { abortError, threadError } = require('../../rpc/errors');
const { SafeMap, errorClasses, rejected } = require('../../rpc/intrinsics');
const { HostService, Limit, Part } = require('../../rpc/protocol');
const { sizeOf } = require('../../rpc/safe/bytes');
const { awaitable } = require('../../rpc/safe/objects');
const { main } = require('../base/exports');
const { host } = require('../base/host');
const native = require('../base/native');
const { Body, isStream } = require('./body');
const { awaitExtensions, newExtensions } = require('./execution-context');
const { linesOf } = require('./headers');
const { INTERNAL, typeError } = require('./idl');
const { wholeContent } = require('./message-values');
const { DEFAULT_SETTINGS, Request } = require('./request');
const { stateOfResponse } = require('./response');
const { encodeUtf8 } = require('./utf8');

const { TypeError } = errorClasses;

/** @typedef {import('./response').ResponseState} ResponseState */

/** Those whose handlers did not answer at once. @type {Map<number, Exchange>} */
const exchanges = new SafeMap();

const streams = () => require('../../rpc/streams');

/**
 * @param {ResponseState} state
 * @param {string | Uint8Array | number | undefined} content Or its length, if it follows.
 */
const describe = ({ status, statusText, headers, url, redirected }, content) => [status, statusText, linesOf(headers), content, url, redirected];

/**
 * @param {ResponseState} state
 * @returns {string | unknown[] | undefined} All of the response, if it fits in one frame.
 */
function takeWhole(state) {
  const { body, headers, status } = state;
  const text = state.url ? undefined : body?.takeText(Limit.CHUNK_BYTES);
  // One text crosses faster than a list.
  if (text !== undefined) return `${status}${state.statusText}${typeof headers === 'string' ? headers : linesOf(headers)}\n\n${text}`;
  if (!body) return status === 101 ? undefined : describe(state, undefined);
  body.unwrap();
  const content = wholeContent(body);
  if (content === undefined) return undefined;
  body.markUsed();
  return describe(state, content);
}

/**
 * @param {number} id
 * @param {Uint8Array | true} content Whole, unless it must be asked for.
 */
function requestBody(id, content) {
  if (content !== true) return new Body(content);
  /** @type {import('../../rpc/streams').Pull} */
  const pull = (cancelReason) => host.call(0, HostService.PULL_BODY, [id, cancelReason]);
  return Body.arriving(new (streams().ChunkReceiver)(pull, true));
}

/**
 * @param {Uint8Array} bytes
 * @returns {import('../../rpc/streams').Source}
 */
function sourceOfBytes(bytes) {
  let next = { __proto__: null, done: false, value: /** @type {Uint8Array | undefined} */ (bytes) };
  function read() {
    const result = next;
    next = { __proto__: null, done: true, value: undefined };
    return result;
  }
  return { getReader: () => ({ read, cancel: read }) };
}

class Exchange {
  /** @type {InstanceType<typeof import('./abort').AbortController> | undefined} */
  #controller;
  /** @type {{reason: unknown} | undefined} */
  #aborted;
  /** @type {import('../../rpc/streams').ChunkReader | undefined} */
  #chunks;
  #invocation = 0;
  #id;
  #extensions;

  /**
   * @param {number} id
   * @param {import('./execution-context').Extensions} extensions
   */
  constructor(id, extensions) {
    this.#id = id;
    this.#extensions = extensions;
  }

  /** The request's signal, made on first use, since most handlers never read it. */
  signal() {
    this.#controller ??= new (require('./abort').AbortController)();
    if (this.#aborted) this.#controller.abort(this.#aborted.reason);
    return this.#controller.signal;
  }

  /**
   * @param {unknown} outcome What the handler returned.
   * @returns {Promise<string | unknown[] | undefined>} The whole response, unless it was sent in parts.
   */
  async finish(outcome) {
    const extensions = this.#extensions;
    native.swapInvocation((this.#invocation = native.swapInvocation(0)));
    exchanges.set(this.#id, this);
    try {
      const state = stateOfResponse(await awaitable(outcome));
      if (!state) throw typeError('ERR_INVALID_RETURN_VALUE', 'The fetch handler must give a Response');
      const whole = takeWhole(state);
      if (whole && !extensions.isPending) return ((extensions.isOver = true), whole);
      await awaitable(whole ? this.#send(Part.WHOLE, whole) : state.status === 101 ? this.#upgrade(state) : this.#stream(state));
    } catch (error) {
      if (!extensions.isPending) throw ((extensions.isOver = true), error);
      await awaitable(this.#send(Part.FAILURE, require('../../rpc/thrown').packThrown(error)));
    } finally {
      exchanges.delete(this.#id);
    }
    return await awaitable(awaitExtensions(extensions));
  }

  /**
   * @param {number} part
   * @param {unknown} [value]
   * @returns {Promise<boolean>} Settles when the host wants more, or no more.
   */
  #send(part, value) {
    return host.call(0, HostService.RESPOND, [this.#id, part, value]);
  }

  /** @param {ResponseState} state */
  #upgrade({ headers, webSocket }) {
    return require('./sockets/web-socket').offer(/** @type {any} */ (webSocket), (deliver) => this.#send(Part.UPGRADE, [linesOf(headers), deliver]));
  }

  /** @param {ResponseState} state */
  async #stream(state) {
    const given = /** @type {Body} */ (state.body).take();
    const source = typeof given === 'string' ? encodeUtf8(given) : given;
    const chunks = new (streams().ChunkReader)(isStream(source) ? source : sourceOfBytes(source), true);
    chunks.lock();
    this.#chunks = chunks;
    try {
      let isWanted = await awaitable(this.#send(Part.HEAD, describe(state, isStream(source) ? undefined : sizeOf(source))));
      while (isWanted) {
        const batch = await awaitable(chunks.next());
        if (batch.length === 0) return void (this.#extensions.isPending && (await awaitable(this.#send(Part.END))));
        isWanted = await awaitable(this.#send(Part.CHUNKS, batch));
      }
      // If the host has a reason, abort() has come before its answer.
      this.#cancelBody(this.#aborted ? this.#aborted.reason : abortError(undefined));
    } catch (error) {
      chunks.abandon(error);
      if (!this.#aborted) throw error;
    }
    return undefined;
  }

  /** @param {unknown} reason */
  #cancelBody(reason) {
    require('../base/deserted').desert(this.#invocation, reason);
    this.#chunks?.abandon(reason);
  }

  /** @param {unknown} reason */
  abort(reason) {
    exchanges.delete(this.#id);
    this.#aborted = { reason };
    this.#cancelBody(reason);
    this.#controller?.abort(reason);
  }
}

/**
 * Only once the main module has run.
 * @param {number} id
 * @param {string} method
 * @param {string} url
 * @param {string} headers As lines.
 * @param {Uint8Array | boolean} content
 */
function serve(id, method, url, headers, content) {
  const handler = /** @type {any} */ (main.exports).default;
  if (typeof handler?.fetch !== 'function') {
    throw threadError('RPC_UNKNOWN_EXPORT', 'The main module has no default export with a fetch method', TypeError);
  }
  const extensions = newExtensions();
  /** A handler that answers at once needs none. @type {Exchange | undefined} */
  let exchange;
  const follows = () => (exchange ??= new Exchange(id, extensions)).signal();
  const request = new Request(INTERNAL, { url, method, headers, body: content ? requestBody(id, content) : null, settings: DEFAULT_SETTINGS, follows });
  let outcome;
  try {
    outcome = handler.fetch(request, main.env, extensions.ctx);
    const state = extensions.isPending ? undefined : stateOfResponse(outcome);
    const whole = state && takeWhole(state);
    if (whole) return ((extensions.isOver = true), whole);
  } catch (error) {
    outcome = rejected(error);
  }
  return (exchange ??= new Exchange(id, extensions)).finish(outcome);
}

/**
 * @param {number} id
 * @param {unknown} record The reason.
 */
function abort(id, record) {
  exchanges.get(id)?.abort(require('../../rpc/thrown').unpackThrown(record) ?? abortError(undefined));
}

module.exports = { abort, serve };
