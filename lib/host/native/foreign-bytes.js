'use strict';
// Jest and Vitest give their contexts the main context's Uint8Array and ArrayBuffer as globals, while V8
// goes on making the context's own. A guest's bytes must be instances of those that a test can name.
const { types } = require('node:util');

const TypedArray = Object.getPrototypeOf(Int8Array);
/** The prototypes of those globals, by the name of their class. @type {Map<string, object>} */
const foreign = new Map([ArrayBuffer, Uint8Array].filter(({ constructor }) => constructor !== Function).map(({ name, prototype }) => [name, prototype]));
const arrayTypeOf = /** @type {Function} */ (Object.getOwnPropertyDescriptor(TypedArray.prototype, Symbol.toStringTag)?.get);

/**
 * @param {any} object
 * @returns {Iterable<unknown>}
 */
function partsOf(object) {
  if (ArrayBuffer.isView(object)) return [object.buffer];
  if (types.isMap(object)) return [...object.keys(), ...object.values()];
  if (types.isSet(object)) return object;
  if (types.isNativeError(object)) return [object.cause, /** @type {any} */ (object).errors, ...Object.values(object)];
  return Array.isArray(object) || Object.getPrototypeOf(object) === Object.prototype ? Object.values(object) : [];
}

/**
 * Changes, in place, the buffers and views in a value that has just been deserialized.
 * @template T
 * @param {T} value
 */
function adoptBytes(value) {
  if (foreign.size === 0) return value;
  /** @type {Set<any>} */
  const found = new Set();
  found.add(value);
  for (const each of found) {
    // What is of another realm, such as a Buffer that a stub holds, was not deserialized.
    if (typeof each !== 'object' || types.isProxy(each) || !(each instanceof Object)) continue;
    for (const part of partsOf(each)) if (typeof part === 'object') found.add(part);
    const prototype = foreign.get(types.isArrayBuffer(each) ? 'ArrayBuffer' : arrayTypeOf.call(each));
    if (prototype) Object.setPrototypeOf(each, prototype);
  }
  return value;
}

module.exports = { adoptBytes };
