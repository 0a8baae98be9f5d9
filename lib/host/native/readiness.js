'use strict';
// Waits for the core to say that a warm pool is full, or cannot be filled.
const { statusError } = require('../../rpc/errors');
const { Status } = require('../../rpc/protocol');

/** @type {Map<number, (status: number) => void>} */
const waiting = new Map();
let lastId = 0;

/** @type {import('./runtime').FrameHandler} */
function onReady(_kind, _flags, id, _target, status) {
  waiting.get(id)?.(status);
  waiting.delete(id);
}

/**
 * @param {(id: number) => number} request Called at once to ask the core, which will answer to `id` if it gives Status.OK.
 * @returns {Promise<void>}
 */
function whenReady(request) {
  return new Promise((resolve, reject) => {
    const id = ++lastId;
    const refusal = request(id);
    if (refusal !== Status.OK) throw statusError(refusal);
    waiting.set(id, (status) => (status === Status.OK ? resolve() : reject(statusError(status))));
  });
}

module.exports = { onReady, whenReady };
