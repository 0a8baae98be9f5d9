'use strict';
// The global fetch(), which a guest has only if its host gives it the option.
const { coded } = require('../../rpc/errors');
const { Promise, promiseThen } = require('../../rpc/intrinsics');
const { HostService } = require('../../rpc/protocol');
const { host } = require('../base/host');
const native = require('../base/native');
const { signalTools } = require('./abort');
const { requireArguments } = require('./idl');
const { Request } = require('./request');

/**
 * @param {unknown} input
 * @param {unknown} [init]
 */
function fetch(input, init = undefined) {
  const count = arguments.length;
  return new Promise((resolve, reject) => {
    requireArguments(count, 1, 'fetch()');
    // An answer would be every guest's, and soon stale. A replay's host would give one.
    if (native.isInPrelude()) throw coded('ERR_ACCESS_DENIED', 'The top level of a template cannot fetch. Do that in a function that its guests call');
    const request = new Request(input, init);
    const { signal } = request;
    // The host's function may ignore the signal.
    const onAbort = () => reject(signalTools.reasonOf(signal));
    if (signalTools.isAborted(signal)) return onAbort();
    signalTools.listen(signal, onAbort);
    /** @type {(settle: (outcome: unknown) => void) => (outcome: unknown) => void} */
    const finish = (settle) => (outcome) => {
      signalTools.unlisten(signal, onAbort);
      settle(outcome);
    };
    return promiseThen(host.call(0, HostService.FETCH, [request]), finish(resolve), finish(reject));
  });
}

module.exports = { fetch };
