'use strict';
// Errors that nothing in the guest could catch.
const { apply } = require('../../rpc/intrinsics');
const { Kind } = require('../../rpc/protocol');
const native = require('./native');

/**
 * Ends the guest, unless the code that threw belongs to a cancelled call.
 * @param {unknown} error
 */
function reportUncaught(error) {
  if (native.isCancelled()) return;
  try {
    require('./host').host.sendThrown(Kind.UNCAUGHT, 0, 0, 0, 0, error);
  } finally {
    native.fail();
  }
}

/**
 * Calls one of the guest's callbacks, where nothing could catch what it throws.
 * @param {Function} callback
 * @param {unknown} self
 * @param {ArrayLike<unknown>} args
 */
function callGuest(callback, self, args) {
  try {
    apply(callback, self, args);
  } catch (error) {
    reportUncaught(error);
  }
}

module.exports = { callGuest, reportUncaught };
