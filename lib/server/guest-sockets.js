'use strict';
// The open WebSockets of one guest, which share a window of messages that it has yet to handle.
const { Socket } = require('./socket');
const { HostService } = require('../rpc/protocol');

/** Well within the guest's default queue, which its requests need too. */
const MAX_RUNNING = 4096;
const MAX_RUNNING_BYTES = 16 * 2 ** 20;

class GuestSockets {
  /** @type {Map<unknown, Socket>} */
  #open = new Map();
  /** For the window, in their order of arrival. @type {Set<Socket>} */
  #waiting = new Set();
  /** The one of those whose turn it is. @type {Socket | undefined} */
  #favoured;
  /** Open sockets and handshakes. */
  #connections = 0;
  #lastId = 0;
  #running = 0;
  #runningBytes = 0;
  #instance;
  #onFailure;

  /**
   * @param {import('./instance').Instance} instance
   * @param {(error: unknown) => void} onFailure
   */
  constructor(instance, onFailure) {
    this.#instance = instance;
    this.#onFailure = onFailure;
    this.limits = instance.socketLimits;
    const { connection } = instance;
    connection.addService(HostService.SOCKET_SEND, (id, pieces, endsMessage, hasMore) => this.#open.get(id)?.send(pieces, endsMessage, hasMore));
    connection.addService(HostService.SOCKET_CLOSE, (id, code, reason) => this.#open.get(id)?.close(code, reason));
  }

  /**
   * Counts a connection until it closes. False if there are too many.
   * @param {import('node:stream').Duplex} transport
   */
  admit(transport) {
    if (this.#connections >= this.limits.maxSockets) return false;
    if (transport.destroyed) return true;
    this.#connections++;
    transport.once('close', () => this.#connections--);
    return true;
  }

  /**
   * @param {import('ws').WebSocket} ws
   * @param {import('node:stream').Duplex} transport
   * @param {import('./socket').Deliver} deliver
   */
  add(ws, transport, deliver) {
    const socket = new Socket(this, ++this.#lastId, ws, transport, deliver);
    this.#open.set(socket.id, socket);
    this.#instance.hold(socket);
  }

  /** @param {Socket} socket */
  remove(socket) {
    this.#open.delete(socket.id);
    this.#instance.letGo(socket);
  }

  /**
   * If there is none, the socket's advance() is called when there may be.
   * @param {Socket} socket
   * @param {number} size
   */
  hasRoomFor(socket, size) {
    const fits = this.#running < MAX_RUNNING && (this.#runningBytes === 0 || this.#runningBytes + size <= MAX_RUNNING_BYTES);
    if (fits && (this.#waiting.size === 0 || socket === this.#favoured)) return true;
    this.#waiting.add(socket);
    return false;
  }

  /** @param {number} size */
  noteCall(size) {
    this.#running++;
    this.#runningBytes += size;
  }

  /** @param {number} size */
  noteCallEnded(size) {
    this.#running--;
    this.#runningBytes -= size;
    for (const socket of this.#waiting) {
      this.#waiting.delete(socket);
      this.#favoured = socket;
      socket.advance();
      this.#favoured = undefined;
      if (this.#waiting.has(socket)) return;
    }
  }

  /** @param {unknown} error */
  noteFailure(error) {
    // An exit has been reported once already.
    if (!this.#instance.connection.exited) this.#onFailure(error);
  }
}

module.exports = { GuestSockets };
