'use strict';
// What the host may ask of a guest, besides a call of a stub.
const { threadError } = require('../rpc/errors');
const { apply, errorClasses, hasOwn } = require('../rpc/intrinsics');
const { main, withExports } = require('./base/exports');

/**
 * @param {string} name
 * @param {unknown[]} args
 */
function callExport(name, ...args) {
  return withExports((exports) => {
    const found = hasOwn(exports, name) && exports[name];
    if (typeof found === 'function') return apply(found, undefined, args);
    const kind = main.isModule ? 'exported' : 'global';
    throw threadError('RPC_UNKNOWN_EXPORT', `There is no ${kind} function '${name}'`, errorClasses.TypeError);
  });
}

/** @type {import('../rpc/peer').Service['run']} */
const fetch = (id, method, url, headers, pullBody) =>
  withExports((exports) => require('./web/fetch-handler').serve(exports, main.env, id, method, url, headers, pullBody));

// It waits as the request does, so that it cannot overtake that.
/** @type {import('../rpc/peer').Service['run']} */
const abortFetch = (id, reason) => withExports(() => require('./web/fetch-handler').abort(id, reason));

/** In the order of GuestService. The engine serves the rest. @type {import('../rpc/peer').Service[]} */
const services = [
  { run: callExport, givesData: false },
  { run: fetch, givesData: true },
  { run: abortFetch, givesData: true },
  { run: () => require('./base/host').host.tableSizes(), givesData: true },
];

module.exports = { services };
