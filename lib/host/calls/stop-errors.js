'use strict';
// The errors that say why a guest, or one call, was stopped.
const { threadError } = require('../../rpc/errors');
const { Reason } = require('../../rpc/protocol');

/** @type {Record<number, [string, string]>} */
const GUEST_ERRORS = {
  [Reason.UNCAUGHT]: ['UNCAUGHT', 'The green thread threw a value that could not be read'],
  [Reason.CPU_LIMIT]: ['CPU_LIMIT', 'The green thread used up its CPU time (maxCpuTimeMs)'],
  [Reason.TASK_CPU_LIMIT]: ['CPU_LIMIT', 'A task of the green thread used up its CPU time (maxTaskCpuTimeMs)'],
  [Reason.OUT_OF_MEMORY]: ['OUT_OF_MEMORY', 'The green thread ran out of memory. If it needs more, raise resourceLimits.maxMemoryMb, which is 512 by default'],
  [Reason.TOTAL_MEMORY]: [
    'OUT_OF_MEMORY',
    'All green threads together passed the total memory limit, and this one held the most. setTotalMemoryLimit() changes the limit',
  ],
  [Reason.STALLED]: ['STALLED', 'The green thread was terminated for stalling the pool'],
  [Reason.CRASHED]: ['CRASHED', 'The isolate or process that the green thread ran in was lost'],
  [Reason.INTERRUPTED]: ['INTERRUPTED', 'A call was cancelled while it evaluated a module, which the green thread cannot survive'],
  [Reason.CAPACITY]: ['CAPACITY', 'The helper process has no room for another isolate'],
};

/**
 * @param {Error} error
 * @param {unknown} where The guest's stack, as src/engine/isolate.cc writes it.
 */
function locate(error, where) {
  const frames = typeof where === 'string' ? where.split('\n').filter((line) => line && !line.includes('green-threads:')) : [];
  error.stack = [`${error.name}: ${error.message}`, ...frames].join('\n');
  return error;
}

/** @type {(code: string, failure: unknown) => Error} */
const notStartedError = (code, failure) => locate(threadError(code, `A helper process could not start: ${failure}`.trimEnd()), undefined);

/**
 * @param {number} reason
 * @param {unknown} [where]
 * @returns {Error | undefined} Undefined for an end that is no error.
 */
function guestStopError(reason, where) {
  if (reason === Reason.NOT_STARTED) return notStartedError('CRASHED', where);
  const known = GUEST_ERRORS[reason];
  return known && locate(threadError(...known), where);
}

/**
 * @param {number} reason
 * @param {unknown} where
 * @param {number} timeoutMs The call's.
 */
function callStopError(reason, where, timeoutMs) {
  switch (reason) {
    case Reason.TIMEOUT:
      return threadError('TIMEOUT', `The call took longer than ${timeoutMs} ms. The option timeoutMs sets that limit`);
    case Reason.CPU_LIMIT:
      return locate(threadError('CPU_LIMIT', 'The call used up its CPU time (maxCpuTimeMs)'), where);
    case Reason.ORPHANED:
      return locate(threadError('INTERRUPTED', 'The call awaits a promise that a cancelled call seems to have left pending. Start a new green thread'), undefined);
    default:
      return locate(threadError('INTERRUPTED', 'The call was interrupted when another was stopped'), undefined);
  }
}

/** @param {unknown} where */
const leftoverStopError = (where) =>
  locate(threadError('CPU_LIMIT', "A task that a call left running used up that call's CPU time (maxCpuTimeMs), and the call's timers were cleared"), where);

/** @param {number} reason */
const isLimit = (reason) =>
  [Reason.TIMEOUT, Reason.CPU_LIMIT, Reason.TASK_CPU_LIMIT, Reason.OUT_OF_MEMORY, Reason.TOTAL_MEMORY, Reason.STALLED].includes(reason);

module.exports = { callStopError, guestStopError, isLimit, leftoverStopError, notStartedError };
