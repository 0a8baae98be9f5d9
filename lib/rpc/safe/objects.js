'use strict';
// Operators and Object's functions, in forms that a guest cannot redirect.
const { Promise, apply, define, defineProperty, getOwnPropertyDescriptor, hasOwn, originals, ownKeys } = require('../intrinsics');

// Every function inherits this one, which can be neither written nor deleted.
const hasInstance = (() => {})[originals.hasInstanceSymbol];

/** @type {<T>(value: unknown, Class: abstract new (...args: any[]) => T) => value is T} */
const isInstance = (value, Class) => apply(hasInstance, Class, [value]);

/**
 * For `await`, which hands a promise to its `then` unless its `constructor` is Promise.
 * @template T
 * @param {T} value
 */
function awaitable(value) {
  const found = getOwnPropertyDescriptor(Promise.prototype, 'constructor');
  const isIntact = found && hasOwn(found, 'value') && found.value === Promise;
  // Only if need be: V8 gives up its fast paths for all promises once one has a `constructor`.
  if (!isIntact && isInstance(value, Promise)) define(value, 'constructor', Promise, false);
  return value;
}

/**
 * Copies properties, and accessors as accessors.
 * @param {object} target
 * @param {object} source
 */
function copyMembers(target, source) {
  const names = ownKeys(source);
  for (let i = 0; i < names.length; i++) {
    defineProperty(target, names[i], /** @type {any} */ ({ __proto__: null, ...getOwnPropertyDescriptor(source, names[i]) }));
  }
}

module.exports = { awaitable, copyMembers, isInstance };
