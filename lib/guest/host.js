'use strict';
// The guest's end of its connection.
require('./realm');
const { statusError, tooMany } = require('../rpc/errors');
const { apply } = require('../rpc/intrinsics');
const { Peer } = require('../rpc/peer');
const { Flag, Kind, Limit, Status } = require('../rpc/protocol');
const native = require('./native');

/** By GuestService. start.js fills it. @type {import('../rpc/peer').Service[]} */
const services = [];

class HostPeer extends Peer {
  canBlock = true;

  constructor() {
    super(undefined, services);
  }

  /** @type {Peer['startCall']} */
  startCall(target, method, args, pending, flags) {
    if (this.calls.size >= Limit.CALLS) throw tooMany('calls to the host');
    return super.startCall(target, method, args, pending, flags);
  }

  /** @type {(target: number, args: unknown[], method?: number) => unknown} */
  callBlocking(target, args, method = 0) {
    let failed = false;
    let outcome;
    /** @type {import('../rpc/peer').PendingCall} */
    const pending = {
      resolve: (value) => void (outcome = value),
      reject: (error) => void ((failed = true), (outcome = error)),
    };
    const id = this.startCall(target, method, args, pending, Flag.SYNC);
    while (this.calls.has(id)) {
      const status = native.awaitResult();
      if (status !== Status.OK) throw statusError(status);
    }
    if (failed) throw outcome;
    return outcome;
  }
}

const host = new HostPeer();

/**
 * Ends the guest, unless the code that threw belongs to a cancelled call.
 * @param {unknown} error
 */
function reportUncaught(error) {
  if (native.isCancelled()) return;
  try {
    host.sendThrown(Kind.UNCAUGHT, 0, 0, 0, 0, error);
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

module.exports = { callGuest, host, reportUncaught, services };
