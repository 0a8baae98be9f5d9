'use strict';

/**
 * Gives an object properties that are made when first read, so that a module does not load all that it offers.
 * @template {object} T
 * @param {T} target
 * @param {Record<string, () => unknown>} makers
 */
function defineLazy(target, makers) {
  for (const [name, make] of Object.entries(makers)) {
    /** @param {unknown} value */
    const set = (value) => (Reflect.defineProperty(target, name, { value, writable: true }), value);
    Object.defineProperty(target, name, { enumerable: true, configurable: true, get: () => set(make()), set });
  }
  return target;
}

/**
 * Has a module export some of the web's globals.
 * @template {object} T
 * @param {T} target
 * @param {string} names With spaces between them.
 */
const lazyGlobals = (target, names) => defineLazy(target, Object.fromEntries(names.split(' ').map((name) => [name, () => Reflect.get(globalThis, name)])));

module.exports = { defineLazy, lazyGlobals };
