'use strict';
// Ends an error's stack with the host code that made the call. Capturing a stack
// costs more than a whole call does, so it is done only once one has failed.
const { join, sep } = require('node:path');
const { isNativeError } = require('node:util').types;

const OWN_FOLDER = join(__dirname, '..', '..') + sep;
const FRAME = '\n    at ';
/** Frames of built-ins and of Node, which are dropped where they follow one of this library's. */
const PLUMBING = /\((<anonymous>\)|node:async_hooks:|node:internal\/process\/task_queues:)/;
const settled = Promise.resolve();

/** @param {string} frame */
const isOwn = (frame) => frame.includes(OWN_FOLDER);

/** The running code's frames, less this library's. */
function callerFrames() {
  /** @type {{ stack?: unknown }} */
  const holder = {};
  Error.captureStackTrace(holder, callerFrames);
  const frames = typeof holder.stack === 'string' ? holder.stack.split(FRAME).slice(1) : [];
  let belowOwn = false;
  return frames.filter((frame) => !(belowOwn = isOwn(frame) || (belowOwn && PLUMBING.test(frame))));
}

/**
 * @template T
 * @param {T} error
 */
function addCallSite(error) {
  if (!isNativeError(error) && !(error instanceof DOMException)) return error;
  const { stack } = error;
  if (typeof stack !== 'string') return error;
  // If this library made the error, its stack is cut at the library's first frame. The caller's frames replace the rest.
  const ownAt = stack.indexOf(OWN_FOLDER);
  const cut = ownAt === -1 ? -1 : stack.lastIndexOf(FRAME, ownAt);
  const value = [cut === -1 ? stack : stack.slice(0, cut), ...callerFrames()].join(FRAME);
  Reflect.defineProperty(error, 'stack', { value, writable: true, configurable: true });
  return error;
}

/**
 * Resolve a call's promise with this to reject it. The stack is taken in a reaction, where V8 lists the
 * async functions that await the call. The first `then` gives the call's promise time to subscribe.
 * @param {unknown} error
 * @param {Promise<unknown>} [droppable] The call's promise, to mark as handled. Only after the stack is taken,
 *   since V8 follows no promise that has two reactions.
 */
function rejectAtCallSite(error, droppable = undefined) {
  return settled.then().then(() => {
    addCallSite(error);
    droppable?.catch(() => {});
    throw error;
  });
}

module.exports = { addCallSite, rejectAtCallSite };
