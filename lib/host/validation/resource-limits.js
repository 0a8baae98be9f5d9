'use strict';
const { knownOptions, number } = require('./validate');

const MB = 2 ** 20;
const DEFAULT_MEMORY = 512 * MB;
/** What the default leaves for buffers beside generations that were given a size. */
const LEAST_OFF_HEAP = 256 * MB;

/**
 * Sizes are in bytes, and 0 sets no limit.
 * @typedef {object} Limits
 * @property {number} taskCpuMs
 * @property {number} cpuMs
 * @property {[number, number, number]} memory In all, and for the old and young generations.
 * @property {boolean} setsMemory Some memory limit was asked for.
 * @property {number} helperMemory `maxMemoryMb` with no default, for a helper that many guests share.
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
  const [asked, old, young] = [bytes('maxMemoryMb'), bytes('maxOldGenerationSizeMb'), bytes('maxYoungGenerationSizeMb')];
  const total = limits.maxMemoryMb === undefined ? Math.max(DEFAULT_MEMORY, old + young + LEAST_OFF_HEAP) : asked;
  return {
    taskCpuMs: read('maxTaskCpuTimeMs'),
    cpuMs: read('maxCpuTimeMs'),
    memory: [total, old, young],
    setsMemory: asked + old + young > 0,
    helperMemory: asked,
    queued: bytes('maxQueuedMb', 64) || Number.MAX_SAFE_INTEGER,
  };
}

module.exports = { readLimits };
