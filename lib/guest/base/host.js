'use strict';
// The guest's end of its connection.
const { statusError, tooMany } = require('../../rpc/errors');
const { Promise, captureStackTrace, promiseThen, resolved } = require('../../rpc/intrinsics');
const { Peer } = require('../../rpc/peer');
const { Flag, Limit, Status } = require('../../rpc/protocol');
const native = require('./native');
const { main } = require('./exports');
const { noteCallSite } = require('./stack-trace');

/**
 * A host's error comes with no frames, and gets those of the code that called.
 * @param {any} error
 */
function throwAtCallSite(error) {
  if (native.typeOf(error) === 'error') captureStackTrace(error);
  throw error;
}

/**
 * Capturing a stack costs more than a call does, so it is done only once one has failed: in a
 * reaction, where V8 lists the async functions that await the call.
 * @this {{ resolve: Function, fail: Function }}
 * @param {unknown} error
 */
function rejectAtCallSite(error) {
  promiseThen(promiseThen(resolved(undefined), () => throwAtCallSite(error)), this.resolve, this.fail);
}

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

  /** @type {Peer['call']} */
  callStub(target, method, args) {
    return new Promise((resolve, fail) => {
      const pending = { resolve, reject: rejectAtCallSite, fail };
      this.startCall(target, method, args, pending);
    });
  }

  /** @type {(target: number, args: unknown[], method?: number) => unknown} */
  callBlocking(target, args, method = 0) {
    let failed = false;
    /** @type {any} */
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
    if (!failed) return outcome;
    if (native.typeOf(outcome) === 'error') noteCallSite(outcome);
    throw outcome;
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
