'use strict';
// Starts helper processes, and keeps some ready.
const { join } = require('node:path');
const { loadBinary } = require('../native/binary');
const binding = require('../native/binding');
const { whenReady } = require('../native/readiness');
const { coded, statusError, threadError } = require('../../rpc/errors');
const { Status } = require('../../rpc/protocol');

/** @typedef {{ handle: object, ready: Promise<void> }} Helper */

/** Oldest first, and so the likeliest to be up. @type {Helper[]} */
const warm = [];
let warmSize = 0;

/** @returns {Helper} */
function startHelper() {
  if (!binding.hasHelpers) throw threadError('UNSUPPORTED', 'Helper processes need Linux on x64 or arm64');
  if (process.permission?.has('child') === false) {
    throw coded('ERR_ACCESS_DENIED', 'A helper process needs the permission that --allow-child-process gives');
  }
  /** @type {object | number} */
  let handle = Status.CAPACITY;
  const ready = whenReady((id) => {
    handle = binding.startHelper(process.execPath, join(__dirname, 'helper-main.js'), loadBinary().path, id);
    return typeof handle === 'number' ? handle : Status.OK;
  });
  // Its guests hear of a failure for themselves.
  ready.catch(() => {});
  if (typeof handle === 'number') throw statusError(handle);
  return { handle, ready };
}

function refill() {
  while (warm.length > warmSize) binding.leaveHelper(/** @type {Helper} */ (warm.pop()).handle);
  while (warm.length < warmSize) warm.push(startHelper());
}

/** @param {number} size */
async function keepHelpersWarm(size) {
  warmSize = size;
  refill();
  // One that is let go before it is up has not failed.
  await Promise.all(warm.map((helper) => helper.ready.catch((error) => (warm.includes(helper) ? Promise.reject(error) : undefined))));
}

/**
 * The caller is its one user.
 * @param {number} memoryLimit
 * @param {boolean} mustBeNew A warm one had died while it waited, and so may the rest have.
 */
function takeHelper(memoryLimit, mustBeNew) {
  const { handle } = (mustBeNew ? undefined : warm.shift()) ?? startHelper();
  binding.limitHelper(handle, memoryLimit);
  try {
    refill();
  } catch {
    // The next guest starts a helper for itself, and hears why that fails.
  }
  return handle;
}

module.exports = { keepHelpersWarm, takeHelper };
