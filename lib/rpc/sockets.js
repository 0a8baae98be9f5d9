'use strict';
// What lib/server/socket.js and lib/guest/web/sockets/ agree on.

/** What a host tells the end of a WebSocket that its guest has kept. */
const SocketEvent = {
  /** With its id, its subprotocol and `maxQueuedBytes`. */
  OPEN: 0,
  /** With a string or an ArrayBuffer. */
  MESSAGE: 1,
  /** With a code, a reason, and why the connection failed, if it did. */
  CLOSE: 2,
  /** With the code to close with, after what the guest has sent. */
  RETIRE: 3,
};

/** Of RFC 6455, section 7.4. NONE and ABNORMAL are never sent. */
const CloseCode = { NORMAL: 1000, GOING_AWAY: 1001, NONE: 1005, ABNORMAL: 1006, POLICY_VIOLATION: 1008, INTERNAL_ERROR: 1011, SERVICE_RESTART: 1012 };

const SocketLimit = {
  /** A guest sends a longer message in fragments, of this many bytes or characters. */
  FRAGMENT: 32768,
  /** What the host may hold for one client. The last fragment may pass it. */
  WINDOW_BYTES: 65536,
  /** In a window or a queue, a message counts as its bytes and this. */
  MESSAGE_COST: 64,
  REASON_BYTES: 123,
};

/** @param {unknown} code */
const isSendableCloseCode = (code) =>
  typeof code === 'number' && code % 1 === 0 && ((code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) || (code >= 3000 && code <= 4999));

module.exports = { CloseCode, SocketEvent, SocketLimit, isSendableCloseCode };
