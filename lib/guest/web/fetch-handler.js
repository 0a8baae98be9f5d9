'use strict';

// The guest's half of thread.fetch(). One call lasts until the response's body has
// been sent, so that the call's limits cover the code that makes the body.

const { threadError } = require('../../rpc/errors');
const { SafeMap, disposeSymbol, errorClasses } = require('../../rpc/intrinsics');
const { HostService } = require('../../rpc/protocol');
const { awaitable } = require('../../rpc/safe/objects');
const { host } = require('../base/host');
const { Body } = require('./body');
const { Headers } = require('./headers');
const { INTERNAL, typeError } = require('./idl');
const { headOfResponse, wholeContent } = require('./message-values');
const { DEFAULT_SETTINGS, Request } = require('./request');
const { stateOfResponse } = require('./response');

const { TypeError } = errorClasses;

/** @type {Map<number, Exchange>} */
const exchanges = new SafeMap();

class Exchange {
  /** @type {InstanceType<typeof import('./abort').AbortController> | undefined} */
  #controller;
  /** @type {{reason: unknown} | undefined} */
  #aborted;
  /** @type {import('../../rpc/streams').ChunkReader | undefined} */
  #chunks;
  #id;
  #pullBody;

  /**
   * @param {number} id
   * @param {import('../../rpc/streams').Pull | undefined} pullBody
   */
  constructor(id, pullBody) {
    this.#id = id;
    this.#pullBody = pullBody;
    exchanges.set(id, this);
  }

  /** The request's signal, made on first use, since most handlers never read it. */
  signal() {
    this.#controller ??= new (require('./abort').AbortController)();
    if (this.#aborted) this.#controller.abort(this.#aborted.reason);
    return this.#controller.signal;
  }

  /**
   * @param {object} head
   * @param {import('node:stream/web').ReadableStream} stream
   */
  async send(head, stream) {
    const chunks = new (require('../../rpc/streams').ChunkReader)(stream, true);
    chunks.lock();
    this.#chunks = chunks;
    try {
      // Each answer comes when the host wants a chunk, or says that it wants no more.
      let part = /** @type {unknown} */ (head);
      while (await awaitable(host.call(0, HostService.RESPOND, [this.#id, part]))) {
        const next = await awaitable(chunks.next());
        if (next.length === 0) break;
        part = next[0];
      }
    } finally {
      chunks.abandon(this.#aborted?.reason);
    }
  }

  /** @param {unknown} reason */
  abort(reason) {
    this.end();
    this.#aborted = { reason };
    this.#chunks?.abandon(reason);
    this.#controller?.abort(reason);
  }

  end() {
    exchanges.delete(this.#id);
    /** @type {any} */ (this.#pullBody)?.[disposeSymbol]();
  }
}

/** @param {import('../../rpc/streams').Pull | undefined} pull */
function borrowBody(pull) {
  return pull ? new Body(require('../../rpc/streams').borrow(require('./streams').ReadableStream, pull, true)) : null;
}

/**
 * @param {Record<string, any>} exports
 * @param {unknown} env
 * @param {number} id
 * @param {string} method
 * @param {string} url
 * @param {[string, string][]} headers
 * @param {import('../../rpc/streams').Pull | undefined} pullBody
 * @returns {Promise<object | undefined>} The whole response, unless it was sent in parts.
 */
async function serve(exports, env, id, method, url, headers, pullBody) {
  const exchange = new Exchange(id, pullBody);
  try {
    const handler = exports.default;
    if (typeof handler?.fetch !== 'function') {
      throw threadError('RPC_UNKNOWN_EXPORT', 'The main module has no default export with a fetch method', TypeError);
    }
    const request = new Request(INTERNAL, {
      url,
      method,
      headers: new Headers(headers),
      body: borrowBody(pullBody),
      settings: DEFAULT_SETTINGS,
      follows: () => exchange.signal(),
    });
    const state = stateOfResponse(await awaitable(handler.fetch(request, env)));
    if (!state) throw typeError('ERR_INVALID_RETURN_VALUE', 'The fetch handler must give a Response');

    const head = headOfResponse(state);
    const { body } = state;
    const content = body ? wholeContent(body) : undefined;
    const stream = body && content === undefined ? body.stream : undefined;
    body?.markUsed();
    if (!stream) return { head, content };
    await awaitable(exchange.send(head, stream));
    return undefined;
  } finally {
    exchange.end();
  }
}

/**
 * @param {number} id
 * @param {unknown} reason
 */
function abort(id, reason) {
  exchanges.get(id)?.abort(require('../../rpc/thrown').unpackThrown(reason));
}

module.exports = { abort, serve };
