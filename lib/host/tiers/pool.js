'use strict';
const binding = require('../native/binding');
const { keepHelpersWarm } = require('./helper-pool');
const { readIsolateGroup } = require('./isolate-group');
const { whenReady } = require('../native/readiness');
const { readLimits } = require('../validation/resource-limits');
const { ensureStarted, holdingLoop } = require('../native/runtime');
const { knownOptions, number, oneOf } = require('../validation/validate');

/** In the order of gt_image_state. */
const SNAPSHOT_STATES = ['pending', 'small', 'node'];

/**
 * @param {number} size
 * @param {unknown} [options]
 * @returns {Promise<void>}
 */
function setWarmPoolSize(size, options) {
  number('size', size, { max: 1024, integer: true });
  const { resourceLimits, isolateGroup, isolation = 'isolate' } = knownOptions('options', options, 'warmPool');
  const { memory } = readLimits(resourceLimits);
  const group = readIsolateGroup(isolateGroup);
  const keepsHelpers = oneOf('options.isolation', isolation, ['isolate', 'process']) === 'process';
  ensureStarted();
  return holdingLoop(keepsHelpers ? keepHelpersWarm(size) : whenReady((id) => binding.resizeWarmIsolates(id, size, ...memory, group)));
}

function stats() {
  ensureStarted();
  const [slots, busySlots, carriers, isolates, warmIsolates, abandonedIsolates, abandonedBytes, spilledGuests, ...census] = binding.stats();
  const [idle, ready, running, parked, stopping] = census;
  const guests = { idle, ready, running, parked, stopping };
  const snapshot = SNAPSHOT_STATES[binding.snapshotState()];
  return { slots, busySlots, carriers, guests, isolates, warmIsolates, abandonedIsolates, abandonedBytes, spilledGuests, snapshot };
}

module.exports = { setWarmPoolSize, stats };
