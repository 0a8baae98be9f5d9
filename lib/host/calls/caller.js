'use strict';
// The half of a connection that calls the guest, and cancels those calls.
const { callCpuTime, send, setDeadline, takeResult, wait } = require('../native/binding');
const { adoptBytes } = require('../native/foreign-bytes');
const { deadlockOfCall, deadlockOfWait, noteAwaited, wakeInvocation, whileHostBlocks } = require('./deadlocks');
const { Call } = require('./call');
const { CallContexts } = require('./call-contexts');
const { addCallSite } = require('./call-site');
const { CallScope } = require('./current-call');
const { Meter, reportNoUsage } = require('./meter');
const { OpenCalls } = require('./open-calls');
const { watchAnswer } = require('./owed-answers');
const { abortError, statusError, threadError } = require('../../rpc/errors');
const { Peer } = require('../../rpc/peer');
const { Flag, Kind, Status } = require('../../rpc/protocol');

/**
 * Each is 0 for none, and undefined if it was not given.
 * @typedef {{ timeoutMs: number | undefined, cpuMs: number | undefined }} CallLimits
 */

/**
 * @typedef {object} CallOptions
 * @property {CallLimits['timeoutMs']} timeoutMs
 * @property {CallLimits['cpuMs']} cpuMs
 * @property {import('./meter').OnUsage | undefined} onusage
 * @property {AbortSignal | undefined} signal
 * @property {unknown[] | undefined} transfer
 */

/** @type {CallOptions} */
const NO_OPTIONS = { timeoutMs: undefined, cpuMs: undefined, onusage: undefined, signal: undefined, transfer: undefined };
const Wait = /* GT_WAIT_RESULTS */ { SERVED: 0, TIMED_OUT: 1, EXITED: 2, STUCK: 3, PAUSED: 4 };
/** A synchronous call blocks its host, so it has a deadline even if it is given none. */
const SYNC_TIMEOUT_MS = 10_000;
/** A Worker can be terminated only while it runs JavaScript. */
const LONGEST_WAIT_MS = 50;

const ignore = () => {};

class Caller extends Peer {
  /** Why the guest ended, if that was an error. @type {{ error: unknown } | undefined} */
  failure;
  /** Some caller has been told of `failure`. */
  failureWasSeen = false;
  exited = false;
  /** Stands for the guest's isolate: the same object for all guests of a SharedIsolate. @type {object} */
  isolate = this;
  calls = new OpenCalls();
  contexts = new CallContexts(this.calls);
  /** The `callLimits` option. @type {CallLimits} */
  callLimits = NO_OPTIONS;
  #lastSentId = 0;

  /**
   * As gt_link_send() numbers it.
   * @param {number} id
   */
  noteCallSent(id) {
    return (this.#lastSentId = Math.max(id, this.#lastSentId + 1));
  }

  get lastSentId() {
    return this.#lastSentId;
  }

  /**
   * Gives an open call its whole `timeoutMs` again.
   * @param {number} id
   */
  renewDeadline(id) {
    const timeoutMs = /** @type {Call | undefined} */ (this.calls.get(id))?.timeoutMs;
    if (timeoutMs) setDeadline(/** @type {import('../native/binding').Link} */ (this.link), id, 0, timeoutMs);
  }

  /** @param {unknown} value */
  onUnsent(value) {
    if (this.isDeep) require('../values/unsent-promises').silencePromises(value);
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
   */
  #send(target, method, args, flags, options) {
    const { cpuMs = this.callLimits.cpuMs, onusage, signal, transfer } = options;
    const meter = onusage && new Meter(onusage);
    try {
      if (this.exited) throw this.exitedError();
      if (signal?.aborted) throw abortError(signal.reason);
      const deadlock = deadlockOfCall(this);
      if (deadlock) throw deadlock;
      const call = new Call(this, this.sendCall(target, method, args, meter ? flags | Flag.METERED : flags, transfer, cpuMs));
      call.meter = meter;
      return call;
    } catch (error) {
      this.onUnsent(args);
      reportNoUsage(options);
      throw addCallSite(error);
    }
  }

  /**
   * Registers a call, with its deadline and signal. That follows the send, so that the guest works meanwhile.
   * @param {Call} call
   * @param {number} flags
   * @param {number | undefined} timeoutMs
   * @param {AbortSignal | undefined} signal
   */
  #track(call, flags, timeoutMs, signal) {
    this.calls.set(call.id, call);
    noteAwaited(call, this);
    // The core keeps a call's CPU time with its deadline.
    if (timeoutMs || call.meter) {
      const status = setDeadline(/** @type {import('../native/binding').Link} */ (this.link), call.id, flags, (call.timeoutMs = timeoutMs || Infinity));
      if (status !== Status.OK) return this.cancel(call.id, statusError(status));
    }
    // A getter among the arguments may have aborted it.
    if (signal?.aborted) return this.cancel(call.id, abortError(signal.reason));
    return signal && call.listen(signal);
  }

  /**
   * @param {number} target
   * @param {number} method
   * @param {unknown[]} args
   * @param {CallOptions} [options]
   * @returns {Promise<any>}
   */
  call(target, method, args, options = NO_OPTIONS) {
    return this.#start(target, method, args, options, false);
  }

  /**
   * A stub may serve as a listener, whose promise nobody takes. Its failure is the guest's doing, so
   * that must not be an unhandled rejection, which would end the host.
   * @type {Peer['call']}
   */
  callStub(target, method, args) {
    return this.#start(target, method, args, NO_OPTIONS, true);
  }

  /**
   * @param {number} target
   * @param {number} method
   * @param {unknown[]} args
   * @param {CallOptions} options
   * @param {boolean} isDroppable
   */
  #start(target, method, args, options, isDroppable) {
    let call;
    try {
      call = this.#send(target, method, args, 0, options);
    } catch (error) {
      const refusal = Promise.reject(error);
      if (isDroppable) refusal.catch(ignore);
      return refusal;
    }
    const promise = call.makePromise(isDroppable);
    this.#track(call, 0, options.timeoutMs ?? this.callLimits.timeoutMs, options.signal);
    return promise;
  }

  /**
   * @param {number} method A GuestService.
   * @param {unknown[]} args
   * @param {CallOptions} options
   */
  callSync(method, args, options) {
    const call = this.#send(0, method, args, Flag.SYNC, options);
    try {
      // Most calls finish during a short spin, and then need no deadline and no entry in `calls`.
      const result = options.signal || call.meter ? call : takeResult(/** @type {import('../native/binding').Link} */ (this.link), call.id, call);
      if (result !== call) return (this.contexts.noteSettled(call), adoptBytes(result));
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
    this.#track(call, Flag.SYNC, options.timeoutMs ?? this.callLimits.timeoutMs ?? SYNC_TIMEOUT_MS, options.signal);
    try {
      whileHostBlocks(this, call.id, () => this.#waitFor(call));
    } finally {
      if (call.state === 'pending') this.cancel(call.id, undefined);
    }
    const { outcome } = call;
    call.outcome = undefined;
    if (call.state === 'rejected') throw addCallSite(outcome);
    return outcome;
  }

  /** @param {Call} call */
  #waitFor(call) {
    while (call.state === 'pending') {
      const result = wait(/** @type {import('../native/binding').Link} */ (this.link), LONGEST_WAIT_MS);
      if (call.state !== 'pending') return;
      if (result === Wait.EXITED) {
        // The guest's 'error' and 'exit' events come later, from the event loop.
        this.failureWasSeen = true;
        this.cancel(call.id, this.exitedError());
      } else if (result === Wait.STUCK || result === Wait.PAUSED) {
        this.cancel(call.id, deadlockOfWait(result === Wait.PAUSED));
      }
    }
  }

  /**
   * @param {number} id
   * @param {unknown} error
   */
  cancel(id, error) {
    if (!this.calls.has(id)) return;
    this.noteCpuTime(id);
    send(this.link, Kind.CANCEL, Flag.FORCED, id, 0, 0, 0);
    this.onCancelled(id, error);
  }

  /**
   * @param {number} id
   * @param {unknown} error
   */
  onCancelled(id, error) {
    wakeInvocation(this, id);
    const call = this.calls.get(id);
    const known = this.contexts.find(id);
    this.calls.delete(id);
    call?.reject(error);
    if (known && (call || error)) (known.scope ??= new CallScope()).abort(error);
  }

  /**
   * Just before a call settles.
   * @param {number} id
   * @param {number} [cpuTime] In nanoseconds. By default, what the core last heard.
   */
  noteCpuTime(id, cpuTime) {
    const meter = /** @type {Call | undefined} */ (this.calls.get(id))?.meter;
    if (meter) meter.cpuTime = cpuTime ?? callCpuTime(/** @type {import('../native/binding').Link} */ (this.link), id);
  }

  /** @param {Call} call */
  onSettled(call) {
    call.owedAnswers?.forEach(watchAnswer);
    call.owedAnswers = undefined;
    if (!this.exited) this.contexts.noteSettled(call);
  }

  rejectCallsAtExit() {
    this.exited = true;
    this.contexts.clear();
    for (const id of this.calls.ids()) this.noteCpuTime(id);
    for (const call of this.calls.takeAll()) call.reject(this.exitedError());
  }
}

module.exports = { Caller, NO_OPTIONS };
