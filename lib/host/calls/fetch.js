'use strict';
// thread.fetch(): an exchange between Node's Request and Response.
const { Exchange, eachHeader } = require('./exchanges');
const { reportNoUsage } = require('./meter');
const { abortError, invalidType } = require('../../rpc/errors');
const realm = require('../../rpc/realm');
const { ChunkReader } = require('../../rpc/streams');
const { newResponse, usableBody, wholeBody } = require('../values/web-values');

/** @typedef {import('./exchanges').Exchanges} Exchanges */
/** @typedef {import('./exchanges').Head} Head */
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

/**
 * @param {Head} head
 * @param {unknown} body
 */
function toResponse({ status, statusText, lines, url, redirected }, body) {
  /** @type {string[][]} */
  const headers = [];
  eachHeader(lines, (name, value) => headers.push([name, value]));
  return newResponse({ type: status ? 'default' : 'error', url, redirected, status, statusText, headers }, body);
}

const unreadBodies = new FinalizationRegistry((/** @type {Exchange} */ exchange) => exchange.fail(abortError(undefined)));

class FetchExchange extends Exchange {
  /** Dropped once the head has come, since it holds the response. @type {Settlers | undefined} */
  #head;
  /** Set once the head has come, if the body follows it. Weak, so that a body which is dropped unread ends. @type {WeakRef<ReadableStreamDefaultController> | undefined} */
  #body;
  /** The same, while a read waits, whose promise nothing else may hold. @type {ReadableStreamDefaultController | undefined} */
  #bodyBeingRead;
  /** Chunks that no read has asked for yet, last first. @type {Uint8Array[]} */
  #unread = [];
  #hasFailed = false;
  #stopListening;
  #connection;
  #onLateFailure;

  /**
   * @param {Exchanges} exchanges
   * @param {Request} request
   * @param {Settlers} head
   * @param {(error: unknown) => void} onLateFailure
   */
  constructor({ connection }, request, head, onLateFailure) {
    super();
    this.#connection = connection;
    this.#head = head;
    this.#onLateFailure = onLateFailure;
    this.#stopListening = this.#follow(request);
  }

  /** @param {Request} request Kept alive: Node's signal of a Request stops following the user's once that is collected. */
  #follow(request) {
    const onAbort = () => this.fail(abortError(request.signal.reason));
    realm.signals().listen(request.signal, onAbort);
    return () => realm.signals().unlisten(request.signal, onAbort);
  }

  /** @param {Response} response */
  #resolve(response) {
    this.#head?.resolve(response);
    this.#head = undefined;
  }

  /** @param {Head} head */
  onWhole(head) {
    this.#resolve(toResponse(head, wholeBody(head.content)));
  }

  /** @param {Head} head */
  onHead(head) {
    this.#connection.onBorrowed();
    this.#resolve(toResponse(head, this.#openBody()));
    return false;
  }

  #openBody() {
    return new ReadableStream(
      {
        start: (controller) => {
          this.#body = new WeakRef(controller);
          unreadBodies.register(controller, this, this);
        },
        pull: (controller) => this.#serveRead(controller),
        cancel: (reason) => this.fail(reason),
      },
      { highWaterMark: 0 },
    );
  }

  /** @param {ReadableStreamDefaultController} body */
  #serveRead(body) {
    const chunk = this.#unread.pop();
    this.#bodyBeingRead = chunk ? undefined : body;
    if (chunk) body.enqueue(chunk);
    else this.resume();
  }

  /** @param {Uint8Array[]} chunks */
  onChunks(chunks) {
    if (chunks.length === 0) return true;
    this.#unread = chunks.reverse();
    if (this.#bodyBeingRead) this.#serveRead(this.#bodyBeingRead);
    return false;
  }

  onEnd() {
    this.#body?.deref()?.close();
  }

  /** @param {unknown} error */
  onFailure(error) {
    this.#hasFailed = true;
    this.#unread = [];
    this.#head?.reject(error);
    this.#body?.deref()?.error(error);
  }

  /** @param {unknown} [reason] */
  end(reason) {
    unreadBodies.unregister(this);
    this.#stopListening();
    super.end(reason);
  }

  /** @param {import('./exchanges').Failure} late */
  onSettled(late) {
    if (late && !this.#hasFailed && !this.#connection.exited) this.#onLateFailure(late.error);
  }
}

/**
 * @param {Exchanges} exchanges
 * @param {Request} request
 * @param {CallOptions} options
 * @param {(error: unknown) => void} onLateFailure For work that waitUntil() was given.
 * @returns {Promise<Response>}
 */
function fetchFrom(exchanges, request, options, onLateFailure) {
  const { method, url, headers, signal } = request;
  if (signal.aborted) {
    reportNoUsage(options);
    return Promise.reject(abortError(signal.reason));
  }
  const body = usableBody(request);
  const chunks = body ? new ChunkReader(body, true) : undefined;
  chunks?.lock();
  let lines = '';
  for (const [name, value] of headers) lines += `\n${name}:${value}`;
  return new Promise((resolve, reject) => {
    new FetchExchange(exchanges, request, { resolve, reject }, onLateFailure).start(exchanges, method, url, lines, chunks, options);
  });
}

module.exports = { fetchFrom, toRequest };
