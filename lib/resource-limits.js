'use strict';
const { warn } = require('./runtime');
const { number, optionsObject } = require('./validate');

const MB = 2 ** 20;
const NAMES = ['maxTaskCpuTimeMs', 'maxCpuTimeMs', 'maxMemoryMb', 'maxOldGenerationSizeMb', 'maxYoungGenerationSizeMb', 'maxQueuedMb'];
const MAX_WARNINGS = 32;

/** @type {Set<string>} */
const warnedOf = new Set();

/**
 * A misspelt limit is no limit. It is no error, so that one object can serve a Worker too.
 * @param {object} limits
 */
function warnOfUnknownKeys(limits) {
  for (const key of Object.keys(limits)) {
    if (NAMES.includes(key) || warnedOf.has(key) || warnedOf.size >= MAX_WARNINGS) continue;
    warnedOf.add(key);
    warn(`resourceLimits.${key} is ignored. The limits are ${NAMES.join(', ')}.`);
  }
}

/**
 * Sizes are in bytes, and 0 sets no limit.
 * @typedef {object} Limits
 * @property {number} taskCpuMs
 * @property {number} cpuMs
 * @property {[number, number, number]} memory In all, and for the old and young generations.
 * @property {number} queued
 */

/**
 * @param {unknown} value
 * @returns {Limits}
 */
function readLimits(value) {
  const limits = optionsObject('options.resourceLimits', value);
  warnOfUnknownKeys(limits);
  /** @type {(name: string, fallback?: number) => number} */
  const read = (name, fallback = 0) => {
    const limit = limits[name] === undefined ? fallback : number(`options.resourceLimits.${name}`, limits[name]);
    return limit === Infinity ? 0 : limit;
  };
  /** @type {typeof read} */
  const bytes = (name, fallback) => Math.ceil(Math.min(read(name, fallback), MB) * MB);
  return {
    taskCpuMs: read('maxTaskCpuTimeMs'),
    cpuMs: read('maxCpuTimeMs'),
    memory: [bytes('maxMemoryMb'), bytes('maxOldGenerationSizeMb'), bytes('maxYoungGenerationSizeMb')],
    queued: bytes('maxQueuedMb', 64) || Number.MAX_SAFE_INTEGER,
  };
}

module.exports = { readLimits };
