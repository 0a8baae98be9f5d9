'use strict';
// The answer to a request for an upgrade. Node gives such a request a bare socket, and no response.
const { ServerResponse } = require('node:http');
const { toHeaders } = require('./response-head');
const { invalidValue } = require('../rpc/errors');

/** `ws` writes these, or a 101 may not have them. */
const NOT_THE_GUESTS = /^(?:sec-websocket-|content-length$)/;

/** A guest gets none of the headers of a connection, but a handler knows a handshake by these. */
const HANDSHAKE_LINES = '\nconnection:Upgrade\nupgrade:websocket';

/**
 * Node announces a pipelined upgrade at once, while the response to an earlier request may still have the connection.
 * @param {import('node:net').Socket} transport
 * @param {() => void} retry Called once that response has gone, unless the connection ends first.
 */
function waitsForTurn(transport, retry) {
  /** @type {ServerResponse | null | undefined} */
  const earlier = Reflect.get(transport, '_httpMessage');
  if (!earlier) return false;
  // Node's server no longer listens to these.
  const onDrain = () => earlier.emit('drain');
  const onError = () => transport.destroy();
  transport.on('drain', onDrain).on('error', onError);
  earlier.once('finish', () => {
    if (!transport.writable) return;
    transport.off('drain', onDrain).off('error', onError);
    retry();
  });
  return true;
}

/** An ordinary response, after which the connection closes. */
class LastResponse extends ServerResponse {
  #transport;
  // Node's server no longer does these.
  #onDrain = () => this.emit('drain');
  #onEnd = () => void this.#transport.destroy();

  /**
   * @param {import('node:http').IncomingMessage} req
   * @param {import('node:net').Socket} transport
   */
  constructor(req, transport) {
    super(req);
    this.#transport = transport;
    this.shouldKeepAlive = false;
    this.assignSocket(transport);
    transport.on('drain', this.#onDrain).on('end', this.#onEnd).on('error', this.#onEnd);
    this.once('finish', () => transport.end(this.#onEnd));
  }

  /** Leaves the connection to another protocol. */
  releaseTransport() {
    this.detachSocket(this.#transport.off('drain', this.#onDrain).off('end', this.#onEnd).off('error', this.#onEnd));
  }
}

/** The same, unless switchProtocols() is called. */
class Handshake extends LastResponse {
  /** The subprotocol that the guest chose, if any. */
  protocol = '';
  /** The guest's other headers, checked. @type {string[]} */
  headerLines = [];
  /** Has `ws` write the 101. False if the client has left. @type {(deliver: import('./socket').Deliver) => boolean} */
  onAccept = () => false;

  /**
   * Leaves this response untouched if it throws.
   * @param {string} lines The guest's headers.
   * @param {import('./socket').Deliver} deliver
   */
  switchProtocols(lines, deliver) {
    const headers = toHeaders(lines);
    const protocol = headers['sec-websocket-protocol'] ?? '';
    const offered = this.req.headers['sec-websocket-protocol']?.split(',').map((name) => name.trim());
    if (protocol && !offered?.includes(protocol)) throw invalidValue('Sec-WebSocket-Protocol', 'one of the subprotocols that the client offered', protocol);
    this.protocol = protocol;
    for (const [name, values] of Object.entries(headers)) {
      if (!NOT_THE_GUESTS.test(name)) for (const value of [values].flat()) this.headerLines.push(`${name}: ${value}`);
    }
    this.releaseTransport();
    return this.onAccept(deliver);
  }
}

module.exports = { HANDSHAKE_LINES, Handshake, LastResponse, waitsForTurn };
