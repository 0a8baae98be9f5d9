'use strict';
// The `onusage` option of one call.
const { performance } = require('node:perf_hooks');

/** @typedef {(usage: { cpuTimeMs: number, wallTimeMs: number }) => void} OnUsage */

class Meter {
  /** In nanoseconds. */
  cpuTime = 0;
  #startedAt = performance.now();
  #onusage;

  /** @param {OnUsage} onusage */
  constructor(onusage) {
    this.#onusage = onusage;
  }

  report() {
    const onusage = this.#onusage;
    try {
      onusage({ cpuTimeMs: this.cpuTime / 1e6, wallTimeMs: performance.now() - this.#startedAt });
    } catch (error) {
      // As for a listener of an EventTarget: other calls may be settling along with this one.
      process.nextTick(() => {
        throw error;
      });
    }
  }
}

/**
 * For a call that fails before it is sent.
 * @param {{ onusage: OnUsage | undefined }} options
 */
const reportNoUsage = ({ onusage }) => onusage && new Meter(onusage).report();

module.exports = { Meter, reportNoUsage };
