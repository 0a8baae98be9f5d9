'use strict';
// Runs a guest's source, and serves what the host asks of it.
const { threadError } = require('../rpc/errors');
const { Promise, apply, define, errorClasses, global, hasOwn, keys } = require('../rpc/intrinsics');
const { substitute } = require('../rpc/peer');
const { COMPUTED_EXPORTS, GuestService } = require('../rpc/protocol');
const { host, reportUncaught, services } = require('./host');
const native = require('./native');

let isModule = false;
/** @type {unknown} */
let env;
/** The main module's, once it has run to its end. @type {Record<string, unknown> | undefined} */
let namespace;
/** @type {(() => void)[]} */
const whenLoaded = [];

/**
 * @template T
 * @param {(exports: Record<string, unknown>) => T} use Given the exports; for a script, the globals.
 * @returns {T | Promise<T>}
 */
function withExports(use) {
  if (!isModule || namespace) return use(namespace ?? /** @type {any} */ (global));
  const invocation = native.swapInvocation(0);
  native.swapInvocation(invocation);
  return new Promise((resolve, reject) => {
    define(whenLoaded, whenLoaded.length, () => {
      const outer = native.swapInvocation(invocation);
      try {
        if (!native.isCancelled()) resolve(use(/** @type {any} */ (namespace)));
      } catch (error) {
        reject(error);
      }
      native.swapInvocation(outer);
    });
  });
}

/** @param {Record<string, unknown>} exports */
function copyExports(exports) {
  const copy = {};
  const names = keys(exports);
  // With `then`, it would be taken for a promise.
  for (let i = 0; i < names.length; i++) if (names[i] !== 'then') define(copy, names[i], exports[names[i]]);
  return substitute(copy, true);
}

/**
 * @param {string} name
 * @param {unknown[]} args
 */
function callExport(name, ...args) {
  const found = isModule ? namespace?.[name] : hasOwn(global, name) && /** @type {any} */ (global)[name];
  return typeof found === 'function' ? apply(found, undefined, args) : callWhenLoaded(name, args);
}

/**
 * @param {string} name
 * @param {unknown[]} args
 */
function callWhenLoaded(name, args) {
  return withExports((exports) => {
    if (isModule && typeof exports[name] === 'function') return apply(exports[name], undefined, args);
    const kind = isModule ? 'exported' : 'global';
    throw threadError('RPC_UNKNOWN_EXPORT', `There is no ${kind} function '${name}'`, errorClasses.TypeError);
  });
}

services[GuestService.EXPORTS] = { run: () => withExports(copyExports), givesData: false };
services[GuestService.EVALUATE] = { run: native.runScript, givesData: true };
services[GuestService.CALL_EXPORT] = { run: callExport, givesData: false };
services[GuestService.FETCH] = {
  run: (id, method, url, headers, pullBody) =>
    withExports((exports) => require('./web/fetch-handler').serve(exports, env, id, method, url, headers, pullBody)),
  givesData: true,
};
services[GuestService.ABORT_FETCH] = {
  // It waits as the request does, so that it cannot overtake that.
  run: (id, reason) => withExports(() => require('./web/fetch-handler').abort(id, reason)),
  givesData: true,
};
services[GuestService.TABLE_SIZES] = { run: () => host.tableSizes(), givesData: true };

/** @param {Record<string, unknown>} exports */
function onLoaded(exports) {
  namespace = /** @type {typeof namespace} */ (exports[COMPUTED_EXPORTS]) ?? exports;
  for (let i = 0; i < whenLoaded.length; i++) whenLoaded[i]();
  whenLoaded.length = 0;
}

/**
 * @typedef {object} Startup
 * @property {string} source
 * @property {string} filename
 * @property {boolean} isModule
 * @property {boolean} hasEnv
 * @property {unknown} env
 * @property {boolean} strings
 * @property {boolean} wasm
 * @property {object[]} topics
 */

/** @param {Startup} startup */
function start(startup) {
  ({ isModule, env } = startup);
  if (startup.hasEnv) define(global, 'env', startup.env, false);
  if (!startup.strings || !startup.wasm) native.allowCodeGeneration(startup.strings, startup.wasm);
  if (isModule) require('./modules').runMain(startup.source, startup.filename, onLoaded, reportUncaught);
  else native.runScript(startup.source, startup.filename);
}

module.exports = { start };
