'use strict';
// Where web-streams-polyfill differs from Node's streams.
const { String, apply, asyncIteratorSymbol, define, defineProperty, getPrototypeOf, setPrototypeOf, toStringTagSymbol } = require('../../rpc/intrinsics');
const { copyMembers } = require('../../rpc/safe/objects');
const { queueMicrotask } = require('../base/timers');
const { showFields, showMembers } = require('./interface');

const AsyncIteratorPrototype = getPrototypeOf(/** @type {object} */ (getPrototypeOf(async function* () {}.prototype)));
const NONE = { __proto__: null };

/** @param {any} ReadableStream */
function fixIteration(ReadableStream) {
  const { from } = ReadableStream;
  copyMembers(ReadableStream, {
    /** @param {unknown} source */
    from: (source) => apply(from, ReadableStream, [typeof source === 'string' ? new String(source) : source]),
  });
  // eslint-disable-next-line runtime/no-replaceable -- The library's own method.
  const prototype = /** @type {any} */ (getPrototypeOf(new ReadableStream(NONE, NONE).values(NONE)));
  setPrototypeOf(prototype, AsyncIteratorPrototype);
  delete prototype[asyncIteratorSymbol];
  defineProperty(prototype, toStringTagSymbol, /** @type {any} */ ({ __proto__: null, value: 'ReadableStream AsyncIterator', configurable: true }));
}

/**
 * A pipe that waits for a chunk would write it from inside the source's enqueue().
 * @param {any} pipes The prototype of the library's pipes.
 */
function deferWrites(pipes) {
  const { _chunkSteps: write } = pipes;
  define(pipes, '_chunkSteps', /** @this {any} */ function (/** @type {unknown} */ chunk) {
    if (this._resolveStep === undefined) apply(write, this, [chunk]);
    // A pipe whose sink has failed in the meantime has let go of it.
    else queueMicrotask(() => this._writer._ownerWritableStream && apply(write, this, [chunk]));
  });
}

/**
 * Only a pipe leads to the pipes' prototype, and that takes a WritableStream, which most guests never need.
 * @param {any} streams
 */
function fixPipesOnFirstUse({ ReadableStream, WritableStream }) {
  const { pipeThrough, pipeTo } = ReadableStream.prototype;
  let isFixed = false;
  const fix = () => {
    if (isFixed) return;
    const source = new ReadableStream(NONE, NONE);
    apply(pipeTo, source, [new WritableStream(NONE, NONE), NONE]);
    deferWrites(getPrototypeOf(source._reader._readRequests.peek()));
    isFixed = true;
  };
  copyMembers(ReadableStream.prototype, {
    pipeThrough(/** @type {unknown} */ transform, options = undefined) {
      fix();
      return apply(pipeThrough, this, [transform, options]);
    },
    pipeTo(/** @type {unknown} */ destination, options = undefined) {
      fix();
      return apply(pipeTo, this, [destination, options]);
    },
  });
}

/** @param {any} streams */
function fixStreams(streams) {
  fixIteration(streams.ReadableStream);
  fixPipesOnFirstUse(streams);
  // The library keeps its state in plain properties, which the console would print.
  /** @type {Parameters<typeof showFields>[1]} */
  const listState = (stream, show) => {
    show('locked', stream.locked);
    show('state', stream._state);
  };
  showFields(streams.ReadableStream, listState);
  showFields(streams.WritableStream, listState);
  showMembers(streams.TransformStream, 'readable writable');
}

module.exports = { fixStreams };
