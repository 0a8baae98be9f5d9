'use strict';
// The half of a connection that calls the guest, and cancels those calls.
const { AsyncResource } = require('node:async_hooks');
const { performance } = require('node:perf_hooks');
const { send, takeResult, wait } = require('./binding');
const { checkNotBlocking, noteAwaited, wakeInvocation } = require('./blocking');
const { Call } = require('./call');
const { addCallSite } = require('./call-site');
const { watchDebt } = require('./debts');
const { abortError, threadError } = require('./rpc/errors');
const { Peer } = require('./rpc/peer');
const { Flag, Kind } = require('./rpc/protocol');
const { deadlockError, timeoutError } = require('./stop-errors');

/**
 * @typedef {object} CallOptions
 * @property {number} timeoutMs 0 for none.
 * @property {number} cpuMs
 * @property {AbortSignal | undefined} signal
 * @property {unknown[] | undefined} transfer
 */

/** @type {CallOptions} */
const NO_OPTIONS = { timeoutMs: 0, cpuMs: 0, signal: undefined, transfer: undefined };
/** gt_wait_result in src/core/host.h. */
const Wait = { SERVED: 0, TIMED_OUT: 1, EXITED: 2, STUCK: 3 };
/** A synchronous call may be queued behind one that only its deadline will stop. */
const DEADLINE_CHECK_MS = 10;
/** Guest code may go on under a call's name after it has settled. */
const REMEMBERED_CALLS = 64;

class Caller extends Peer {
  /** Why the guest ended, if that was an error. @type {{ error: unknown } | undefined} */
  failure;
  /** Some caller has been told of `failure`. */
  failureWasSeen = false;
  exited = false;
  /** Guests that share an isolate share this. @type {object} */
  isolate = this;
  /** The async context in which the guest was made. */
  context = new AsyncResource('GreenThread');
  /** The invocations that this thread is blocked on, innermost last. @type {number[]} */
  awaited = [];
  /** A ring. @type {Call[]} */
  #settled = [];
  #settledCount = 0;
  #onLimit;

  /**
   * @param {import('./binding').Link} link
   * @param {import('./rpc/peer').Service[]} services
   * @param {(error: unknown) => void} onLimit Told when a call runs into a limit of its own.
   */
  constructor(link, services, onLimit) {
    super(link, services);
    this.#onLimit = onLimit;
  }

  exitedError() {
    const error = threadError('EXITED', 'The green thread has exited');
    if (this.failure) Object.defineProperty(error, 'cause', { value: this.failure.error, writable: true, configurable: true });
    return error;
  }

  /**
   * @param {number} target
   * @param {number} method
   * @param {unknown[]} args
   * @param {number} flags
   * @param {CallOptions} options
   * @returns {number} The call's id.
   */
  #send(target, method, args, flags, { timeoutMs, cpuMs, signal, transfer }) {
    try {
      if (this.exited) throw this.exitedError();
      if (signal?.aborted) throw abortError(signal.reason);
      checkNotBlocking(this);
      return this.sendCall(target, method, args, flags | (timeoutMs || signal ? Flag.CANCELLABLE : 0), transfer, cpuMs);
    } catch (error) {
      throw addCallSite(error);
    }
  }

  /**
   * The guest is at work already, so this costs the caller no time.
   * @param {Call} call
   * @param {AbortSignal | undefined} signal
   */
  #track(call, signal) {
    this.calls.set(call.id, call);
    noteAwaited(call, this);
    // A getter among the arguments may have aborted it.
    if (signal?.aborted) this.cancel(call.id, abortError(signal.reason));
    else if (signal) call.listen(signal);
  }

  /**
   * @param {number} target
   * @param {number} method
   * @param {unknown[]} args
   * @param {CallOptions} [options]
   * @returns {Promise<any>}
   */
  call(target, method, args, options = NO_OPTIONS) {
    return new Promise((resolve) => {
      const call = new Call(this, this.#send(target, method, args, 0, options), resolve);
      this.#track(call, options.signal);
      if (options.timeoutMs && call.state === 'pending') call.startTimer(options.timeoutMs);
    });
  }

  /**
   * @param {number} method A GuestService.
   * @param {unknown[]} args
   * @param {CallOptions} options
   */
  callSync(method, args, options) {
    const call = new Call(this, this.#send(0, method, args, Flag.SYNC, options));
    try {
      // Most are over in a moment, with nothing to track but their context.
      const result = options.signal ? call : takeResult(/** @type {import('./binding').Link} */ (this.link), call.id, call);
      if (result !== call) return (this.#remember(call), result);
    } catch (error) {
      throw addCallSite(error);
    }
    return this.#block(call, options);
  }

  /**
   * @param {Call} call
   * @param {CallOptions} options
   */
  #block(call, options) {
    this.#track(call, options.signal);
    this.awaited.push(call.id);
    try {
      this.#waitFor(call, options.timeoutMs);
    } finally {
      this.awaited.pop();
      if (call.state === 'pending') this.cancel(call.id, undefined);
    }
    const { outcome } = call;
    call.outcome = undefined;
    if (call.state === 'rejected') throw addCallSite(outcome);
    return outcome;
  }

  /**
   * @param {Call} call
   * @param {number} timeoutMs
   */
  #waitFor(call, timeoutMs) {
    const link = /** @type {import('./binding').Link} */ (this.link);
    const startedAt = performance.now();
    let checkedAt = startedAt;
    for (let left = timeoutMs || Infinity; call.state === 'pending'; ) {
      const result = wait(link, Call.hasDeadlines ? Math.min(left, DEADLINE_CHECK_MS) : left);
      if (call.state !== 'pending') return;
      const now = performance.now();
      if (timeoutMs) left = startedAt + timeoutMs - now;
      if (result === Wait.EXITED) {
        // The events of its end still wait for the event loop.
        this.failureWasSeen = true;
        this.cancel(call.id, this.exitedError());
      } else if (result === Wait.STUCK) {
        this.cancel(call.id, deadlockError('the green thread waits for something that only the blocked host could do'));
      } else if (left <= 0) {
        this.timeOut(call.id, timeoutMs);
      } else if (now - checkedAt >= DEADLINE_CHECK_MS) {
        checkedAt = now;
        Call.enforceDeadlines();
      }
    }
  }

  /**
   * @param {number} id
   * @param {unknown} error
   */
  cancel(id, error) {
    if (!this.calls.has(id)) return;
    send(this.link, Kind.CANCEL, Flag.FORCED, id, 0, 0, 0);
    this.onCancelled(id, error, false);
  }

  /**
   * @param {number} id
   * @param {number} timeoutMs
   */
  timeOut(id, timeoutMs) {
    const error = timeoutError(timeoutMs);
    this.cancel(id, error);
    this.contextOf(id).runInAsyncScope(this.#onLimit, undefined, error);
  }

  /**
   * @param {number} id
   * @param {unknown} error
   * @param {boolean} isLimit
   */
  onCancelled(id, error, isLimit) {
    wakeInvocation(this, id);
    const call = this.calls.get(id);
    if (!call) return;
    this.calls.delete(id);
    call.reject(error);
    if (isLimit) this.contextOf(id).runInAsyncScope(this.#onLimit, undefined, error);
  }

  /** @param {Call} call */
  onSettled(call) {
    call.debts?.forEach(watchDebt);
    call.debts = undefined;
    this.#remember(call);
  }

  /** @param {Call} call */
  #remember(call) {
    if (!this.exited) this.#settled[this.#settledCount++ % REMEMBERED_CALLS] = call;
  }

  /**
   * @param {number} invocation
   * @returns {AsyncResource}
   */
  contextOf(invocation) {
    if (!invocation) return this.context;
    const call = this.calls.get(invocation) ?? this.#settled.find(({ id }) => id === invocation);
    return call instanceof Call ? call : this.context;
  }

  rejectCallsAtExit() {
    this.exited = true;
    this.#settled = [];
    const calls = [...this.calls.values()];
    this.calls.clear();
    for (const call of calls) call.reject(this.exitedError());
  }
}

module.exports = { Caller, NO_OPTIONS };
