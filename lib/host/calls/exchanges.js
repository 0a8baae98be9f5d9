'use strict';
// Requests to a guest's fetch handler; lib/guest/web/fetch-handler.js is the other half.
//
// A request is one call, with its headers as lines (lib/guest/web/headers.js). A small response is that
// call's result. Otherwise the guest sends parts, each once the one before it has been answered:
// a HEAD and batches of CHUNKS, or, where waitUntil() keeps the call open, their END, a WHOLE
// response or a FAILURE. An UPGRADE gives away a WebSocket.
// The guest makes the calls for both bodies, so their work counts as the request's.
const { isUint8Array } = require('node:util').types;
const { NO_OPTIONS } = require('./caller');
const { cloneError, coded } = require('../../rpc/errors');
const { GuestService, Limit, Part } = require('../../rpc/protocol');
const { checkBatch, invalidState } = require('../../rpc/streams');
const { packThrown, unpackThrown } = require('../../rpc/thrown');

/** @typedef {import('./caller').CallOptions} CallOptions */
/** @typedef {import('../../rpc/streams').ChunkReader} ChunkReader */
/** @typedef {{ error: unknown } | undefined} Failure */

/**
 * @typedef {object} Head
 * @property {number} status 0 for a network error.
 * @property {string} statusText
 * @property {string} lines Their characters have not been checked.
 * @property {string | Uint8Array | number | undefined} content Of a body that follows: its length, if that is known.
 * @property {string} url
 * @property {boolean} redirected
 */

const ignore = () => {};

function headTooLarge() {
  const limits = `${Limit.HEADERS} headers, and ${Limit.HEAD_LENGTH} characters with its URL`;
  return coded('ERR_OUT_OF_RANGE', `A request or response from a guest may have ${limits}`, RangeError);
}

/** @param {string} text A status of three digits, its text, the headers' lines, an empty line and the body. */
function splitResponse(text) {
  const bodyAt = text.indexOf('\n\n');
  if (bodyAt < 3) return [];
  const linesAt = text.indexOf('\n');
  return [+text.slice(0, 3), text.slice(3, linesAt), text.slice(linesAt, bodyAt), text.slice(bodyAt + 2)];
}

/**
 * @param {unknown} list
 * @param {boolean} isWhole
 * @returns {Head}
 */
function readHead(list, isWhole) {
  const { 0: status, 1: statusText, 2: lines, 3: content, 4: url = '', 5: redirected } = Array.isArray(list) ? list : [];
  const fitsContent = content === undefined || (isWhole ? typeof content === 'string' || isUint8Array(content) : Number.isSafeInteger(content) && content >= 0);
  if (!fitsContent || !Number.isInteger(status) || typeof statusText !== 'string' || typeof lines !== 'string' || typeof url !== 'string') {
    throw cloneError('A request or response is malformed');
  }
  if (statusText.length + lines.length + url.length > Limit.HEAD_LENGTH + 2 * Limit.HEADERS) throw headTooLarge();
  return { status, statusText, lines, content, url, redirected: redirected === true };
}

/**
 * @param {string} lines
 * @param {(name: string, value: string) => void} visit
 */
function eachHeader(lines, visit) {
  for (let at = 0, count = 0; at < lines.length; count++) {
    const colon = lines.indexOf(':', at);
    const next = lines.indexOf('\n', at + 1);
    const end = next < 0 ? lines.length : next;
    if (colon < 0 || colon > end) throw cloneError('The headers are malformed');
    if (count === Limit.HEADERS) throw headTooLarge();
    visit(lines.slice(at + 1, colon), lines.slice(colon + 1, end));
    at = end;
  }
}

/** One request and its response. A subclass delivers the response, in the `on…` methods. */
class Exchange {
  /** The response has been delivered or has failed. Whatever else the guest sends for it is refused. */
  isOver = false;
  /** @type {Exchanges | undefined} */
  #table;
  #id = 0;
  /** @type {CallOptions} */
  #options = NO_OPTIONS;
  /** The request's body, unless that went with its head. @type {ChunkReader | undefined} */
  #upload;
  #hasHead = false;
  /** Lets the guest send its next part. @type {((wanted: boolean) => void) | undefined} */
  #answer;
  /** resume() came before there was an answer to give. */
  #isWanted = false;
  /** The call's id. */
  callId = 0;

  /**
   * @param {Exchanges} table
   * @param {string} method
   * @param {string} url Serialized.
   * @param {string} lines
   * @param {Uint8Array | ChunkReader | undefined} body
   * @param {CallOptions} options
   */
  start(table, method, url, lines, body, options) {
    const { connection } = table;
    const isWhole = body !== undefined && isUint8Array(body);
    this.#table = table;
    this.#options = options;
    this.#upload = isWhole ? undefined : body;
    this.#id = table.add(this);
    connection.call(0, GuestService.FETCH, [this.#id, method, url, lines, isWhole ? body : body !== undefined], options).then(
      (whole) => this.#onResult(whole),
      (error) => this.#onRejected(error),
    );
    this.callId = connection.lastSentId;
  }

  /** @param {unknown} whole The response, unless it came in parts. */
  #onResult(whole) {
    this.receive(this.#hasHead ? Part.END : Part.WHOLE, whole);
    this.onSettled(undefined);
  }

  /** @param {unknown} error */
  #onRejected(error) {
    const isLate = this.isOver;
    this.fail(error);
    this.onSettled(isLate ? { error } : undefined);
  }

  /**
   * @param {unknown} part
   * @param {unknown} value
   * @returns {boolean | Promise<boolean>} Whether more is wanted.
   */
  receive(part, value) {
    if (this.isOver) return false;
    try {
      if (this.#answer) throw invalidState('The guest sent a chunk that was not asked for');
      if (part === Part.FAILURE) throw this.#table?.connection.receiveThrown(value);
      this.#isWanted = false;
      if (part === Part.UPGRADE && !this.#hasHead) return this.#receiveUpgrade(value);
      const isReady = this.#hasHead ? this.#receiveBody(part, value) : this.#receiveHead(part, value);
      if (this.isOver) return false;
      return isReady || this.#isWanted || new Promise((answer) => void (this.#answer = answer));
    } catch (error) {
      this.fail(error);
      return false;
    }
  }

  /** @type {(part: unknown, value: unknown) => boolean | void} */
  #receiveHead(part, value) {
    this.#hasHead = part === Part.HEAD;
    if (this.#hasHead) return this.onHead(readHead(value, false));
    this.onWhole(readHead(typeof value === 'string' ? splitResponse(value) : value, true));
    return this.end();
  }

  /** @param {unknown} value */
  #receiveUpgrade(value) {
    const { 0: lines, 1: deliver } = Array.isArray(value) ? value : [];
    if (typeof deliver?.[Symbol.dispose] !== 'function' || typeof deliver !== 'function') throw cloneError('A request or response is malformed');
    const isTaken = this.onUpgrade(readHead([101, '', lines], true).lines, deliver);
    this.end();
    return isTaken;
  }

  /** @type {(part: unknown, value: unknown) => boolean | void} */
  #receiveBody(part, value) {
    if (part !== Part.END) return this.onChunks(checkBatch(value, true));
    this.onEnd();
    return this.end();
  }

  /** @param {unknown} cancelReason */
  pull(cancelReason) {
    if (!this.#upload) throw invalidState('The request has no body');
    return cancelReason ? this.#upload.abandon(unpackThrown(cancelReason)) : this.#upload.next();
  }

  /** Lets the guest send more. */
  resume(wanted = true) {
    const answer = this.#answer;
    this.#answer = undefined;
    this.#isWanted = wanted;
    answer?.(wanted);
  }

  /**
   * No more of the response is wanted.
   * @param {unknown} [reason] For what is left of the request's body.
   */
  end(reason) {
    this.isOver = true;
    this.#table?.delete(this.#id);
    this.#upload?.abandon(reason);
    this.#upload = undefined;
    this.resume(false);
  }

  /**
   * Tells the guest, whose code runs on: stopping it could interrupt other requests.
   * @param {unknown} error
   */
  fail(error) {
    if (this.isOver) return;
    this.isOver = true;
    this.onFailure(error);
    this.#table?.abort(this.#id, error, this.#options);
    this.end(error);
  }

  /** @param {Head} _head */
  onWhole(_head) {}

  /**
   * @param {Head} _head
   * @returns {boolean} Whether chunks may come at once. If not, resume() says when.
   */
  onHead(_head) {
    return true;
  }

  /**
   * @param {Uint8Array[]} _chunks
   * @returns {boolean} As for onHead().
   */
  onChunks(_chunks) {
    return true;
  }

  onEnd() {}

  /**
   * @param {string} _lines
   * @param {any} _deliver For lib/server/socket.js.
   * @returns {boolean} Whether the guest's WebSocket has reached a client.
   */
  onUpgrade(_lines, _deliver) {
    throw coded('ERR_INVALID_RETURN_VALUE', 'A response with a webSocket can answer only a handshake that comes through tenants.upgrade()', TypeError);
  }

  /** @param {unknown} _error */
  onFailure(_error) {}

  /**
   * The call has settled. This comes last.
   * @param {Failure} _late Its error, if that came when the exchange was over.
   */
  onSettled(_late) {}
}

/** The open exchanges of one connection. */
class Exchanges {
  /** @type {Map<unknown, Exchange>} */
  #open = new Map();
  #lastId = 0;

  /** @param {import('./connection').Connection} connection */
  constructor(connection) {
    this.connection = connection;
  }

  /** @param {Exchange} exchange */
  add(exchange) {
    this.#open.set(++this.#lastId, exchange);
    return this.#lastId;
  }

  /** @param {number} id */
  delete(id) {
    this.#open.delete(id);
  }

  /**
   * Serves HostService.RESPOND.
   * @param {unknown} id
   * @param {unknown} part
   * @param {unknown} value
   */
  receive(id, part, value) {
    return this.#open.get(id)?.receive(part, value) ?? false;
  }

  /**
   * Serves HostService.PULL_BODY.
   * @param {unknown} id
   * @param {unknown} cancelReason
   */
  pull(id, cancelReason) {
    const exchange = this.#open.get(id);
    if (!exchange) throw invalidState("The request's body cannot be read once its response has ended");
    return exchange.pull(cancelReason);
  }

  /**
   * Aborts the guest's request.signal. That takes a new call, since the request's may have been cancelled.
   * It must arrive however busy the guest is, so the deadline bounds only its CPU time.
   * @param {number} id
   * @param {unknown} reason
   * @param {CallOptions} options
   */
  abort(id, reason, options) {
    const { connection } = this;
    if (connection.exited) return;
    const { timeoutMs = connection.callLimits.timeoutMs, cpuMs = connection.callLimits.cpuMs } = options;
    const limits = { ...NO_OPTIONS, timeoutMs: 0, cpuMs: cpuMs || timeoutMs };
    connection.call(0, GuestService.ABORT_FETCH, [id, packThrown(reason, connection.exposeError)], limits).catch(ignore);
  }
}

module.exports = { Exchange, Exchanges, eachHeader };
