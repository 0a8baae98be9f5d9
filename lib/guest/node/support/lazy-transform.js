'use strict';
// A base for classes that are streams but are mostly not used as one, such as a hash. Node's streams are loaded,
// and the object becomes one, only when something asks for a member that the class itself lacks.

const loadTransform = () => require('../stream/index').Transform;

/** Each object's options, until it becomes a stream. @type {WeakMap<object, object>} */
const options = new WeakMap();

/** @this {any} @param {object} [streamOptions] */
function LazyTransform(streamOptions) {
  if (streamOptions) options.set(this, streamOptions);
}

/** Takes the proxy out of the chain. */
function link() {
  const { prototype } = loadTransform();
  Object.setPrototypeOf(LazyTransform.prototype, prototype);
  return prototype;
}

for (const name of ['_readableState', '_writableState']) {
  Object.defineProperty(LazyTransform.prototype, name, {
    configurable: true,
    get() {
      for (const state of ['_readableState', '_writableState']) Object.defineProperty(this, state, { value: undefined, writable: true, configurable: true });
      link();
      loadTransform().call(this, options.get(this));
      return this[name];
    },
    set(value) {
      Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
    },
  });
}

Object.setPrototypeOf(LazyTransform.prototype, new Proxy({}, {
  get: (_, key, receiver) => Reflect.get(link(), key, receiver),
  set: (_, key, value, receiver) => Reflect.set(link(), key, value, receiver),
  has: (_, key) => key in link(),
  getPrototypeOf: link,
}));

module.exports = { LazyTransform: /** @type {any} */ (LazyTransform), loadTransform };
