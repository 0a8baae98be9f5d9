'use strict';
// One open WebSocket, between `ws` and the end that a guest has kept. Each message from the client
// is a call, and so has the tenant's limits. lib/guest/web/sockets/outbox.js sends the other way.
const { AsyncResource } = require('node:async_hooks');
const { clearTimeout, setTimeout } = require('node:timers');
const { isUint8Array } = require('node:util').types;
const { cloneError } = require('../rpc/errors');
const { CloseCode, SocketEvent, SocketLimit, isSendableCloseCode } = require('../rpc/sockets');

/** @typedef {import('./instance').StopReason} StopReason */
/** A stub of the guest's. @typedef {((event: number, ...values: unknown[]) => Promise<unknown>) & Disposable} Deliver */

/** Messages whose handlers have not finished. One of any size may run if no other does. */
const MAX_RUNNING = 64;
const MAX_RUNNING_BYTES = 2 * 2 ** 20;
/** For a retired guest to finish its handlers and send what it has, and for the client to answer its close. */
const GRACE_MS = 2000;
/** Pongs that are not yet written. Past that only the latest ping is answered, as RFC 6455 section 5.5.3 allows. */
const MAX_PONGS = 16;

class Socket {
  /** From the client. It is not read while any wait here. @type {{ data: string | ArrayBuffer, size: number }[]} */
  #inbox = [];
  #inboxIndex = 0;
  #running = 0;
  #runningBytes = 0;
  /** What the guest has sent that is not yet written, as its outbox counts that. */
  #inWindow = 0;
  /** The guest has more that waits for the window. */
  #isBacklogged = false;
  /** While the client is behind, it may send only as much as it reads. To stop it altogether would keep it from saying "stop". */
  #credit = 0;
  #pongs = 0;
  /** @type {Buffer | undefined} */
  #unansweredPing;
  /** No more messages are taken from the client. */
  #isClosing = false;
  /** The guest is to close with this, once its handlers have finished. @type {number | undefined} */
  #retirement;
  /** For the guest's 'close' event, which follows the messages. @type {[number, string, string] | undefined} */
  #end;
  #guestKnows = false;
  #isDisconnected = false;
  /** @type {NodeJS.Timeout | undefined} */
  #graceTimer;
  /** The handshake's async context. One socket's progress may start another's calls. */
  #context = new AsyncResource('GreenThreadWebSocket');
  #ws;
  #transport;
  #deliver;
  #owner;

  /**
   * @param {import('./guest-sockets').GuestSockets} owner
   * @param {number} id
   * @param {import('ws').WebSocket} ws
   * @param {import('node:stream').Duplex} transport Under `ws`.
   * @param {Deliver} deliver
   */
  constructor(owner, id, ws, transport, deliver) {
    this.id = id;
    this.#owner = owner;
    this.#ws = ws;
    this.#transport = transport;
    this.#deliver = deliver;
    ws.binaryType = 'arraybuffer';
    ws.on('message', (data, isBinary) => this.#onMessage(/** @type {Buffer | ArrayBuffer} */ (data), isBinary));
    ws.on('ping', (data) => this.#onPing(data));
    // The client broke the protocol or a limit, and `ws` has told it so.
    ws.on('error', (error) => this.#noteEnd(CloseCode.ABNORMAL, '', error.message));
    ws.on('close', (code, reason) => {
      this.#isDisconnected = true;
      this.#noteEnd(code, reason.toString(), '');
    });
    this.#call(0, SocketEvent.OPEN, id, ws.protocol, owner.limits.maxQueuedBytes);
  }

  /**
   * @param {Buffer | ArrayBuffer} data
   * @param {boolean} isBinary
   */
  #onMessage(data, isBinary) {
    if (this.#isClosing) return;
    this.#inbox.push({ data: isBinary ? /** @type {ArrayBuffer} */ (data) : data.toString(), size: data.byteLength + SocketLimit.MESSAGE_COST });
    this.advance();
  }

  /** @param {Buffer} data */
  #onPing(data) {
    this.#unansweredPing = this.#pongs < MAX_PONGS ? undefined : data;
    if (this.#unansweredPing || this.#ws.readyState !== this.#ws.OPEN) return;
    this.#pongs++;
    this.#ws.pong(data, false, () => {
      this.#pongs--;
      if (this.#unansweredPing) this.#onPing(this.#unansweredPing);
      // A message may wait for the client to catch up.
      this.advance();
    });
  }

  /**
   * @param {number} code
   * @param {string} reason
   * @param {string} fault
   */
  #noteEnd(code, reason, fault) {
    this.#end ??= [code, reason, fault];
    this.advance();
  }

  /** Does whatever can be done now. */
  advance() {
    while (this.#inboxIndex < this.#inbox.length) {
      const { data, size } = this.#inbox[this.#inboxIndex];
      if (!this.#mayRun(size)) return this.#ws.pause();
      this.#inboxIndex++;
      this.#call(size, SocketEvent.MESSAGE, data);
    }
    this.#inboxIndex = this.#inbox.length = 0;
    if (this.#ws.isPaused) this.#ws.resume();
    if (this.#end && !this.#guestKnows) {
      if (!this.#owner.hasRoomFor(this, 0)) return undefined;
      this.#guestKnows = true;
      this.#call(0, SocketEvent.CLOSE, ...this.#end);
    }
    if (this.#running > 0) return undefined;
    if (this.#retirement && !this.#end) this.#call(0, SocketEvent.RETIRE, this.#retirement);
    this.#retirement = undefined;
    return this.#isDisconnected ? this.#finish() : undefined;
  }

  /** @param {number} size */
  #mayRun(size) {
    if (this.#running >= MAX_RUNNING || (this.#runningBytes > 0 && this.#runningBytes + size > MAX_RUNNING_BYTES)) return false;
    const isBehind = !this.#end && (this.#isBacklogged || this.#ws.bufferedAmount > 0);
    if ((isBehind && this.#credit < size) || !this.#owner.hasRoomFor(this, size)) return false;
    this.#credit = isBehind ? this.#credit - size : 0;
    return true;
  }

  /**
   * @param {number} size
   * @param {number} event
   * @param {unknown[]} values
   */
  #call(size, event, ...values) {
    this.#running++;
    this.#runningBytes += size;
    this.#owner.noteCall(size);
    const onSettled = () => {
      this.#running--;
      this.#runningBytes -= size;
      this.#owner.noteCallEnded(size);
      this.advance();
    };
    this.#context.runInAsyncScope(this.#deliver, undefined, event, ...values).then(onSettled, (error) => {
      this.#fail(error);
      onSettled();
    });
  }

  /**
   * Serves HostService.SOCKET_SEND.
   * @param {unknown} pieces Whole messages, but for the first and the last.
   * @param {unknown} endsMessage
   * @param {unknown} hasMore
   * @returns {Promise<void> | void} Resolves once they are written.
   */
  send(pieces, endsMessage, hasMore) {
    const ws = this.#ws;
    if (ws.readyState !== ws.OPEN) return undefined;
    const cost = Array.isArray(pieces) ? costOf(pieces, SocketLimit.WINDOW_BYTES - this.#inWindow) : 0;
    if (!cost) return this.#fail(cloneError('What was sent on a WebSocket is malformed'));
    const list = /** @type {(string | Uint8Array)[]} */ (pieces);
    this.#inWindow += cost;
    this.#isBacklogged = hasMore === true;
    return new Promise((resolve) => {
      this.#transport.cork();
      for (let i = 0; i < list.length - 1; i++) ws.send(list[i]);
      ws.send(list[list.length - 1], { fin: endsMessage === true }, () => {
        this.#inWindow -= cost;
        this.#credit = Math.min(this.#credit + cost, this.#owner.limits.maxMessageBytes + SocketLimit.WINDOW_BYTES);
        resolve();
        this.advance();
      });
      this.#transport.uncork();
    });
  }

  /**
   * Serves HostService.SOCKET_CLOSE.
   * @param {unknown} code
   * @param {unknown} reason
   */
  close(code, reason) {
    const isCode = code === CloseCode.NONE || isSendableCloseCode(code);
    if (!isCode || typeof reason !== 'string' || Buffer.byteLength(reason) > SocketLimit.REASON_BYTES) {
      return this.#fail(cloneError('The close of a WebSocket is malformed'));
    }
    return this.#close(/** @type {number} */ (code), reason);
  }

  /**
   * The guest hears its own code at once, so that a client which never answers holds nothing of the guest's.
   * @param {number} code
   * @param {string} reason
   */
  #close(code, reason) {
    this.#isClosing = true;
    this.#inboxIndex = this.#inbox.length = 0;
    this.#ws.close(code === CloseCode.NONE ? undefined : code, reason);
    this.#noteEnd(code, reason, '');
  }

  /** @param {unknown} error Its text is not for the client. */
  #fail(error) {
    this.#owner.noteFailure(error);
    this.#close(CloseCode.INTERNAL_ERROR, '');
  }

  /** @param {StopReason} why */
  onRetire(why) {
    const code = why === 'exit' ? CloseCode.INTERNAL_ERROR : why === 'reload' ? CloseCode.SERVICE_RESTART : CloseCode.GOING_AWAY;
    this.#graceTimer = setTimeout(() => {
      this.#close(code, '');
      this.#ws.terminate();
    }, GRACE_MS);
    if (why === 'exit') return this.#close(code, '');
    this.#isClosing = true;
    this.#retirement = code;
    return this.advance();
  }

  #finish() {
    clearTimeout(this.#graceTimer);
    this.#deliver[Symbol.dispose]();
    this.#owner.remove(this);
  }
}

/**
 * @param {unknown[]} pieces
 * @param {number} room In the window. The last piece may pass it.
 * @returns {number} 0 if no outbox would send them.
 */
function costOf(pieces, room) {
  let cost = 0;
  for (const piece of pieces) {
    if (cost >= room || !(typeof piece === 'string' || isUint8Array(piece)) || piece.length > SocketLimit.FRAGMENT) return 0;
    cost += Buffer.byteLength(piece) + SocketLimit.MESSAGE_COST;
  }
  return cost;
}

module.exports = { Socket };
