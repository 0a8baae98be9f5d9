'use strict';
// Records who is blocked on whom, and decides that a synchronous call can never return. A host is
// blocked in callSync(), and a guest in a sync() function. A wait is hopeless if it needs:
//
// - a guest that is asleep on the very code that waits (deadlockOfCall),
// - the event loop of a host that is blocked on this very answer (deadlockOfDeferredAnswer), or
// - anything at all from a guest that has nothing left to run (deadlockOfWait).
//
// The first needs async contexts, which only JavaScript has. For the last, the core reports the guest's state.
const { AsyncLocalStorage } = require('node:async_hooks');
const { setTimeout } = require('node:timers');
const { threadError } = require('../../rpc/errors');
const { Flag } = require('../../rpc/protocol');

/** @typedef {import('./caller').Caller} Caller */

/**
 * A guest that is asleep on a host function.
 * @typedef {object} Sleeper
 * @property {Caller} connection
 * @property {number} id Of its call to that function.
 * @property {number} invocation
 * @property {Sleeper | undefined} outer The guest that is asleep on the code that called this one.
 * @property {{ call: import('./call').Call, callee: Caller }[]} awaited The calls that the function has made.
 */

/** The guest that is asleep on the code now running. @type {AsyncLocalStorage<Sleeper>} */
const sleepers = new AsyncLocalStorage();
/** By isolate, as only one guest of each can be in a task. @type {Map<object, Sleeper>} */
const asleep = new Map();
/** The calls that this thread is blocked on, innermost last. @type {{ callee: Caller, id: number }[]} */
const blockedOn = [];
/** @type {NodeJS.Timeout | undefined} */
let tidying;

/** @param {string} why */
const deadlockError = (why) => threadError('WOULD_DEADLOCK', `The call would never return: ${why}`);

// Turns `sleepers` off once no guest sleeps: before Node.js 24, an AsyncLocalStorage in use slows every promise.
function tidy() {
  tidying = asleep.size ? tidying?.refresh() : undefined;
  if (!asleep.size) sleepers.disable();
}

/**
 * Serves a guest's synchronous call. The guest counts as asleep until wake().
 * @param {Caller} connection
 * @param {number} id
 * @param {number} invocation
 * @param {() => void} serve
 */
function whileGuestSleeps(connection, id, invocation, serve) {
  const sleeper = { connection, id, invocation, outer: sleepersOnThisCode()[0], awaited: [] };
  asleep.set(connection.isolate, sleeper);
  tidying ??= setTimeout(tidy, 1000).unref();
  sleepers.run(sleeper, serve);
}

/**
 * @param {Caller} connection
 * @param {number} [id] Of the call that was answered. Without one, the guest has exited.
 */
function wake(connection, id) {
  const sleeper = asleep.get(connection.isolate);
  if (sleeper?.connection !== connection || (id !== undefined && id !== sleeper.id)) return;
  asleep.delete(connection.isolate);
  sleeper.awaited = [];
}

/**
 * @param {Caller} connection
 * @param {number} invocation It was cancelled.
 */
function wakeInvocation(connection, invocation) {
  if (asleep.get(connection.isolate)?.invocation === invocation) wake(connection);
}

/** The guests that are asleep on the running code, innermost first. */
function sleepersOnThisCode() {
  const found = [];
  for (let sleeper = sleepers.getStore(); sleeper; sleeper = sleeper.outer) {
    if (asleep.get(sleeper.connection.isolate) === sleeper) found.push(sleeper);
  }
  return found;
}

/**
 * An error, if `callee` cannot run until the code that calls it has returned.
 * @param {Caller} callee
 */
function deadlockOfCall(callee) {
  if (!asleep.size || !asleep.has(callee.isolate)) return undefined;
  const waitingForUs = sleepersOnThisCode();
  const ahead = new Set([asleep.get(callee.isolate)]);
  for (const sleeper of waitingForUs.length ? ahead : []) {
    if (sleeper && waitingForUs.includes(sleeper)) {
      return deadlockError('the green thread is waiting for the sync() function that makes this call');
    }
    for (const each of sleeper?.awaited ?? []) if (each.call.state === 'pending') ahead.add(asleep.get(each.callee.isolate));
  }
  return undefined;
}

/**
 * Notes that the guests asleep on the running code now wait for this call too.
 * @param {import('./call').Call} call
 * @param {Caller} callee
 */
function noteAwaited(call, callee) {
  if (!asleep.size) return;
  for (const sleeper of sleepersOnThisCode()) {
    const count = sleeper.awaited.push({ call, callee });
    if (count % 1024 === 0) sleeper.awaited = sleeper.awaited.filter((each) => each.call.state === 'pending');
  }
}

/**
 * @param {Caller} callee
 * @param {number} id Of the call to it.
 * @param {() => void} wait Blocks until that call has settled.
 */
function whileHostBlocks(callee, id, wait) {
  blockedOn.push({ callee, id });
  try {
    wait();
  } finally {
    blockedOn.pop();
  }
}

/**
 * An error, if the host is blocked on the guest code that wants this answer. A promise cannot settle meanwhile.
 * @param {Caller} connection
 * @param {number} flags Of the guest's call. A synchronous one holds up all of the guest's code.
 * @param {number} invocation
 */
function deadlockOfDeferredAnswer(connection, flags, invocation) {
  for (const { callee, id } of blockedOn) {
    if (callee === connection && (flags & Flag.SYNC || id === invocation)) {
      return deadlockError('a host function gave a promise while the host was blocked in a synchronous call');
    }
  }
  return undefined;
}

/** The error for a blocked host whose guest, as gt_host_wait() found, can do nothing more by itself. */
/** @param {boolean} isPaused */
const deadlockOfWait = (isPaused) =>
  deadlockError(`the green thread waits for ${isPaused ? 'a debugger, which the blocked host cannot serve' : 'something that only the blocked host could do'}`);

const isHostBlocked = () => blockedOn.length > 0;

module.exports = {
  deadlockOfCall,
  deadlockOfDeferredAnswer,
  deadlockOfWait,
  isHostBlocked,
  noteAwaited,
  wake,
  wakeInvocation,
  whileGuestSleeps,
  whileHostBlocks,
};
