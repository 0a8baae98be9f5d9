'use strict';
// One connection's AbortSignals. A copy that may be listened to is kept until the sender's signal
// aborts or is collected. Any other may be collected first, and is then released as a stub is.
const { SafeMap, SafeWeakMap, WeakRef, deref, isSafeInteger, newRegistry, later } = require('./intrinsics');
const { cloneError, tooMany } = require('./errors');
const { Outgoing } = require('./outgoing');
const { Flag, Kind, Limit, RefType } = require('./protocol');
const realm = require('./realm');
const { packThrown, unpackThrown } = require('./thrown');

const notes = later(() => require('./notes'));

/** @typedef {{ id: number, table: SignalTable, signal: WeakRef<object>, listener: (this: any) => void, count: number }} Followed */
/** @typedef {{ id: number, table: SignalTable, kept: object | undefined, watched: WeakRef<object> | undefined, count: number }} Copy */

const collector = newRegistry((/** @type {Followed} */ entry) => entry.table.forget(entry));
const copyCollector = newRegistry((/** @type {Copy} */ copy) => copy.table.forgetCopy(copy));

/** Apart, so that it closes over no signal. @param {Copy} copy */
const keeperOf = (copy) => (/** @type {boolean} */ isHeard) => void (copy.kept = isHeard && copy.watched ? deref(copy.watched) : undefined);

class SignalTable {
  /** @type {Map<number, Followed>} */
  #sent = new SafeMap();
  /** @type {WeakMap<object, Followed>} */
  #entryOf = new SafeWeakMap();
  /** @type {Map<number, Copy>} */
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

  get sentCount() {
    return this.#sent.size;
  }

  get receivedCount() {
    return this.#received.size;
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
    let id = 0;
    return {
      describe: () => {
        if (tools.isAborted(signal)) return this.#describeAborted(tools.reasonOf(signal));
        const entry = this.#entryOf.get(signal) ?? this.#follow(signal);
        entry.count++;
        return [RefType.SIGNAL, (id = entry.id)];
      },
      undo: () => this.release(id, 1),
    };
  }

  /**
   * The serializer applies no notes to a description, so this one carries the reason's notes itself.
   * @param {unknown} reason
   */
  #describeAborted(reason) {
    const record = packThrown(reason, this.#peer.exposeError, false);
    const outgoing = new Outgoing(undefined);
    const prepared = /** @type {any} */ (realm.walk(record, Kind.ABORT, outgoing));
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
    const entry = { id, table: this, signal: new WeakRef(signal), listener: this.#listenerFor(id), count: 0 };
    this.#sent.set(id, entry);
    this.#entryOf.set(signal, entry);
    collector.register(signal, entry, entry);
    realm.signals().listen(signal, entry.listener);
    this.#peer.onBorrowed();
    return entry;
  }

  /**
   * @param {number} id
   * @param {number} count How many of its sends the other side is done with.
   */
  release(id, count) {
    const entry = this.#sent.get(id);
    if (entry && (entry.count -= count) <= 0) this.#drop(entry);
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
    const known = this.#received.get(id);
    const living = known && (known.kept ?? deref(known.watched));
    if (known && living) {
      known.count++;
      return living;
    }
    if (known) this.forgetCopy(known);
    if (this.#received.size >= Limit.SIGNALS) throw tooMany('AbortSignals');
    const { create, watchListeners } = realm.signals();
    const signal = create();
    /** @type {Copy} */
    const copy = { id, table: this, kept: watchListeners ? undefined : signal, watched: watchListeners && new WeakRef(signal), count: 1 };
    this.#received.set(id, copy);
    if (watchListeners) {
      watchListeners(signal, keeperOf(copy));
      copyCollector.register(signal, copy);
    }
    this.#peer.onLent();
    return /** @type {object} */ (signal);
  }

  /** @param {Copy} copy */
  forgetCopy(copy) {
    if (this.#received.get(copy.id) !== copy) return;
    this.#received.delete(copy.id);
    realm.send(this.#peer.link, Kind.RELEASE, Flag.FORCED | Flag.CANCELLED, 0, copy.id, copy.count, 0);
  }

  /**
   * @param {number} id
   * @param {number} flags
   * @param {unknown} reason
   */
  onAbort(id, flags, reason) {
    const copy = this.#received.get(id);
    if (!copy) return;
    const signal = copy.kept ?? deref(copy.watched);
    this.#received.delete(id);
    // The registry holds the entry, which must therefore never hold the signal again.
    copy.kept = copy.watched = undefined;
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
    if (description.length > 3) notes().applyNotes(description[3]);
    const signal = realm.signals().create();
    realm.signals().abort(signal, unpackThrown(description[2]));
    return signal;
  },
};

module.exports = { SignalTable, signalKind };
