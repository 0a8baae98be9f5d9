'use strict';
// A WritableStream crosses as a stub of one function, which writes, closes or aborts. Each write waits for the
// original's sink, and that is the back-pressure.
const { cloneError } = require('./errors');
const { Promise, disposeSymbol, isArray, promiseThen } = require('./intrinsics');
const { RefType } = require('./protocol');
const realm = require('./realm');
const { compound, kinds } = require('./references');
const { awaitable } = require('./safe/objects');
const { invalidState } = require('./streams');
const { releaseHooks } = require('./stubs');
const { packThrown, unpackThrown } = require('./thrown');

/** @typedef {typeof import('node:stream/web').WritableStream} WritableClass */
/** @typedef {(action: 'write' | 'close' | 'abort', value?: unknown) => Promise<void>} Act */

const ignore = () => {};

/** @param {unknown} promise */
const dropOutcome = (promise) => void promiseThen(awaitable(promise), undefined, ignore);

/**
 * Releasing the stub aborts a stream that has not been closed, so that its sink never takes a part for the whole.
 * @param {import('node:stream/web').WritableStream} stream
 * @param {import('./peer').Peer} peer
 * @returns {import('./references').Claim}
 */
function claimWritable(stream, peer) {
  if (stream.locked) throw invalidState('A stream that is locked cannot be sent');
  /** @type {import('node:stream/web').WritableStreamDefaultWriter | undefined} */
  let writer;
  let isEnding = false;
  /** @type {Act} */
  const act = (action, value) => {
    writer ??= stream.getWriter();
    if (action === 'write') return writer.write(value);
    isEnding = true;
    return action === 'close' ? writer.close() : writer.abort(unpackThrown(value));
  };
  releaseHooks.set(act, () => void (writer && !isEnding && dropOutcome(writer.abort(invalidState('The other side let go of the stream before its end')))));
  const { describe, undo } = /** @type {import('./references').Claim} */ (peer.claim(act, undefined));
  return { describe, undo, commit: () => void (stream.locked || (writer = stream.getWriter())) };
}

/**
 * @param {WritableClass} Writable
 * @param {Act} act A stub.
 * @param {import('./realm').ExposeError} [exposeError]
 */
function borrow(Writable, act, exposeError) {
  const release = () => /** @type {any} */ (act)[disposeSymbol]();
  /** Fails the write or the close that is under way. @type {(reason: unknown) => void} */
  let interrupt = ignore;
  /** @type {Act} */
  const send = (action, value) => new Promise((resolve, reject) => {
    interrupt = reject;
    promiseThen(awaitable(act(action, value)), () => resolve(action === 'close' ? release() : undefined), (/** @type {unknown} */ error) => {
      reject(error);
      // The original is whole if it was the chunk that could not cross.
      abort(error);
    });
  });
  /** The other side may never answer, and a caller that aborts wants to be done. @param {unknown} reason */
  const abort = (reason) => {
    dropOutcome(act('abort', packThrown(reason, exposeError)));
    release();
    interrupt(reason);
  };
  return new Writable({
    // A sink's abort() waits for the write that is under way, and its signal does not.
    start(/** @type {any} */ { signal }) {
      const { listen, reasonOf } = realm.signals();
      if (realm.signals().isSignal(signal)) listen(signal, () => abort(reasonOf(signal)));
    },
    write: (chunk) => send('write', chunk),
    close: () => send('close'),
    abort,
  });
}

/**
 * @param {(value: object) => boolean} isWritable
 * @param {() => WritableClass} writableClass
 * @returns {import('./references').RefKind}
 */
function newWritableKind(isWritable, writableClass) {
  return {
    claim: (value, { peer }) => (peer && isWritable(value) ? compound(RefType.WRITABLE, undefined, [claimWritable(value, peer)]) : undefined),
    revive({ 2: description }, incoming) {
      if (!isArray(description)) throw cloneError('A reference is malformed');
      const act = kinds[RefType.FUNCTION].revive([RefType.FUNCTION, description[1]], incoming);
      return borrow(writableClass(), /** @type {Act} */ (act), incoming.peer?.exposeError);
    },
  };
}

module.exports = { newWritableKind };
