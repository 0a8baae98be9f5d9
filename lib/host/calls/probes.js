'use strict';
// The host's end of one guest's probes: requests that are served inside its isolate, whatever the guest is doing.
// src/core/guest/probe.h has the protocol.
const binding = require('../native/binding');
const { statusError, threadError, tooMany } = require('../../rpc/errors');
const { Flag, Kind, Status } = require('../../rpc/protocol');

const ProbeService = /* GT_PROBE_SERVICES */ { INSPECT: 0, HEAP_STATISTICS: 1, HEAP_SNAPSHOT: 2, START_PROFILE: 3, STOP_PROFILE: 4 };
const MAX_OPEN = /* GT_MAX_PROBE_STREAMS */ 64;
/** In UTF-16 units, of a message that is joined here. */
const LONGEST_MESSAGE = 256 * 2 ** 20;

/**
 * @typedef {object} Reader
 * @property {(text: string, isLast: boolean, done: () => void) => void} chunk More come only as `done` is called for each.
 * @property {(error: Error) => void} fail The stream is closed by then.
 */

const tooLong = () => threadError('QUEUE_FULL', "The green thread's answer is too large", RangeError);

/**
 * A reader of whole messages.
 * @param {(text: string) => void} message
 * @param {(error: Error) => void} fail Must close the stream.
 * @param {number} [longest]
 * @returns {Reader}
 */
function joining(message, fail, longest = LONGEST_MESSAGE) {
  let joined = '';
  return {
    fail,
    chunk(text, isLast, done) {
      done();
      const whole = joined + text;
      joined = isLast ? '' : whole;
      if (whole.length > longest) fail(tooLong());
      else if (isLast) message(whole);
    },
  };
}

class Probes {
  #connection;
  /** @type {Map<number, Reader>} */
  #readers = new Map();
  #lastId = 0;

  /** @param {import('./caller').Caller} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /**
   * An open stream does not keep the event loop alive.
   * @param {Reader} reader
   * @returns {number} The stream's id.
   */
  open(reader) {
    if (this.#connection.exited) throw this.#connection.exitedError();
    if (this.#readers.size >= MAX_OPEN) throw tooMany('profiles, snapshots or sessions of one green thread');
    this.#readers.set(++this.#lastId, reader);
    return this.#lastId;
  }

  /**
   * @param {number} id
   * @param {number} service
   * @param {string} [text]
   * @param {number} [argument]
   */
  send(id, service, text = '', argument = 0) {
    if (this.#connection.exited) throw this.#connection.exitedError();
    const status = binding.send(this.#connection.link, Kind.PROBE, Flag.TEXT | Flag.FORCED, id, argument, service, 0, text);
    if (status !== Status.OK) throw statusError(status);
  }

  /**
   * Drops what the guest has yet to send. The reader must still call each `done` that it was given.
   * @param {number} id
   */
  close(id) {
    if (this.#readers.delete(id)) this.#acknowledge(id, 0);
  }

  /**
   * @param {number} id
   * @param {number} cost
   */
  #acknowledge(id, cost) {
    const flags = this.#readers.has(id) ? Flag.FORCED : Flag.FORCED | Flag.CANCELLED;
    if (!this.#connection.exited) binding.send(this.#connection.link, Kind.PROBE_READ, flags, id, cost, 0, 0);
  }

  /** @type {(id: number, flags: number, cost: number, status: number, text: string) => void} */
  receive(id, flags, cost, status, text) {
    const reader = this.#readers.get(id);
    const done = () => this.#acknowledge(id, cost);
    if (reader && !(flags & Flag.REJECTED)) {
      reader.chunk(text, !(flags & Flag.MORE), done);
      return;
    }
    this.#readers.delete(id);
    done();
    reader?.fail(status === Status.QUEUE_FULL ? tooLong() : probeError(status));
  }

  /** Once the guest has exited. */
  end() {
    const readers = [...this.#readers.values()];
    this.#readers.clear();
    for (const reader of readers) reader.fail(this.#connection.exitedError());
  }
}

/** @param {number} status */
function probeError(status) {
  if (status === Status.TOO_MANY) return tooMany('CPU profiles');
  return status === Status.NO_MEMORY || status === Status.CAPACITY
    ? statusError(status)
    : threadError('UNSUPPORTED', 'The green thread cannot serve this request');
}

/** @param {import('./connection').Connection} connection */
const probesOf = (connection) => (connection.probes ??= new Probes(connection));

module.exports = { ProbeService, Probes, joining, probesOf };
