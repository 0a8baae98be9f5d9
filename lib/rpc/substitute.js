'use strict';
// Puts placeholders where V8's serializer would not ask: for functions, and for
// objects such as Node's AbortSignal that cannot be branded. Also takes
// the host's Buffers out of their pool. The caller's value is never changed, and
// no getter runs here.
const {
  Map, ObjectPrototype, SafeMap, Set, define, defineProperty, getOwnPropertyDescriptor, getPrototypeOf, isArray, keys,
  lookupGetter, mapForEach, mapSet, setAdd, setForEach,
} = require('./intrinsics');
const realm = require('./realm');
const { Branded, Placeholder, isRpcTarget } = require('./references');

/** Stands for what a getter will give, which may be anything. */
const UNREAD = {};

// Most values are small trees, which need no record of what has been seen.
const UNTRACKED_OBJECTS = 128;

/**
 * 'plain', 'array', 'map', 'set' and 'instance' are looked into.
 * @param {object} value
 */
function shapeOf(value) {
  const type = realm.typeOf(value);
  if (type !== 'other') return type;
  if (isArray(value)) return 'array';
  const prototype = getPrototypeOf(value);
  if (prototype === ObjectPrototype || prototype === null) return 'plain';
  if (realm.isUnbranded?.(value)) return 'reference';
  return isRpcTarget(value) || prototype === Placeholder.prototype || prototype === Branded.prototype ? 'leaf' : 'instance';
}

/**
 * @param {any} value
 * @param {string} shape
 * @param {(item: unknown) => void} visit
 */
function forEachItem(value, shape, visit) {
  if (shape === 'map') {
    mapForEach(value, (/** @type {unknown} */ item, /** @type {unknown} */ key) => (visit(key), visit(item)));
  } else if (shape === 'set') {
    setForEach(value, (/** @type {unknown} */ item) => visit(item));
  } else if (shape === 'array' && value.length <= 65536) {
    for (let i = 0; i < value.length; i++) if (!lookupGetter(value, i)) visit(value[i]);
  } else if (shape === 'plain' || shape === 'array' || shape === 'instance') {
    const names = keys(value);
    for (let i = 0; i < names.length; i++) {
      if (!lookupGetter(value, names[i])) visit(value[names[i]]);
      else if (shape === 'plain') visit(UNREAD);
    }
  }
}

/**
 * @param {unknown} root
 * @param {boolean} withFunctions
 * @param {boolean} withErrors
 */
function needsPlaceholders(root, withFunctions, withErrors) {
  let found = false;
  let count = 0;
  /** @type {Map<unknown, boolean> | undefined} */
  let seen;
  /** @param {any} value */
  const visit = (value) => {
    if (found || typeof value !== 'object' || value === null) {
      found ||= withFunctions && typeof value === 'function';
      return;
    }
    if (++count > UNTRACKED_OBJECTS) {
      if ((seen ??= new SafeMap()).has(value)) return;
      seen.set(value, true);
    }
    const shape = shapeOf(value);
    if (shape === 'reference' || shape === 'pooled' || value === UNREAD || (withErrors && shape === 'error')) found = true;
    else forEachItem(value, shape, visit);
  };
  visit(root);
  return found;
}

/**
 * @param {unknown} root
 * @param {boolean} withFunctions Also for functions at any depth of plain objects and arrays.
 * @param {(error: any) => object} [replaceError] Gives a stand-in for each error. Its `cause` is filled in here.
 * @returns {unknown}
 */
function substitute(root, withFunctions, replaceError = undefined) {
  const withErrors = replaceError !== undefined;
  if (!needsPlaceholders(root, withFunctions, withErrors)) return root;
  const copies = new SafeMap();

  /**
   * @param {any} value
   * @param {object | undefined} container
   * @param {boolean} takesFunctions
   * @returns {unknown}
   */
  function copyOf(value, container, takesFunctions) {
    if (typeof value === 'function') return takesFunctions ? new Placeholder(value, container) : value;
    if (typeof value !== 'object' || value === null) return value;
    if (copies.has(value)) return copies.get(value);
    const shape = shapeOf(value);
    /** @type {(copy: any) => any} */
    const remember = (copy) => (copies.set(value, copy), copy);
    /** @type {(item: unknown) => unknown} */
    const inner = (item) => copyOf(item, value, takesFunctions && (shape === 'plain' || shape === 'array'));

    if (shape === 'reference') return remember(new Placeholder(value));
    if (shape === 'pooled') return remember(new Uint8Array(value));
    if (shape === 'error' && replaceError) {
      const copy = remember(replaceError(value));
      const cause = getOwnPropertyDescriptor(value, 'cause');
      if (cause) define(copy, 'cause', inner(cause.value), false);
      return copy;
    }
    if (shape === 'map' || shape === 'set') {
      const copy = remember(shape === 'map' ? new Map() : new Set());
      if (shape === 'set') setForEach(value, (/** @type {unknown} */ item) => setAdd(copy, inner(item)));
      else mapForEach(value, (/** @type {unknown} */ item, /** @type {unknown} */ key) => mapSet(copy, inner(key), inner(item)));
      return copy;
    }
    // An instance may be something that only V8 knows how to clone, or to refuse.
    if (shape !== 'plain' && shape !== 'array' && !(shape === 'instance' && needsPlaceholders(value, false, withErrors))) return value;
    const copy = remember(shape === 'array' ? [] : {});
    if (shape === 'array') copy.length = value.length;
    const names = keys(value);
    for (let i = 0; i < names.length; i++) {
      const key = names[i];
      if (lookupGetter(value, key)) {
        defineProperty(copy, key, /** @type {any} */ ({ __proto__: null, enumerable: true, get: () => inner(value[key]) }));
      } else {
        define(copy, key, inner(value[key]));
      }
    }
    return copy;
  }
  return copyOf(root, undefined, withFunctions);
}

module.exports = { substitute };
