'use strict';
// One attempt to load and start a tenant, and the requests that wait for it.
const { clearTimeout, setTimeout } = require('node:timers');
const { refusals } = require('./refusals');
const { abortError } = require('../rpc/errors');
const realm = require('../rpc/realm');

/** @typedef {import('./instance').Instance} Instance */
/** @typedef {{ resolve: (instance: Instance) => void, reject: (error: unknown) => void }} Waiter */

/**
 * @param {number} ms 0 and Infinity set no limit.
 * @param {() => void} onDue
 */
const deadline = (ms, onDue) => (ms > 0 && ms < 2 ** 31 ? setTimeout(onDue, ms) : undefined);

class Start {
  /** @type {Set<Waiter>} */
  waiters = new Set();
  /** Once `load` has answered. @type {Instance | undefined} */
  instance;
  /** Resolves as it ends, to the failure if there is one. @type {Promise<{ error: unknown } | undefined> | undefined} */
  outcome;
  /** Set if the tenant is evicted meanwhile. @type {'evict' | 'close' | undefined} */
  outdatedBy;
  /** Ends the step that is under way. @type {(error: Error) => void} */
  abort = () => {};
  #aborted = new Promise((_, reject) => void (this.abort = reject));
  #timer;
  #id;

  /**
   * @param {string} id
   * @param {number} order Higher for each later start.
   * @param {number} timeoutMs
   */
  constructor(id, order, timeoutMs) {
    this.#id = id;
    this.order = order;
    this.#timer = deadline(timeoutMs, () => this.abort(refusals.slowStart(id, timeoutMs, 'startTimeoutMs')));
    this.#aborted.catch(() => {});
  }

  /**
   * @template T
   * @param {T | Promise<T>} work
   * @returns {Promise<T>}
   */
  step(work) {
    return Promise.race([this.#aborted, work]);
  }

  /**
   * @param {number} timeoutMs
   * @param {AbortSignal[]} signals
   * @returns {Promise<Instance>} Taken already.
   */
  wait(timeoutMs, signals) {
    return new Promise((resolve, reject) => {
      /** @type {<T>(settle: (value: T) => void) => (value: T) => void} */
      const leaving = (settle) => (value) => {
        this.waiters.delete(waiter);
        clearTimeout(timer);
        for (const signal of signals) realm.signals().unlisten(signal, onAbort);
        settle(value);
      };
      /** @type {Waiter} */
      const waiter = { resolve: leaving(resolve), reject: leaving(reject) };
      const timer = deadline(timeoutMs, () => waiter.reject(refusals.slowStart(this.#id, timeoutMs, 'timeoutMs')));
      const onAbort = () => waiter.reject(abortError(signals.find(({ aborted }) => aborted)?.reason));
      for (const signal of signals) realm.signals().listen(signal, onAbort);
      this.waiters.add(waiter);
    });
  }

  /** @param {Instance} instance */
  succeed(instance) {
    clearTimeout(this.#timer);
    for (const waiter of this.waiters) {
      if (instance.take()) waiter.resolve(instance);
      else waiter.reject(refusals.busy(this.#id, instance.maxInFlight));
    }
  }

  /** @param {unknown} error */
  fail(error) {
    clearTimeout(this.#timer);
    for (const waiter of this.waiters) waiter.reject(error);
  }
}

module.exports = { Start, deadline };
