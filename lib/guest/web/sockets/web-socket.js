'use strict';
// WebSocketPair and its two ends, as workerd has them. A handler keeps one end, and gives the other
// away in a Response. lib/server/socket.js then stands for that one.
const { coded } = require('../../../rpc/errors');
const { Promise, define, errorClasses, iteratorSymbol, promiseThen, push, resolved, toStringTagSymbol } = require('../../../rpc/intrinsics');
const { CloseCode, SocketEvent, SocketLimit, isSendableCloseCode } = require('../../../rpc/sockets');
const realm = require('../../../rpc/realm');
const { Placeholder } = require('../../../rpc/references');
const { bufferOf, copyBytes, isBytes, viewBytes } = require('../../../rpc/safe/bytes');
const { awaitable } = require('../../../rpc/safe/objects');
const { queueMicrotask } = require('../../base/timers');
const { ErrorEvent, newMessageEvent } = require('../event-classes');
const { EventTarget, defineHandler, dispatch } = require('../events');
const { INTERNAL, isObject, requireArguments, toUSVString, typeError } = require('../idl');
const { expose, showMembers } = require('../interface');
const services = require('../services');
const { CloseEvent } = require('./close-event');
const { Outbox, byteLength } = require('./outbox');

const OPEN = 1;
const CLOSING = 2;
const CLOSED = 3;

/** A message, or a close. @typedef {string | Uint8Array | { code: number, reason: string }} Sent */
/** Serves each of the host's SocketEvents. @typedef {(event: number, ...values: any[]) => Promise<void> | undefined} Deliver */

/** @type {(value: unknown) => value is WebSocket} */
let isWebSocket;
/** Gives an end away to the host. @type {(socket: WebSocket) => Deliver} */
let handOver;
/** @type {(a: WebSocket, b: WebSocket) => void} */
let join;

/** @param {string} message */
const invalidState = (message) => typeError('ERR_INVALID_STATE', message);

/**
 * @param {unknown} value
 * @returns {string | Uint8Array}
 */
function toData(value) {
  if (!isObject(value)) return `${value}`;
  const bytes = viewBytes(value) ?? (value[toStringTagSymbol] === undefined ? undefined : require('../blob').bytesOfBlob(value));
  return bytes ? copyBytes(bytes) : `${value}`;
}

/**
 * A host's call lasts as long as the listeners that it ran, so that its limits cover them.
 * @param {any[]} results Of those listeners.
 * @returns {Promise<void> | undefined}
 */
function whenAllSettle(results) {
  let left = 0;
  for (let i = 0; i < results.length; i++) if (typeof results[i]?.then === 'function') results[left++] = results[i];
  if (left === 0) return undefined;
  results.length = left;
  return new Promise((resolve, reject) => {
    for (let i = 0; i < results.length; i++) promiseThen(resolved(results[i]), () => --left || resolve(), reject);
  });
}

class WebSocket extends EventTarget {
  /** @type {number} */
  #readyState = OPEN;
  #isAccepted = false;
  #isGivenAway = false;
  #hasCalledClose = false;
  #binaryType = 'arraybuffer';
  #protocol = '';
  #peer = /** @type {WebSocket} */ (this);
  /** What the peer has sent, and this end has not yet heard. @type {Sent[]} */
  #held = [];
  #heldBytes = 0;
  /** Takes the place of the peer, once the host has that. @type {Outbox | undefined} */
  #outbox;
  /** The host's calls that wait for accept(). @type {(() => void)[]} */
  #whenAccepted = [];
  /** Those, until they have run. Later calls must not overtake them. */
  #waitingCount = 0;

  /** @param {unknown} key */
  constructor(key) {
    if (key !== INTERNAL) throw coded('ERR_ACCESS_DENIED', 'A guest cannot open a WebSocket. Its handler can accept one, with WebSocketPair');
    super();
  }

  get readyState() { return this.#readyState; }
  get protocol() { return this.#protocol; }
  get extensions() { return this.#peer && ''; }
  get url() { return this.#peer && null; }
  get bufferedAmount() { return this.#outbox?.bufferedAmount ?? this.#peer.#heldBytes; }
  get binaryType() { return this.#binaryType; }
  set binaryType(type) { if (type === 'arraybuffer' || type === 'blob') this.#binaryType = type; }

  accept() {
    if (this.#isGivenAway) throw invalidState('This end of the WebSocketPair has been given away in a Response. Accept the other');
    if (this.#isAccepted) return;
    this.#isAccepted = true;
    if (this.#held.length) queueMicrotask(() => this.#hearHeld());
    for (let i = 0; i < this.#whenAccepted.length; i++) this.#whenAccepted[i]();
    this.#whenAccepted = [];
  }

  /** @param {unknown} data */
  send(data) {
    requireArguments(arguments.length, 1, 'send()');
    if (!this.#isAccepted) throw invalidState('Call accept() before send()');
    if (this.#hasCalledClose) throw invalidState('send() was called after close()');
    const message = toData(data);
    // One client that has left must not break a loop over all.
    if (this.#readyState === OPEN) this.#pass(message);
  }

  /**
   * @param {any} [code]
   * @param {unknown} [reason]
   */
  close(code = undefined, reason = '') {
    if (!this.#isAccepted) throw invalidState('Call accept() before close()');
    // Before the checks, since a 'close' listener often passes its event's code back, and that may be 1005 or 1006.
    if (this.#readyState !== OPEN) return;
    const text = toUSVString(reason);
    const number = code === undefined ? (text ? CloseCode.NORMAL : CloseCode.NONE) : +code;
    if (code !== undefined && !isSendableCloseCode(number)) {
      throw realm.newDOMException(`${number} is not a close code that can be sent`, 'InvalidAccessError');
    }
    if (services.utf8Length(text) > SocketLimit.REASON_BYTES) {
      throw realm.newDOMException(`A close reason may have ${SocketLimit.REASON_BYTES} bytes`, 'SyntaxError');
    }
    this.#hasCalledClose = true;
    this.#startClosing(number, text);
  }

  /**
   * @param {number} code
   * @param {string} reason
   */
  #startClosing(code, reason) {
    if (this.#readyState !== OPEN) return;
    this.#readyState = CLOSING;
    this.#pass({ code, reason });
  }

  /** @param {Sent} sent */
  #pass(sent) {
    const peer = this.#peer;
    if (!this.#outbox) {
      push(peer.#held, sent);
      if (!isClose(sent)) peer.#heldBytes += byteLength(sent);
      if (peer.#isAccepted && peer.#held.length === 1) queueMicrotask(() => peer.#hearHeld());
    } else if (isClose(sent)) {
      this.#outbox.close(sent.code, sent.reason);
    } else {
      this.#outbox.add(sent);
    }
  }

  /** Both ends are in this guest. */
  #hearHeld() {
    const held = this.#held;
    this.#held = [];
    this.#heldBytes = 0;
    for (let i = 0; i < held.length; i++) {
      const sent = held[i];
      if (isClose(sent)) {
        this.#startClosing(sent.code, sent.reason);
        this.#hearClose(sent.code, sent.reason, '');
      } else {
        this.#hearMessage(typeof sent === 'string' ? sent : bufferOf(sent));
      }
    }
  }

  /**
   * @param {string | ArrayBufferLike} data
   * @param {unknown[]} [results]
   */
  #hearMessage(data, results = undefined) {
    if (this.#readyState !== OPEN) return;
    const isBlob = typeof data !== 'string' && this.#binaryType === 'blob';
    dispatch(this, newMessageEvent('message', isBlob ? new (require('../blob').Blob)([data]) : data, []), true, results);
  }

  /**
   * @param {number} code
   * @param {string} reason
   * @param {string} fault Why the connection failed, if it did.
   * @param {unknown[]} [results]
   */
  #hearClose(code, reason, fault, results = undefined) {
    if (this.#readyState === CLOSED) return;
    this.#readyState = CLOSED;
    if (fault) dispatch(this, new ErrorEvent('error', { message: fault, error: new errorClasses.Error(fault) }), true, results);
    dispatch(this, new CloseEvent('close', { code, reason, wasClean: !fault && code !== CloseCode.ABNORMAL }), true, results);
  }

  /**
   * @param {number} id
   * @param {string} protocol
   * @param {number} maxQueuedBytes
   */
  #open(id, protocol, maxQueuedBytes) {
    const held = this.#peer.#held;
    this.#peer.#held = [];
    this.#protocol = protocol;
    this.#outbox = new Outbox(id, maxQueuedBytes);
    for (let i = 0; i < held.length; i++) this.#pass(held[i]);
  }

  /** @type {Deliver} */
  #deliver(event, first, second, third) {
    if (event === SocketEvent.OPEN) return void this.#open(first, second, third);
    if (event === SocketEvent.RETIRE) return void this.#startClosing(first, '');
    if (event === SocketEvent.CLOSE) this.#outbox?.drop();
    if (event === SocketEvent.CLOSE && !this.#isAccepted) return void (this.#readyState = CLOSED);
    const hear = () => {
      /** @type {unknown[]} */
      const results = [];
      if (event === SocketEvent.MESSAGE) this.#hearMessage(first, results);
      else this.#hearClose(first, second, third, results);
      return whenAllSettle(results);
    };
    return this.#isAccepted && !this.#waitingCount ? hear() : this.#hearOnceAccepted(hear);
  }

  /** @param {() => Promise<void> | undefined} hear */
  async #hearOnceAccepted(hear) {
    this.#waitingCount++;
    await awaitable(new Promise((resolve) => (this.#isAccepted ? resolve(undefined) : push(this.#whenAccepted, () => resolve(undefined)))));
    this.#waitingCount--;
    await awaitable(hear());
  }

  static {
    expose(this, { CONNECTING: 0, OPEN, CLOSING, CLOSED, READY_STATE_CONNECTING: 0, READY_STATE_OPEN: OPEN, READY_STATE_CLOSING: CLOSING, READY_STATE_CLOSED: CLOSED });
    showMembers(this, 'readyState protocol bufferedAmount binaryType');
    defineHandler(this, 'open');
    defineHandler(this, 'message');
    defineHandler(this, 'error');
    defineHandler(this, 'close');
    isWebSocket = /** @type {typeof isWebSocket} */ ((value) => isObject(value) && #peer in value);
    join = (a, b) => {
      a.#peer = b;
      b.#peer = a;
    };
    handOver = (socket) => {
      const kept = socket.#peer;
      if (socket.#isAccepted) throw invalidState("A Response's webSocket must be the end of the WebSocketPair that was not accepted");
      if (socket.#isGivenAway || kept.#isGivenAway) throw invalidState('A WebSocketPair can serve only one request');
      socket.#isGivenAway = true;
      return (event, first, second, third) => kept.#deliver(event, first, second, third);
    };
  }
}

/**
 * @param {Sent} sent
 * @returns {sent is { code: number, reason: string }}
 */
function isClose(sent) {
  return typeof sent !== 'string' && !isBytes(sent);
}

class WebSocketPair {
  constructor() {
    const a = new WebSocket(INTERNAL);
    const b = new WebSocket(INTERNAL);
    join(a, b);
    define(this, 0, a);
    define(this, 1, b);
  }

  /** @this {any} */
  *[iteratorSymbol]() {
    yield this[0];
    yield this[1];
  }

  static {
    expose(this);
  }
}

/**
 * @param {WebSocket} socket That of a handler's Response.
 * @param {(deliver: object) => Promise<boolean>} send Says whether the host has given it to a client.
 */
async function offer(socket, send) {
  const deliver = handOver(socket);
  if (!(await awaitable(send(new Placeholder(deliver))))) await awaitable(deliver(SocketEvent.CLOSE, CloseCode.ABNORMAL, '', ''));
}

module.exports = { WebSocket, WebSocketPair, offer, isWebSocket };
