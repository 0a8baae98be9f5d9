'use strict';
// The guest's end of its connection.
const { statusError, tooMany } = require('../../rpc/errors');
const { Peer } = require('../../rpc/peer');
const { Flag, Limit, Status } = require('../../rpc/protocol');
const native = require('./native');
const { main } = require('./exports');

class HostPeer extends Peer {
  canBlock = true;

  constructor() {
    super(undefined);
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
    /** @type {import('../../rpc/peer').PendingCall} */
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

function newHost() {
  const host = new HostPeer();
  if (main.listed) host.stubs.exportAll(main.listed, main.exports);
  return host;
}

module.exports = {
  // Made on first use, since exports are listed faster without it.
  get host() {
    return (main.host ??= newHost());
  },
};
