'use strict';
// What the host may ask of a guest, besides a call of a stub. src/engine/direct_calls.h is a
// shortcut to some of these, and test/calls/direct-calls.test.js holds it to the same results.
const { threadError } = require('../rpc/errors');
const { ObjectPrototype, apply, errorClasses, hasOwn } = require('../rpc/intrinsics');
const { listExports, main, withExports } = require('./base/exports');
const native = require('./base/native');

const host = () => require('./base/host').host;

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

/** @param {Record<string, any>} exports */
const hasHandlers = (exports) => main.isModule && exports.default !== undefined && exports.default !== null;

/**
 * @param {string} name
 * @param {any[]} args And last, the id under which the host takes an early outcome.
 */
function callExportOrHandler(name, ...args) {
  const id = args[args.length - 1];
  args.length--;
  return withExports((/** @type {Record<string, any>} */ exports) => {
    const isExport = hasOwn(exports, name) && typeof exports[name] === 'function';
    // A CommonJS module's functions are both. They are handlers only if it serves requests.
    const isHandler = isExport ? exports[name] === exports.default?.[name] && typeof exports.default.fetch === 'function' : !(name in ObjectPrototype);
    const handler = isHandler ? exports.default?.[name] : undefined;
    if (typeof handler === 'function') return require('./web/other-handlers').callHandler(id, exports.default, handler, args, main.env);
    if (isExport) return apply(exports[name], undefined, args);
    throw threadError('RPC_UNKNOWN_EXPORT', `There is no exported function '${name}', and the default export has no such method`, errorClasses.TypeError);
  });
}

/** @type {import('../rpc/peer').Service['run']} */
const fetch = (id, method, url, headers, content) =>
  withExports(() => require('./web/fetch-handler').serve(id, method, url, headers, content));

// Waits for the exports as fetch() does, so that an abort cannot overtake its request.
/** @type {import('../rpc/peer').Service['run']} */
const abortFetch = (id, reason) => withExports(() => require('./web/fetch-handler').abort(id, reason));

/**
 * @param {string} source
 * @param {[filename: string, lineOffset: number, columnOffset: number]} origin
 * @param {unknown[]} values
 */
function runBody(source, origin, ...values) {
  return apply(/** @type {Function} */ (native.compileCommonJs(source, origin[0], false, origin[1], origin[2])), undefined, values);
}

/** In the order of GuestService. @type {import('../rpc/peer').Service[]} */
const services = [
  { run: callExport, givesData: false },
  { run: fetch, givesData: true },
  { run: abortFetch, givesData: true },
  { run: () => host().tableSizes(), givesData: true },
  { run: listExports, givesData: false },
  { run: (source, filename, lineOffset, columnOffset) => native.runScript(source, filename, lineOffset, columnOffset), givesData: true },
  { run: runBody, givesData: true },
  { run: () => withExports(hasHandlers), givesData: true },
  { run: callExportOrHandler, givesData: false },
];

module.exports = { services };
