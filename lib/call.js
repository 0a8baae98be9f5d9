'use strict';
// One call from the host to a guest: its async context, its deadline and its signal.
const { AsyncResource } = require('node:async_hooks');
const { rejectAtCallSite } = require('./call-site');
const { abortError } = require('./rpc/errors');
const realm = require('./rpc/realm');

const LONGEST_TIMER = 2 ** 31 - 1;

/** @type {Set<Call>} */
const timedCalls = new Set();
/**
 * Many calls may share a signal, and Node warns of many listeners.
 * @type {WeakMap<AbortSignal, { calls: Set<Call>, onAbort: () => void }>}
 */
const watches = new WeakMap();

/** @param {Call} call */
const onTimer = (call) => call.checkDeadline();

class Call extends AsyncResource {
  id;
  /** What the host has yet to answer on its behalf. @type {Set<import('./debts').Debt> | undefined} */
  debts;
  /** These two are for a synchronous call, which has no promise. @type {'pending' | 'resolved' | 'rejected'} */
  state = 'pending';
  /** @type {unknown} */
  outcome;
  #caller;
  #resolve;
  #timeoutMs = 0;
  #deadline = Infinity;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  /** @type {AbortSignal | undefined} */
  #signal;

  /**
   * @param {import('./caller').Caller} caller
   * @param {number} id
   * @param {(value: unknown) => void} [resolve] That of its promise.
   */
  constructor(caller, id, resolve) {
    super('GreenThreadCall');
    this.id = id;
    this.#caller = caller;
    this.#resolve = resolve;
  }

  /** @param {unknown} value */
  resolve(value) {
    const resolve = this.#end('resolved');
    if (resolve) resolve(value);
    else this.outcome = value;
  }

  /** @param {unknown} error */
  reject(error) {
    const resolve = this.#end('rejected');
    if (resolve) resolve(rejectAtCallSite(error));
    else this.outcome = error;
  }

  /** @param {Call['state']} state */
  #end(state) {
    const resolve = this.#resolve;
    // This object outlives the call, and must not keep its result alive.
    this.#resolve = undefined;
    this.state = state;
    if (this.#timer) this.#stopTimer();
    if (this.#signal) this.#stopListening(this.#signal);
    this.#caller.onSettled(this);
    return resolve;
  }

  /** @param {number} timeoutMs */
  startTimer(timeoutMs) {
    this.#timeoutMs = timeoutMs;
    this.#deadline = performance.now() + timeoutMs;
    timedCalls.add(this);
    this.#setTimer(timeoutMs);
  }

  /** @param {number} ms */
  #setTimer(ms) {
    this.#timer = setTimeout(onTimer, Math.min(Math.ceil(ms), LONGEST_TIMER), this).unref();
  }

  #stopTimer() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    timedCalls.delete(this);
  }

  /** Timers may ring early, and cannot be set far enough ahead for every deadline. */
  checkDeadline() {
    const left = this.#deadline - performance.now();
    if (left > 0) this.#setTimer(left);
    else this.#caller.timeOut(this.id, this.#timeoutMs);
  }

  /** @param {AbortSignal} signal */
  listen(signal) {
    this.#signal = signal;
    if (watches.get(signal)?.calls.add(this)) return;
    /** @type {Set<Call>} */
    const calls = new Set([this]);
    const onAbort = () => calls.forEach((call) => call.#caller.cancel(call.id, abortError(signal.reason)));
    watches.set(signal, { calls, onAbort });
    realm.signals().listen(signal, onAbort);
  }

  /** @param {AbortSignal} signal */
  #stopListening(signal) {
    this.#signal = undefined;
    const watch = watches.get(signal);
    if (!watch?.calls.delete(this) || watch.calls.size) return;
    watches.delete(signal);
    realm.signals().unlisten(signal, watch.onAbort);
  }

  static get hasDeadlines() {
    return timedCalls.size > 0;
  }

  /** Does the timers' work while the event loop is blocked. */
  static enforceDeadlines() {
    const now = performance.now();
    for (const call of timedCalls) if (call.#deadline <= now) call.#caller.timeOut(call.id, call.#timeoutMs);
  }
}

module.exports = { Call };
