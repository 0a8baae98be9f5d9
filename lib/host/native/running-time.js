'use strict';
// A timer for which a pause of the whole process, or of one guest, does not count.
const { clearTimeout, setTimeout } = require('node:timers');
const binding = require('./binding');

/** Node's timers take no more. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

/**
 * It does not keep the event loop alive.
 * @param {number} ms
 * @param {() => void} onDue
 * @param {import('./binding').Link} [link] That guest's.
 * @returns {() => void} Cancels it.
 */
function afterRunningTime(ms, onDue, link) {
  const due = binding.runningTimeMs(link) + ms;
  /** @param {number} left */
  const wait = (left) => setTimeout(check, Math.min(left, LONGEST_DELAY_MS)).unref();
  let timer = wait(ms);
  function check() {
    const left = due - binding.runningTimeMs(link);
    if (left >= 1) timer = wait(left);
    else onDue();
  }
  return () => clearTimeout(timer);
}

module.exports = { afterRunningTime };
