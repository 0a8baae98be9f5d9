'use strict';
// One end of a connection: makes calls, and serves the other end's. A host and a guest both serve
// through serve(); a host's subclass only keeps its accounts in the `on…` methods below it.
const { Promise, SafeMap, apply, isArray, promiseThen, resolved, later } = require('./intrinsics');
const { cloneError, statusError } = require('./errors');
const { propertiesOf } = require('./members');
const { Outgoing } = require('./outgoing');
const { Flag, Kind, Status } = require('./protocol');
const realm = require('./realm');
const { Placeholder } = require('./references');
const { StubTable, noteTargetLent, noteTargetReleased } = require('./stubs');

// A guest loads this only when it needs it.
const thrown = later(() => require('./thrown'));
const signalTables = later(() => require('./signals'));

/**
 * @typedef {object} PendingCall
 * @property {(value: any) => void} resolve
 * @property {(error: unknown) => void} reject
 */

/**
 * By id.
 * @typedef {object} CallTable
 * @property {number} size
 * @property {(id: number) => PendingCall | undefined} get
 * @property {(id: number) => boolean} has
 * @property {(id: number, call: PendingCall) => unknown} set
 * @property {(id: number) => unknown} delete
 */

/**
 * A function of the runtime's that the other side may call.
 * @typedef {object} Service
 * @property {(...args: any[]) => unknown} run
 * @property {boolean} givesData Its result carries no stubs, unless they are deep.
 * @property {Function} [hook] The user's function that it runs, which may ask for currentCall().
 */

/**
 * A primitive holds no references, so it is sent without an Outgoing.
 * @param {unknown} value
 */
const isPrimitive = (value) => value === null || (typeof value !== 'object' && typeof value !== 'function');

/**
 * @param {unknown} value
 * @param {boolean} isDeep A function with properties is then left to lib/rpc/substitute.js.
 */
function byReference(value, isDeep) {
  return typeof value === 'function' && !(isDeep && propertiesOf(value)) ? new Placeholder(value) : value;
}

/** @param {any} value */
const isThenable = (value) => !isPrimitive(value) && typeof value.then === 'function';

/** Resolving with such a result would leave the caller waiting, past the call's limits. */
const thenableResultError = () => cloneError('A result cannot be a promise, or have a then() method, once it has been awaited');

/**
 * @param {Peer} peer
 * @param {any} value A result for a side that has ended. An RpcTarget fares as if it had arrived just before.
 */
function dropResult(peer, value) {
  if (isPrimitive(value)) return;
  peer.onUnsent(value);
  noteTargetLent(value);
  noteTargetReleased(value, true);
}

class Peer {
  link;
  stubs = new StubTable(this);
  /** @type {CallTable} */
  calls = new SafeMap();
  canBlock = false;
  /** The option `stubs` is 'deep'. */
  isDeep = false;
  /** The `exposeError` option, on a host. @type {import('./realm').ExposeError | undefined} */
  exposeError = undefined;
  /** @type {import('./signals').SignalTable | undefined} */
  #signals;
  #lastCallId = 0;

  /** @param {unknown} link */
  constructor(link) {
    this.link = link;
  }

  /** @returns {import('./signals').SignalTable} */
  get signals() {
    return (this.#signals ??= new (signalTables().SignalTable)(this));
  }

  /** For tests of leaks. */
  tableSizes() {
    const { exports, imports } = this.stubs.sizes;
    return { exports, imports, signals: this.#signals?.size ?? 0, calls: this.calls.size };
  }

  clearTables() {
    this.stubs.clear();
    this.#signals?.clear();
  }

  /**
   * @param {unknown} value
   * @param {unknown} container
   */
  claim(value, container) {
    return this.stubs.claim(value, container);
  }

  /**
   * @param {number} target
   * @param {number} method
   * @param {unknown[]} args Changed in place.
   * @param {number} flags
   * @param {unknown[]} [transfer]
   * @param {number} [cpuMs]
   * @returns {number} The call's id, for the caller to enter in `calls`.
   */
  sendCall(target, method, args, flags, transfer = undefined, cpuMs = 0) {
    const flatStatus = transfer ? undefined : realm.sendFlatCall?.(this, flags, this.#lastCallId + 1, target, method, args, cpuMs);
    if (flatStatus === Status.OK) return this.noteCallSent(++this.#lastCallId);
    if (flatStatus !== undefined) throw statusError(flatStatus);
    let outgoing = transfer && new Outgoing(this);
    for (let i = 0; i < args.length; i++) {
      if (isPrimitive(args[i])) continue;
      args[i] = byReference(args[i], this.isDeep);
      outgoing ??= new Outgoing(this);
    }
    if (transfer) outgoing?.addTransfers(transfer);
    const id = ++this.#lastCallId;
    const status = outgoing
      ? outgoing.send(this.link, Kind.CALL, flags, id, target, method, 0, args, cpuMs)
      : realm.send(this.link, Kind.CALL, flags, id, target, method, 0, args, undefined, undefined, cpuMs);
    if (status !== Status.OK) throw statusError(status);
    return outgoing ? outgoing.callId : this.noteCallSent(id);
  }

  /**
   * @param {number} id What a call was sent with, just now.
   * @returns {number} What its answer will name.
   */
  noteCallSent(id) {
    return id;
  }

  /**
   * @param {number} target
   * @param {number} method
   * @param {unknown[]} args
   * @param {PendingCall} pending
   * @param {number} [flags]
   * @returns {number} The call's id.
   */
  startCall(target, method, args, pending, flags = 0) {
    const id = this.sendCall(target, method, args, flags);
    // After the send, so that a guest which is terminated during it leaves no entry behind.
    this.calls.set(id, pending);
    return id;
  }

  /**
   * @param {number} target
   * @param {number} method
   * @param {unknown[]} args
   * @returns {Promise<any>}
   */
  call(target, method, args) {
    return new Promise((resolve, reject) => {
      this.startCall(target, method, args, { resolve, reject });
    });
  }

  /** @type {Peer['call']} */
  callStub(target, method, args) {
    return this.call(target, method, args);
  }

  /**
   * @param {number} target
   * @param {unknown[]} args
   * @returns {unknown}
   */
  callBlocking(target, args, method = 0) {
    return this.call(target, method, args);
  }

  /**
   * @param {number} id
   * @param {number} flags
   * @param {unknown} value
   */
  onResult(id, flags, value) {
    const pending = this.calls.get(id);
    if (!pending) return;
    this.calls.delete(id);
    if (flags & Flag.UNREADABLE) pending.reject(value);
    else if (flags & Flag.REJECTED) pending.reject(this.receiveThrown(value));
    else if (!this.canBlock && isThenable(value)) pending.reject(thenableResultError());
    else pending.resolve(value);
  }

  /** @param {string} stack One of the other side's. */
  mapStack(stack) {
    return stack;
  }

  /** @param {unknown} record */
  receiveThrown(record) {
    return thrown().unpackThrown(record);
  }

  /**
   * Sends a thrown value. One that cannot be sent whole is abridged, so that something always arrives.
   * @param {number} kind
   * @param {number} flags
   * @param {number} id
   * @param {number} target
   * @param {number} invocation
   * @param {unknown} error
   */
  sendThrown(kind, flags, id, target, invocation, error) {
    const { abridge, packThrown } = thrown();
    const record = packThrown(error, this.exposeError);
    /** @param {unknown} value */
    const send = (value) => new Outgoing(undefined).send(this.link, kind, flags | Flag.FORCED, id, target, 0, invocation, value);
    try {
      const status = send(record);
      if (status !== Status.QUEUE_FULL && status !== Status.EXPANDS && status !== Status.COSTLY) return;
    } catch {
      // Too deep, or it holds something that only this side can clone.
    }
    // A full queue has room for only so many reasons, but the signal must still abort.
    if (send(abridge(record)) === Status.QUEUE_FULL && kind === Kind.ABORT) realm.send(this.link, kind, Flag.FORCED, id, target, 0, invocation);
  }

  /**
   * Runs one of the other end's calls, and answers it.
   * @param {Service[]} services What a call with no target may name.
   * @param {number} id
   * @param {number} flags
   * @param {number} target
   * @param {number} method
   * @param {number} invocation
   * @param {unknown} args
   */
  serve(services, id, flags, target, method, invocation, args) {
    const service = target === 0 && method < services.length ? services[method] : undefined;
    const isData = service ? service.givesData : false;
    let result;
    try {
      if (flags & Flag.UNREADABLE) throw args;
      if (!isArray(args) || args.length > 65535) throw cloneError('The arguments are malformed, or too many');
      result = service ? apply(service.run, undefined, args) : this.stubs.invoke(target, method, args);
    } catch (error) {
      return this.refuse(id, flags, invocation, error);
    }
    return this.settle(id, flags, invocation, result, isData);
  }

  /**
   * Answers with what the callee returned, or with its outcome if that is a promise.
   * @param {number} id
   * @param {number} flags
   * @param {number} invocation
   * @param {unknown} result
   * @param {boolean} isData
   * @returns {void}
   */
  settle(id, flags, invocation, result, isData) {
    try {
      if (isThenable(result)) return this.#answerLater(id, flags, invocation, result, isData);
    } catch (error) {
      return this.refuse(id, flags, invocation, error);
    }
    return this.#answer(id, flags, invocation, result, isData);
  }

  /**
   * Answers with an error.
   * @param {number} id
   * @param {number} flags
   * @param {number} invocation
   * @param {unknown} error
   */
  refuse(id, flags, invocation, error) {
    if (flags & Flag.SYNC) this.onSyncAnswer(id);
    this.sendThrown(Kind.RESULT, (flags & Flag.SYNC) | Flag.REJECTED, id, 0, invocation, error);
  }

  /** @type {Peer['settle']} */
  #answer(id, flags, invocation, value, isData) {
    if (flags & Flag.SYNC) this.onSyncAnswer(id);
    try {
      const sent = (flags & Flag.SYNC) | Flag.FORCED;
      const status = isPrimitive(value)
        ? realm.send(this.link, Kind.RESULT, sent, id, 0, 0, invocation, value)
        : new Outgoing(this, this.exposeError, isData).send(this.link, Kind.RESULT, sent, id, 0, 0, invocation, isData ? value : byReference(value, this.isDeep));
      if (status === Status.CLOSED) this.onUnsent(value);
      else if (status !== Status.OK) throw statusError(status);
    } catch (error) {
      this.onUnsent(value);
      this.refuse(id, flags, invocation, error);
    }
  }

  /** @type {Peer['settle']} */
  #answerLater(id, flags, invocation, thenable, isData) {
    const promise = resolved(thenable);
    const record = this.onAnswerDeferred(id, flags, invocation, promise);
    promiseThen(
      promise,
      (/** @type {unknown} */ value) => (this.onAnswerReady(record, invocation) ? this.#answer(id, flags, invocation, value, isData) : dropResult(this, value)),
      (/** @type {unknown} */ error) => void (this.onAnswerReady(record, invocation) && this.refuse(id, flags, invocation, error)),
    );
  }

  /**
   * The callee gave a promise. Throw to refuse the call instead of waiting for that.
   * @param {number} _id
   * @param {number} _flags
   * @param {number} _invocation
   * @param {Promise<unknown>} _promise
   * @returns {any} A record for onAnswerReady().
   */
  onAnswerDeferred(_id, _flags, _invocation, _promise) {}

  /**
   * That promise has settled.
   * @param {any} _record
   * @param {number} _invocation
   * @returns {boolean} Whether to send the answer.
   */
  onAnswerReady(_record, _invocation) {
    return true;
  }

  /** @param {number} _id Of a synchronous call that is about to be answered. */
  onSyncAnswer(_id) {}

  /** @param {unknown} _value Arguments or a result that will never cross. */
  onUnsent(_value) {}

  /** This side has a new object that keeps something of the other's alive until it is collected. */
  onBorrowed() {}

  /** The same, the other way round. */
  onLent() {}
}

module.exports = { Peer, isThenable, thenableResultError };
