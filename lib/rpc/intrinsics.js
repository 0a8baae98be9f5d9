'use strict';
// The built-ins that the runtime relies on, taken before any guest code runs.
// Code that a guest loads uses these and safe/, and never a method lookup, an iterator or a
// spread, since the guest may have replaced what those call. scripts/no-replaceable.js checks that.

const { apply, construct, defineProperty, getOwnPropertyDescriptor, getPrototypeOf, ownKeys, setPrototypeOf } = Reflect;
const { bind, call } = Function.prototype;
const ArrayPrototype = Array.prototype;
const ObjectPrototype = Object.prototype;

/** Turns a method into a function that takes `this` first. @type {(method: Function) => (...args: any[]) => any} */
const uncurry = bind.bind(call);

/**
 * Gives a subclass its own copies of some of its parent's methods.
 * @template {Function} T
 * @param {T} Class
 * @param {string[]} names
 */
function pin(Class, names) {
  for (const name of names) {
    defineProperty(Class.prototype, name, /** @type {any} */ (getOwnPropertyDescriptor(/** @type {object} */ (getPrototypeOf(Class.prototype)), name)));
  }
  return Class;
}

/**
 * Defines a data property, whatever setters the prototypes have.
 * @param {object} object
 * @param {PropertyKey} key
 * @param {unknown} value
 */
function define(object, key, value, enumerable = true) {
  defineProperty(object, key, /** @type {any} */ ({ __proto__: null, value, enumerable, writable: true, configurable: true }));
}

/**
 * @template T
 * @param {T[]} list
 * @param {T} item
 */
function push(list, item) {
  // A guest may have put a setter, or a proxy, behind the list.
  if (getPrototypeOf(ArrayPrototype) !== ObjectPrototype || list.length in list) define(list, list.length, item);
  else list[list.length] = item;
}

/** @type {(() => unknown)[]} */
const putOff = [];

/**
 * Puts off a require() until its first use, which a guest may never make. A host calls loadPutOff() as it
 * loads: after require.cache has been cleared, require() would give it the module of another copy.
 * @template T
 * @param {() => T} load
 * @returns {() => T}
 */
function later(load) {
  /** @type {T | undefined} */
  let loaded;
  const get = () => (loaded ??= load());
  push(putOff, get);
  return get;
}

function loadPutOff() {
  for (let i = 0; i < putOff.length; i++) putOff[i]();
}

const promiseThen = uncurry(Promise.prototype.then);

const lookupGetter = uncurry(/** @type {any} */ (Object.prototype).__lookupGetter__);
const TypedArrayPrototype = /** @type {any} */ (getPrototypeOf(Uint8Array.prototype));

/** @type {typeof Symbol.dispose} */
const disposeSymbol = Symbol.dispose ?? Symbol.for('nodejs.dispose');

/** Those of all the runtime's registries. lib/guest/saving.js replaces them for a time. @type {Record<string, Function>} */
const registryMethods = /** @type {any} */ ({ __proto__: null, register: FinalizationRegistry.prototype.register, unregister: FinalizationRegistry.prototype.unregister });

module.exports = {
  __proto__: null,
  apply,
  construct,
  define,
  defineProperty,
  getOwnPropertyDescriptor,
  getPrototypeOf,
  later,
  loadPutOff,
  ownKeys,
  promiseThen,
  push,
  setPrototypeOf,
  uncurry,
  disposeSymbol,
  asyncDisposeSymbol: Symbol.asyncDispose ?? Symbol.for('nodejs.asyncDispose'),
  asyncIteratorSymbol: Symbol.asyncIterator,
  inspectSymbol: Symbol.for('nodejs.util.inspect.custom'),
  iteratorSymbol: Symbol.iterator,
  toStringTagSymbol: Symbol.toStringTag,
  global: globalThis,
  hasOwn: Object.hasOwn,
  isArray: Array.isArray,
  arrayFrom: Array.from,
  isSafeInteger: Number.isSafeInteger,
  keys: Object.keys,
  values: Object.values,
  now: Date.now,
  parseJson: JSON.parse,
  toJson: JSON.stringify,
  decodeURIComponent,
  captureStackTrace: Error.captureStackTrace,
  lookupGetter,
  indexOf: uncurry(Array.prototype.indexOf),
  indexOfText: uncurry(String.prototype.indexOf),
  lastIndexOfText: uncurry(String.prototype.lastIndexOf),
  sourceOf: uncurry(Function.prototype.toString),
  sliceText: uncurry(String.prototype.slice),
  mapForEach: uncurry(Map.prototype.forEach),
  setForEach: uncurry(Set.prototype.forEach),
  mapSet: uncurry(Map.prototype.set),
  setAdd: uncurry(Set.prototype.add),
  deref: uncurry(WeakRef.prototype.deref),
  /** @type {(value: unknown) => Promise<any>} */
  resolved: Promise.resolve.bind(Promise),
  /** @type {(error: unknown) => Promise<never>} */
  rejected: Promise.reject.bind(Promise),
  ObjectPrototype,
  Intl: globalThis.Intl,
  WebAssembly: /** @type {any} */ (globalThis).WebAssembly,
  Map,
  Promise,
  Proxy,
  Set,
  String,
  WeakRef,
  // Every guest pays for this file, so what few of them need is only taken here. safe/ wraps it.
  originals: {
    ArrayBuffer, BigInt, Int32Array, Number, SharedArrayBuffer, Uint8Array, Uint16Array, encodeURIComponent,
    ceil: Math.ceil,
    clz32: Math.clz32,
    round: Math.round,
    trunc: Math.trunc,
    freeze: Object.freeze,
    isView: ArrayBuffer.isView,
    hasInstanceSymbol: /** @type {typeof Symbol.hasInstance} */ (Symbol.hasInstance),
    toPrimitiveSymbol: Symbol.toPrimitive,
    sort: ArrayPrototype.sort,
    exec: RegExp.prototype.exec,
    charCodeAt: String.prototype.charCodeAt,
    toLowerCase: String.prototype.toLowerCase,
    toUpperCase: String.prototype.toUpperCase,
    bind,
    setBytes: TypedArrayPrototype.set,
    bufferOf: lookupGetter(TypedArrayPrototype, 'buffer'),
    offsetOf: lookupGetter(TypedArrayPrototype, 'byteOffset'),
    sizeOf: lookupGetter(TypedArrayPrototype, 'byteLength'),
    typedArrayName: lookupGetter(TypedArrayPrototype, Symbol.toStringTag),
    dataBuffer: lookupGetter(DataView.prototype, 'buffer'),
    dataOffset: lookupGetter(DataView.prototype, 'byteOffset'),
    dataSize: lookupGetter(DataView.prototype, 'byteLength'),
    bufferSize: lookupGetter(ArrayBuffer.prototype, 'byteLength'),
    sharedSize: lookupGetter(SharedArrayBuffer.prototype, 'byteLength'),
  },
  errorClasses: { __proto__: null, Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError, AggregateError },
  SafeMap: /** @type {MapConstructor} */ (
    pin(class extends Map { constructor() { super(); } }, ['get', 'set', 'has', 'delete', 'clear', 'forEach', 'size'])
  ),
  SafeWeakMap: /** @type {WeakMapConstructor} */ (
    pin(class extends WeakMap { constructor() { super(); } }, ['get', 'set', 'has', 'delete'])
  ),
  registryMethods,
  newRegistry: ((Registry) => (/** @type {(held: any) => void} */ finalize) => {
    const registry = new Registry(finalize);
    setPrototypeOf(registry, registryMethods);
    return registry;
  })(FinalizationRegistry),
};
