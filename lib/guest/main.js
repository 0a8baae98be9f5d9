'use strict';
// Sets up a guest's globals, and runs its source. Every guest pays for this file and
// those that it requires at the top, so all else waits until it is needed.
const intrinsics = require('../rpc/intrinsics');
const native = require('./base/native');
const { prepareStackTrace } = require('./base/stack-trace');
const { listExports, main, onLoaded } = require('./base/exports');

const { apply, define, defineProperty, disposeSymbol, global, keys } = intrinsics;

/**
 * Each global that is compiled on first use, and the file that exports it.
 * @type {Record<string, string>}
 */
const lazyGlobals = /** @type {any} */ ({
  __proto__: null,
  console: './base/console',
  queueMicrotask: './base/timers',
  setTimeout: './base/timers',
  setInterval: './base/timers',
  clearTimeout: './base/timers',
  clearInterval: './base/timers',
  setImmediate: './base/timers',
  clearImmediate: './base/timers',
  structuredClone: './base/structured-clone',
  EventTarget: './web/events',
  Event: './web/events',
  addEventListener: './web/events',
  removeEventListener: './web/events',
  dispatchEvent: './web/events',
  MessageEvent: './web/event-classes',
  CustomEvent: './web/event-classes',
  ErrorEvent: './web/event-classes',
  PromiseRejectionEvent: './web/event-classes',
  reportError: './base/uncaught',
  onerror: './base/uncaught',
  onunhandledrejection: './base/uncaught',
  onrejectionhandled: './base/uncaught',
  navigator: './web/navigator',
  Navigator: './web/navigator',
  AbortController: './web/abort',
  AbortSignal: './web/abort',
  DOMException: './web/dom-exception',
  MessageChannel: './messaging/ports',
  MessagePort: './messaging/ports',
  BroadcastChannel: './messaging/broadcast',
  RpcTarget: '../rpc/references',
  Channel: '../rpc/channel',
  select: '../rpc/channel',
  URL: './web/url',
  URLSearchParams: './web/url-search-params',
  URLPattern: './web/url-pattern',
  TextEncoder: './web/text-encoder',
  TextDecoder: './web/text-decoder',
  TextEncoderStream: './web/text-streams',
  TextDecoderStream: './web/text-streams',
  CompressionStream: './web/compression-streams',
  DecompressionStream: './web/compression-streams',
  atob: './web/base64',
  btoa: './web/base64',
  performance: './web/performance',
  Performance: './web/performance',
  PerformanceEntry: './web/performance-entries',
  PerformanceMark: './web/performance-entries',
  PerformanceMeasure: './web/performance-entries',
  PerformanceObserver: './web/performance-observer',
  PerformanceObserverEntryList: './web/performance-observer',
  crypto: './web/crypto',
  Crypto: './web/crypto',
  CryptoKey: './web/subtle/crypto-key',
  SubtleCrypto: './web/subtle/subtle-crypto',
  Blob: './web/blob',
  File: './web/blob',
  FormData: './web/form-data',
  Headers: './web/headers',
  Request: './web/request',
  Response: './web/response',
  WebSocket: './web/sockets/web-socket',
  WebSocketPair: './web/sockets/web-socket',
  CloseEvent: './web/sockets/close-event',
  ReadableStream: './web/streams',
  ReadableStreamDefaultReader: './web/streams',
  ReadableStreamBYOBReader: './web/streams',
  ReadableStreamBYOBRequest: './web/streams',
  ReadableStreamDefaultController: './web/streams',
  ReadableByteStreamController: './web/streams',
  WritableStream: './web/streams',
  WritableStreamDefaultWriter: './web/streams',
  WritableStreamDefaultController: './web/streams',
  TransformStream: './web/streams',
  TransformStreamDefaultController: './web/streams',
  ByteLengthQueuingStrategy: './web/streams',
  CountQueuingStrategy: './web/streams',
});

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
 * @param {'WebAssembly' | 'Intl'} name Of a built-in, which this build of Node may lack.
 * @param {string} file Exports it with its guards.
 */
function guardLazily(name, file) {
  if (!(name in global)) return;
  intrinsics[name] = /** @type {any} */ (global)[name];
  delete (/** @type {any} */ (global)[name]);
  lazyGlobals[name] = file;
  native.defineLazyGlobals(name);
}

function guardLateBuiltIns() {
  // Not standard, and Node removes it too.
  delete (/** @type {any} */ (global).Intl?.v8BreakIterator);
  guardLazily('WebAssembly', './guards/wasm');
  guardLazily('Intl', './guards/intl');
}

/**
 * The part of the set-up that no snapshot can hold. As V8 restores a context it adds built-ins to it,
 * and aborts if one is there already, or if the object that should get it is gone.
 * @param {boolean} shared It shares its isolate with other guests.
 * @param {boolean} warm It will wait in the warm pool.
 */
function finishSetUp(shared, warm) {
  guardLateBuiltIns();
  /* eslint-disable runtime/no-replaceable -- No guest code has run yet. */
  // The class was guarded before it was saved, but V8 has put the original in the global.
  const guarded = SharedArrayBuffer.prototype.constructor;
  if (SharedArrayBuffer !== guarded) {
    delete (/** @type {any} */ (global).SharedArrayBuffer);
    define(global, 'SharedArrayBuffer', guarded, false);
  }
  // The runtime's frames count against V8's limit of ten, though they are not shown.
  Error.stackTraceLimit = 20;
  /* eslint-enable runtime/no-replaceable */
  if (shared) require('./shared-isolate');
  if (warm) require('./warm-up');
}

/**
 * @param {string} source
 * @param {string} url
 * @param {string} format
 * @param {string} computedExports
 */
function runModule(source, url, format, computedExports) {
  const onDone = (/** @type {any} */ namespace) => {
    const finish = () => onLoaded(namespace[computedExports] ?? namespace);
    if (main.beforeLoaded) main.beforeLoaded(finish);
    else finish();
  };
  const onError = (/** @type {unknown} */ error) => require('./base/uncaught').reportFatal(error);
  const { addMain, runAlone } = require('./modules/table');
  try {
    const root = format === 'module' ? addMain(source, url) : format === 'detect' && require('./modules/commonjs').addMainIfModule(source, url);
    if (!root) require('./modules/graph').fetchMain(url, onDone, onError);
    else if (root.requests.length) require('./modules/graph').fetchAndRun(root, onDone, onError);
    else runAlone(root, onDone, onError);
  } catch (error) {
    onError(error);
  }
}

function adoptEarlyBuffers() {
  const buffers = main.earlyBuffers ?? [];
  main.earlyBuffers = undefined;
  for (let i = 0; i < buffers.length; i++) require('../rpc/realm').adoptBuffer(buffers[i], true);
}

/**
 * There is no source if a template has run it. The format is a module's.
 * @typedef {[
 *   source: string | undefined, filename: string, lineOffset: number, columnOffset: number, isModule: boolean, format: string, nodeCompat: boolean,
 *   computedExports: string, hasEnv: boolean, hasFetch: boolean, reportsUncaught: boolean, isDeep: boolean, strings: boolean, wasm: boolean,
 *   env: unknown, topics: object[],
 * ]} Startup
 */

/** @param {Startup} startup */
function start({
  0: source, 1: filename, 2: lineOffset, 3: columnOffset, 4: isModule, 5: format, 6: nodeCompat,
  7: computedExports, 8: hasEnv, 9: hasFetch, 10: reportsUncaught, 11: isDeep, 12: strings, 13: wasm, 14: env,
}) {
  main.isModule = isModule;
  main.env = env;
  main.reportsUncaught = reportsUncaught;
  // A template's guest may differ in this from the one that was saved.
  if (isDeep || main.host?.isDeep) native.mindIterables((require('./base/host').host.isDeep = isDeep));
  if (hasEnv) define(global, 'env', env, false);
  // A template's source may have wrapped it.
  if (hasFetch && !lazyGlobals.fetch) {
    lazyGlobals.fetch = './web/fetch';
    native.defineLazyGlobals('fetch');
  }
  if (!strings || !wasm) native.allowCodeGeneration(strings, wasm);
  if (source === undefined) return adoptEarlyBuffers();
  main.url = filename;
  main.lineOffset = lineOffset;
  main.columnOffset = columnOffset;
  if (nodeCompat) (main.builtins = require('./node/index')).installGlobals();
  adoptEarlyBuffers();
  if (isModule) {
    runModule(source, filename, format, computedExports);
  } else {
    onLoaded(global);
    try {
      native.runScript(source, filename, lineOffset, columnOffset);
    } catch (error) {
      require('./base/uncaught').reportFailedScript(error);
    }
  }
}

/** The hooks of src/engine/codec.h that most guests need. hooks.js has the rest. @type {Record<string, Function>} */
const firstHooks = /** @type {any} */ ({
  __proto__: null,
  finishSetUp,
  start,
  listExports,
  listBuiltIns: () => require('./built-ins').listBuiltIns(lazyGlobals),
  preludeStep: (/** @type {number} */ step) => require('./saving').takeStep(step, lazyGlobals, guardLateBuiltIns),
  lazyGlobal: (/** @type {string} */ name) => lazyGlobals[name] && require(lazyGlobals[name])[name],
  nothing() {},
});

/** @param {string} name */
const findHook = (name) => firstHooks[name] ?? (name === 'evaluate' ? native.runScript : /** @type {any} */ (require('./hooks'))[name]);

/** @param {boolean} warm */
module.exports = function setUp(warm) {
  main.errorEvents = () => require('./web/error-events');
  define(global, 'onmessage', null);
  define(global, 'postMessage', postMessage, false);
  define(global, 'close', close, false);
  define(global, 'self', global, false);
  delete (/** @type {any} */ (global).console);
  require('./guards/buffers');
  apply(native.defineLazyGlobals, undefined, keys(lazyGlobals));
  /* eslint-disable runtime/no-replaceable -- No guest code has run yet. */
  define(Error, 'prepareStackTrace', prepareStackTrace, false);
  if (!Symbol.dispose) {
    defineProperty(Symbol, 'dispose', { value: disposeSymbol });
    defineProperty(Symbol, 'asyncDispose', { value: Symbol.for('nodejs.asyncDispose') });
  }
  /* eslint-enable runtime/no-replaceable */
  if (warm) {
    require('./preload');
    // Each file resolves a name once. In a guest's first task, doing so would wake V8's baseline compiler.
    require('./modules/table');
    require('./hooks').resolveNames();
  }
  return findHook;
};
