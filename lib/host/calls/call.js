'use strict';
// One call from the host to a guest: its async context, its signal and its meter.
const { AsyncResource } = require('node:async_hooks');
const { rejectAtCallSite } = require('./call-site');
const { abortError } = require('../../rpc/errors');
const realm = require('../../rpc/realm');

class Call extends AsyncResource {
  id;
  /** The guest's calls to the host that this call led to, and that are still open. @type {Set<import('./owed-answers').OwedAnswer> | undefined} */
  owedAnswers;
  /** A synchronous call has no promise, so its caller reads `state` and `outcome`. @type {'pending' | 'resolved' | 'rejected'} */
  state = 'pending';
  /** @type {unknown} */
  outcome;
  timeoutMs = 0;
  /** Its promise, if that may reject with no handler. @type {Promise<unknown> | undefined} */
  #droppable;
  /** @type {import('./meter').Meter | undefined} */
  meter;
  /** Made once the guest calls the host for it, or it is cancelled. @type {import('./current-call').CallScope | undefined} */
  scope;
  #caller;
  /** That of its promise. @type {((value: unknown) => void) | undefined} */
  #resolve;
  /** @type {(() => void) | undefined} */
  #stopListening;

  /**
   * @param {import('./caller').Caller} caller
   * @param {number} id
   */
  constructor(caller, id) {
    super('GreenThreadCall');
    this.id = id;
    this.#caller = caller;
  }

  /**
   * @param {boolean} isDroppable
   * @returns {Promise<any>}
   */
  makePromise(isDroppable) {
    const promise = new Promise((resolve) => void (this.#resolve = resolve));
    if (isDroppable) this.#droppable = promise;
    return promise;
  }

  /** @param {unknown} value */
  resolve(value) {
    const resolve = this.#end('resolved');
    if (resolve) resolve(value);
    else this.outcome = value;
  }

  /** @param {unknown} error */
  reject(error) {
    const droppable = this.#droppable;
    const resolve = this.#end('rejected');
    if (resolve) resolve(rejectAtCallSite(error, droppable));
    else this.outcome = error;
  }

  /** @param {Call['state']} state */
  #end(state) {
    const resolve = this.#resolve;
    const { meter } = this;
    // This object outlives the call, and must not keep its result alive.
    this.#resolve = this.#droppable = this.meter = undefined;
    this.state = state;
    this.#stopListening?.();
    this.#stopListening = undefined;
    this.#caller.onSettled(this);
    if (meter) this.runInAsyncScope(meter.report, meter);
    return resolve;
  }

  /** @param {AbortSignal} signal */
  listen(signal) {
    const onAbort = () => this.#caller.cancel(this.id, abortError(signal.reason));
    realm.signals().listen(signal, onAbort);
    this.#stopListening = () => realm.signals().unlisten(signal, onAbort);
  }
}

module.exports = { Call };
