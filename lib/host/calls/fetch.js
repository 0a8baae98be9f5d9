'use strict';
// The host's half of thread.fetch(); lib/guest/web/fetch-handler.js is the other.
const { abortError, invalidType } = require('../../rpc/errors');
const { GuestService } = require('../../rpc/protocol');
const realm = require('../../rpc/realm');
const { ChunkReader, invalidState, lend, notBytes } = require('../../rpc/streams');
const { packThrown } = require('../../rpc/thrown');
const { newResponse, usableBody, wholeBody } = require('../values/web-values');

/** @typedef {import('./connection').Connection} Connection */
/** @typedef {import('./caller').CallOptions} CallOptions */
/** @typedef {{ resolve: (response: Response) => void, reject: (error: unknown) => void }} Settlers */

/**
 * Checks the first argument of thread.fetch().
 * @param {unknown} input
 */
function toRequest(input) {
  if (typeof input === 'string' || input instanceof URL) return new Request(input);
  if (!(input instanceof Request)) throw invalidType('request', 'a Request or a URL', input);
  usableBody(input);
  return input;
}

const unreadBodies = new FinalizationRegistry((/** @type {Exchange} */ exchange) => exchange.fail(abortError(undefined)));

/** One request and its response. Once it is over, whatever the guest sends for it is refused. */
class Exchange {
  /** Dropped once the head has come, since it holds the response. @type {Settlers | undefined} */
  #head;
  /** Set once the head has come, if the body follows it. Weak, so that a body which is dropped unread ends. @type {WeakRef<ReadableStreamDefaultController> | undefined} */
  #body;
  /** The same, while a read waits, whose promise nothing else may hold. @type {ReadableStreamDefaultController | undefined} */
  #bodyBeingRead;
  /** Lets the guest send its next chunk. @type {((wanted: boolean) => void) | undefined} */
  #answer;
  #isOver = false;
  #onOver;

  /** @param {(failure?: { error: unknown }) => void} onOver */
  constructor(onOver) {
    this.#onOver = onOver;
  }

  /** @returns {Promise<Response>} */
  awaitResponse() {
    return new Promise((resolve, reject) => void (this.#head = { resolve, reject }));
  }

  /** @param {Response} response */
  #resolve(response) {
    this.#head?.resolve(response);
    this.#head = undefined;
  }

  /**
   * @param {unknown} part The head, and after that each chunk.
   * @returns {Promise<boolean>} Whether another is wanted.
   */
  receive(part) {
    return new Promise((answer) => {
      try {
        if (this.#answer) throw invalidState('The guest sent a chunk that was not asked for');
        this.#answer = answer;
        if (!this.#body) this.#resolve(newResponse(part, this.#openBody()));
        else if (part instanceof Uint8Array) this.#enqueue(part);
        else throw notBytes();
      } catch (error) {
        this.fail(error);
        answer(false);
      }
    });
  }

  /** @param {Uint8Array} chunk */
  #enqueue(chunk) {
    const body = this.#bodyBeingRead;
    this.#bodyBeingRead = undefined;
    body?.enqueue(chunk);
  }

  #openBody() {
    return new ReadableStream(
      {
        start: (controller) => {
          this.#body = new WeakRef(controller);
          unreadBodies.register(controller, this, this);
        },
        pull: (controller) => {
          this.#bodyBeingRead = controller;
          this.#reply(true);
        },
        cancel: (reason) => this.fail(reason),
      },
      { highWaterMark: 0 },
    );
  }

  /** @param {boolean} wanted */
  #reply(wanted) {
    const answer = this.#answer;
    this.#answer = undefined;
    answer?.(wanted);
  }

  /** @param {any} whole The response, unless it came in parts. */
  finish(whole) {
    if (this.#isOver) return;
    try {
      if (this.#body) this.#body.deref()?.close();
      else this.#resolve(newResponse(whole.head, wholeBody(whole.content)));
    } catch (error) {
      this.fail(error);
    }
    this.#end(undefined);
  }

  /** @param {unknown} error */
  fail(error) {
    this.#head?.reject(error);
    if (!this.#isOver) this.#body?.deref()?.error(error);
    this.#end({ error });
  }

  /** @param {{ error: unknown } | undefined} failure */
  #end(failure) {
    if (this.#isOver) return;
    this.#isOver = true;
    unreadBodies.unregister(this);
    this.#onOver(failure);
    this.#reply(false);
  }
}

/** The exchanges of one connection. */
class Fetcher {
  /** @type {Map<unknown, Exchange>} */
  #exchanges = new Map();
  #lastId = 0;
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /**
   * @param {Request} request
   * @param {CallOptions} options
   * @returns {Promise<Response>}
   */
  fetch(request, options) {
    const { method, url, headers, signal } = request;
    if (signal.aborted) return Promise.reject(abortError(signal.reason));
    const id = ++this.#lastId;
    const body = usableBody(request);
    const chunks = body ? new ChunkReader(body, true) : undefined;
    chunks?.lock();

    // Names `request` to keep it alive: Node's signal of a Request stops following the user's once that is collected.
    const onAbort = () => exchange.fail(abortError(request.signal.reason));
    const exchange = new Exchange((failure) => {
      this.#exchanges.delete(id);
      realm.signals().unlisten(signal, onAbort);
      chunks?.abandon(failure?.error);
      if (failure) this.#abort(id, failure.error, options);
    });
    const response = exchange.awaitResponse();
    this.#exchanges.set(id, exchange);
    realm.signals().listen(signal, onAbort);
    this.#connection.call(0, GuestService.FETCH, [id, method, url, [...headers], chunks && lend(chunks)], options).then(
      (whole) => exchange.finish(whole),
      (error) => exchange.fail(error),
    );
    return response;
  }

  /**
   * Serves HostService.RESPOND.
   * @param {unknown} id
   * @param {unknown} part
   */
  receive(id, part) {
    this.#connection.onBorrowed();
    return this.#exchanges.get(id)?.receive(part) ?? false;
  }

  /**
   * Aborts the guest's request.signal. That takes a new call, under the same limits, since the fetch's may have been cancelled.
   * @param {number} id
   * @param {unknown} reason
   * @param {CallOptions} options
   */
  #abort(id, reason, options) {
    const limits = { ...options, onusage: undefined, signal: undefined, transfer: undefined };
    this.#connection.call(0, GuestService.ABORT_FETCH, [id, packThrown(reason, this.#connection.exposeError)], limits).catch(() => {});
  }
}

module.exports = { Fetcher, toRequest };
