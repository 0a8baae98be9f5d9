'use strict';
const { invalidType, tooMany } = require('../../rpc/errors');
const { SafeMap, define, global, promiseThen, resolved } = require('../../rpc/intrinsics');
const { Flag, TimerKind } = require('../../rpc/protocol');
const { callGuest } = require('./uncaught');
const { isLoaded } = require('./loader');
const native = require('./native');

const LONGEST_DELAY = 2 ** 31 - 1;

/** @type {Map<number, { callback: Function, args: unknown[], kind: number }>} */
const timers = new SafeMap();

// With no constructor, then() never asks a replaced Promise[Symbol.species].
const settled = resolved(undefined);
define(settled, 'constructor', undefined);

/** @param {unknown} callback */
function checkCallback(callback) {
  if (typeof callback !== 'function') throw invalidType('callback', 'a function', callback);
}

/**
 * @param {Function} callback
 * @param {any} delay
 * @param {unknown[]} args
 * @param {number} kind A TimerKind.
 * @param {number} [least] The shortest delay.
 */
function startTimer(callback, delay, args, kind, least = 1) {
  checkCallback(callback);
  const ms = +delay;
  const id = native.startTimer(ms >= least ? (ms < LONGEST_DELAY ? ms : LONGEST_DELAY) : least, kind);
  if (!id) throw tooMany('timers');
  timers.set(id, { callback, args, kind });
  return id;
}

/** @type {(callback: Function, delay?: number, ...args: unknown[]) => number} */
const setTimeout = (callback, delay = 0, ...args) => startTimer(callback, delay, args, TimerKind.ONCE);
/** @type {(callback: Function, delay?: number, ...args: unknown[]) => number} */
const setInterval = (callback, delay = 0, ...args) => startTimer(callback, delay, args, TimerKind.REPEATING);
/** Runs as a task of its own, behind the mail that waits now. @type {(callback: Function, ...args: unknown[]) => number} */
const setImmediate = (callback, ...args) => startTimer(callback, 0, args, TimerKind.ONCE, 0);
/** A timeout that close() does not wait for. @type {(callback: Function, delay: number) => number} */
const setBackgroundTimeout = (callback, delay) => startTimer(callback, delay, [], TimerKind.BACKGROUND);

/** Whether a setTimeout() is pending. Intervals do not count, as they seldom settle a promise. */
function hasTimeouts() {
  let found = false;
  timers.forEach(({ kind }) => (found ||= kind === TimerKind.ONCE));
  return found;
}

/** @param {any} id */
function clearTimeout(id) {
  if (typeof id !== 'number' && typeof id !== 'string') return;
  if (timers.delete(+id)) native.clearTimer(+id);
}

/** @param {any} id */
const clearInterval = (id) => clearTimeout(id);
/** @param {any} id */
const clearImmediate = (id) => clearTimeout(id);

/** @param {Function} callback */
function queueMicrotask(callback) {
  checkCallback(callback);
  promiseThen(settled, () => callGuest(callback, undefined, []));
}

/**
 * @param {number} id
 * @param {number} flags
 */
function onTimer(id, flags) {
  const timer = timers.get(id);
  if (!timer) return native.clearTimer(id);
  if (!(flags & Flag.MORE)) timers.delete(id);
  else if (isLoaded('guest/base/deserted.js') && require('./deserted').hasFailed()) return clearTimeout(id);
  return flags & Flag.CANCELLED ? undefined : callGuest(timer.callback, global, timer.args);
}

module.exports = {
  clearImmediate, clearInterval, clearTimeout, hasTimeouts, onTimer, queueMicrotask, setBackgroundTimeout, setImmediate, setInterval, setTimeout,
};
