'use strict';
// What the other side may reach through a stub: an RpcTarget's methods, a function's properties, and a class's
// constructor. Listing them runs no getter.
const {
  ObjectPrototype, SafeMap, define, getOwnPropertyDescriptor, getPrototypeOf, hasOwn, indexOf, indexOfText, keys, ownKeys, push, sliceText, sourceOf,
} = require('./intrinsics');
const { cloneError } = require('./errors');
const { Limit } = require('./protocol');
const { RpcTarget } = require('./references');

// A stub with `then` would be taken for a promise, and called by whoever resolves one with it.
/** @param {unknown} name */
const isMethodName = (name) => typeof name === 'string' && name.length <= Limit.NAME_LENGTH && name !== 'constructor' && name !== 'then';

/** @param {unknown} name */
const isPropertyName = (name) => isMethodName(name) && name !== 'prototype' && name !== '__proto__';

/**
 * @param {object} object
 * @param {PropertyKey} key
 * @returns {PropertyDescriptor | undefined} Undefined for an accessor.
 */
function dataAt(object, key) {
  const found = getOwnPropertyDescriptor(object, key);
  return found && hasOwn(found, 'value') ? found : undefined;
}

/**
 * @param {object} target
 * @param {(method: Function, number: number) => void} onMethod They are counted from 1.
 */
function listMethods(target, onMethod) {
  /** @type {string[]} */
  const methods = [];
  const seen = new SafeMap();
  let holder = getPrototypeOf(target);
  for (; holder && holder !== RpcTarget.prototype && holder !== ObjectPrototype; holder = getPrototypeOf(holder)) {
    if (seen.has(holder) || seen.size > Limit.METHODS * 2) throw cloneError('An RpcTarget has too many methods');
    seen.set(holder, true);
    const names = ownKeys(holder);
    for (let i = 0; i < names.length; i++) {
      if (!isMethodName(names[i]) || seen.has(names[i])) continue;
      seen.set(names[i], true);
      const method = dataAt(holder, names[i])?.value;
      if (typeof method !== 'function') continue;
      push(methods, names[i]);
      onMethod(method, methods.length);
    }
  }
  if (methods.length > Limit.METHODS) throw cloneError('An RpcTarget has too many methods');
  return methods;
}

/**
 * The names of the functions in its own fields, which stay home though someone may well try to call them.
 * @param {object} value
 * @param {string[] | undefined} methods
 */
function listWithheld(value, methods) {
  /** @type {string[] | undefined} */
  let withheld;
  const names = keys(value);
  for (let i = 0; i < names.length && (withheld?.length ?? 0) < Limit.WITHHELD_NAMES; i++) {
    const name = names[i];
    if (name[0] === '_' || !isPropertyName(name) || typeof dataAt(value, name)?.value !== 'function') continue;
    if (!methods || indexOf(methods, name) < 0) push((withheld ??= []), name);
  }
  return withheld;
}

/** @param {Function} fn */
const isClass = (fn) => sliceText(sourceOf(fn), 0, 5) === 'class' && dataAt(fn, 'prototype')?.writable === false;

/**
 * A function's own enumerable data, and a class's own static methods.
 * @param {Function} fn
 * @returns {object | undefined}
 */
function propertiesOf(fn) {
  let properties;
  const names = isClass(fn) ? ownKeys(fn) : keys(fn);
  for (let i = 0; i < names.length; i++) {
    const found = isPropertyName(names[i]) ? dataAt(fn, names[i]) : undefined;
    if (found && (found.enumerable || typeof found.value === 'function')) define((properties ??= {}), names[i], found.value);
  }
  return properties;
}

const SIGNS_OF_THIS = ['this', 'super', 'eval', '[native code]'];

/** @param {Function} fn */
function mayUseThis(fn) {
  const source = sourceOf(fn);
  for (let i = 0; i < SIGNS_OF_THIS.length; i++) if (indexOfText(source, SIGNS_OF_THIS[i]) >= 0) return true;
  return false;
}

module.exports = { isClass, isMethodName, isPropertyName, listMethods, listWithheld, mayUseThis, propertiesOf };
