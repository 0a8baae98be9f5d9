'use strict';
// The `isolation` option: where a guest lives.
const binding = require('../native/binding');
const { takeHelper } = require('./helper-pool');
const { readLimits } = require('../validation/resource-limits');
const { invalidType, invalidValue } = require('../../rpc/errors');
const { Status } = require('../../rpc/protocol');
const { knownOptions } = require('../validation/validate');

/** @typedef {import('../validation/resource-limits').Limits} Limits */
/** @typedef {import('../native/binding').Link | number} Spawned A link, or else a Status. */

/**
 * @typedef {object} Tier
 * @property {(id: number, limits: Limits, group: object | undefined) => Spawned} spawn
 * @property {object} [sharedIsolate] The same for guests that run one at a time.
 */

/** @type {WeakMap<object, Tier>} */
const tierOf = new WeakMap();

/**
 * @param {import('../native/binding').Binding['spawn']} spawn
 * @param {object | undefined} place
 * @param {number} id
 * @param {Limits} limits
 * @param {object} [group]
 */
const spawnIn = (spawn, place, id, limits, group) => spawn(id, limits.queued, limits.taskCpuMs, limits.cpuMs, place, ...limits.memory, group);

/**
 * A tier whose guests share one place. That is made on first use, and again once it has been lost.
 * @param {import('../native/binding').Binding['spawn']} spawn
 * @param {Limits} shared Its CPU limits are those of guests that set none.
 * @param {(isRetry: boolean) => object | number} makePlace
 * @returns {Tier['spawn']}
 */
function sharing(spawn, shared, makePlace) {
  /** @type {object | undefined} */
  let place;
  return (id, own) => {
    const limits = { ...own, taskCpuMs: own.taskCpuMs || shared.taskCpuMs, cpuMs: own.cpuMs || shared.cpuMs };
    let link = place ? spawnIn(spawn, place, id, limits) : Status.CLOSED;
    for (let tries = 0; link === Status.CLOSED && tries < 2; tries++) {
      const made = makePlace(tries > 0);
      link = typeof made === 'number' ? made : spawnIn(spawn, (place = made), id, limits);
    }
    return link;
  };
}

class SharedIsolate {
  /** @param {unknown} [options] */
  constructor(options) {
    const limits = readLimits(knownOptions('options', options, 'sharedTier').resourceLimits);
    const spawn = sharing(binding.spawn, limits, () => binding.newSharedIsolate(...limits.memory, undefined));
    tierOf.set(this, { spawn, sharedIsolate: this });
  }
}

class SharedProcess {
  /** @param {unknown} [options] */
  constructor(options) {
    const limits = readLimits(knownOptions('options', options, 'sharedTier').resourceLimits);
    tierOf.set(this, { spawn: sharing(binding.spawnInHelper, limits, (isRetry) => takeHelper(limits.helperMemory, isRetry)) });
  }
}

/** @type {Tier} */
const ownIsolate = { spawn: (id, limits, group) => spawnIn(binding.spawn, undefined, id, limits, group) };

/** @type {Tier} */
const ownProcess = {
  spawn(id, limits) {
    // A warm helper may have died while it waited. A new one is given one try.
    for (let tries = 2; ; tries--) {
      const helper = takeHelper(limits.memory[0], tries === 1);
      const link = spawnIn(binding.spawnInHelper, helper, id, limits);
      binding.leaveHelper(helper);
      if (link !== Status.CLOSED || tries === 1) return link;
    }
  },
};

/**
 * @param {Record<string, any>} options A GreenThread's.
 * @param {Limits} limits
 * @returns {Tier}
 */
function readIsolation({ isolation = 'isolate', isolateGroup = 'default' }, limits) {
  if (isolation === 'isolate') return ownIsolate;
  const tier = isolation === 'process' ? ownProcess : tierOf.get(isolation);
  if (!tier) {
    const wanted = "'isolate', 'process', a SharedIsolate or a SharedProcess";
    throw (typeof isolation === 'string' ? invalidValue : invalidType)('options.isolation', wanted, isolation);
  }
  if (isolateGroup !== 'default') throw invalidValue('options.isolateGroup', "'default' with this isolation", isolateGroup);
  if (tier.sharedIsolate && limits.setsMemory) {
    throw invalidValue('options.resourceLimits', "free of memory limits, which are the SharedIsolate's to set", 'a memory limit');
  }
  return tier;
}

module.exports = { SharedIsolate, SharedProcess, readIsolation };
