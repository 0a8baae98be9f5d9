'use strict';
// Requests whose clients have left. Their code often fails at its next write, with nothing to catch
// that, and any client could end a guest that way. So, as for a cancelled call, those errors are ignored.
const { SafeMap, SafeWeakMap } = require('../../rpc/intrinsics');
const { runningInvocation } = require('./exports');

const KEPT = 1024;

/** Whether each of the latest invocations has failed, in two generations. @type {Map<number, boolean>} */
let newer = new SafeMap();
let older = newer;
/** Code that many requests share meets only the reason. @type {WeakMap<object, boolean>} */
const reasons = new SafeWeakMap();

/**
 * @param {number} invocation
 * @param {boolean} failed
 */
function add(invocation, failed) {
  if (newer.size >= KEPT) {
    older = newer;
    newer = new SafeMap();
  }
  if (invocation) newer.set(invocation, failed);
}

/**
 * Also covers the running invocation, in which the listeners for the abort run.
 * @param {number} invocation The request's.
 * @param {unknown} reason
 */
function desert(invocation, reason) {
  if (!newer.has(invocation)) add(invocation, false);
  if (runningInvocation() !== invocation) add(runningInvocation(), false);
  if (typeof reason === 'object' && reason !== null) reasons.set(reason, true);
}

/**
 * @param {unknown} error An uncaught one.
 * @returns {boolean} Whether to ignore it.
 */
function forgive(error) {
  const invocation = runningInvocation();
  if (!newer.has(invocation) && !older.has(invocation)) return reasons.has(/** @type {object} */ (error));
  add(invocation, true);
  return true;
}

/** Whether the running code is of such a request, and has failed. Its intervals would go on failing for ever. */
const hasFailed = () => newer.get(runningInvocation()) ?? older.get(runningInvocation()) ?? false;

module.exports = { desert, forgive, hasFailed };
