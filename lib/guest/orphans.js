'use strict';
// When a call's code is cut off, or its timers are dropped, the promises that it
// would have settled are orphans. A later call that awaits one, such as a shared
// `init ??= load()`, would hang. V8 cannot say which promises those are, so from
// the first loss on this watches for calls that await a pending promise from
// before a loss. The core fires dormant timers (src/core/guest/timer.h) for such a call,
// and this rejects it once nothing seems left to settle the promise.
//
// What the calls that are open as microtasks are lost await is unknown. The core keeps
// those in doubt, and this has it reject each one that then stays idle.
const { SafeMap, now, push } = require('../rpc/intrinsics');
const { Loss } = require('../rpc/protocol');
const { hasHandler } = require('./messaging/handlers');
const { isLoaded } = require('./base/loader');
const { runningInvocation } = require('./base/exports');
const native = require('./base/native');
const { hasTimeouts, setBackgroundTimeout } = require('./base/timers');

const CHECK_MS = 1000;
/** How long a call may await an orphan in a guest that always has other work. */
const LONGEST_WAIT_MS = 10_000;
/** How long a call in doubt may be idle in such a guest. Its continuation is more likely lost than not. */
const LONGEST_DOUBT_MS = 3000;
const MAX_PROMISES_OF_A_CALL = 16;

/** @typedef {{ since: number, awaited: object[] }} Suspect */

/** By invocation. @type {Map<number, Suspect>} */
const suspects = new SafeMap();
let losses = 0;
/** The value of `losses` at the last loss that cannot be undone. A promise from before it may never settle. */
let lastFinalLoss = 0;
let isCheckDue = false;

/** Its constructor returns its argument, so that a subclass puts a private field on that. */
const Identity = /** @type {new (object: object) => {}} */ (/** @type {unknown} */ (function Identity(/** @type {object} */ object) {
  return object;
}));

/** Marks a promise with the number of losses before it. A WeakMap would slow every collection. */
class Dated extends Identity {
  #losses = losses;

  /** @param {object} promise */
  constructor(promise) {
    super(promise);
  }

  /** @param {object} promise */
  static lossesBefore(promise) {
    return #losses in promise ? promise.#losses : 0;
  }
}

/** @param {object} promise */
const isPending = (promise) => native.peek(promise)[0] === 'pending';

const isAtRest = () =>
  !hasTimeouts() &&
  !hasHandler('onmessage') &&
  !(isLoaded('guest/messaging/ports.js') && require('./messaging/ports').receivers.size > 0) &&
  !(isLoaded('guest/base/host.js') && require('./base/host').host.calls.size > 0) &&
  !(isLoaded('rpc/channel.js') && require('../rpc/channel').hasWaits());

function check() {
  isCheckDue = false;
  const patience = isAtRest() ? CHECK_MS / 2 : LONGEST_WAIT_MS;
  const hasDoubts = native.interruptDoubted(patience < LONGEST_DOUBT_MS ? patience : LONGEST_DOUBT_MS, LONGEST_WAIT_MS);
  suspects.forEach(({ since, awaited }, invocation) => {
    let waits = false;
    for (let i = 0; i < awaited.length; i++) waits ||= isPending(awaited[i]);
    if (waits && now() - since >= patience) {
      native.interruptIfIdle(invocation);
      // Interrupting that call may have orphaned its own promises.
      if (!native.isOpen(invocation)) lastFinalLoss = ++losses;
    }
    if (!waits || !native.isOpen(invocation)) suspects.delete(invocation);
  });
  if (hasDoubts || suspects.size) checkLater();
}

/** Sets the timer under no invocation, or it would count as the running call's work. */
function checkLater() {
  if (isCheckDue) return;
  const outer = native.swapInvocation(0);
  try {
    setBackgroundTimeout(check, CHECK_MS);
    isCheckDue = true;
  } finally {
    native.swapInvocation(outer);
  }
}

/** @param {object} promise */
function noteAwaited(promise) {
  const invocation = runningInvocation();
  if (!native.isOpen(invocation)) return;
  native.noteOldPromise(invocation);
  if (Dated.lossesBefore(promise) >= lastFinalLoss) return;
  const suspect = suspects.get(invocation) ?? { since: now(), awaited: [] };
  if (suspect.awaited.length < MAX_PROMISES_OF_A_CALL) push(suspect.awaited, promise);
  suspects.set(invocation, suspect);
  checkLater();
}

/**
 * @param {object} promise
 * @param {object | undefined} parent
 */
function onPromise(promise, parent) {
  try {
    // A promise that waits for a possible orphan stays unmarked, so that it counts as one too.
    if (parent && Dated.lossesBefore(parent) < losses && isPending(parent)) noteAwaited(parent);
    else new Dated(promise);
  } catch {
    // The guest has no stack or no timer left. An error here would end it.
  }
}

/** @param {number} loss */
function noteLoss(loss) {
  if (loss === Loss.MICROTASKS) return checkLater();
  if (losses++ === 0) native.onPromiseMade(onPromise);
  if (loss === Loss.FINAL) lastFinalLoss = losses;
  return undefined;
}

module.exports = { noteLoss };
