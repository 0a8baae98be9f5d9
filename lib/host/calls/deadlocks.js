'use strict';
// sync(fn), and the deadlock that it can cause: a host function that waits on a
// guest which is itself asleep until that function returns.
const { AsyncLocalStorage } = require('node:async_hooks');
const { syncFunctions } = require('../../rpc/stubs');
const { deadlockError } = require('./stop-errors');
const { ofType } = require('../validation/validate');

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
/** @type {NodeJS.Timeout | undefined} */
let tidying;

// Before Node.js 24, storage that is in use slows every promise of the process.
function tidy() {
  tidying = asleep.size ? tidying?.refresh() : undefined;
  if (!asleep.size) sleepers.disable();
}

/**
 * @param {Caller} connection
 * @param {number} id
 * @param {number} invocation
 * @param {() => void} serve
 */
function serveBlocking(connection, id, invocation, serve) {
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

/** Innermost first. */
function sleepersOnThisCode() {
  const found = [];
  for (let sleeper = sleepers.getStore(); sleeper; sleeper = sleeper.outer) {
    if (asleep.get(sleeper.connection.isolate) === sleeper) found.push(sleeper);
  }
  return found;
}

/**
 * Throws if `callee` cannot run until the code that calls it has returned.
 * @param {Caller} callee
 */
function checkNotBlocking(callee) {
  if (!asleep.size || !asleep.has(callee.isolate)) return;
  const waitingForUs = sleepersOnThisCode();
  const ahead = new Set([asleep.get(callee.isolate)]);
  for (const sleeper of waitingForUs.length ? ahead : []) {
    if (sleeper && waitingForUs.includes(sleeper)) {
      throw deadlockError('the green thread is waiting for the sync() function that makes this call');
    }
    for (const each of sleeper?.awaited ?? []) if (each.call.state === 'pending') ahead.add(asleep.get(each.callee.isolate));
  }
}

/**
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
 * @template {Function} T
 * @param {T} fn
 * @returns {T}
 */
function sync(fn) {
  ofType('fn', fn, 'function');
  /** @this {unknown} @param {unknown[]} args */
  function marked(...args) {
    return Reflect.apply(fn, this, args);
  }
  syncFunctions.set(marked, true);
  return /** @type {any} */ (marked);
}

module.exports = { checkNotBlocking, noteAwaited, serveBlocking, sync, wake, wakeInvocation };
