'use strict';
// One value on its way out. Nothing is exported or given away until the value
// has been serialized, and all of that is undone if the send then fails.
const { SafeMap, getOwnPropertyDescriptor, isArray, iteratorSymbol, keys, push, later } = require('./intrinsics');
const { Flag, GuestService, Kind, Place, RefType, Status } = require('./protocol');
const realm = require('./realm');
const { Placeholder, kinds } = require('./references');

// A guest that only logs or posts never needs this file.
const errors = later(() => require('./errors'));
const lists = later(() => require('./safe/lists'));

/** @typedef {import('./references').Claim} Claim */

class Outgoing {
  /** @type {Claim[]} */
  #claims = [];
  /** @type {Map<object, number> | undefined} */
  #indices;
  #described = 0;
  #lendsStubs;
  /** The descriptions, then the handles. @type {unknown[]} */
  #references = [];
  /** @type {unknown[] | undefined} */
  buffers = undefined;
  /** The value came through one of Node's ports, which makes a Uint8Array of a Buffer. */
  isRelayed = false;
  /** The value is sent as `[value, notes]`: see notes.js. */
  hasNotes = false;
  /** It is for a guest's own structuredClone(). */
  isWebClone = false;
  /** Of a call, once it is sent. */
  callId = 0;
  peer;
  exposeError;

  /**
   * @param {import('./peer').Peer | undefined} peer Without a peer, the value can carry no stubs or signals.
   * @param {import('./realm').ExposeError} [exposeError]
   * @param {boolean} [isData] It may carry streams and signals, but stubs only if they are deep.
   */
  constructor(peer, exposeError = peer?.exposeError, isData = false) {
    this.peer = peer;
    this.#lendsStubs = !isData || !!peer?.isDeep;
    this.exposeError = exposeError;
  }

  /**
   * @param {object} value
   * @param {Claim} claim
   */
  add(value, claim) {
    (this.#indices ??= new SafeMap()).set(value, this.#claims.length);
    push(this.#claims, claim);
    return this.#claims.length - 1;
  }

  /** @param {object} value */
  has(value) {
    return this.#indices?.has(value) ?? false;
  }

  /** @param {number} handle Of a port, channel or topic. The receiver gets its own handle to that. */
  attach(handle) {
    push(this.#references, handle);
  }

  /**
   * @param {unknown[]} list
   * @param {() => import('./peer').Peer} [streamPeer] For a value with no peer that may yet have streams in its list.
   */
  addTransfers(list, streamPeer = undefined) {
    const seen = new SafeMap();
    for (let i = 0; i < list.length; i++) {
      const item = list[i];
      if (typeof item !== 'object' || item === null) throw errors().cloneError('An item in the transfer list is not transferable');
      if (seen.has(item)) throw errors().cloneError('The transfer list has the same item twice');
      seen.set(item, true);
      if (!realm.claimTransfer(item, this) && !this.#transferStream(item, streamPeer)) push((this.buffers ??= []), item);
    }
  }

  /**
   * @param {object} item
   * @param {(() => import('./peer').Peer) | undefined} streamPeer
   */
  #transferStream(item, streamPeer) {
    if (!realm.isUnbranded?.(item)) return false;
    const lender = this.peer || !streamPeer ? this : new Outgoing(streamPeer());
    const claim = kinds[RefType.STREAM].claim?.(item, lender) ?? kinds[RefType.WRITABLE].claim?.(item, lender);
    if (claim) this.add(item, claim);
    return claim !== undefined;
  }

  /**
   * For the serializer: the index of a branded object's description, if it can go this way.
   * @param {object} object
   */
  claim(object) {
    const value = Placeholder.unwrap(object);
    const container = Placeholder.containerOf(object);
    const known = container ? undefined : this.#indices?.get(value);
    if (known !== undefined) return known;
    let claim = this.#lendsStubs ? this.peer?.claim(value, container) : undefined;
    // A result has no transfer list, so in calls a port moves without one, as a stream does.
    if (!claim && this.peer && realm.claimTransfer(value, this)) return this.#indices?.get(value);
    if (!claim && !kinds[RefType.COPY]) realm.loadKind(RefType.COPY);
    const types = claim ? [] : keys(kinds);
    for (let i = 0; !claim && i < types.length; i++) claim = kinds[+types[i]].claim?.(value, this);
    return claim && this.add(value, claim);
  }

  /** For the serializer, once the value is written: the descriptions of its references, then their handles. */
  describe() {
    /** @type {unknown[]} */
    const descriptions = [];
    push(this.#references, descriptions);
    for (; this.#described < this.#claims.length; this.#described++) {
      push(descriptions, this.#claims[this.#described].describe(this));
    }
    return this.#references;
  }

  /**
   * @param {any} link
   * @param {number} kind
   * @param {number} flags
   * @param {number} id
   * @param {number} target
   * @param {number} detail
   * @param {number} invocation
   * @param {unknown} value
   * @param {number} [cpuMs]
   * @returns {number} A Status.
   */
  send(link, kind, flags, id, target, detail, invocation, value, cpuMs) {
    let status = Status.BAD_FRAME;
    try {
      if (realm.prepare && (typeof value === 'function' || (typeof value === 'object' && value !== null))) {
        value = realm.prepare(value, kind === Kind.CALL && !target && (!detail || detail === GuestService.CALL_HANDLER) ? Place.NAMED_CALL : kind, this);
      }
      if (this.hasNotes) flags |= Flag.HAS_NOTES;
      if (this.#claims.length) flags |= Flag.HAS_REFS;
      status = realm.send(link, kind, flags, id, target, detail, invocation, value, this, this.buffers, cpuMs);
      // Before conclude(), which may run code that makes another call.
      if (kind === Kind.CALL && status === Status.OK && this.peer) this.callId = this.peer.noteCallSent(id);
      return status;
    } finally {
      this.conclude(status === Status.OK);
    }
  }

  /** @param {boolean} wasSent */
  conclude(wasSent) {
    for (let i = 0; i < this.#described; i++) getOwnPropertyDescriptor(this.#claims[i], wasSent ? 'commit' : 'undo')?.value?.();
  }
}

/**
 * Accepts an array, or an object with `transfer`.
 * @param {any} transfer
 * @returns {unknown[] | undefined}
 */
function toTransferList(transfer) {
  if (transfer === undefined || transfer === null) return undefined;
  if (isArray(transfer)) return transfer;
  if (typeof transfer !== 'object') throw errors().invalidType('transfer', 'an array, or an object with "transfer"', transfer);
  const items = typeof transfer[iteratorSymbol] === 'function' ? transfer : transfer.transfer;
  if (items === undefined || isArray(items)) return items;
  if (typeof items !== 'object' || typeof items?.[iteratorSymbol] !== 'function') {
    throw errors().invalidType('options.transfer', 'an array', items);
  }
  return lists().itemsOf(items);
}

/**
 * Sends a value that carries no stubs.
 * @param {any} link
 * @param {number} kind
 * @param {number} flags
 * @param {number} id
 * @param {number} target
 * @param {unknown} value
 * @param {unknown[]} [transfer]
 * @param {() => import('./peer').Peer} [streamPeer] Lets the transfer list have streams.
 * @param {import('./realm').ExposeError} [exposeError]
 * @returns {number} A Status.
 */
function sendData(link, kind, flags, id, target, value, transfer, streamPeer = undefined, exposeError = undefined) {
  const outgoing = new Outgoing(undefined, exposeError);
  if (transfer) outgoing.addTransfers(transfer, streamPeer);
  return outgoing.send(link, kind, flags, id, target, 0, 0, value);
}

/**
 * Makes the objects that a frame's references stand for.
 * @param {unknown} descriptions
 * @param {number[]} handles
 * @param {import('./peer').Peer | undefined} peer
 */
function revive(descriptions, handles, peer) {
  let used = 0;
  const incoming = { peer, nextHandle: () => (used < handles.length ? handles[used++] : 0) };
  /** @type {object[]} */
  const objects = [];
  try {
    if (!isArray(descriptions)) throw errors().cloneError('A reference is malformed');
    for (let i = 0; i < descriptions.length; i++) {
      const description = descriptions[i];
      const type = isArray(description) ? description[0] : undefined;
      if (typeof type === 'number' && !kinds[type]) realm.loadKind(type);
      if (typeof type !== 'number' || !kinds[type]) throw errors().cloneError('A reference is malformed');
      push(objects, kinds[type].revive(description, incoming));
    }
  } finally {
    // No object stands for the rest, so nothing else would ever drop them.
    while (used < handles.length) require('./handles').dropHandle(handles[used++]);
  }
  return objects;
}

/** Two of the hooks that src/engine/codec.h asks for. */
const claim = (/** @type {Outgoing} */ outgoing, /** @type {object} */ object) => outgoing.claim(object);
const describe = (/** @type {Outgoing} */ outgoing) => outgoing.describe();

module.exports = { Outgoing, claim, describe, revive, sendData, toTransferList };
