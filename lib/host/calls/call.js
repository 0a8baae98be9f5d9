'use strict';
// One call from the host to a guest: its async context and its signal.
const { AsyncResource } = require('node:async_hooks');
const { rejectAtCallSite } = require('./call-site');
const { abortError } = require('../../rpc/errors');
const realm = require('../../rpc/realm');

/**
 * Many calls may share a signal, and Node warns of many listeners.
 * @type {WeakMap<AbortSignal, { calls: Set<Call>, onAbort: () => void }>}
 */
const watches = new WeakMap();

class Call extends AsyncResource {
  id;
  /** The guest's calls to the host that this call led to, and that are still open. @type {Set<import('./owed-answers').OwedAnswer> | undefined} */
  owedAnswers;
  /** A synchronous call has no promise, so its caller reads `state` and `outcome`. @type {'pending' | 'resolved' | 'rejected'} */
  state = 'pending';
  /** @type {unknown} */
  outcome;
  timeoutMs = 0;
  #caller;
  #resolve;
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
    if (this.#signal) this.#stopListening(this.#signal);
    this.#caller.onSettled(this);
    return resolve;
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
}

module.exports = { Call };
