'use strict';
// What a guest posts may be something that Node's own ports cannot carry. Their receiver, which may
// be in any thread, then gets a 'messageerror'. So does a guest, for an object of Node's.
const { MessagePort } = require('node:worker_threads');
const { cloneError } = require('../../rpc/errors');

/** @param {object[] | undefined} references Those of a guest's message. */
function checkFitForNode(references) {
  if (references?.some((each) => !(each instanceof MessagePort || each instanceof DOMException))) {
    throw cloneError("A Channel cannot cross a port of Node's. Pass it in a call, or with postMessage() of the thread or the guest");
  }
}

/**
 * A structured clone has no instances of classes, but for Node's own, whose state a copy would lose.
 * @param {object} part Of a message from one of Node's ports.
 * @param {string} shape As lib/rpc/substitute.js names it.
 */
function checkFitForGuest(part, shape) {
  if (shape === 'instance' || part instanceof Blob) throw cloneError("An object of Node's cannot reach a guest over a port");
}

/**
 * Node has no API to cause that event, and emits it for a message that it cannot deserialize. So
 * this posts a Blob that names a class which does not exist.
 * @param {MessagePort} port
 */
function postUnreadable(port) {
  const clone = Object.getOwnPropertySymbols(Blob.prototype).find(({ description }) => description === 'messaging_clone_symbol');
  if (!clone) return;
  const value = () => ({ data: {}, deserializeInfo: 'internal/blob:ValueThatOnlyGreenThreadsCanCarry' });
  try {
    port.postMessage(Object.defineProperty(new Blob([]), clone, { value }));
  } catch {
    // It is closed.
  }
}

module.exports = { checkFitForGuest, checkFitForNode, postUnreadable };
