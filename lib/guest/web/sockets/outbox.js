'use strict';
// What a guest has sent on a WebSocket, and its client has not yet taken. The host is given one
// window of it at a time, so the rest counts toward the guest's own memory.
const { SafeMap, push, sliceText } = require('../../../rpc/intrinsics');
const { HostService } = require('../../../rpc/protocol');
const { CloseCode, SocketLimit } = require('../../../rpc/sockets');
const { copyBytes, sizeOf } = require('../../../rpc/safe/bytes');
const { codeAt } = require('../../../rpc/safe/text');
const { host } = require('../../base/host');
const native = require('../../base/native');
const { clearTimeout, setBackgroundTimeout, setTimeout } = require('../../base/timers');
const services = require('../services');

/** @typedef {{ data: string | Uint8Array, size: number, queues: number }} Message */
/** @typedef {{ message: Message, next: Entry | undefined }} Entry */

/** While the guest's queue to its host is full. */
const RETRY_MS = 10;
const MAX_RETRIES = 500;
/** Each is one of the guest's calls to its host, whose number is limited. */
const MAX_BATCHES = 8;
/** A close waits for the messages before it, unless the client takes none for this long. */
const LINGER_MS = 30_000;
const UNREAD = 'Too much is unread';

/** The outboxes that hold messages. @type {Map<Outbox, true>} */
const backlogged = new SafeMap();
/** Of all of them. */
let queuedBytes = 0;
/** A string that is broadcast is in memory once, and so it counts once. @type {Message | undefined} */
let lastText;

/** @param {string | Uint8Array} data */
const byteLength = (data) => (typeof data === 'string' ? services.utf8Length(data) : sizeOf(data));

/** @param {string | Uint8Array} data */
const lengthOf = (data) => (typeof data === 'string' ? data.length : sizeOf(data));

/**
 * @param {string | Uint8Array} data
 * @returns {Message}
 */
function toMessage(data) {
  if (lastText?.data === data) return lastText;
  const message = { data, size: byteLength(data), queues: 0 };
  if (typeof data === 'string') lastText = message;
  return message;
}

/**
 * @param {string | Uint8Array} data
 * @param {number} from
 */
function fragmentOf(data, from) {
  const to = from + SocketLimit.FRAGMENT;
  if (from === 0 && to >= lengthOf(data)) return data;
  if (typeof data !== 'string') return copyBytes(data, from, to);
  // Each fragment is encoded alone, so a surrogate pair must stay in one.
  return sliceText(data, from, (codeAt(data, to - 1) & 0xfc00) === 0xd800 ? to - 1 : to);
}

class Outbox {
  /** @type {Entry | undefined} */
  #first;
  /** @type {Entry | undefined} */
  #last;
  /** How much of the first message has gone, in its own units. */
  #offset = 0;
  /** Bytes that wait here, and what their messages cost besides. */
  #backlog = 0;
  /** The same, of what the host has been given and has not written. */
  #inWindow = 0;
  /** Follows the messages. @type {[number, string] | undefined} */
  #close;
  #batches = 0;
  #lingerTimer = 0;
  #isCut = false;
  #isOver = false;
  #isSending = false;
  #isRetrying = false;
  #retries = 0;
  #id;
  #maxQueuedBytes;
  bufferedAmount = 0;

  /**
   * @param {number} id
   * @param {number} maxQueuedBytes For all the guest's sockets together.
   */
  constructor(id, maxQueuedBytes) {
    this.#id = id;
    this.#maxQueuedBytes = maxQueuedBytes;
  }

  /** @param {string | Uint8Array} data Never changed afterwards. */
  add(data) {
    if (this.#isOver || this.#close) return;
    const message = toMessage(data);
    const entry = { message, next: undefined };
    if (this.#last) this.#last.next = entry;
    else this.#first = entry;
    this.#last = entry;
    this.bufferedAmount += message.size;
    this.#backlog += message.size + SocketLimit.MESSAGE_COST;
    queuedBytes += (message.queues++ ? 0 : message.size) + SocketLimit.MESSAGE_COST;
    this.#flush();
    if (this.#first) backlogged.set(this, true);
    while (queuedBytes > this.#maxQueuedBytes && backlogged.size) Outbox.#slowest().#cut(CloseCode.POLICY_VIOLATION, UNREAD);
  }

  /**
   * @param {number} code
   * @param {string} reason
   */
  close(code, reason) {
    this.#close ??= [code, reason];
    this.#flush();
  }

  /** The connection has gone. */
  drop() {
    this.#isOver = true;
    clearTimeout(this.#lingerTimer);
    this.#clear();
  }

  static #slowest() {
    /** @type {any} */
    let slowest;
    backlogged.forEach((_, outbox) => {
      if (!slowest || outbox.#backlog > slowest.#backlog) slowest = outbox;
    });
    return /** @type {Outbox} */ (slowest);
  }

  /**
   * Closes at once, without what waits.
   * @param {number} code
   * @param {string} reason
   */
  #cut(code, reason) {
    this.#discard(code, reason);
    this.#flush();
  }

  /** @type {(code: number, reason: string) => void} */
  #discard(code, reason) {
    this.#clear();
    this.#isCut = true;
    this.#close = [code, reason];
  }

  #clear() {
    while (this.#first) this.#shift();
    backlogged.delete(this);
    this.#backlog = 0;
  }

  #shift() {
    const { message, next } = /** @type {Entry} */ (this.#first);
    this.#first = next;
    this.#offset = 0;
    queuedBytes -= (--message.queues ? 0 : message.size) + SocketLimit.MESSAGE_COST;
    if (!message.queues && message === lastText) lastText = undefined;
    if (next) return;
    this.#last = undefined;
    backlogged.delete(this);
  }

  #flush() {
    // A call was stopped in here, so nothing says what has gone.
    if (this.#isSending) this.#discard(CloseCode.INTERNAL_ERROR, '');
    if (this.#isOver || this.#isRetrying) return;
    this.#isSending = true;
    // The messages of other calls must still go if this one is cancelled.
    const invocation = native.swapInvocation(0);
    let isStuck = false;
    try {
      while (this.#first && this.#inWindow < SocketLimit.WINDOW_BYTES && this.#batches < MAX_BATCHES) this.#sendBatch();
      if (this.#close) this.#closeWhenWritten(this.#close);
      this.#retries = 0;
    } catch {
      isStuck = true;
    }
    this.#isSending = false;
    try {
      if (isStuck) this.#retryLater();
    } finally {
      native.swapInvocation(invocation);
    }
  }

  #retryLater() {
    setTimeout(() => {
      this.#isRetrying = false;
      if (++this.#retries > MAX_RETRIES) this.#cut(CloseCode.INTERNAL_ERROR, '');
      else this.#flush();
    }, RETRY_MS);
    this.#isRetrying = true;
  }

  /** Sends whole messages, and perhaps then a fragment. Changes nothing if it throws. */
  #sendBatch() {
    /** @type {(string | Uint8Array)[]} */
    const pieces = [];
    let bytes = 0;
    let cost = 0;
    let offset = this.#offset;
    for (let entry = this.#first; entry && this.#inWindow + cost < SocketLimit.WINDOW_BYTES; entry = entry.next) {
      const { data, size } = entry.message;
      const piece = fragmentOf(data, offset);
      push(pieces, piece);
      bytes += piece === data ? size : byteLength(piece);
      cost = bytes + pieces.length * SocketLimit.MESSAGE_COST;
      offset += lengthOf(piece);
      if (offset < lengthOf(data)) break;
      offset = 0;
    }
    const wholeCount = offset ? pieces.length - 1 : pieces.length;
    const backlog = this.#backlog - bytes - wholeCount * SocketLimit.MESSAGE_COST;
    const onWritten = () => {
      this.#batches--;
      this.#inWindow -= cost;
      this.bufferedAmount -= bytes;
      this.#flush();
    };
    host.startCall(0, HostService.SOCKET_SEND, [this.#id, pieces, offset === 0, backlog > 0], { resolve: onWritten, reject: onWritten });
    this.#batches++;
    this.#inWindow += cost;
    this.#backlog = backlog;
    for (let i = 0; i < wholeCount; i++) this.#shift();
    this.#offset = offset;
  }

  /** @param {[number, string]} close */
  #closeWhenWritten(close) {
    clearTimeout(this.#lingerTimer);
    if (this.#batches > 0 && !this.#isCut) {
      this.#lingerTimer = setBackgroundTimeout(() => this.#cut(CloseCode.POLICY_VIOLATION, UNREAD), LINGER_MS);
      return;
    }
    host.sendCall(0, HostService.SOCKET_CLOSE, [this.#id, close[0], close[1]], 0);
    this.#isOver = true;
  }
}

module.exports = { Outbox, byteLength };
