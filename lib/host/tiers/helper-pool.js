'use strict';
// This host's pool of helper processes. The core starts and chooses them (src/core/process/helper_pool.h).
const { join } = require('node:path');
const { loadBinary } = require('../native/binary');
const binding = require('../native/binding');
const { whenReady } = require('../native/readiness');
const { coded, statusError, threadError } = require('../../rpc/errors');

/** @type {object | undefined} */
let pool;

/** Throws if this process cannot start helpers, or may not. */
function helperPool() {
  if (!binding.hasHelpers) throw threadError('UNSUPPORTED', 'Helper processes need Linux on x64 or arm64');
  if (process.permission?.has('child') === false) {
    throw coded('ERR_ACCESS_DENIED', 'A helper process needs the permission that --allow-child-process gives');
  }
  if (pool) return pool;
  const made = binding.newHelperPool(process.execPath, join(__dirname, 'helper-main.js'), loadBinary().path);
  if (typeof made === 'number') throw statusError(made);
  return (pool = made);
}

/** @param {number} size */
async function keepHelpersWarm(size) {
  // Keeping none needs no support and no permission.
  const helpers = size ? helperPool() : pool;
  if (helpers) await whenReady((id) => binding.resizeWarmHelpers(id, size, helpers));
}

module.exports = { helperPool, keepHelpersWarm };
