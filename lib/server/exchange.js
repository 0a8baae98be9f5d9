'use strict';
// Forwards a node:http or node:http2 request to a guest's fetch handler, and writes its response.
// No Request, Response or web stream is made on this side.
const { setImmediate } = require('node:timers');
const { exchangesOf } = require('../green-thread');
const { Exchange } = require('../host/calls/exchanges');
const { abortError, cloneError } = require('../rpc/errors');
const { Limit } = require('../rpc/protocol');
const { ChunkReader } = require('../rpc/streams');
const { isGone, watchClose } = require('./disconnects');
const { CLIENT_LEFT } = require('./refusals');
const { HANDSHAKE_LINES, Handshake } = require('./handshake');
const { clientError, headerLinesOf, statusOfClientError, urlOf } = require('./request-head');
const { writeHead } = require('./response-head');
const { Upload, awaitsContinue, declaredLength } = require('./upload');

/** @typedef {import('../green-thread').GreenThread} GreenThread */
/** @typedef {import('./request-head').Incoming} Incoming */
/** @typedef {import('./response-head').Outgoing} Outgoing */
/** @typedef {import('../host/calls/exchanges').Head} Head */

/**
 * A time that is 0 sets no limit, and one that is not given is the thread's.
 * @typedef {object} Limits
 * @property {number} [timeoutMs] Starts again whenever either body moves on, so that a live stream outlasts it.
 * @property {number} [maxCpuTimeMs]
 * @property {number} [maxBodyBytes] Of the request.
 */

/**
 * @typedef {object} Outcome
 * @property {number | undefined} status What was sent, or CLIENT_LEFT. Undefined if `res` is untouched, and the caller must answer.
 * @property {number} cpuTimeMs
 * @property {number} wallTimeMs
 */

/** @typedef {(error: unknown, outcome: Outcome) => void} Done */

/** Smaller chunks are joined before they are written. */
const SMALL_CHUNK_BYTES = 4096;
const BEYOND_ASCII = /[^\0-\x7f]/;

class HttpExchange extends Exchange {
  #req;
  #res;
  /** Until it has been called. @type {Done | undefined} */
  #done;
  /** @type {import('../host/calls/exchanges').Exchanges | undefined} */
  #exchanges;
  /** @type {number | undefined} */
  #status;
  /** Of a body whose length was sent. */
  #bytesLeft = Infinity;
  #hasLeft = false;
  /** @type {import('../host/calls/exchanges').Failure} */
  #failure;
  #usage = { cpuTimeMs: 0, wallTimeMs: 0 };

  /**
   * @param {Incoming} req
   * @param {Outgoing} res
   * @param {Done} done
   */
  constructor(req, res, done) {
    super();
    this.#req = req;
    this.#res = res;
    this.#done = done;
  }

  /**
   * @param {GreenThread} thread
   * @param {Limits} limits
   * @param {boolean} mayWait For a small body, which Node parses only after it has announced the request.
   */
  begin(thread, limits, mayWait) {
    const req = this.#req;
    const { method = 'GET' } = req;
    const { timeoutMs, maxCpuTimeMs, maxBodyBytes = Infinity } = limits;
    try {
      if (isGone(req, this.#res)) throw ((this.#hasLeft = true), abortError(undefined));
      if (method === 'TRACE' || method === 'TRACK' || method === 'CONNECT') throw clientError(501, `A Request cannot have the method ${method}`);
      const dropsBody = method === 'GET' || method === 'HEAD';
      const length = dropsBody ? 0 : declaredLength(req, maxBodyBytes);
      const isSmall = length > 0 && length <= Limit.CHUNK_BYTES;
      if (isSmall && mayWait && req.readableLength < length && !awaitsContinue(req, this.#res)) {
        setImmediate(() => this.begin(thread, limits, false));
        return;
      }
      const url = urlOf(req);
      const lines = headerLinesOf(req, dropsBody) + (this.#res instanceof Handshake ? HANDSHAKE_LINES : '');
      const exchanges = (this.#exchanges = exchangesOf(thread));
      const body = isSmall && req.readableLength === length ? req.read() : length > 0 ? this.#openUpload(maxBodyBytes) : undefined;
      const onusage = (/** @type {any} */ usage) => void (this.#usage = usage);
      watchClose(req, this.#res, this);
      this.start(exchanges, method, url, lines, body, { timeoutMs, cpuMs: maxCpuTimeMs, onusage, signal: undefined, transfer: undefined });
    } catch (error) {
      this.fail(error);
      process.nextTick(() => this.onSettled(undefined));
    }
  }

  /** @param {number} maxBytes */
  #openUpload(maxBytes) {
    const chunks = new ChunkReader(new Upload(this.#req, this.#res, maxBytes, this), true);
    chunks.lock();
    return chunks;
  }

  noteProgress() {
    this.#exchanges?.connection.renewDeadline(this.callId);
  }

  onClose() {
    if (this.isOver) return;
    this.#hasLeft = true;
    this.fail(abortError(undefined));
  }

  /**
   * @param {Head} head
   * @param {number | null | undefined} size
   */
  #writeHead(head, size) {
    // node:http2 closes a stream some time before it says so.
    if (isGone(this.#req, this.#res)) throw ((this.#hasLeft = true), abortError(undefined));
    const hasBody = writeHead(this.#res, this.#req.method, head, size);
    this.#status = head.status;
    return hasBody;
  }

  /** @param {Head} head */
  onWhole(head) {
    let content = /** @type {string | Uint8Array | undefined} */ (head.content);
    // Node would send the head as UTF-8 along with a string.
    if (typeof content === 'string' && BEYOND_ASCII.test(head.lines + head.statusText)) content = Buffer.from(content);
    const hasBody = this.#writeHead(head, content === undefined ? null : Buffer.byteLength(content));
    this.#res.end(hasBody ? content : undefined);
  }

  /** @param {Head} head */
  onHead(head) {
    const res = this.#res;
    const size = /** @type {number | undefined} */ (head.content);
    if (!this.#writeHead(head, size)) {
      res.end();
      this.end();
      return false;
    }
    this.#bytesLeft = size ?? Infinity;
    res.on('drain', () => (this.noteProgress(), this.resume()));
    // An event stream may have nothing to say for a long time.
    if (!res.stream) res.write(Buffer.alloc(0));
    this.noteProgress();
    return true;
  }

  /** @param {Uint8Array[]} chunks */
  onChunks(chunks) {
    let size = 0;
    for (const chunk of chunks) size += chunk.length;
    if ((this.#bytesLeft -= size) < 0) throw cloneError('A body is longer than its head said');
    if (size === 0) return true;
    let hasRoom = true;
    if (chunks.length > 1 && size < chunks.length * SMALL_CHUNK_BYTES) hasRoom = this.#res.write(Buffer.concat(chunks, size));
    else for (const chunk of chunks) hasRoom = this.#res.write(chunk);
    this.noteProgress();
    return hasRoom;
  }

  onEnd() {
    if (this.#bytesLeft > 0 && this.#bytesLeft < Infinity) throw cloneError('A body is shorter than its head said');
    this.#res.end();
  }

  /** @type {Exchange['onUpgrade']} */
  onUpgrade(lines, deliver) {
    if (!(this.#res instanceof Handshake)) return super.onUpgrade(lines, deliver);
    const isOpen = this.#res.switchProtocols(lines, deliver);
    this.#status = isOpen ? 101 : CLIENT_LEFT;
    return isOpen;
  }

  /** @param {unknown} error */
  onFailure(error) {
    if (this.#hasLeft) return;
    this.#failure = { error };
    const res = this.#res;
    // The client must not take the part for the whole. Without an error, node:http2 would close the stream as complete.
    if (this.#status !== undefined) res.destroy(res.stream && new Error('The response was cut short'));
    // The client's answer does not wait for a handler that runs on.
    if (this.#status === undefined) process.nextTick(() => this.#report());
  }

  /** @param {import('../host/calls/exchanges').Failure} late */
  onSettled(late) {
    // A handler whose client has left fails as a matter of course, but not by passing a limit.
    const code = /** @type {any} */ (late?.error)?.code;
    const counts = late && (!this.#hasLeft || (typeof code === 'string' && code.startsWith('ERR_GREEN_THREAD_')));
    if (counts) this.#failure ??= late;
    this.#report();
  }

  #report() {
    const done = this.#done;
    const failure = this.#failure;
    this.#done = undefined;
    const status = this.#status ?? (this.#hasLeft ? CLIENT_LEFT : undefined);
    const error = failure && (failure.error || new Error('The fetch handler failed', { cause: failure.error }));
    done?.(error, { status, cpuTimeMs: this.#usage.cpuTimeMs, wallTimeMs: this.#usage.wallTimeMs });
  }
}

/**
 * Never throws. `done` is called once, and never before this returns. If it gets no `status`, `res` is untouched and
 * the caller must answer: statusOfClientError() knows the errors that are the client's. Otherwise `res` has been ended
 * or destroyed, and the error, if there is one, is that of the body or of work that `waitUntil()` was given.
 * A client that leaves is no error.
 * @param {GreenThread} thread
 * @param {Incoming} req
 * @param {Outgoing} res
 * @param {Limits} limits
 * @param {Done} done
 */
function forward(thread, req, res, limits, done) {
  new HttpExchange(req, res, done).begin(thread, limits, true);
}

module.exports = { forward, statusOfClientError };
