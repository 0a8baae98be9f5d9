'use strict';

// Why a native service failed.

const { coded } = require('../../rpc/errors');
const { errorClasses } = require('../../rpc/intrinsics');
const { Uint8Array, subarray } = require('../../rpc/safe/bytes');
const services = require('./services');

/** What a service gives when the guest has no room. */
const NO_MEMORY = -2;

const noMemory = () =>
  coded('ERR_MEMORY_ALLOCATION_FAILED', 'Allocation failed: it would pass the memory limit (resourceLimits.maxMemoryMb)', errorClasses.RangeError);

/**
 * V8's own error for a buffer that does not fit has no code.
 * @param {number} size
 */
function allocate(size) {
  try {
    return new Uint8Array(size);
  } catch {
    throw noMemory();
  }
}

/** The library's own words, which may be none. No other service may have run since. */
function lastFailure() {
  const text = new Uint8Array(256);
  return services.readLatin1(subarray(text, 0, services.lastFailure(text)));
}

module.exports = { NO_MEMORY, allocate, lastFailure, noMemory };
