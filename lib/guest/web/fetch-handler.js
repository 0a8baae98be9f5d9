'use strict';

// The guest's half of lib/host/calls/exchanges.js. One call lasts until the response's body has been
// sent and what was given to waitUntil() has settled, so that the call's limits cover all of it.

const { abortError, threadError } = require('../../rpc/errors');
const { SafeMap, errorClasses, rejected } = require('../../rpc/intrinsics');
const { HostService, Part } = require('../../rpc/protocol');
const { sizeOf } = require('../../rpc/safe/bytes');
const { awaitable } = require('../../rpc/safe/objects');
const { host } = require('../base/host');
const native = require('../base/native');
const { Body, isStream } = require('./body');
const { ExecutionContext, Extensions } = require('./execution-context');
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
function describe({ status, statusText, headers, url, redirected }, content) {
  return url ? [status, statusText, linesOf(headers), content, url, redirected] : [status, statusText, linesOf(headers), content];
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
  extensions = new Extensions();
  /** @type {InstanceType<typeof import('./abort').AbortController> | undefined} */
  #controller;
  /** @type {{reason: unknown} | undefined} */
  #aborted;
  /** @type {import('../../rpc/streams').ChunkReader | undefined} */
  #chunks;
  #invocation = 0;
  #id;

  /** @param {number} id */
  constructor(id) {
    this.#id = id;
  }

  /** The request's signal, made on first use, since most handlers never read it. */
  signal() {
    this.#controller ??= new (require('./abort').AbortController)();
    if (this.#aborted) this.#controller.abort(this.#aborted.reason);
    return this.#controller.signal;
  }

  /** @param {Uint8Array | boolean} content Whole, or whether it must be asked for. */
  requestBody(content) {
    if (typeof content !== 'boolean') return new Body(content);
    if (!content) return null;
    /** @type {import('../../rpc/streams').Pull} */
    const pull = (cancelReason) => host.call(0, HostService.PULL_BODY, [this.#id, cancelReason]);
    return Body.arriving(new (streams().ChunkReceiver)(pull, true));
  }

  /**
   * @param {ResponseState} state
   * @returns {unknown[] | undefined} All of the response, if it fits in one frame.
   */
  takeWhole(state) {
    const { body, status } = state;
    if (status === 101) return undefined;
    const content = body ? wholeContent(body) : undefined;
    if (body && content === undefined) return undefined;
    body?.markUsed();
    return describe(state, content);
  }

  /**
   * @param {unknown} outcome What the handler returned.
   * @returns {Promise<unknown[] | undefined>} The whole response, unless it was sent in parts.
   */
  async finish(outcome) {
    const { extensions } = this;
    native.swapInvocation((this.#invocation = native.swapInvocation(0)));
    exchanges.set(this.#id, this);
    try {
      const state = stateOfResponse(await awaitable(outcome));
      if (!state) throw typeError('ERR_INVALID_RETURN_VALUE', 'The fetch handler must give a Response');
      const whole = this.takeWhole(state);
      if (whole && !extensions.isPending) return (extensions.close(), whole);
      await awaitable(whole ? this.#send(Part.WHOLE, whole) : state.status === 101 ? this.#upgrade(state) : this.#stream(state));
    } catch (error) {
      if (!extensions.isPending) throw (extensions.close(), error);
      await awaitable(this.#send(Part.FAILURE, require('../../rpc/thrown').packThrown(error)));
    } finally {
      exchanges.delete(this.#id);
    }
    return await awaitable(/** @type {Promise<undefined>} */ (extensions.finish()));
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
        if (batch.length === 0) return void (this.extensions.isPending && (await awaitable(this.#send(Part.END))));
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
 * @param {Record<string, any>} exports
 * @param {unknown} env
 * @param {number} id
 * @param {string} method
 * @param {string} url
 * @param {string} headers As lines.
 * @param {Uint8Array | boolean} content
 */
function serve(exports, env, id, method, url, headers, content) {
  const handler = exports.default;
  if (typeof handler?.fetch !== 'function') {
    throw threadError('RPC_UNKNOWN_EXPORT', 'The main module has no default export with a fetch method', TypeError);
  }
  const exchange = new Exchange(id);
  const { extensions } = exchange;
  const body = exchange.requestBody(content);
  const request = new Request(INTERNAL, { url, method, headers, body, settings: DEFAULT_SETTINGS, follows: () => exchange.signal() });
  let outcome;
  try {
    outcome = handler.fetch(request, env, new ExecutionContext(extensions));
    const state = extensions.isPending ? undefined : stateOfResponse(outcome);
    const whole = state && exchange.takeWhole(state);
    if (whole) return (extensions.close(), whole);
  } catch (error) {
    outcome = rejected(error);
  }
  return exchange.finish(outcome);
}

/**
 * @param {number} id
 * @param {unknown} record The reason.
 */
function abort(id, record) {
  exchanges.get(id)?.abort(require('../../rpc/thrown').unpackThrown(record) ?? abortError(undefined));
}

module.exports = { abort, serve };
