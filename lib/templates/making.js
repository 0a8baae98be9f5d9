'use strict';
// Starts the guests that make a template, one after another. src/core/guest/template.h says what each does.
const binding = require('../host/native/binding');
const { afterRunningTime } = require('../host/native/running-time');
const { Origin } = require('../host/api/origin');
const { GreenThread, connectionOf } = require('../green-thread');
const { Outcome, Role } = require('./protocol');
const { Standby } = require('./standby');
const { statusError, threadError } = require('../rpc/errors');
const { isThenable } = require('../rpc/peer');
const { HostService, Status } = require('../rpc/protocol');

/** @typedef {import('../host/api/options').Settings} Settings */

/** @type {Record<number, string>} */
const NOT_IDLE = {
  [Outcome.TIMERS]: 'leaves a timer running. Await it, or clear it',
  [Outcome.PORTS]: 'leaves a MessagePort open. Close it, or make it in a function',
  [Outcome.STUCK]: 'awaits a promise that nothing can settle',
};

/** Nobody has a handle to these guests, so nothing else would end one that waits for ever. */
const PATIENCE_MS = 60_000;

/**
 * @param {Settings} settings
 * @param {(seconds: number) => void} giveUp Is called once the guest has had that time, on top of its CPU limit.
 * @returns {() => void} Cancels it.
 */
function limitTime({ limits }, giveUp) {
  const ms = PATIENCE_MS + (limits.cpuMs || limits.taskCpuMs || 0);
  return afterRunningTime(ms, () => giveUp(Math.round(ms / 1000)));
}

/**
 * Has services answer in the order that they were asked, as a recording will. Otherwise a replay would group
 * its questions differently, and find no answers.
 * @param {import('../rpc/peer').Service[]} services
 */
function inOrder(services) {
  /** @type {Promise<unknown> | undefined} */
  let last;
  return services.map(({ run, givesData }) => ({
    givesData,
    run(/** @type {unknown[]} */ ...args) {
      const answer = run(...args);
      if (!last && !isThenable(answer)) return answer;
      return (last = Promise.allSettled([last, answer]).then(() => answer));
    },
  }));
}

/**
 * Runs the source for the first time, as any guest would.
 * @param {object} handle The core's template.
 * @param {string} source
 * @param {Settings} settings
 * @returns {Promise<void>}
 */
function record(handle, source, settings) {
  return new Promise((resolve, reject) => {
    // The global is there for libraries to find, and refuses.
    const services = settings.services.slice();
    delete services[HostService.FETCH];
    const own = { ...settings, env: undefined, scopes: [], reportsUncaught: false, services: inOrder(services), template: handle, role: Role.RECORD };
    const origin = new Origin(own, (outcome) => {
      if (outcome !== Outcome.IDLE) reject(threadError('TEMPLATE_NOT_IDLE', `The top level of the template ${NOT_IDLE[outcome]}`));
      else if (!binding.sealTemplate(/** @type {any} */ (connectionOf(thread).link))) reject(statusError(Status.NO_MEMORY));
      else resolve();
      thread.terminate();
    });
    origin.source = source;
    const thread = new GreenThread(origin);
    const cancelLimit = limitTime(settings, (seconds) => {
      reject(threadError('TEMPLATE_NOT_IDLE', `The top level of the template has not finished in ${seconds} s`));
      thread.terminate();
    });
    thread.on('error', reject).on('exit', () => {
      cancelLimit();
      reject(connectionOf(thread).exitedError());
    });
  });
}

/**
 * Makes a snapshot in the process where these settings put a guest.
 * @param {object} handle
 * @param {Settings} settings
 * @param {Set<Standby>} atWork Holds its guests meanwhile.
 * @returns {Promise<string | undefined>} Why there is none.
 */
async function makeSnapshot(handle, settings, atWork) {
  /** @type {(role: number, wanted: number) => Promise<string | undefined>} */
  const run = (role, wanted) => new Promise((resolve) => {
    /** @param {import('./standby').Ending} ending */
    function end({ outcome, refusal, error }) {
      cancelLimit();
      atWork.delete(guest);
      guest.stop();
      resolve(outcome === wanted ? undefined : refusal ?? `Making the snapshot failed${error ? `: ${error.message}` : ''}`);
    }
    const guest = new Standby({ ...settings, template: handle, role }, end);
    const cancelLimit = limitTime(settings, (seconds) => end({ refusal: `The source did not finish in ${seconds} s when it ran again` }));
    atWork.add(guest);
  });
  try {
    return (await run(Role.SAVE, Outcome.IDLE)) ?? (await run(Role.TRY, Outcome.RESTORED));
  } catch (/** @type {any} */ error) {
    return `Making the snapshot failed: ${error.message}`;
  }
}

module.exports = { makeSnapshot, record };
