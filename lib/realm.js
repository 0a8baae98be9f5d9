'use strict';
// Fits lib/rpc/ to a host.
const { addAbortListener } = require('node:events');
const { types } = require('node:util');
const threads = require('node:worker_threads');
const binding = require('./binding');
const { censor } = require('./host-errors');
const { RefType } = require('./rpc/protocol');
const realm = require('./rpc/realm');
const { isWebValue } = require('./web-values');

/** @type {WeakMap<AbortSignal, AbortController>} */
const controllers = new WeakMap();

/** @type {import('./rpc/realm').SignalTools} */
const signalTools = {
  isSignal: (value) => value instanceof AbortSignal,
  isAborted: (signal) => signal.aborted,
  reasonOf: (signal) => signal.reason,
  // No other listener can stop one that is added this way.
  listen: (signal, listener) => void addAbortListener(signal, listener),
  unlisten: (signal, listener) => signal.removeEventListener('abort', listener),
  create() {
    const controller = new AbortController();
    controllers.set(controller.signal, controller);
    return controller.signal;
  },
  abort: (signal, reason) => controllers.get(signal)?.abort(reason),
};

/**
 * Small Buffers share one ArrayBuffer, and a clone of a view copies all of its
 * buffer: here, whatever else the host has had in a Buffer.
 * @param {ArrayBufferView} view
 */
function isPooled(view) {
  if (!Buffer.isBuffer(view) || !(view.buffer instanceof ArrayBuffer) || view.length === view.buffer.byteLength) return false;
  return /** @type {any} */ (threads).isMarkedAsUntransferable?.(view.buffer) ?? view.buffer.byteLength === Buffer.poolSize;
}

realm.Brand = binding.Brand;
realm.send = binding.send;
realm.clone = (value) => structuredClone(require('./rpc/substitute').substitute(value, false));
realm.newDOMException = (message, name) => new DOMException(message, name);
realm.isDOMException = (value) => value instanceof DOMException;
realm.isUnbranded = (value) => value instanceof AbortSignal || value instanceof DOMException || isWebValue(value);
realm.censor = censor;
realm.signals = () => signalTools;
realm.loadKind = () => {};

realm.typeOf = (value) => {
  if (types.isProxy(value)) return 'proxy';
  if (Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype) return 'other';
  if (value instanceof DOMException) return 'other';
  if (types.isNativeError(value)) return 'error';
  if (types.isMap(value)) return 'map';
  if (types.isSet(value)) return 'set';
  if (ArrayBuffer.isView(value)) return isPooled(value) ? 'pooled' : 'leaf';
  return types.isStringObject(value) ? 'leaf' : 'other';
};

require('./rpc/references').kinds[RefType.DOM_EXCEPTION] = {
  claim: (value) => (value instanceof DOMException ? { describe: () => [RefType.DOM_EXCEPTION, value.message, value.name] } : undefined),
  revive: ([, message, name]) => new DOMException(typeof message === 'string' ? message : '', typeof name === 'string' ? name : 'Error'),
};
require('./rpc/signals');
