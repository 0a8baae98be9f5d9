'use strict';
// A call to a running tenant sends its arguments at once. One that must wait for a start keeps a copy
// of their data, so that the guest sees the same either way, whatever the caller changes meanwhile.
const { isProxy } = require('node:util').types;
const { lengthen } = require('../rpc/safe/lists');

/** With deep stubs, a method's `this` must be the object itself. @param {PropertyDescriptor} property */
const isData = (property) => 'value' in property && typeof property.value !== 'function';

/**
 * An empty container like `value`, if it is one of plain data.
 * @param {any} value
 */
function emptyLike(value) {
  if (typeof value !== 'object' || value === null || isProxy(value)) return undefined;
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Map.prototype) return new Map();
  if (prototype === Set.prototype) return new Set();
  if (prototype === Date.prototype) return new Date(value);
  if (Array.isArray(value)) return prototype === Array.prototype ? [] : undefined;
  const isPlain = prototype === Object.prototype || prototype === null;
  return isPlain && Object.values(Object.getOwnPropertyDescriptors(value)).every(isData) ? Object.create(prototype) : undefined;
}

/** @param {unknown[]} args */
function holdArguments(args) {
  /** Also the list of work, so that depth takes no stack. @type {Map<any, any>} */
  const copies = new Map();
  const copyOf = (/** @type {unknown} */ value) => {
    const copy = copies.get(value) ?? emptyLike(value);
    if (copy) copies.set(value, copy);
    return copy ?? value;
  };
  const held = args.map(copyOf);
  for (const [original, copy] of copies) {
    if (copy instanceof Map) for (const [key, value] of original) copy.set(copyOf(key), copyOf(value));
    else if (copy instanceof Set) for (const value of original) copy.add(copyOf(value));
    // Defined, since a key may be `__proto__`.
    else for (const key of Object.keys(original)) Object.defineProperty(copy, key, { value: copyOf(original[key]), enumerable: true, writable: true, configurable: true });
    if (Array.isArray(copy)) lengthen(copy, original.length);
  }
  return held;
}

module.exports = { holdArguments };
