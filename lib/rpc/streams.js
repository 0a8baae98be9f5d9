'use strict';
// A ReadableStream crosses as a stub of one function, which gives the next chunk
// or cancels. Nothing is read until the receiver asks, and that is the back-pressure.
const { cloneError, coded } = require('./errors');
const { disposeSymbol, errorClasses, getPrototypeOf, isArray, promiseThen, setPrototypeOf } = require('./intrinsics');
const { Limit, RefType } = require('./protocol');
const { compound, kinds } = require('./references');
const { releaseHooks } = require('./stubs');
const { packThrown, unpackThrown } = require('./thrown');
const { bufferOf, bufferSize, copyBytes, isBytes, isShared, sizeOf, subarray } = require('./safe/bytes');
const { awaitable } = require('./safe/objects');

/** @typedef {import('node:stream/web').ReadableStream} Stream */
/** @typedef {import('./references').Claim} Claim */
/**
 * Gives `[chunk]`, or `[]` at the end. Given a reason, it cancels instead.
 * @typedef {(cancelReason?: unknown) => Promise<unknown[]>} Pull
 */

const ignore = () => {};

/** @param {string} message */
const invalidState = (message) => coded('ERR_INVALID_STATE', message, errorClasses.TypeError);

const notBytes = () => coded('ERR_INVALID_ARG_TYPE', 'Each chunk of a body must be a Uint8Array', errorClasses.TypeError);

/** A part of a Buffer stays a Buffer. @type {(part: Uint8Array, whole: Uint8Array) => Uint8Array} */
const sameClass = (part, whole) => (setPrototypeOf(part, getPrototypeOf(whole)), part);

/** Reads a stream in chunks that are fit to be sent. */
class ChunkReader {
  #stream;
  /** @type {import('node:stream/web').ReadableStreamDefaultReader | undefined} */
  #reader;
  #isBody;
  /** What is left of a body's large chunk. @type {Uint8Array | undefined} */
  #rest;
  #busy = false;
  #cancelled = false;

  /**
   * @param {Stream} stream
   * @param {boolean} isBody A body is just bytes, so its large chunks may be split.
   */
  constructor(stream, isBody) {
    this.#stream = stream;
    this.#isBody = isBody;
  }

  lock() {
    return (this.#reader ??= this.#stream.getReader());
  }

  /** @returns {Promise<unknown[]>} As a Pull. */
  async next() {
    if (this.#busy) throw invalidState('The stream is already being read');
    this.#busy = true;
    const { done, value } = this.#rest ? { done: false, value: this.#rest } : await awaitable(this.lock().read());
    this.#busy = false;
    // To the reader, a cancelled stream looks like one that ended.
    if (this.#cancelled) throw invalidState('The stream was cancelled before its end');
    if (done) return [];
    if (!isBytes(value)) return [value];
    const size = sizeOf(value);
    const length = this.#isBody && size > Limit.CHUNK_BYTES ? Limit.CHUNK_BYTES : size;
    this.#rest = length < size ? sameClass(subarray(value, length), value) : undefined;
    // A guest's view would be cloned with its whole buffer.
    const isWhole = length === bufferSize(bufferOf(value)) && !isShared(bufferOf(value));
    return [isWhole ? value : sameClass(copyBytes(value, 0, length), value)];
  }

  /**
   * Leaves the stream alone if this reader never locked it.
   * @param {unknown} [reason]
   */
  async cancel(reason) {
    this.#cancelled = true;
    this.#rest = undefined;
    await awaitable(this.#reader?.cancel(reason));
  }

  /** @param {unknown} [reason] */
  abandon(reason) {
    promiseThen(awaitable(this.cancel(reason)), undefined, ignore);
  }
}

/**
 * Makes the function through which the other side reads. Releasing its stub cancels the stream.
 * @param {ChunkReader} chunks
 * @returns {Pull}
 */
function lend(chunks) {
  /** @type {Pull} */
  const pull = (cancelReason) => (cancelReason ? promiseThen(awaitable(chunks.cancel(unpackThrown(cancelReason))), () => []) : chunks.next());
  releaseHooks.set(pull, () => chunks.abandon());
  return pull;
}

/**
 * @param {typeof import('node:stream/web').ReadableStream} Readable
 * @param {Pull} pull A stub.
 * @param {boolean} isBody
 * @param {import('./realm').ExposeError} [exposeError]
 * @returns {Stream}
 */
function borrow(Readable, pull, isBody, exposeError = undefined) {
  const release = () => /** @type {any} */ (pull)[disposeSymbol]();
  let cancelled = false;
  return new Readable(
    {
      async pull(controller) {
        try {
          const next = await awaitable(pull());
          if (cancelled) return;
          if (!isArray(next)) throw cloneError('A chunk is malformed');
          if (next.length === 0) {
            release();
            controller.close();
          } else if (isBody && !isBytes(next[0])) {
            throw notBytes();
          } else {
            controller.enqueue(next[0]);
          }
        } catch (error) {
          release();
          throw error;
        }
      },
      cancel(reason) {
        cancelled = true;
        // The other side may never answer, and a caller that cancels wants to be done.
        promiseThen(awaitable(pull(packThrown(reason, exposeError))), undefined, ignore);
        release();
      },
    },
    { highWaterMark: 0 },
  );
}

/**
 * @param {Stream} stream
 * @param {import('./peer').Peer} peer
 * @param {boolean} isBody
 * @returns {Required<Claim>} Its description is that of a Pull.
 */
function claimStream(stream, peer, isBody) {
  if (stream.locked) throw invalidState('A stream that is locked cannot be sent');
  const chunks = new ChunkReader(stream, isBody);
  const claim = /** @type {Required<Claim>} */ (peer.claim(lend(chunks), undefined));
  return {
    describe: claim.describe,
    undo: claim.undo,
    // If the value held the stream twice, the second copy fails when it is read.
    commit: () => void (stream.locked || chunks.lock()),
  };
}

/**
 * @param {typeof import('node:stream/web').ReadableStream} Readable
 * @param {unknown} description From claimStream().
 * @param {import('./references').Incoming} incoming
 * @param {boolean} isBody
 */
function reviveStream(Readable, description, incoming, isBody) {
  if (!isArray(description)) throw cloneError('A reference is malformed');
  const pull = kinds[RefType.FUNCTION].revive([RefType.FUNCTION, description[1]], incoming);
  return borrow(Readable, /** @type {Pull} */ (pull), isBody, incoming.peer?.exposeError);
}

/**
 * @param {(value: object) => boolean} isStream
 * @param {() => typeof import('node:stream/web').ReadableStream} streamClass
 * @returns {import('./references').RefKind}
 */
function newStreamKind(isStream, streamClass) {
  return {
    claim: (value, { peer }) => (peer && isStream(value) ? compound(RefType.STREAM, undefined, [claimStream(value, peer, false)]) : undefined),
    revive: (description, incoming) => reviveStream(streamClass(), description[2], incoming, false),
  };
}

module.exports = { ChunkReader, borrow, claimStream, invalidState, lend, newStreamKind, notBytes, reviveStream };
