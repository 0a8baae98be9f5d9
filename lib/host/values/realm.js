'use strict';
// Fits lib/rpc/ to a host.
const { addAbortListener } = require('node:events');
const { types } = require('node:util');
const threads = require('node:worker_threads');
const binding = require('../native/binding');
const { RefType } = require('../../rpc/protocol');
const realm = require('../../rpc/realm');
const { isWebValue } = require('./web-values');

/** @type {WeakMap<AbortSignal, AbortController>} */
const controllers = new WeakMap();

/** @type {import('../../rpc/realm').SignalTools} */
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

/** @type {((object: object) => void) | undefined} */
const markAsUncloneable = /** @type {any} */ (threads).markAsUncloneable;

/**
 * Since version 22, Node's own ports would clone a branded object as its own data, such as a
 * Channel as an empty object.
 */
function Brand() {
  const object = Reflect.construct(binding.Brand, [], /** @type {Function} */ (new.target));
  markAsUncloneable?.(object);
  return object;
}

realm.Brand = /** @type {any} */ (Brand);
realm.send = binding.send;
realm.newDOMException = (message, name) => new DOMException(message, name);
realm.isDOMException = (value) => value instanceof DOMException;
realm.isUnbranded = (value) => value instanceof AbortSignal || value instanceof DOMException || isWebValue(value);
realm.trimStack = (stack) => stack;
realm.adoptBuffer = () => {};
realm.signals = () => signalTools;
realm.loadKind = () => {};

realm.typeOf = (value) => {
  if (ArrayBuffer.isView(value)) return 'bytes';
  if (types.isProxy(value)) return 'proxy';
  if (Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype) return 'other';
  if (value instanceof DOMException) return 'other';
  const type = binding.typeOf(value);
  return type === 'leaf' && types.isArrayBuffer(value) ? 'bytes' : type;
};

const { fieldsOfStandIn, standInFor } = require('./host-errors');
realm.prepare = require('./host-values').prepare;
realm.standInFor = standInFor;
realm.fieldsOfStandIn = fieldsOfStandIn;
// What a stand-in holds has been vetted already.
realm.clone = (value) => value;

require('../../rpc/references').kinds[RefType.DOM_EXCEPTION] = {
  claim: (value) => (value instanceof DOMException ? { describe: () => [RefType.DOM_EXCEPTION, value.message, value.name] } : undefined),
  revive: ([, message, name]) => new DOMException(typeof message === 'string' ? message : '', typeof name === 'string' ? name : 'Error'),
};
require('../../rpc/signals');
