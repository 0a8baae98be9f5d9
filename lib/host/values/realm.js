'use strict';
// A host's implementation of lib/rpc/realm.js.
const { addAbortListener } = require('node:events');
const { types } = require('node:util');
const threads = require('node:worker_threads');
const binding = require('../native/binding');
const { sendFlatCall } = require('../native/flat-calls');
const { ensureStarted } = require('../native/runtime');
const { standInFor } = require('./host-errors');
const { prepare } = require('./host-values');
const { claimTransfer } = require('./transfer');
const { isWebValue } = require('./web-values');

/** @type {WeakMap<AbortSignal, AbortController>} */
const controllers = new WeakMap();

/**
 * Many calls, waits and guests may share a signal. Node warns of many listeners, and walks
 * through them all to add one, so each signal gets only one.
 * @type {WeakMap<AbortSignal, { listeners: Set<() => void>, onAbort: () => void }>}
 */
const watches = new WeakMap();

/** @type {import('../../rpc/realm').SignalTools['listen']} */
function listen(signal, listener) {
  if (watches.get(signal)?.listeners.add(listener)) return;
  const listeners = new Set([listener]);
  const onAbort = () => {
    for (const each of listeners) each();
    watches.delete(signal);
  };
  watches.set(signal, { listeners, onAbort });
  // No other listener can stop one that is added this way.
  addAbortListener(signal, onAbort);
}

/** @type {import('../../rpc/realm').SignalTools['unlisten']} */
function unlisten(signal, listener) {
  const watch = watches.get(signal);
  if (!watch?.listeners.delete(listener) || watch.listeners.size) return;
  watches.delete(signal);
  signal.removeEventListener('abort', watch.onAbort);
}

/** @type {import('../../rpc/realm').SignalTools} */
const signalTools = {
  isSignal: (value) => value instanceof AbortSignal,
  isAborted: (signal) => signal.aborted,
  reasonOf: (signal) => signal.reason,
  listen,
  unlisten,
  watchListeners: undefined,
  create() {
    const controller = new AbortController();
    controllers.set(controller.signal, controller);
    return controller.signal;
  },
  abort: (signal, reason) => controllers.get(signal)?.abort(reason),
};

/** @type {((object: object) => void) | undefined} */
const markAsUncloneable = /** @type {any} */ (threads).markAsUncloneable;

/**
 * Since version 22, Node's own ports would clone a branded object as its own data, such as a
 * Channel as an empty object.
 */
class Brand extends binding.Brand {
  constructor() {
    super();
    markAsUncloneable?.(this);
  }
}

/** @type {import('../../rpc/realm').Realm['typeOf']} */
function typeOf(value) {
  if (ArrayBuffer.isView(value)) return 'bytes';
  if (types.isProxy(value)) return 'proxy';
  if (Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype) return 'other';
  if (value instanceof DOMException) return 'other';
  const type = binding.typeOf(value);
  return type === 'leaf' && types.isArrayBuffer(value) ? 'bytes' : type;
}

/** @param {import('../../rpc/realm').Realm} realm */
function fillRealm(realm) {
  realm.Brand = Brand;
  realm.send = binding.send;
  realm.sendFlatCall = sendFlatCall;
  realm.typeOf = typeOf;
  realm.newDOMException = (message, name) => new DOMException(message, name);
  realm.isDOMException = (value) => value instanceof DOMException;
  realm.isUnbranded = (value) => value instanceof AbortSignal || value instanceof DOMException || isWebValue(value);
  realm.trimStack = (stack) => stack;
  realm.adoptBuffer = (view, isSure) => void (isSure && types.isUint8Array(view) && Object.setPrototypeOf(view, Buffer.prototype));
  realm.signals = () => signalTools;
  realm.loadKind = () => {};
  realm.prepare = realm.walk = prepare;
  realm.standInFor = standInFor;
  realm.claimTransfer = claimTransfer;
  // A host packs only stand-ins, and standInFor() has checked and copied what they hold.
  realm.newErrorData = () => ({ of: (value) => value, losses: 0 });
  // A getter that starts the core, since a Channel may be made before any guest.
  Object.defineProperty(realm, 'ownLink', { get: ensureStarted });
}

module.exports = { fillRealm };
