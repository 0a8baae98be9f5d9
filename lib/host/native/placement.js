'use strict';
// Applies the environment's CPU pins as the library loads. A new thread
// inherits its creator's pin, so the rest of this file keeps the main thread's
// from spreading.
const { subscribe } = require('node:diagnostics_channel');
const { access } = require('node:fs');
const binding = require('./binding');

if (process.env.NODE_MAIN_THREAD_AFFINITY) {
  // libuv starts its whole pool for the first request.
  access(__filename, () => {});
  // Published as soon as a Worker's thread exists.
  subscribe('worker_threads', () => binding.unpinHeirs());
}

const { problem, processCpus, ownCpus } = binding.place();
if (problem) {
  process.emitWarning(`${problem}. No thread was pinned.`, { type: 'GreenThreadWarning', code: 'GREEN_THREADS_AFFINITY' });
}

module.exports = { processCpus, ownCpus };
