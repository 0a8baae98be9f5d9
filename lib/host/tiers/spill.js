'use strict';
// Guests that this process has no room for. The core gives each a helper (src/core/process/spill.h).
const binding = require('../native/binding');
const { helperPool } = require('./helper-pool');
const { warn } = require('../native/runtime');
const { publish } = require('../services/diagnostics');
const { threadError } = require('../../rpc/errors');
const { Status } = require('../../rpc/protocol');

const CAUSES = {
  abandoned: 'too many of its isolates could not be stopped, and hold their memory',
  mappings: 'it is near its limit on memory mappings (vm.max_map_count)',
  'address-space': 'it is near its limit on address space (ulimit -v)',
  isolates: 'it has as many as one process may',
};

/** @typedef {keyof typeof CAUSES} Cause */

let hasWarned = false;

/** @param {Cause} cause */
const noRoom = (cause) => `This process has no room for another isolate: ${CAUSES[cause]}`;

/** @param {Cause} cause */
function helpersFor(cause) {
  try {
    return helperPool();
  } catch (error) {
    throw Object.assign(threadError('CAPACITY', `${noRoom(cause)}. Nor can it start a helper process`), { cause: error });
  }
}

/**
 * @param {number} id
 * @param {import('./isolation').Limits} limits
 */
function spill(id, limits) {
  const cause = binding.lastShortage();
  const link = binding.spill(id, limits.queued, limits.taskCpuMs, limits.cpuMs, undefined, ...limits.memory, helpersFor(cause), limits.template, limits.role, limits.inspect);
  if (link === Status.CAPACITY) throw threadError('CAPACITY', `${noRoom(cause)}. Nor is there room in a helper process, or for another`);
  return { link, cause };
}

/**
 * @param {object} thread
 * @param {string} filename
 * @param {Cause} cause
 */
function reportSpill(thread, filename, cause) {
  if (!hasWarned) {
    const message = `${noRoom(cause)}. New green threads start in helper processes, which cannot share buffers or WebAssembly modules with it.`;
    warn(message, { code: 'GREEN_THREADS_SPILL', cause });
  }
  hasWarned = true;
  publish('spill', { thread, filename, cause });
}

module.exports = { reportSpill, spill };
