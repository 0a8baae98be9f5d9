'use strict';
const binding = require('./binding');
const { readIsolateGroup } = require('./isolate-group');
const { readLimits } = require('./resource-limits');
const { statusError } = require('./rpc/errors');
const { Kind, Status } = require('./rpc/protocol');
const { ensureStarted, holdLoop, ownHandlers } = require('./runtime');
const { number, optionsObject } = require('./validate');

/** @type {Map<number, (status: number) => void>} */
const resizes = new Map();
let lastResizeId = 0;

ownHandlers[Kind.POOL_READY] = (_kind, _flags, id, _target, status) => resizes.get(id)?.(status);

/**
 * @param {number} size
 * @param {unknown} [options]
 * @returns {Promise<void>}
 */
function setWarmPoolSize(size, options) {
  number('size', size, { max: 1024, integer: true });
  const { resourceLimits, isolateGroup } = optionsObject('options', options);
  const { memory } = readLimits(resourceLimits);
  const group = readIsolateGroup(isolateGroup);
  ensureStarted();
  return new Promise((resolve, reject) => {
    const id = ++lastResizeId;
    const refusal = binding.resizeWarmPool(id, size, ...memory, group);
    if (refusal !== Status.OK) throw statusError(refusal);
    holdLoop(1);
    resizes.set(id, (status) => {
      resizes.delete(id);
      holdLoop(-1);
      if (status === Status.OK) resolve();
      else reject(statusError(status));
    });
  });
}

function stats() {
  ensureStarted();
  const [slots, busySlots, carriers, isolates, warmIsolates, abandonedIsolates, abandonedBytes, ...census] = binding.stats();
  const [idle, ready, running, parked, stopping] = census;
  const guests = { idle, ready, running, parked, stopping };
  return { slots, busySlots, carriers, guests, isolates, warmIsolates, abandonedIsolates, abandonedBytes };
}

module.exports = { setWarmPoolSize, stats };
