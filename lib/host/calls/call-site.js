'use strict';
// Ends an error's stack with the host code that made the call. Capturing a stack
// costs more than a whole call does, so it is done only once one has failed.
const { join, sep } = require('node:path');
const { isNativeError } = require('node:util').types;

const OWN_FOLDER = join(__dirname, '..', '..') + sep;
const FRAME = '\n    at ';
/** What stands between this library's frames, or below its reactions. */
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
  // An error that this library made has only its frames so far, and those that led to them.
  const ownAt = stack.indexOf(OWN_FOLDER);
  const cut = ownAt === -1 ? -1 : stack.lastIndexOf(FRAME, ownAt);
  const value = [cut === -1 ? stack : stack.slice(0, cut), ...callerFrames()].join(FRAME);
  Reflect.defineProperty(error, 'stack', { value, writable: true, configurable: true });
  return error;
}

/**
 * For a call's promise to be resolved with. In a reaction, V8 lists the async
 * functions that wait for it; the first `then` lets that promise subscribe.
 * @param {unknown} error
 */
function rejectAtCallSite(error) {
  return settled.then().then(() => {
    throw addCallSite(error);
  });
}

module.exports = { addCallSite, rejectAtCallSite };
