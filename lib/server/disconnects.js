'use strict';
// Tells an exchange that its client has left.

/** @typedef {import('./request-head').Incoming} Incoming */
/** @typedef {import('./response-head').Outgoing} Outgoing */

/** A pipelined response has no socket until its turn, and hears of no close before that. @type {WeakMap<object, Set<() => void>>} */
const queued = new WeakMap();

/**
 * @param {Incoming} req
 * @param {Outgoing} res
 */
const isGone = (req, res) => (res.stream ? res.stream.destroyed || res.stream.closed : res.destroyed || req.socket?.destroyed === true);

/** @param {import('node:net').Socket} socket */
function queueOf(socket) {
  const known = queued.get(socket);
  if (known) return known;
  /** @type {Set<() => void>} */
  const listeners = new Set();
  queued.set(socket, listeners);
  socket.once('close', () => listeners.forEach((listener) => listener()));
  return listeners;
}

/**
 * @param {Incoming} req
 * @param {Outgoing} res
 * @param {{ onClose(): void }} exchange It also hears of a response that has ended well.
 */
function watchClose(req, res, exchange) {
  const onClose = () => exchange.onClose();
  res.on('close', onClose);
  if (res.stream || res.socket) return;
  const listeners = queueOf(req.socket).add(onClose);
  res.once('socket', () => listeners.delete(onClose));
}

module.exports = { isGone, watchClose };
