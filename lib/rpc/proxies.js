'use strict';
// Reads the data behind a Proxy, such as a framework's reactive state.
const { Map, Set, define, getPrototypeOf, isArray, keys, mapSet, setAdd } = require('./intrinsics');
const { traitsOf } = require('./classes');
const { RpcTarget } = require('./references');
const { lengthen } = require('./safe/lists');
const { isInstance } = require('./safe/objects');

/** @param {object} proxy */
function isRevoked(proxy) {
  try {
    return (isArray(proxy), false);
  } catch {
    return true;
  }
}

/** @param {object} proxy */
const wrapsRpcTarget = (proxy) => !isRevoked(proxy) && isInstance(proxy, RpcTarget);

/**
 * @param {any} proxy
 * @param {boolean} isMap
 */
function readCollection(proxy, isMap) {
  const copy = isMap ? new Map() : new Set();
  try {
    proxy.forEach((/** @type {unknown} */ item, /** @type {unknown} */ key) => (isMap ? mapSet : setAdd)(copy, key, item));
  } catch {
    // A collection's methods work through a proxy only if that sees to it.
    return undefined;
  }
  return copy;
}

/**
 * Reads each part once, and copies none of them.
 * @param {any} proxy
 * @returns {object | undefined} Undefined unless it stands for a plain object, an array, a Map or a Set.
 */
function readThrough(proxy) {
  if (isRevoked(proxy)) return undefined;
  const isList = isArray(proxy);
  const prototype = isList ? null : getPrototypeOf(proxy);
  if (prototype === Map.prototype || prototype === Set.prototype) return readCollection(proxy, prototype === Map.prototype);
  if (prototype !== null && !traitsOf(prototype).isPlain) return undefined;
  const names = keys(proxy);
  // One that lists nothing and answers to any name is a client of some API, and no data.
  if (!isList && names.length === 0 && proxy.toJSON !== undefined) return undefined;
  /** @type {any} */
  const copy = isList ? [] : {};
  for (let i = 0; i < names.length; i++) define(copy, names[i], proxy[names[i]]);
  if (isList) lengthen(copy, proxy.length);
  return copy;
}

module.exports = { readThrough, wrapsRpcTarget };
