'use strict';
// Applies the environment's CPU pins.
const { subscribe } = require('node:diagnostics_channel');
const { access } = require('node:fs');
const binding = require('./binding');

/** @type {{ processCpus: number, ownCpus: number } | undefined} */
let cpus;

/** A new thread inherits its creator's pin, and the main thread's must not spread that way. */
function keepPinToMainThread() {
  // The first request starts all of libuv's pool, while this thread is not pinned yet.
  access(__filename, () => {});
  // Node publishes on this channel as soon as a Worker's thread exists. A closure would keep this copy of the package loaded.
  subscribe('worker_threads', binding.unpinHeirs);
}

/** Only the first call pins. Gives how many CPUs the process has, and how many of them are for guests. */
function placeThreads() {
  if (cpus) return cpus;
  if (process.env.NODE_MAIN_THREAD_AFFINITY) keepPinToMainThread();
  const { problem, processCpus, ownCpus } = binding.place();
  if (problem) {
    process.emitWarning(`${problem}. No thread was pinned.`, { type: 'GreenThreadWarning', code: 'GREEN_THREADS_AFFINITY' });
  }
  return (cpus = { processCpus, ownCpus });
}

module.exports = { placeThreads };
