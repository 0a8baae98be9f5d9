'use strict';
// The host's end of one guest's connection: its calls, and its end.
const { AsyncResource } = require('node:async_hooks');
const binding = require('./binding');
const { checkNotBlocking, serveBlocking } = require('./blocking');
const { abortError, threadError, tooMany } = require('./rpc/errors');
const { Peer } = require('./rpc/peer');
const { Flag, Kind, Limit, Reason } = require('./rpc/protocol');
const realm = require('./rpc/realm');
const { connections } = require('./runtime');
const { callStopError, deadlockError, guestStopError, timeoutError } = require('./stop-errors');

/**
 * @typedef {object} CallOptions
 * @property {number} timeoutMs 0 for none.
 * @property {number} cpuMs
 * @property {AbortSignal | undefined} signal
 * @property {unknown[] | undefined} transfer
 */

/**
 * What a connection tells its GreenThread.
 * @typedef {object} Listener
 * @property {(flags: number, value: unknown) => void} message
 * @property {(method: number, args: unknown) => void} console
 * @property {(count: number) => void} droppedOutput
 * @property {(runningMs: number) => void} stall
 * @property {(reason: number, abandoned: boolean) => void} stopped
 * @property {(code: number) => void} exit
 */

/** @type {CallOptions} */
const NO_OPTIONS = { timeoutMs: 0, cpuMs: 0, signal: undefined, transfer: undefined };
/** gt_wait_result in src/core/host.h. */
const Wait = { SERVED: 0, TIMED_OUT: 1, EXITED: 2, STUCK: 3 };
const LONGEST_TIMER = 2 ** 31 - 1;

/** Keeps the caller's async context, for what the guest does on its behalf. */
class Call extends AsyncResource {
  /**
   * @param {(value: any) => void} resolve
   * @param {(error: unknown) => void} reject
   */
  constructor(resolve, reject) {
    super('GreenThreadCall', { requireManualDestroy: true });
    this.resolve = resolve;
    this.reject = reject;
  }
}

class Connection extends Peer {
  /** Why the guest ended, if that was an error. @type {{ error: unknown } | undefined} */
  failure;
  exited = false;
  /** Guests that share an isolate share this. @type {object} */
  isolate = this;
  #id;
  #listener;
  #context = new AsyncResource('GreenThread');
  #serving = 0;
  /** The invocations that this thread is blocked on, innermost last. @type {number[]} */
  #awaited = [];

  /**
   * @param {number} id
   * @param {import('./binding').Link} link
   * @param {import('./rpc/peer').Service[]} services
   * @param {Listener} listener
   */
  constructor(id, link, services, listener) {
    super(link, services);
    this.#id = id;
    this.#listener = listener;
    connections.set(id, this);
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
   * @param {Call} call
   * @param {number} flags
   * @param {CallOptions} options
   */
  #start(target, method, args, call, flags, { timeoutMs, cpuMs, signal, transfer }) {
    if (this.exited) throw this.exitedError();
    if (signal?.aborted) throw abortError(signal.reason);
    checkNotBlocking(this);
    return this.startCall(target, method, args, call, flags | (timeoutMs || signal ? Flag.CANCELLABLE : 0), transfer, cpuMs);
  }

  /**
   * @param {number} id
   * @param {unknown} error
   */
  #cancel(id, error) {
    const call = this.calls.get(id);
    if (!call) return;
    this.calls.delete(id);
    binding.send(this.link, Kind.CANCEL, Flag.FORCED, id, 0, 0, 0);
    call.reject(error);
  }

  /**
   * @param {number} target
   * @param {number} method
   * @param {unknown[]} args
   * @param {CallOptions} [options]
   * @returns {Promise<any>}
   */
  call(target, method, args, options = NO_OPTIONS) {
    return new Promise((resolve, reject) => {
      const call = new Call(resolve, reject);
      const id = this.#start(target, method, args, call, 0, options);
      if (options.timeoutMs || options.signal) this.#watch(id, call, options);
    });
  }

  /**
   * @param {number} id
   * @param {Call} call
   * @param {CallOptions} options
   */
  #watch(id, call, { timeoutMs, signal }) {
    const timer = timeoutMs && setTimeout(() => this.#cancel(id, timeoutError(timeoutMs)), Math.min(timeoutMs, LONGEST_TIMER)).unref();
    const onAbort = () => this.#cancel(id, abortError(signal?.reason));
    if (signal) realm.signals().listen(signal, onAbort);
    /** @type {(settle: (value: unknown) => void) => (value: unknown) => void} */
    const thenTidy = (settle) => (value) => {
      if (timer) clearTimeout(timer);
      if (signal) realm.signals().unlisten(signal, onAbort);
      settle(value);
    };
    call.resolve = thenTidy(call.resolve);
    call.reject = thenTidy(call.reject);
  }

  /**
   * @param {number} method A GuestService.
   * @param {unknown[]} args
   * @param {CallOptions} options
   */
  callSync(method, args, options) {
    let failed = false;
    let outcome;
    const call = new Call(
      (value) => void (outcome = value),
      (error) => void ((failed = true), (outcome = error)),
    );
    const { timeoutMs, signal } = options;
    const deadline = timeoutMs ? performance.now() + timeoutMs : Infinity;
    const id = this.#start(0, method, args, call, Flag.SYNC, options);
    this.#awaited.push(id);
    try {
      for (let left = timeoutMs || Infinity; this.calls.has(id); ) {
        const code = left > 0 ? binding.wait(/** @type {import('./binding').Link} */ (this.link), left) : Wait.TIMED_OUT;
        const result = code & 7;
        if (result === Wait.SERVED && !this.calls.has(id)) break;
        if (result === Wait.TIMED_OUT) this.#cancel(id, timeoutError(timeoutMs));
        else if (result === Wait.STUCK) this.#cancel(id, deadlockError('the green thread waits for something that only the blocked host could do'));
        else if (result === Wait.EXITED) this.#abandonSync(id, code >> 3);
        else if (signal?.aborted) this.#cancel(id, abortError(signal.reason));
        if (timeoutMs) left = deadline - performance.now();
      }
    } finally {
      this.#awaited.pop();
      this.#cancel(id, undefined);
    }
    if (failed) throw outcome;
    return outcome;
  }

  /**
   * The events of its end still wait for the event loop.
   * @param {number} id
   * @param {number} reason
   */
  #abandonSync(id, reason) {
    this.#noteStop(reason, undefined);
    this.failureWasSeen = true;
    this.#cancel(id, this.exitedError());
  }

  /**
   * @param {number} reason
   * @param {unknown} where
   */
  #noteStop(reason, where) {
    // An error that was thrown just as the guest was stopped is not why it ended.
    if (reason !== Reason.UNCAUGHT && !this.failureWasSeen) this.failure = undefined;
    const error = this.failure ? undefined : guestStopError(reason, where);
    if (error) this.failure = { error };
  }

  /** Some caller has been told of `failure`. */
  failureWasSeen = false;

  /** @type {Peer['answerLater']} */
  answerLater(id, flags, invocation, promise, isData) {
    const blocksHost = this.#awaited.length > 0 && (flags & Flag.SYNC || this.#awaited.includes(invocation));
    if (blocksHost) {
      Promise.resolve(promise).catch(() => {});
      throw deadlockError('a host function gave a promise while the host was blocked in a synchronous call');
    }
    this.#serving++;
    Promise.resolve(promise).then(
      (value) => void (this.#serving--, this.exited || this.answer(id, flags, invocation, value, isData)),
      (error) => void (this.#serving--, this.exited || this.refuse(id, flags, invocation, error)),
    );
  }

  /** @type {Peer['onCall']} */
  onCall(id, flags, target, method, invocation, args) {
    if (this.#serving >= Limit.CALLS) this.refuse(id, flags, invocation, tooMany('calls to the host'));
    else if (flags & Flag.SYNC) serveBlocking(this, id, () => super.onCall(id, flags, target, method, invocation, args));
    else super.onCall(id, flags, target, method, invocation, args);
  }

  /** Ids of the synchronous calls that the guest waits on. @type {Set<number>} */
  blockingCalls = new Set();

  /** @type {Peer['answer']} */
  answer(id, flags, invocation, value, isData) {
    if (flags & Flag.SYNC) this.blockingCalls.delete(id);
    super.answer(id, flags, invocation, value, isData);
  }

  /** @type {Peer['refuse']} */
  refuse(id, flags, invocation, error) {
    if (flags & Flag.SYNC) this.blockingCalls.delete(id);
    super.refuse(id, flags, invocation, error);
  }

  /** @param {number} invocation */
  #contextOf(invocation) {
    const call = this.calls.get(invocation);
    return call instanceof Call ? call : this.#context;
  }

  /**
   * @param {number} kind
   * @param {number} flags
   * @param {number} id
   * @param {number} target
   * @param {number} detail
   * @param {number} invocation
   * @param {any} value
   */
  dispatch(kind, flags, id, target, detail, invocation, value) {
    const listener = this.#listener;
    switch (kind) {
      case Kind.RESULT:
        return this.onResult(id, flags, value);
      case Kind.MESSAGE:
        return this.#context.runInAsyncScope(listener.message, listener, flags, value);
      case Kind.CALL:
        return this.#contextOf(invocation).runInAsyncScope(this.onCall, this, id, flags, target, detail, invocation, value);
      case Kind.RELEASE:
        return this.stubs.unexport(target, detail);
      case Kind.ABORT:
        return this.signals.onAbort(target, flags, value);
      case Kind.CONSOLE:
        if (id) listener.droppedOutput(id);
        return this.#contextOf(invocation).runInAsyncScope(listener.console, listener, detail, value);
      case Kind.CANCELLED:
        return this.onResult(id, Flag.UNREADABLE, this.calls.has(id) && callStopError(detail, value));
      case Kind.UNCAUGHT:
        this.failure ??= { error: flags & Flag.UNREADABLE ? value : this.receiveThrown(value) };
        return undefined;
      case Kind.STALL:
        return this.#context.runInAsyncScope(listener.stall, listener, detail / 1000);
      case Kind.STOPPED:
        if (id) listener.droppedOutput(id);
        this.#noteStop(detail, value);
        return this.#context.runInAsyncScope(listener.stopped, listener, detail, (flags & Flag.ABANDONED) !== 0);
      case Kind.EXIT:
        return this.#onExit(detail);
      default:
        return undefined;
    }
  }

  /** @param {number} reason */
  #onExit(reason) {
    this.exited = true;
    connections.delete(this.#id);
    this.clearTables();
    this.blockingCalls.clear();
    const calls = [...this.calls.values()];
    this.calls.clear();
    for (const call of calls) call.reject(this.exitedError());
    this.#context.runInAsyncScope(this.#listener.exit, this.#listener, reason === Reason.CLOSED ? 0 : 1);
  }
}

module.exports = { Connection, NO_OPTIONS };
