'use strict';
// Node's built-in modules, as a guest has them. They are guest code and hold no authority: a guest may replace
// the built-ins that they use, so none of them is given an object of the runtime's. Every guest with
// nodeCompat loads this file, so all else waits until it is needed.
const { defineProperty, global, indexOfText, sliceText } = require('../../rpc/intrinsics');

/** Each has a file of its name. */
const WORKING =
  ' assert assert/strict async_hooks buffer console constants crypto diagnostics_channel events fs fs/promises http https module os path' +
  ' path/posix path/win32 perf_hooks process punycode querystring readline readline/promises stream stream/consumers stream/promises' +
  ' stream/web string_decoder timers timers/promises tty url util util/types zlib ';
/** others.js has these. */
const OTHERS =
  ' _http_agent _http_client _http_common _http_incoming _http_outgoing _http_server _stream_duplex _stream_passthrough _stream_readable' +
  ' _stream_transform _stream_wrap _stream_writable _tls_common _tls_wrap child_process cluster dgram dns dns/promises domain ffi http2 inspector' +
  ' inspector/promises net repl sys tls trace_events v8 vm wasi worker_threads sea sqlite test test/reporters ';
/** These have a folder of their name, with an index.js. */
const FOLDERS = ' assert buffer crypto fs http path readline stream timers util zlib ';

/** @type {(list: string, name: string) => boolean} */
const isIn = (list, name) => indexOfText(name, ' ') < 0 && indexOfText(list, ` ${name} `) >= 0;

/** @param {string} name */
const withoutScheme = (name) => (sliceText(name, 0, 5) === 'node:' ? sliceText(name, 5) : name);

/** @param {string} name With or without `node:`, even one that Node knows only with it. */
const isBuiltin = (name) => isIn(WORKING, withoutScheme(name)) || isIn(OTHERS, withoutScheme(name));

/**
 * @param {string} name One that isBuiltin() accepts.
 * @returns {any} Its CommonJS exports.
 */
function loadBuiltin(name) {
  const bare = withoutScheme(name);
  if (!isIn(WORKING, bare)) return require('./others').loadOther(bare, loadBuiltin);
  return require(isIn(FOLDERS, bare) ? `./${bare}/index` : `./${bare}`);
}

/**
 * An accessor, as in Node, so that a script may declare the name itself.
 * @param {string} name
 * @param {() => unknown} load
 */
function defineLazily(name, load) {
  /** @param {unknown} value */
  const set = (value) => (defineProperty(global, name, /** @type {any} */ ({ __proto__: null, value, writable: true, configurable: true })), value);
  delete (/** @type {any} */ (global)[name]);
  defineProperty(global, name, /** @type {any} */ ({ __proto__: null, configurable: true, get: () => set(load()), set }));
}

/** Node's timers are objects, with methods such as unref(). */
const TIMERS = ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'setImmediate', 'clearImmediate'];

function installGlobals() {
  defineLazily('global', () => global);
  defineLazily('Buffer', () => loadBuiltin('buffer').Buffer);
  defineLazily('process', () => loadBuiltin('process'));
  for (let i = 0; i < TIMERS.length; i++) defineLazily(TIMERS[i], () => loadBuiltin('timers')[TIMERS[i]]);
}

module.exports = { installGlobals, isBuiltin, loadBuiltin, names: WORKING + OTHERS };
