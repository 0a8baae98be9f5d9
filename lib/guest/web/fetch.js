'use strict';
// The global fetch(), which a guest has only if its host gives it the option.
const { Promise, promiseThen } = require('../../rpc/intrinsics');
const { HostService } = require('../../rpc/protocol');
const { host } = require('../base/host');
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
