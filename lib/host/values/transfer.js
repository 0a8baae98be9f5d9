'use strict';
// The items of a host's transfer list that need more than the engine gives.
const threads = require('node:worker_threads');
const { claimPort } = require('./port-bridge');
const { cloneError } = require('../../rpc/errors');
const { RefType } = require('../../rpc/protocol');

/** @type {((item: object) => boolean) | undefined} */
const isMarkedAsUntransferable = /** @type {any} */ (threads).isMarkedAsUntransferable;

/** @type {import('../../rpc/realm').Realm['claimTransfer']} */
function claimTransfer(item, outgoing) {
  if (item instanceof threads.MessagePort) {
    claimPort(item, outgoing);
    return true;
  }
  if (isMarkedAsUntransferable?.(item)) throw cloneError('An item in the transfer list is marked as untransferable');
  if (isMarkedAsUntransferable || !(item instanceof ArrayBuffer) || item.byteLength !== Buffer.poolSize) return false;
  // Node.js 20 does not say whether this is the pool that small Buffers share. So
  // it is copied, and Node detaches it only if it may.
  outgoing.add(item, {
    describe: () => [RefType.NOTHING],
    commit: () => void structuredClone(undefined, { transfer: [item] }),
  });
  return true;
}

module.exports = { claimTransfer };
