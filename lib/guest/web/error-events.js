'use strict';
// The events by which a guest hears of its uncaught errors and unhandled rejections.
const { global } = require('../../rpc/intrinsics');
const { exec, split } = require('../../rpc/safe/text');
const { errorTypeOf, toText } = require('../../rpc/thrown');
const { ErrorEvent, PromiseRejectionEvent } = require('./event-classes');
const { dispatch, isHeardGlobally } = require('./events');

/** Long enough for a file's URL. It bounds the pattern's work. */
const MAX_FRAME_LENGTH = 2048;

/**
 * Where an error was made, by the first frame of its stack that says.
 * @param {any} error
 */
function placeOf(error) {
  const stack = errorTypeOf(error) ? error.stack : undefined;
  const lines = typeof stack === 'string' ? split(stack, '\n') : [];
  for (let i = 0; i < lines.length; i++) {
    const found = lines[i].length < MAX_FRAME_LENGTH && exec(/^ {4}at (?:[^(]* \()?(.+):(\d+):(\d+)\)?$/, lines[i]);
    if (found) return { filename: found[1], lineno: found[2], colno: found[3] };
  }
  return undefined;
}

/** @param {unknown} error */
function fireError(error) {
  if (!isHeardGlobally('error')) return false;
  const init = { __proto__: null, cancelable: true, error, message: `Uncaught ${toText(error)}`, ...placeOf(error) };
  return !dispatch(global, new ErrorEvent('error', init));
}

/** @type {import('../base/uncaught').ErrorEvents['fireRejection']} */
function fireRejection(type, reason, promise) {
  const init = { __proto__: null, cancelable: type === 'unhandledrejection', promise, reason };
  return isHeardGlobally(type) && !dispatch(global, new PromiseRejectionEvent(type, init));
}

module.exports = { fireError, fireRejection };
