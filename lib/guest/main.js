'use strict';
// Sets up a guest's globals. Every guest pays for this file and those that it
// requires at the top, so all else waits until it is needed.
const { apply, define, defineProperty, disposeSymbol, global, keys } = require('../rpc/intrinsics');
const { lazyGlobals } = require('./globals');
const native = require('./base/native');
const { prepareStackTrace } = require('./base/stack-trace');
const { listExports, start } = require('./base/exports');

/**
 * @param {unknown} value
 * @param {unknown} [transfer]
 */
function postMessage(value, transfer = undefined) {
  require('./messaging/messages').sendMessage(value, transfer);
}

function close() {
  native.close();
}

/**
 * @param {string} name Of a built-in, which this build of Node may lack.
 * @param {string} file Exports it with its guards.
 */
function guardLazily(name, file) {
  if (!(name in global)) return;
  delete (/** @type {any} */ (global)[name]);
  lazyGlobals[name] = file;
}

/** @type {Record<string, Function>} */
const firstHooks = /** @type {any} */ ({
  __proto__: null,
  start,
  listExports,
  lazyGlobal: (/** @type {string} */ name) => lazyGlobals[name] && require(lazyGlobals[name])[name],
  nothing() {},
});

/** @param {string} name */
const findHook = (name) => firstHooks[name] ?? (name === 'evaluate' ? native.runScript : /** @type {any} */ (require('./hooks'))[name]);

/**
 * @param {boolean} warm
 * @param {boolean} shared
 */
module.exports = function main(warm, shared) {
  define(global, 'onmessage', null);
  define(global, 'postMessage', postMessage, false);
  define(global, 'close', close, false);
  define(global, 'self', global, false);
  delete (/** @type {any} */ (global).console);
  // Not standard, and Node removes it too.
  delete (/** @type {any} */ (global).Intl?.v8BreakIterator);
  guardLazily('WebAssembly', './guards/wasm');
  guardLazily('Intl', './guards/intl');
  require('./guards/buffers');
  apply(native.defineLazyGlobals, undefined, keys(lazyGlobals));
  // The runtime's frames count against V8's limit of ten, though they are not shown.
  Error.stackTraceLimit = 20;
  define(Error, 'prepareStackTrace', prepareStackTrace, false);
  if (!Symbol.dispose) {
    defineProperty(Symbol, 'dispose', { value: disposeSymbol });
    defineProperty(Symbol, 'asyncDispose', { value: Symbol.for('nodejs.asyncDispose') });
  }
  if (shared) require('./shared-isolate');
  if (warm) require('./warm-up');
  return findHook;
};
