'use strict';
// The async context in which the host serves each piece of a guest's code. That
// is the context of the call that the code belongs to, or else none: never that
// of whoever happened to make the guest, or to be blocked on it.
const { AsyncResource } = require('node:async_hooks');
const { callWithoutContext } = require('../native/binding');
const { TOP_LEVEL } = require('../../rpc/protocol');

/** @typedef {import('./call').Call} Call */

/** The core cannot see a promise that will wake a call's code, so a few calls are kept in any case. */
const RECENT_CALLS = 64;

/** A kept call holds its AsyncLocalStorage stores, and the guest decides for how long. So their number is bounded. */
const MAX_WORKING_CALLS = 10_000;

const newResource = () => new AsyncResource('GreenThread');
/** @type {AsyncResource | undefined} */
let empty;

/** An empty context. It is new each time, since `enterWith()` would leave its store in a shared one. */
const noContext = () => (empty ??= callWithoutContext(newResource)).runInAsyncScope(newResource);

class CallContexts {
  #maker = newResource();
  /** Settled calls, as a ring. @type {Call[]} */
  #recent = [];
  #settledCount = 0;
  /** Calls whose timers, host calls or channel waits outlast them. @type {Map<number, Call> | undefined} */
  #working;
  #pending;

  /** @param {import('./open-calls').OpenCalls} pending The connection's open calls, by id. */
  constructor(pending) {
    this.#pending = pending;
  }

  /** @param {Call} call */
  noteSettled(call) {
    this.#recent[this.#settledCount++ % RECENT_CALLS] = call;
  }

  /**
   * @param {number} id
   * @param {boolean} hasWork
   */
  noteWork(id, hasWork) {
    const call = this.find(id);
    if (!call) return;
    const working = (this.#working ??= new Map());
    if (hasWork && working.size < MAX_WORKING_CALLS) working.set(id, call);
    else if (!hasWork && working.delete(id)) this.noteSettled(call);
  }

  /** @param {number} id */
  find(id) {
    if (!id || id === TOP_LEVEL) return undefined;
    const call = this.#pending.get(id) ?? this.#working?.get(id) ?? this.#recent.find((each) => each.id === id);
    return call instanceof AsyncResource ? /** @type {Call} */ (call) : undefined;
  }

  /**
   * @param {number} invocation
   * @returns {AsyncResource}
   */
  of(invocation) {
    if (invocation === TOP_LEVEL) return this.#maker;
    return this.find(invocation) ?? noContext();
  }

  clear() {
    this.#recent = [];
    this.#working = undefined;
  }
}

module.exports = { CallContexts };
