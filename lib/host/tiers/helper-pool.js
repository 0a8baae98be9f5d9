'use strict';
// This host's pool of helper processes. The core starts and chooses them (src/core/process/helper_pool.h).
const binding = require('../native/binding');
const { definePackageSources } = require('../native/guest-sources');
const { helperCommand, packagedAs } = require('../native/helper-launch');
const { whenReady } = require('../native/readiness');
const { notStartedError } = require('../calls/stop-errors');
const { coded, statusError, threadError } = require('../../rpc/errors');

/** @type {object | undefined} */
let pool;

/** Throws if this process cannot start helpers, or may not. */
function helperPool() {
  if (!binding.hasHelpers) throw threadError('UNSUPPORTED', 'Helper processes need Linux on x64 or arm64');
  const packaged = packagedAs();
  if (packaged) throw threadError('UNSUPPORTED', `Helper processes cannot be used in ${packaged}, where starting Node would run the application again`);
  if (process.permission?.has('child') === false) {
    throw coded('ERR_ACCESS_DENIED', 'A helper process needs the permission that --allow-child-process gives');
  }
  if (pool) return pool;
  try {
    // A helper can read nothing later.
    definePackageSources();
  } catch {
    // The package's folder is gone. Only a guest that needs them fails, as it is made.
  }
  const made = binding.newHelperPool(...helperCommand());
  if (typeof made === 'number') throw statusError(made);
  return (pool = made);
}

/** @param {number} size */
async function keepHelpersWarm(size) {
  // Keeping none needs no support and no permission.
  const helpers = size ? helperPool() : pool;
  if (!helpers) return;
  await whenReady((id) => binding.resizeWarmHelpers(id, size, helpers)).catch((error) => {
    const failure = binding.launchFailure(helpers);
    throw failure ? notStartedError('CAPACITY', failure) : error;
  });
}

module.exports = { helperPool, keepHelpersWarm };
