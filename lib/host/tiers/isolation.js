'use strict';
// The `isolation` option: where a guest lives.
const binding = require('../native/binding');
const { helperPool } = require('./helper-pool');
const { spill } = require('./spill');
const { readLimits } = require('../validation/resource-limits');
const { invalidType, invalidValue, statusError } = require('../../rpc/errors');
const { Status } = require('../../rpc/protocol');
const { knownOptions } = require('../validation/validate');

/** The core's template, what the guest is to it, and its inspect mode. @typedef {{ template?: object, role?: number, inspect?: number }} FromTemplate */
/** @typedef {import('../validation/resource-limits').Limits & FromTemplate} Limits */
/** @typedef {import('../native/binding').Link | number} Spawned A link, or else a Status. */

/**
 * @typedef {object} Tier
 * @property {'isolate' | 'shared-isolate' | 'process' | 'shared-process'} name
 * @property {boolean} [spills] A guest that it has no room for starts in a helper.
 * @property {(id: number, limits: Limits, group: object | undefined) => Spawned} spawn
 * @property {object} [sharedIsolate] The SharedIsolate, if it is one. Its guests run one at a time.
 * @property {Record<string, number>} [resourceLimits] Those of a SharedIsolate or SharedProcess, as given.
 * @property {Tier} [inspected] Where a guest that can be debugged goes instead.
 * @property {Limits['memory']} [memory] The limits that its guests share, in place of their own.
 */

/** @type {WeakMap<object, Tier>} */
const tierOf = new WeakMap();

/**
 * @param {object | undefined} shared A shared isolate.
 * @param {number} id
 * @param {Limits} limits
 * @param {object} [group]
 */
const spawnInIsolate = (shared, id, limits, group) =>
  binding.spawn(id, limits.queued, limits.taskCpuMs, limits.cpuMs, shared, ...limits.memory, group, limits.template, limits.role, limits.inspect);

/**
 * @param {object | undefined} shared A shared helper.
 * @param {number} id
 * @param {Limits} limits
 */
const spawnInHelper = (shared, id, limits) =>
  binding.spawnInHelper(id, limits.queued, limits.taskCpuMs, limits.cpuMs, shared, ...limits.memory, helperPool(), limits.template, limits.role, limits.inspect);

/**
 * A guest that sets no CPU limits takes those of its SharedIsolate or SharedProcess.
 * @param {Limits} own
 * @param {Limits} shared
 */
const withCpuDefaults = (own, shared) => ({ ...own, taskCpuMs: own.taskCpuMs || shared.taskCpuMs, cpuMs: own.cpuMs || shared.cpuMs });

class SharedIsolate {
  /** @param {unknown} [options] */
  constructor(options) {
    const { resourceLimits } = knownOptions('options', options, 'sharedTier');
    const shared = readLimits(resourceLimits);
    /** Made on first use, and again once it takes no more guests. @type {object | undefined} */
    let isolate;
    /** @type {Tier['spawn']} */
    const spawn = (id, own) => {
      const limits = withCpuDefaults(own, shared);
      const link = isolate ? spawnInIsolate(isolate, id, limits) : Status.CLOSED;
      if (link !== Status.CLOSED) return link;
      const made = binding.newSharedIsolate(...shared.memory, undefined);
      return typeof made === 'number' ? made : spawnInIsolate((isolate = made), id, limits);
    };
    // A pause would stop all who share the isolate, and a debugger would see their heap.
    /** @type {Tier} */
    const inspected = { name: 'isolate', spawn: (id, own) => spawnInIsolate(undefined, id, { ...withCpuDefaults(own, shared), memory: shared.memory }) };
    tierOf.set(this, { name: 'shared-isolate', spawn, inspected, sharedIsolate: this, memory: shared.memory, resourceLimits: { ...resourceLimits } });
  }
}

class SharedProcess {
  /** @param {unknown} [options] */
  constructor(options) {
    const { resourceLimits } = knownOptions('options', options, 'sharedTier');
    const shared = readLimits(resourceLimits);
    const helper = binding.newSharedHelper(shared.helperMemory);
    if (typeof helper === 'number') throw statusError(helper);
    /** @type {Tier['spawn']} */
    const spawn = (id, own) => spawnInHelper(helper, id, withCpuDefaults(own, shared));
    tierOf.set(this, { name: 'shared-process', spawn, resourceLimits: { ...resourceLimits } });
  }
}

/** @type {Tier} */
const ownIsolate = { name: 'isolate', spawn: (id, limits, group) => spawnInIsolate(undefined, id, limits, group) };

/** @type {Tier} */
const unstated = { ...ownIsolate, spills: true };

/** @type {Tier} */
const ownProcess = { name: 'process', spawn: (id, limits) => spawnInHelper(undefined, id, limits) };

/**
 * @param {Record<string, any>} options A GreenThread's.
 * @param {Limits} limits
 * @returns {Tier}
 */
function readIsolation({ isolation, isolateGroup = 'default' }, limits) {
  // An isolate group is of this process.
  if (isolation === undefined) return isolateGroup === 'default' ? unstated : ownIsolate;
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

/** @param {any} isolation */
const sharedLimitsOf = (isolation) => tierOf.get(isolation)?.resourceLimits;

/** @typedef {{ id: number, link: import('../native/binding').Link, isolation: Tier['name'], isInspected: boolean, spillCause?: import('./spill').Cause }} Placed */

/**
 * Starts a guest, and says where it runs.
 * @param {number} id
 * @param {{ tier: Tier, limits: Limits, group: object | undefined } & FromTemplate} settings
 * @returns {Placed}
 */
function place(id, { tier, limits, group, template, role, inspect }) {
  // The guests that make a template, or wait in its pool, are nobody's to debug.
  const isInspected = Boolean(inspect && !role);
  if (template) limits = { ...limits, template, role };
  if (isInspected) [tier, limits] = [tier.inspected ?? tier, { ...limits, inspect }];
  const asked = tier.spawn(id, limits, group);
  const spilled = asked === Status.CAPACITY && tier.spills ? spill(id, limits) : undefined;
  const link = spilled?.link ?? asked;
  if (typeof link === 'number') throw statusError(link === Status.CLOSED ? Status.CAPACITY : link);
  return { id, link, isolation: spilled ? 'shared-process' : tier.name, isInspected, spillCause: spilled?.cause };
}

module.exports = { SharedIsolate, SharedProcess, place, readIsolation, sharedLimitsOf };
