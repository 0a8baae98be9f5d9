'use strict';
// The process-wide settings for guests that will not stop, will not share, or hold too much.
const binding = require('../native/binding');
const { Reason } = require('../../rpc/protocol');
const { ensureStarted } = require('../native/runtime');
const { knownOptions, number, oneOf, optional } = require('../validation/validate');

/** @type {Function | undefined} */
let onstall;

/** @param {unknown} [options] */
function setUnresponsiveTimeouts(options) {
  const { gracePeriodMs = 1000, abortTimeoutMs = Infinity } = knownOptions('options', options, 'unresponsive');
  number('options.gracePeriodMs', gracePeriodMs);
  number('options.abortTimeoutMs', abortTimeoutMs);
  ensureStarted();
  binding.setTimeouts(gracePeriodMs, abortTimeoutMs);
}

/** @param {unknown} [options] */
function setStallPolicy(options) {
  const policy = knownOptions('options', options, 'stallPolicy');
  const { timeoutMs = 0, extraThreads = 0, fallbackAction = 'terminate' } = policy;
  number('options.timeoutMs', timeoutMs);
  number('options.extraThreads', extraThreads, { max: 1024, integer: true });
  oneOf('options.fallbackAction', fallbackAction, ['terminate', 'none']);
  onstall = optional('options.onstall', policy.onstall, 'function');
  ensureStarted();
  binding.setStallPolicy(timeoutMs, extraThreads, fallbackAction === 'terminate');
}

/** @param {number} mb */
function setTotalMemoryLimit(mb) {
  number('mb', mb);
  ensureStarted();
  binding.setTotalMemoryLimit(mb === Infinity ? 0 : Math.ceil(Math.min(mb, 2 ** 30) * 2 ** 20));
}

/**
 * @param {import('node:events').EventEmitter} greenThread
 * @param {import('../native/binding').Link} link
 * @param {number} runningMs
 */
function reportStall(greenThread, link, runningMs) {
  const stall = {
    greenThread,
    reason: 'pool',
    runningMs,
    extend: (/** @type {number} */ ms) => binding.postponeStall(link, number('ms', ms)),
    terminate: () => binding.stop(link, Reason.STALLED),
  };
  if (greenThread.emit('stall', stall)) return;
  if (onstall) onstall(stall);
  else binding.postponeStall(link, 0);
}

module.exports = { reportStall, setStallPolicy, setTotalMemoryLimit, setUnresponsiveTimeouts };
