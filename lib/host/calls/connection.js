'use strict';
// The host's end of one guest's connection: serves what the guest sends, up to its end.
const { isAsyncFunction } = require('node:util').types;
const binding = require('../native/binding');
const { deadlockOfDeferredAnswer, wake, whileGuestSleeps } = require('./deadlocks');
const { Call } = require('./call');
const { Caller } = require('./caller');
const { GuestScopes } = require('./current-call');
const { unwatchAnswer, watchAnswer } = require('./owed-answers');
const { Pressure } = require('./pressure');
const { tooMany } = require('../../rpc/errors');
const { Flag, Kind, Limit, Reason, TOP_LEVEL } = require('../../rpc/protocol');
const { unpackThrown } = require('../../rpc/thrown');
const { connections } = require('../native/runtime');
const { callStopError, guestStopError, isLimit, leftoverStopError } = require('./stop-errors');

/** @typedef {import('../../rpc/peer').Peer} Peer */

/**
 * What a connection tells its GreenThread.
 * @typedef {object} Listener
 * @property {(flags: number, value: unknown) => void} message
 * @property {(method: number, args: unknown) => void} console
 * @property {(count: number) => void} droppedOutput
 * @property {(runningMs: number) => void} stall
 * @property {(scope: 'call' | 'thread', error: unknown) => void} limit
 * @property {(error: Error) => void} leftoverStopped Code that a call left running passed that call's budget.
 * @property {(error: unknown) => void} uncaught One that the guest outlives.
 * @property {(abandoned: boolean) => void} stopped
 * @property {(code: number) => void} exit
 * @property {((outcome: number) => void) | undefined} preludeOver For a template's guest.
 * @property {(stack: string) => string} mapStack
 */

class Connection extends Caller {
  /** The guest could not be stopped, and cost its isolate. */
  wasAbandoned = false;
  #id;
  #services;
  #listener;
  /** How many of the guest's calls wait for a promise of the host's. */
  #serving = 0;
  hasStopped = false;
  /** The id of the call that lists a module's exports. */
  exportsCall = 0;
  /** @type {{ terminate(): Promise<number> } | undefined} */
  thread;
  /** @type {GuestScopes | undefined} */
  #scopes;
  #limits;
  /** @type {Pressure | undefined} */
  #pressure;
  /** @type {import('./probes').Probes | undefined} */
  probes;

  /**
   * @param {number} id
   * @param {import('../native/binding').Link} link
   * @param {import('../../rpc/peer').Service[]} services
   * @param {ConstructorParameters<typeof Pressure>[1]} limits
   * @param {Listener} listener
   */
  constructor(id, link, services, limits, listener) {
    super(link);
    this.#limits = limits;
    this.#id = id;
    this.#services = services;
    this.#listener = listener;
    connections.set(id, this);
  }

  /**
   * @param {number} method A HostService that a layer above provides.
   * @param {import('../../rpc/peer').Service['run']} run
   */
  addService(method, run) {
    this.#services[method] = { run, givesData: true };
  }

  /** @param {unknown} record */
  receiveThrown(record) {
    return unpackThrown(record, this.#listener.mapStack);
  }

  /** @param {string} stack */
  mapStack(stack) {
    return this.#listener.mapStack(stack);
  }

  onBorrowed() {
    if (!this.exited) (this.#pressure ??= new Pressure(this, this.#limits)).noteBorrowed(this.#serving);
  }

  onLent() {
    if (!this.exited) (this.#pressure ??= new Pressure(this, this.#limits)).noteLent();
  }

  /** @type {Peer['onAnswerDeferred']} */
  onAnswerDeferred(id, flags, invocation, promise) {
    const deadlock = deadlockOfDeferredAnswer(this, flags, invocation);
    if (!deadlock) return this.#oweAnswer(id, invocation);
    promise.catch(() => {});
    throw deadlock;
  }

  /**
   * @param {number} id
   * @param {number} invocation
   * @returns {import('./owed-answers').OwedAnswer | undefined}
   */
  #oweAnswer(id, invocation) {
    this.#serving++;
    if (!invocation || invocation === TOP_LEVEL) return undefined;
    const forget = () => {
      this.#serving--;
      if (!this.exited) binding.send(this.link, Kind.RESULT, Flag.FORCED | Flag.CANCELLED, id, 0, 0, invocation);
    };
    const owed = { forget };
    const call = this.calls.get(invocation);
    if (call instanceof Call) (call.owedAnswers ??= new Set()).add(owed);
    else watchAnswer(owed);
    return owed;
  }

  /**
   * @param {import('./owed-answers').OwedAnswer | undefined} owed
   * @param {number} invocation
   */
  onAnswerReady(owed, invocation) {
    this.#serving--;
    const call = this.calls.get(invocation);
    if (owed && call instanceof Call) call.owedAnswers?.delete(owed);
    else if (owed) unwatchAnswer(owed);
    return !this.exited;
  }

  /** @param {number} id */
  onSyncAnswer(id) {
    wake(this, id);
  }

  /** @type {(id: number, flags: number, target: number, method: number, invocation: number, args: unknown) => void} */
  #onCall(id, flags, target, method, invocation, args) {
    if (this.#serving >= Limit.CALLS) return this.refuse(id, flags, invocation, tooMany('calls to the host'));
    const scope = (this.#scopes ??= new GuestScopes(this.thread)).of(this.contexts.find(invocation));
    const serve = () => this.serve(this.#services, id, flags, target, method, invocation, args);
    if (flags & Flag.SYNC) return whileGuestSleeps(this, id, invocation, () => scope.run(serve, true));
    return scope.run(serve, isAsyncFunction(target ? this.stubs.exportedValue(target) : this.#services[method]?.hook));
  }

  /**
   * The event loop calls this in no async context.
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
        if (target) this.noteCpuTime(id, target);
        return this.onResult(id, flags, value);
      case Kind.MESSAGE:
        return listener.message(flags, value);
      case Kind.CALL:
        return this.contexts.of(invocation).runInAsyncScope(this.#onCall, this, id, flags, target, detail, invocation, value);
      case Kind.RELEASE:
        return flags & Flag.CANCELLED ? this.signals.release(target, detail) : this.stubs.unexport(target, detail);
      case Kind.ABORT:
        return this.signals.onAbort(target, flags, value);
      case Kind.CONSOLE:
        if (id) this.contexts.of(0).runInAsyncScope(listener.droppedOutput, listener, id);
        return this.contexts.of(invocation).runInAsyncScope(listener.console, listener, detail, value);
      case Kind.WORK_LEFT:
        return this.contexts.noteWork(id, detail !== 0);
      case Kind.CANCELLED:
        this.noteCpuTime(id, target);
        return this.contexts.of(id).runInAsyncScope(this.#onCallStopped, this, id, flags, detail, value);
      case Kind.UNCAUGHT:
        return this.#onUncaught(flags, flags & Flag.UNREADABLE ? value : this.receiveThrown(value));
      case Kind.STALL:
        return listener.stall(detail / 1000);
      case Kind.PRELUDE_OVER:
        return listener.preludeOver?.(detail);
      case Kind.PROBE_CHUNK:
        return this.probes?.receive(id, flags, target, detail, value);
      case Kind.STOPPED:
        this.#noteStop(detail, value);
        // A blocked caller gets an early copy of this frame. The events wait for the original.
        if (flags & Flag.SYNC) return undefined;
        if (id) listener.droppedOutput(id);
        if (isLimit(detail)) listener.limit('thread', this.failure?.error);
        this.wasAbandoned = (flags & Flag.ABANDONED) !== 0;
        listener.stopped(this.wasAbandoned);
        // Microtasks run before the next frame, so code that awaits the exports can still wait for 'exit'.
        return this.calls.has(this.exportsCall) ? this.onCancelled(this.exportsCall, this.exitedError()) : undefined;
      case Kind.EXIT:
        return this.#onExit(detail);
      default:
        return undefined;
    }
  }

  /**
   * @param {number} flags
   * @param {unknown} error
   */
  #onUncaught(flags, error) {
    if (flags & Flag.MORE) this.#listener.uncaught(error);
    else this.failure ??= { error };
  }

  /**
   * @param {number} id
   * @param {number} flags
   * @param {number} reason
   * @param {unknown} where
   */
  #onCallStopped(id, flags, reason, where) {
    const call = this.calls.get(id);
    let error;
    if (call instanceof Call) {
      error = callStopError(reason, this.#mapWhere(where), call.timeoutMs);
    } else if (flags & Flag.ANSWERED && reason === Reason.CPU_LIMIT) {
      error = leftoverStopError(this.#mapWhere(where));
    }
    this.onCancelled(id, error);
    if (error && isLimit(reason)) this.#listener.limit('call', error);
    if (error && !call) this.#listener.leftoverStopped(error);
  }

  /** @param {unknown} where */
  #mapWhere(where) {
    return typeof where === 'string' ? this.#listener.mapStack(where) : undefined;
  }

  /**
   * @param {number} reason
   * @param {unknown} where
   */
  #noteStop(reason, where) {
    if (this.hasStopped) return;
    this.hasStopped = true;
    // An error that was thrown just as the guest was stopped is not why it ended.
    if (reason === Reason.UNCAUGHT && this.failure) return;
    const error = guestStopError(reason, this.#mapWhere(where));
    this.failure = error && { error };
  }

  /** @param {number} reason */
  #onExit(reason) {
    connections.delete(this.#id);
    this.clearTables();
    this.#pressure?.end();
    wake(this);
    this.rejectCallsAtExit();
    this.probes?.end();
    this.#scopes?.end(this.exitedError());
    this.#listener.exit(reason === Reason.CLOSED ? 0 : 1);
  }
}

module.exports = { Connection };
