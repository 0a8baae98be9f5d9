'use strict';
const { knownOptions, number } = require('./validate');

const MB = 2 ** 20;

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
  const limits = knownOptions('options.resourceLimits', value, 'resourceLimits');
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
