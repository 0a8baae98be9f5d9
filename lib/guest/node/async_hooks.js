'use strict';
// The running code's stores are a Map, which is never changed, and which the engine carries into continuations.
const { checkFunction, checkString } = require('./support/errors');
const { unsupported } = require('./support/refusals');
const { getStores, setStores } = require('./support/runtime');
const { runWith } = require('./support/stores');

let lastAsyncId = 1;

class AsyncResource {
  #stores = getStores();
  #id = ++lastAsyncId;

  /** @param {string} type */
  constructor(type) {
    checkString(type, 'type');
  }

  /** @type {AnyFunction} */
  runInAsyncScope(callback, self, ...args) {
    return runWith(this.#stores, callback, self, args);
  }

  /** @type {AnyFunction} */
  bind(callback, self) {
    const resource = this;
    /** @type {AnyFunction} */
    const bound = function bound(...args) {
      return resource.runInAsyncScope(callback, self === undefined ? this : self, ...args);
    };
    return Object.defineProperty(bound, 'length', { value: checkFunction(callback, 'fn').length });
  }

  /** No hook can be listening. */
  emitDestroy() {
    return this;
  }

  asyncId() {
    return this.#id;
  }

  triggerAsyncId() {
    return 0;
  }

  /** @type {AnyFunction} */
  static bind(callback, type, self) {
    return new AsyncResource(type || 'bound-anonymous-fn').bind(callback, self);
  }
}

class AsyncLocalStorage {
  /** Its key among the stores. disable() changes it. */
  #key = {};
  /** @type {unknown} */
  #defaultValue;
  #name;

  constructor({ defaultValue = undefined, name = '' } = {}) {
    this.#defaultValue = defaultValue;
    this.#name = `${name}`;
  }

  get name() {
    return this.#name;
  }

  getStore() {
    const stores = getStores();
    return stores?.has(this.#key) ? stores.get(this.#key) : this.#defaultValue;
  }

  /** @param {unknown} store */
  enterWith(store) {
    setStores(new Map(getStores()).set(this.#key, store));
  }

  /** @type {AnyFunction} */
  run(store, callback, ...args) {
    return runWith(new Map(getStores()).set(this.#key, store), callback, null, args);
  }

  /** @type {AnyFunction} */
  exit(callback, ...args) {
    return this.run(undefined, callback, ...args);
  }

  /** @param {unknown} store */
  withScope(store) {
    const outer = this.getStore();
    this.enterWith(store);
    const dispose = () => this.enterWith(outer);
    return { dispose, [Symbol.dispose]: dispose };
  }

  disable() {
    this.#key = {};
  }

  /** @type {AnyFunction} */
  static bind(callback) {
    return AsyncResource.bind(callback);
  }

  static snapshot() {
    return AsyncResource.bind((/** @type {AnyFunction} */ callback, /** @type {unknown[]} */ ...args) => callback(...args));
  }
}

module.exports = {
  AsyncLocalStorage,
  AsyncResource,
  asyncWrapProviders: Object.freeze({ __proto__: null, NONE: 0 }),
  ...unsupported('async_hooks', 'createHook executionAsyncId triggerAsyncId executionAsyncResource'),
};
