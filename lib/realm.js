'use strict';
// Fits lib/rpc/ to a host.
const { addAbortListener } = require('node:events');
const { types } = require('node:util');
const binding = require('./binding');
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

realm.Brand = binding.Brand;
realm.send = binding.send;
realm.clone = (value) => structuredClone(value);
realm.newDOMException = (message, name) => new DOMException(message, name);
realm.isDOMException = (value) => value instanceof DOMException;
realm.isUnbranded = (value) => value instanceof AbortSignal || value instanceof DOMException || isWebValue(value);
// A guest learns nothing of the host's files.
realm.outgoingStack = (_, { name, message }) => (message ? `${name}: ${message}` : name);
realm.signals = () => signalTools;
realm.loadKind = () => {};

realm.typeOf = (value) => {
  if (types.isProxy(value)) return 'proxy';
  if (Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype) return 'other';
  if (value instanceof DOMException) return 'other';
  if (types.isNativeError(value)) return 'error';
  if (types.isMap(value)) return 'map';
  if (types.isSet(value)) return 'set';
  return ArrayBuffer.isView(value) || types.isStringObject(value) ? 'leaf' : 'other';
};

require('./rpc/references').kinds[RefType.DOM_EXCEPTION] = {
  claim: (value) => (value instanceof DOMException ? { describe: () => [RefType.DOM_EXCEPTION, value.message, value.name] } : undefined),
  revive: ([, message, name]) => new DOMException(typeof message === 'string' ? message : '', typeof name === 'string' ? name : 'Error'),
};
require('./rpc/signals');
