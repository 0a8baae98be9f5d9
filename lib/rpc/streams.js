'use strict';
// The one protocol for all that flows in chunks. The receiver asks for a batch, and gets every chunk
// that is ready. Meanwhile the sender reads ahead, by one window at most: that is the back-pressure.
// A ReadableStream crosses as a stub of one function, which gives the next batch or cancels.
const { cloneError, coded } = require('./errors');
const { disposeSymbol, errorClasses, getPrototypeOf, isArray, later, now, promiseThen, push, rejected, setPrototypeOf } = require('./intrinsics');
const { Limit, RefType } = require('./protocol');
const { compound, kinds } = require('./references');
const { releaseHooks } = require('./stubs');
const { packThrown, unpackThrown } = require('./thrown');
const { bufferOf, bufferSize, copyBytes, isBytes, isShared, sizeOf, subarray } = require('./safe/bytes');
const { awaitable } = require('./safe/objects');

/** @typedef {import('node:stream/web').ReadableStream} Stream */
/** @typedef {import('./references').Claim} Claim */
/**
 * Gives a batch of chunks, or `[]` at the end. Given a reason, it cancels instead.
 * @typedef {(cancelReason?: unknown) => Promise<unknown[]>} Pull
 */
/** @typedef {{ done: boolean, value?: any }} ReadResult */
/** @typedef {{ read(): ReadResult | Promise<ReadResult>, cancel(reason?: unknown): unknown }} SourceReader */
/** A ReadableStream is one. @typedef {{ getReader(): SourceReader }} Source */

/** This many chunks are read only when they are asked for. */
const UNHURRIED_CHUNKS = 4;
/** Reading ahead stops this long after a batch has gone, or a source that computes would hold up the chunks that it has made. */
const READ_AHEAD_MS = 10;

const plainCopy = later(() => require('./plain-copy'));
const ignore = () => {};

/** @param {string} message */
const invalidState = (message) => coded('ERR_INVALID_STATE', message, errorClasses.TypeError);

const notBytes = () => coded('ERR_INVALID_ARG_TYPE', 'Each chunk of a body must be a Uint8Array', errorClasses.TypeError);

/** A part of a Buffer stays a Buffer. @type {(part: Uint8Array, whole: Uint8Array) => Uint8Array} */
const sameClass = (part, whole) => (setPrototypeOf(part, getPrototypeOf(whole)), part);

/** The sending end. Reads a source in batches of chunks that are fit to be sent. */
class ChunkReader {
  #source;
  /** @type {SourceReader | undefined} */
  #reader;
  #isBody;
  /** What is left of a body's large chunk. @type {Uint8Array | undefined} */
  #rest;
  /** Copies of the chunks that have been read. @type {unknown[]} */
  #batch = [];
  #batchBytes = 0;
  /** After those, a chunk that was not copied. It goes alone, and the source waits until it has. @type {unknown[] | undefined} */
  #original;
  /** After that, how the source ended. @type {{ failed: boolean, error: unknown } | undefined} */
  #end;
  /** Never rejects. @type {Promise<void> | undefined} */
  #reading;
  #sentCount = 0;
  #readsAheadUntil = 0;
  #busy = false;
  #cancelled = false;

  /**
   * @param {Source} source
   * @param {boolean} isBody A body is just bytes, so its large chunks may be split.
   */
  constructor(source, isBody) {
    this.#source = source;
    this.#isBody = isBody;
  }

  lock() {
    return (this.#reader ??= this.#source.getReader());
  }

  /** @returns {Promise<unknown[]>} As a Pull. */
  async next() {
    if (this.#busy) throw invalidState('The stream is already being read');
    if (!this.#batch.length && !this.#original && !this.#end) {
      this.#busy = true;
      await awaitable((this.#reading ??= this.#read()));
      this.#busy = false;
    }
    // To the reader, a cancelled stream looks like one that ended.
    if (this.#cancelled) throw invalidState('The stream was cancelled before its end');
    const batch = this.#batch;
    if (!batch.length) return this.#takeLast();
    this.#batch = [];
    this.#batchBytes = 0;
    this.#sentCount += batch.length;
    this.#readsAheadUntil = now() + READ_AHEAD_MS;
    this.#readAhead();
    return batch;
  }

  #takeLast() {
    const original = this.#original;
    this.#original = undefined;
    if (original) return original;
    if (this.#end?.failed) throw this.#end.error;
    return [];
  }

  /** The window opens as the receiver reads, so that one which wants only the start costs the source no more. */
  #readAhead() {
    const count = this.#batch.length;
    const hasRoom = this.#sentCount >= UNHURRIED_CHUNKS && count < this.#sentCount && count < Limit.WINDOW_CHUNKS && this.#batchBytes < Limit.WINDOW_BYTES;
    if (hasRoom && !this.#original && !this.#end && !this.#cancelled && now() <= this.#readsAheadUntil) this.#reading ??= this.#read();
  }

  async #read() {
    try {
      const rest = this.#rest;
      const { done, value } = await awaitable(rest ? { done: false, value: rest } : this.#askSource());
      if (done) this.#end = { failed: false, error: undefined };
      else if (isBytes(value)) this.#addBytes(value);
      else this.#addValue(value);
    } catch (error) {
      this.#end = { failed: true, error };
    }
    this.#reading = undefined;
    this.#readAhead();
  }

  /** Never throws, so that #read() always ends after its promise has been stored. */
  #askSource() {
    try {
      return this.lock().read();
    } catch (error) {
      return rejected(error);
    }
  }

  /** @param {Uint8Array} bytes */
  #addBytes(bytes) {
    const size = sizeOf(bytes);
    const length = this.#isBody && size > Limit.CHUNK_BYTES ? Limit.CHUNK_BYTES : size;
    this.#rest = length < size ? sameClass(subarray(bytes, length), bytes) : undefined;
    // A guest's view would be cloned with its whole buffer.
    const isWhole = length === bufferSize(bufferOf(bytes)) && !isShared(bufferOf(bytes));
    if (length > Limit.WINDOW_BYTES) this.#original = [isWhole ? bytes : sameClass(copyBytes(bytes), bytes)];
    else this.#add(sameClass(copyBytes(bytes, 0, length), bytes), length);
  }

  /** @param {unknown} value */
  #addValue(value) {
    const copy = new (plainCopy().PlainCopy)(value);
    if (copy.bytes > Limit.WINDOW_BYTES) this.#original = [value];
    else this.#add(copy.value, copy.bytes);
  }

  /**
   * @param {unknown} chunk
   * @param {number} bytes
   */
  #add(chunk, bytes) {
    push(this.#batch, chunk);
    this.#batchBytes += bytes;
  }

  /**
   * Leaves the source alone if this reader never locked it.
   * @param {unknown} [reason]
   */
  async cancel(reason) {
    this.#cancelled = true;
    this.#rest = this.#original = undefined;
    this.#batch = [];
    await awaitable(this.#reader?.cancel(reason));
  }

  /** @param {unknown} [reason] */
  abandon(reason) {
    promiseThen(awaitable(this.cancel(reason)), undefined, ignore);
  }
}

/**
 * Checks what the other side sent as a batch.
 * @param {unknown} batch
 * @param {boolean} isBody
 * @returns {any[]}
 */
function checkBatch(batch, isBody) {
  if (!isArray(batch) || batch.length > Limit.WINDOW_CHUNKS) throw cloneError('A chunk is malformed');
  for (let i = 0; isBody && i < batch.length; i++) if (!isBytes(batch[i])) throw notBytes();
  return batch;
}

/** The receiving end. It is a SourceReader, which takes one read at a time. */
class ChunkReceiver {
  /** @type {unknown[]} */
  #batch = [];
  #index = 0;
  /** Until the stream is over. @type {Pull | undefined} */
  #pull;
  #isBody;
  #exposeError;

  /**
   * @param {Pull} pull A stub is released when the stream is over.
   * @param {boolean} isBody
   * @param {import('./realm').ExposeError} [exposeError]
   */
  constructor(pull, isBody, exposeError = undefined) {
    this.#pull = pull;
    this.#isBody = isBody;
    this.#exposeError = exposeError;
  }

  /** @returns {Promise<ReadResult>} */
  async read() {
    if (this.#pull && this.#index === this.#batch.length) {
      try {
        const batch = checkBatch(await awaitable(this.#pull()), this.#isBody);
        if (!batch.length) this.#release();
        if (this.#pull !== undefined) this.#batch = batch;
        this.#index = 0;
      } catch (error) {
        if (this.#release()) throw error;
      }
    }
    if (!this.#pull) return /** @type {any} */ ({ __proto__: null, done: true, value: undefined });
    const value = this.#batch[this.#index];
    this.#batch[this.#index++] = undefined;
    // With no prototype, it has no `then` that a guest has planted.
    return /** @type {any} */ ({ __proto__: null, done: false, value });
  }

  /** @param {unknown} [reason] */
  cancel(reason) {
    // The other side may never answer, and a caller that cancels wants to be done.
    if (this.#pull) promiseThen(awaitable(this.#pull(packThrown(reason, this.#exposeError))), undefined, ignore);
    this.#release();
  }

  /** @returns {boolean} Whether the stream was still open. */
  #release() {
    const pull = /** @type {any} */ (this.#pull);
    this.#pull = undefined;
    this.#batch = [];
    pull?.[disposeSymbol]?.();
    return pull !== undefined;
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
 * @param {ChunkReceiver} chunks
 * @param {boolean} [isByteStream] Its chunks are given away, so each must have a buffer of its own.
 * @returns {Stream}
 */
function streamOver(Readable, chunks, isByteStream = false) {
  let cancelled = false;
  /** @type {any} */
  const source = {
    __proto__: null,
    type: isByteStream ? 'bytes' : undefined,
    async pull(/** @type {any} */ controller) {
      let next;
      // A byte stream refuses an empty chunk.
      do next = await awaitable(chunks.read());
      while (isByteStream && !next.done && !sizeOf(next.value));
      if (cancelled) return;
      if (!next.done) return void controller.enqueue(next.value);
      controller.close();
      if (isByteStream) controller.byobRequest?.respond(0);
    },
    cancel(/** @type {unknown} */ reason) {
      cancelled = true;
      chunks.cancel(reason);
    },
  };
  return new Readable(source, { highWaterMark: 0 });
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
 * @param {unknown} description From claimStream().
 * @param {import('./references').Incoming} incoming
 * @param {boolean} isBody
 */
function reviveChunks(description, incoming, isBody) {
  if (!isArray(description)) throw cloneError('A reference is malformed');
  const pull = kinds[RefType.FUNCTION].revive([RefType.FUNCTION, description[1]], incoming);
  return new ChunkReceiver(/** @type {Pull} */ (pull), isBody, incoming.peer?.exposeError);
}

/**
 * @param {typeof import('node:stream/web').ReadableStream} Readable
 * @param {unknown} description From claimStream().
 * @param {import('./references').Incoming} incoming
 * @param {boolean} isBody
 */
const reviveStream = (Readable, description, incoming, isBody) => streamOver(Readable, reviveChunks(description, incoming, isBody));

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

module.exports = {
  ChunkReader, ChunkReceiver, checkBatch, claimStream, invalidState, newStreamKind, reviveChunks, reviveStream, streamOver,
};
