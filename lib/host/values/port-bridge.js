'use strict';
// Joins the core's ports to Node's. An addon cannot reach inside a MessagePort,
// so messages between the two kinds are relayed on this thread. A port that a
// guest made, and that the host only passes on, goes back to being the core's.
const { setImmediate } = require('node:timers');
const { inspect } = require('node:util');
const { MessageChannel, MessagePort, receiveMessageOnPort } = require('node:worker_threads');
const { cloneError } = require('../../rpc/errors');
const { dropHandle, newHandle, request } = require('../../rpc/handles');
const { Outgoing } = require('../../rpc/outgoing');
const { Flag, Kind, PortMode, RefType } = require('../../rpc/protocol');
const realm = require('../../rpc/realm');
const { checkFitForNode, postUnreadable } = require('./unreadable');

/** Node's ports queue without bound. Past this many bytes in those that have no reader yet, relaying pauses. */
const MAX_UNREAD_BYTES = 32 * 2 ** 20;

const UNFIT = "The message holds something that cannot cross a port to a guest, such as a Blob or a key of Node's. Send its data instead";

/** @typedef {{ receive(flags: number, value: unknown, references: object[] | undefined, bytes: number): void, close(): void }} Receiver */

/** By handle. @type {Map<number, Receiver>} */
const receivers = new Map();
/** By the port that the host's code was given. @type {WeakMap<MessagePort, Bridge>} */
const bridgeOf = new WeakMap();
/** @type {WeakSet<MessagePort>} */
const transferred = new WeakSet();
/** @type {Set<Bridge>} */
const paused = new Set();
let unreadBytes = 0;

/** The sizes of the messages in a port, oldest first. @typedef {{ bytes: number, next: Unread | undefined }} Unread */

/** @type {string | symbol | undefined} */
let pollKey;

/** receiveMessageOnPort() takes a BroadcastChannel too, and looks for its port under a private key. Nothing else tells of that call. */
function findPollKey() {
  const { port1 } = new MessageChannel();
  receiveMessageOnPort(/** @type {any} */ (new Proxy({}, { get: (_, key) => ((pollKey = key), port1) })));
  port1.close();
  return /** @type {string | symbol} */ (pollKey);
}

/** A message from one of Node's ports. Nobody else holds the ports in it, so all of them are transferred. */
class Relayed extends Outgoing {
  isRelayed = true;

  /** @param {object} object */
  claim(object) {
    if (object instanceof MessagePort && !this.has(object)) claimPort(object, this);
    return super.claim(object);
  }
}

/**
 * Passes on what came from Node. Its sender cannot be told of a failure, so the
 * receiver is.
 * @param {number} kind
 * @param {number} handle
 * @param {unknown} value
 * @param {readonly object[]} [ports]
 */
function relay(kind, handle, value, ports = []) {
  try {
    const outgoing = new Relayed(undefined);
    outgoing.addTransfers([...ports]);
    if (!outgoing.send(realm.ownLink, kind, Flag.UNBOUNDED, 0, handle, 0, 0, value)) return;
  } catch {
    // It holds something of Node's, such as a Blob.
  }
  relayError(kind, handle);
}

/** @type {(kind: number, handle: number) => void} */
const relayError = (kind, handle) => void realm.send(realm.ownLink, kind, Flag.UNBOUNDED | Flag.REJECTED, 0, handle, 0, 0, UNFIT);

/** @param {MessagePort} port */
const isActive = (port) => !inspect(port, { depth: 0 }).includes('active: false');

class Bridge {
  #handle;
  #inner;
  /** The other end of #inner, while the host's code holds it. @type {MessagePort | undefined} */
  #outer;
  /** Undefined once somebody is known to read. @type {number | undefined} */
  #unread;
  /** @type {Unread | undefined} */
  #oldest;
  /** @type {Unread | undefined} */
  #newest;

  /**
   * @param {number} handle
   * @param {MessagePort} inner
   * @param {MessagePort} [outer]
   */
  constructor(handle, inner, outer) {
    this.#handle = handle;
    this.#inner = inner;
    this.#outer = outer;
    receivers.set(handle, this);
    const target = /** @type {any} */ (inner);
    target.addEventListener('message', (/** @type {MessageEvent} */ event) => relay(Kind.PORT_POST, this.#handle, event.data, event.ports));
    inner.on('messageerror', () => relayError(Kind.PORT_POST, this.#handle));
    inner.on('close', () => this.close());
    inner.unref();
    if (outer) this.#watchForReader(outer);
    request(Kind.PORT_START, 0, handle, PortMode.STARTED);
  }

  /** Node refs a port when it gets a listener, and closes one that is transferred. @param {MessagePort} outer */
  #watchForReader(outer) {
    this.#unread = 0;
    bridgeOf.set(outer, this);
    for (const name of /** @type {const} */ (['ref', 'start'])) {
      const value = () => (this.#stopCounting(), MessagePort.prototype[name].call(outer));
      Object.defineProperty(outer, name, { value, writable: true, configurable: true });
    }
    Object.defineProperty(outer, pollKey ?? findPollKey(), { get: () => this.#notePoll(), configurable: true });
    outer.once('close', () => this.#stopCounting());
  }

  #notePoll() {
    const read = this.#oldest;
    if (!read) return;
    this.#oldest = read.next;
    this.#uncount(read.bytes);
  }

  #stopCounting() {
    this.#uncount(this.#unread ?? 0);
    this.#unread = this.#oldest = this.#newest = undefined;
  }

  /** @param {number} bytes */
  #count(bytes) {
    if (this.#unread === undefined) return;
    const added = { bytes, next: undefined };
    if (this.#oldest && this.#newest) this.#newest.next = added;
    else this.#oldest = added;
    this.#newest = added;
    this.#unread += bytes;
    if ((unreadBytes += bytes) < MAX_UNREAD_BYTES) return;
    paused.add(this);
    request(Kind.PORT_START, 0, this.#handle, PortMode.PAUSED);
  }

  /** A port that is empty goes on, however full the others are. @param {number} bytes */
  #uncount(bytes) {
    if (this.#unread === undefined) return;
    this.#unread -= bytes;
    unreadBytes -= bytes;
    if (unreadBytes < MAX_UNREAD_BYTES) for (const bridge of paused) bridge.#resume();
    else if (this.#unread === 0) this.#resume();
  }

  #resume() {
    if (paused.delete(this)) request(Kind.PORT_START, 0, this.#handle, PortMode.STARTED);
  }

  /** @type {Receiver['receive']} */
  receive(flags, value, references, bytes) {
    try {
      if (flags & Flag.UNREADABLE) throw value;
      if (flags & Flag.REJECTED) throw cloneError(UNFIT);
      checkFitForNode(references);
      this.#inner.postMessage(value, /** @type {MessagePort[]} */ (references?.filter((each) => each instanceof MessagePort)));
    } catch (error) {
      if (this.#outer && isActive(this.#outer)) return void (/** @type {any} */ (this.#outer).emit('messageerror', error));
      postUnreadable(this.#inner);
    }
    return this.#count(bytes);
  }

  /** Hands back to the core all that is in Node's two queues, and gives the handle. */
  flush() {
    for (let next; (next = receiveMessageOnPort(this.#inner)); ) relay(Kind.PORT_POST, this.#handle, next.message);
    const unread = [];
    for (let next; (next = receiveMessageOnPort(/** @type {MessagePort} */ (this.#outer))); ) unread.push(next.message);
    for (const message of unread.reverse()) relay(Kind.PORT_UNREAD, this.#handle, message);
    return this.#handle;
  }

  get isOpen() {
    return receivers.get(this.#handle) === this;
  }

  close() {
    if (!this.isOpen) return;
    receivers.delete(this.#handle);
    paused.delete(this);
    this.#stopCounting();
    dropHandle(this.#handle);
    // Node tells the other end once this one has closed, and that takes one more turn of a loop that nothing else may hold.
    this.#inner.once('close', () => setImmediate(() => {})).close();
  }
}

/**
 * @param {MessagePort} port
 * @param {Outgoing} outgoing
 */
function claimPort(port, outgoing) {
  if (transferred.has(port) || !isActive(port)) {
    throw cloneError('A MessagePort in the transfer list is closed, or has been transferred');
  }
  const bridge = bridgeOf.get(port)?.isOpen ? bridgeOf.get(port) : undefined;
  const near = newHandle();
  const far = newHandle();
  outgoing.add(port, {
    describe() {
      if (!bridge) request(Kind.PORT_PAIR, near, far);
      outgoing.attach(bridge ? bridge.flush() : far);
      return [RefType.PORT];
    },
    commit() {
      transferred.add(port);
      if (bridge) return bridge.close();
      try {
        return void new Bridge(near, structuredClone(port, { transfer: [/** @type {any} */ (port)] }));
      } catch {
        // The port was closing, which Node gives no way to tell beforehand.
        return dropHandle(near);
      }
    },
    undo() {
      dropHandle(near);
      dropHandle(far);
    },
  });
}

/** @type {import('../../rpc/references').RefKind} */
const portKind = {
  claim: undefined,
  revive(_, incoming) {
    const { port1, port2 } = new MessageChannel();
    const handle = incoming.nextHandle();
    if (handle) new Bridge(handle, port2, port1);
    else port2.close();
    return port1;
  },
};

/** @type {import('../native/runtime').FrameHandler} */
const onPortMessage = (_kind, flags, _id, handle, bytes, _invocation, value, references) => receivers.get(handle)?.receive(flags, value, references, bytes);

/** @type {import('../native/runtime').FrameHandler} */
const onPortClosed = (_kind, _flags, _id, handle) => receivers.get(handle)?.close();

module.exports = { claimPort, onPortClosed, onPortMessage, portKind, receivers, relay };
