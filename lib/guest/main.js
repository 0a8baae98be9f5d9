'use strict';
// Sets up a guest's globals, and routes the frames that reach it.
const { host, reportUncaught } = require('./host');
const { cloneError, statusError } = require('../rpc/errors');
const { apply, define, defineProperty, disposeSymbol, global, keys } = require('../rpc/intrinsics');
const { codecHooks, sendData, toTransferList } = require('../rpc/outgoing');
const { Flag, Kind, Status } = require('../rpc/protocol');
const { lazyGlobals } = require('./globals');
const native = require('./native');
const { prepareStackTrace } = require('./realm');
const { start } = require('./start');

/** @type {(name: string) => boolean} */
let isLoaded;

/**
 * @param {unknown} value
 * @param {unknown} [transfer]
 */
function postMessage(value, transfer = undefined) {
  const status = sendData(undefined, Kind.MESSAGE, 0, 0, 0, value, toTransferList(transfer));
  if (status !== Status.OK && status !== Status.CLOSED) throw statusError(status);
}

function close() {
  native.close();
}

/**
 * @param {string} name
 * @param {unknown[]} args
 */
function callHandler(name, args) {
  const handler = /** @type {any} */ (global)[name];
  if (typeof handler === 'function') apply(handler, global, args);
}

const waitsForHost = () => host.calls.size > 0 || (isLoaded('rpc/channel.js') && require('../rpc/channel').hasWaitingPuts());

/**
 * @param {number} kind
 * @param {number} flags
 * @param {number} id
 * @param {number} target
 * @param {number} detail
 * @param {number} invocation
 * @param {any} value
 * @param {object[] | undefined} references
 */
function dispatch(kind, flags, id, target, detail, invocation, value, references) {
  // The ways in which a guest can send something to itself.
  const mayBeOwn = kind === Kind.ECHO || kind === Kind.PORT_MESSAGE || kind === Kind.CHANNEL_DONE;
  if (mayBeOwn && isLoaded('guest/guards/holdings.js')) require('./guards/holdings').holdCopies(value);
  switch (kind) {
    case Kind.MESSAGE:
      if (flags & Flag.UNREADABLE) throw value;
      return callHandler('onmessage', [
        { data: value, ports: references && isLoaded('guest/ports.js') ? require('./ports').portsAmong(references) : [] },
      ]);
    case Kind.CALL:
      return flags & Flag.CANCELLED ? undefined : host.onCall(id, flags, target, detail, invocation, value);
    case Kind.RESULT:
      // The host's promise was collected, so this one can never settle either.
      return flags & Flag.CANCELLED ? host.calls.delete(id) : host.onResult(id, flags, value);
    case Kind.RELEASE:
      return host.stubs.unexport(target, detail);
    case Kind.ABORT:
      return host.signals.onAbort(target, flags, value);
    case Kind.TIMER:
      return require('./timers').onTimer(id, flags);
    case Kind.CHANNEL_DONE:
      return require('../rpc/channel').onChannelDone(id, flags, detail, value);
    case Kind.PORT_MESSAGE:
    case Kind.PORT_CLOSED:
      return require('./ports').onPortFrame(kind, flags, target, value, references);
    case Kind.ECHO:
      return require('./structured-clone').onEcho(flags, value);
    case Kind.START:
      if (flags & Flag.UNREADABLE) throw value;
      return start(value);
    case Kind.CLOSE:
      return callHandler('onclose', []);
    case Kind.IDLE:
      return waitsForHost() ? undefined : native.close();
    default:
      return undefined;
  }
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

/** @param {{ warm: boolean, shared: boolean, memoryLimit: number, isLoaded: (name: string) => boolean }} setting */
module.exports = function main(setting) {
  ({ isLoaded } = setting);
  define(global, 'onmessage', null);
  define(global, 'postMessage', postMessage, false);
  define(global, 'close', close, false);
  define(global, 'self', global, false);
  delete (/** @type {any} */ (global).console);
  // Not standard, and Node removes it too.
  delete (/** @type {any} */ (global).Intl?.v8BreakIterator);
  guardLazily('WebAssembly', './guards/wasm');
  if (setting.memoryLimit) {
    require('./guards/buffers');
    guardLazily('Intl', './guards/intl');
  }
  apply(native.defineLazyGlobals, undefined, keys(lazyGlobals));
  // The runtime's frames count against V8's limit of ten, though they are not shown.
  Error.stackTraceLimit = 20;
  define(Error, 'prepareStackTrace', prepareStackTrace, false);
  if (!Symbol.dispose) {
    defineProperty(Symbol, 'dispose', { value: disposeSymbol });
    defineProperty(Symbol, 'asyncDispose', { value: Symbol.for('nodejs.asyncDispose') });
  }
  if (setting.shared) require('./shared-isolate');
  if (setting.warm) {
    require('./modules');
    require('../rpc/substitute');
  }

  const { claim, describe, revive } = codecHooks(() => host);
  return [
    dispatch,
    claim,
    describe,
    revive,
    cloneError,
    (/** @type {unknown} */ value) => value,
    reportUncaught,
    (/** @type {string} */ specifier, /** @type {unknown} */ referrer, /** @type {any} */ attributes) =>
      require('./modules').importDynamically(specifier, referrer, attributes),
    (/** @type {string} */ name) => lazyGlobals[name] && require(lazyGlobals[name])[name],
    () => {},
  ];
};
