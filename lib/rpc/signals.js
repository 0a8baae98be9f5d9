'use strict';
// One connection's AbortSignals. The receiver keeps its copy until the sender's
// aborts or is collected, since only then can it be sure that nothing follows.
const { SafeMap, SafeWeakMap, WeakRef, deref, isSafeInteger, newRegistry } = require('./intrinsics');
const { cloneError, tooMany } = require('./errors');
const { Outgoing } = require('./outgoing');
const { Flag, Kind, Limit, RefType } = require('./protocol');
const realm = require('./realm');
const { packThrown, unpackThrown } = require('./thrown');

/** @typedef {{ id: number, table: SignalTable, signal: WeakRef<object>, listener: (this: any) => void }} Followed */

const collector = newRegistry((/** @type {Followed} */ entry) => entry.table.forget(entry));

class SignalTable {
  /** @type {Map<number, Followed>} */
  #sent = new SafeMap();
  /** @type {WeakMap<object, Followed>} */
  #entryOf = new SafeWeakMap();
  /** @type {Map<number, object>} */
  #received = new SafeMap();
  #lastId = 0;
  #peer;

  /** @param {import('./peer').Peer} peer */
  constructor(peer) {
    this.#peer = peer;
  }

  get size() {
    return this.#sent.size + this.#received.size;
  }

  clear() {
    this.#sent.forEach((entry) => this.#drop(entry));
    this.#received.clear();
  }

  /**
   * @param {object} signal
   * @returns {import('./references').Claim}
   */
  claim(signal) {
    const tools = realm.signals();
    /** @type {Followed | undefined} */
    let added;
    return {
      describe: () => {
        if (tools.isAborted(signal)) return this.#describeAborted(tools.reasonOf(signal));
        const entry = this.#entryOf.get(signal) ?? (added = this.#follow(signal));
        return [RefType.SIGNAL, entry.id];
      },
      undo: () => added && this.#drop(added),
    };
  }

  /**
   * The serializer applies no notes to a description, so this one carries the reason's notes itself.
   * @param {unknown} reason
   */
  #describeAborted(reason) {
    const record = packThrown(reason, this.#peer.exposeError);
    const outgoing = new Outgoing(undefined);
    const prepared = /** @type {any} */ (realm.prepare?.(record, Kind.ABORT, outgoing));
    return outgoing.hasNotes ? [RefType.SIGNAL, 0, prepared[0], prepared[1]] : [RefType.SIGNAL, 0, record];
  }

  /** A method of its own, so that the listener's closure does not keep the signal alive. @param {number} id */
  #listenerFor(id) {
    const table = this;
    /** @this {object} */
    return function onAbort() {
      const entry = table.#sent.get(id);
      const tools = realm.signals();
      const signal = entry && deref(entry.signal);
      if (!entry || !tools.isAborted(signal)) return;
      table.#drop(entry);
      table.#peer.sendThrown(Kind.ABORT, 0, 0, id, 0, tools.reasonOf(signal));
    };
  }

  /** @param {object} signal */
  #follow(signal) {
    if (this.#sent.size >= Limit.SIGNALS) throw tooMany('AbortSignals');
    const id = ++this.#lastId;
    const entry = { id, table: this, signal: new WeakRef(signal), listener: this.#listenerFor(id) };
    this.#sent.set(id, entry);
    this.#entryOf.set(signal, entry);
    collector.register(signal, entry, entry);
    realm.signals().listen(signal, entry.listener);
    return entry;
  }

  /** @param {Followed} entry */
  #drop(entry) {
    this.#sent.delete(entry.id);
    collector.unregister(entry);
    const signal = deref(entry.signal);
    if (!signal) return;
    this.#entryOf.delete(signal);
    realm.signals().unlisten(signal, entry.listener);
  }

  /** @param {Followed} entry */
  forget(entry) {
    this.#drop(entry);
    realm.send(this.#peer.link, Kind.ABORT, Flag.FORCED | Flag.CANCELLED, 0, entry.id, 0, 0);
  }

  /** @param {number} id */
  receive(id) {
    let signal = this.#received.get(id);
    if (signal) return signal;
    if (this.#received.size >= Limit.SIGNALS) throw tooMany('AbortSignals');
    signal = realm.signals().create();
    this.#received.set(id, /** @type {object} */ (signal));
    return /** @type {object} */ (signal);
  }

  /**
   * @param {number} id
   * @param {number} flags
   * @param {unknown} reason
   */
  onAbort(id, flags, reason) {
    const signal = this.#received.get(id);
    this.#received.delete(id);
    if (!signal || flags & Flag.CANCELLED) return;
    realm.signals().abort(signal, flags & Flag.UNREADABLE ? reason : unpackThrown(reason));
  }
}

/** @type {import('./references').RefKind} */
const signalKind = {
  claim: (value, { peer }) => (peer && realm.signals().isSignal(value) ? peer.signals.claim(value) : undefined),
  revive(description, { peer }) {
    if (!peer || !isSafeInteger(description[1])) throw cloneError('A reference is malformed');
    if (description[1]) return peer.signals.receive(description[1]);
    if (description.length > 3) require('./notes').applyNotes(description[3]);
    const signal = realm.signals().create();
    realm.signals().abort(signal, unpackThrown(description[2]));
    return signal;
  },
};

module.exports = { SignalTable, signalKind };
