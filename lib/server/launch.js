'use strict';
// Makes a tenant's guest, with a safe value for each limit that nobody has set.
const { GreenThread } = require('../green-thread');
const { readSource, readThreadOptions } = require('../host/api/options');
const { Origin } = require('../host/api/origin');
const { helperPool } = require('../host/tiers/helper-pool');
const { SharedIsolate, sharedLimitsOf } = require('../host/tiers/isolation');
const { OPTIONS } = require('../host/validation/option-names');
const { optionsOf } = require('../templates/template');
const { CALL_LIMITS, merge } = require('./options');
const { refusals } = require('./refusals');

const MEMORY_MB = 128;
const TASK_CPU_MS = 5000;
const CPU_LIMITS = ['maxTaskCpuTimeMs', 'maxCpuTimeMs'];
const MEMORY_LIMITS = ['maxMemoryMb', 'maxOldGenerationSizeMb', 'maxYoungGenerationSizeMb'];
/** A path that was made from an unknown id leads to no file. */
const NO_FILE = ['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'];

/** @typedef {import('./options').Description} Description */
/** @typedef {{ thread: GreenThread, limits: { timeoutMs: number, maxCpuTimeMs: number, maxBodyBytes: number }, maxInFlight: number, socketLimits: Description['socketLimits'] }} Launched */

/** @param {Record<string, any>} options */
function mayMoveToHelper({ isolation, isolateGroup = 'default' }) {
  if (isolation === 'isolate' || isolateGroup !== 'default') return false;
  try {
    return Boolean(helperPool());
  } catch {
    return false;
  }
}

/** @param {number} limit */
const zeroIfNone = (limit) => (limit === Infinity ? 0 : limit);

/**
 * @param {Record<string, any>} given All that a template, the defaults and `load` have set.
 * @param {number} callCpuMs
 * @param {boolean} sharesMemory
 */
function missingLimits(given, callCpuMs, sharesMemory) {
  /** @type {Record<string, number>} */
  const limits = {};
  if (!sharesMemory && MEMORY_LIMITS.every((name) => given[name] === undefined)) limits.maxMemoryMb = MEMORY_MB;
  // It catches code that belongs to no call. A call's own limit comes first, since that spares the guest.
  if (given.maxTaskCpuTimeMs === undefined && callCpuMs) limits.maxTaskCpuTimeMs = Math.max(TASK_CPU_MS, 2 * callCpuMs);
  return limits;
}

/**
 * @param {Description} description
 * @param {boolean} needsHelper
 */
function optionsFor({ template, options: own, resourceLimits, callLimits }, needsHelper) {
  const base = template ? optionsOf(template) : {};
  const options = { uncaught: base.uncaught ?? 'report', ...own };
  const placement = merge([base, own], ['isolation', 'isolateGroup']);
  const moves = needsHelper && mayMoveToHelper(placement);
  const isInSharedIsolate = placement.isolation instanceof SharedIsolate;
  // The memory limit of a SharedProcess is for all its guests together.
  const shared = merge([sharedLimitsOf(placement.isolation)], isInSharedIsolate ? OPTIONS.resourceLimits.names : CPU_LIMITS);
  /** @type {Record<string, any>} */
  const calls = merge([CALL_LIMITS, base.callLimits, callLimits], Object.keys(CALL_LIMITS));
  const given = merge([shared, base.resourceLimits, resourceLimits], OPTIONS.resourceLimits.names);
  const missing = missingLimits(given, zeroIfNone(calls.maxCpuTimeMs), isInSharedIsolate && !moves);
  // One that leaves a shared tier takes that tier's limits along.
  const limits = { ...(moves ? given : resourceLimits), ...missing };
  return /** @type {Record<string, any>} */ ({
    ...options,
    ...(moves && { isolation: 'process' }),
    callLimits: calls,
    // With none, a template's warm guests can serve.
    resourceLimits: Object.keys(limits).length ? limits : undefined,
  });
}

/**
 * @param {string} id
 * @param {unknown} file
 * @param {Record<string, any>} options
 */
function readFile(id, file, options) {
  try {
    return require('../host/services/packages/main-file').readMainFile(file, options);
  } catch (/** @type {any} */ error) {
    throw NO_FILE.includes(error.code) ? refusals.unknown(id, error) : error;
  }
}

/**
 * Does all that can show a tenant to be absent or ill described, so that no other is evicted for it.
 * @param {string} id
 * @param {Description} description
 * @param {boolean} needsHelper
 * @returns {() => Launched} Starts the guest.
 */
function prepare(id, description, needsHelper) {
  const { source, file, template, maxInFlight, maxBodyBytes, socketLimits } = description;
  const options = optionsFor(description, needsHelper);
  const limits = { timeoutMs: zeroIfNone(options.callLimits.timeoutMs), maxCpuTimeMs: zeroIfNone(options.callLimits.maxCpuTimeMs), maxBodyBytes };
  if (template) return () => ({ thread: template.start(options), limits, maxInFlight, socketLimits });
  // Stacks and warnings then say whose guest it is.
  const filename = `/tenant-${id.replace('/', '-')}.js`;
  const main = file === undefined ? { source, options: { type: 'module', filename, ...options } } : readFile(id, file, options);
  // An Origin lists no exports, which would copy a whole application to the host.
  const origin = new Origin(readThreadOptions(main.options), () => {});
  origin.source = readSource(main.source);
  return () => ({ thread: new GreenThread(origin), limits, maxInFlight, socketLimits });
}

module.exports = { prepare };
