'use strict';
// Errors that nothing in the guest could catch.
const { coded } = require('../../rpc/errors');
const { apply, errorClasses, global } = require('../../rpc/intrinsics');
const { Flag, Kind } = require('../../rpc/protocol');
const { main, runningInvocation } = require('./exports');
const { isLoaded } = require('./loader');
const native = require('./native');

/**
 * Each fires an event at the global, and is true if a listener cancels it.
 * @typedef {object} ErrorEvents
 * @property {(error: unknown) => boolean} fireError
 * @property {(type: string, reason: unknown, promise: object) => boolean} fireRejection
 */

/**
 * Undefined if nothing can be listening, so that a guest which is out of room need load no events in order to end.
 * @param {string} handler The name of a global.
 */
const eventsIfHeard = (handler) =>
  (isLoaded('guest/web/events.js') || typeof (/** @type {any} */ (global)[handler]) === 'function' ? main.errorEvents?.() : undefined);

/**
 * Ends the guest, unless the code that threw belongs to a cancelled call.
 * @param {unknown} error
 */
function endWith(error) {
  if (native.isCancelled()) return;
  try {
    require('./host').host.sendThrown(Kind.UNCAUGHT, 0, 0, 0, 0, error);
  } finally {
    native.fail();
  }
}

/**
 * For an error that the guest has not forgiven.
 * @param {unknown} error
 */
function escalate(error) {
  if (isLoaded('guest/base/deserted.js') && require('./deserted').forgive(error)) return undefined;
  if (!main.reportsUncaught || native.isCancelled()) return endWith(error);
  const invocation = runningInvocation();
  const { host } = require('./host');
  return native.isOpen(invocation) ? host.refuse(invocation, 0, invocation, error) : host.sendThrown(Kind.UNCAUGHT, Flag.MORE, 0, 0, 0, error);
}

/**
 * Tells the guest's `error` listeners. True if the guest may go on.
 * @param {unknown} error
 */
function isForgiven(error) {
  try {
    return native.isCancelled() || !!eventsIfHeard('onerror')?.fireError(error);
  } catch {
    // It has no stack left, or its `onerror` is a getter that throws.
    return false;
  }
}

/** @param {unknown} error */
function reportUncaught(error) {
  if (!isForgiven(error)) escalate(error);
}

/**
 * For a main script that throws. It has not started, whatever the option `uncaught` says.
 * @param {unknown} error
 */
function reportFailedScript(error) {
  if (!isForgiven(error)) endWith(error);
}

/**
 * For a main module that fails. No listener can keep the guest alive, as its calls would wait for exports for ever.
 * @param {unknown} error
 */
function reportFatal(error) {
  isForgiven(error);
  endWith(error);
}

/**
 * @param {unknown} reason
 * @param {object} promise
 */
function reportUnhandled(reason, promise) {
  if (!eventsIfHeard('onunhandledrejection')?.fireRejection('unhandledrejection', reason, promise)) escalate(reason);
}

/**
 * @param {unknown} reason
 * @param {object} promise
 */
function reportHandledLate(reason, promise) {
  eventsIfHeard('onrejectionhandled')?.fireRejection('rejectionhandled', reason, promise);
}

/** @param {unknown} error */
function reportError(error) {
  if (arguments.length === 0) throw coded('ERR_MISSING_ARGS', 'The "error" argument must be specified', errorClasses.TypeError);
  reportUncaught(error);
}

/**
 * Calls one of the guest's callbacks, where nothing could catch what it throws.
 * @param {Function} callback
 * @param {unknown} self
 * @param {ArrayLike<unknown>} args
 */
function callGuest(callback, self, args) {
  try {
    apply(callback, self, args);
  } catch (error) {
    reportUncaught(error);
  }
}

module.exports = {
  callGuest, escalate, isForgiven, reportError, reportFailedScript, reportFatal, reportHandledLate, reportUncaught, reportUnhandled,
  // What these globals are at first.
  onerror: null,
  onrejectionhandled: null,
  onunhandledrejection: null,
};
