'use strict';
// Node's console formats on the host's thread, and a small clone can take
// forever: forty nested pairs of one array print as 2 ** 40 items. So a value
// that would print too much is cut down first.
const { types } = require('node:util');

/** In values, for one call. */
const BUDGET = 20_000;
const CHARACTERS_PER_VALUE = 64;
const SHOWN_ENTRIES = 100;
const SHOWN_KEY_LENGTH = 256;
const MAX_DEPTH = 256;
const HUGE_BIGINT = 1n << 4096n;

/**
 * @param {any} object
 * @param {number} maxItems Of an array.
 * @returns {Iterable<unknown>} Its keys and values, holes too.
 */
function* partsOf(object, maxItems) {
  if (types.isBoxedPrimitive(object)) return yield Object.getPrototypeOf(object).valueOf.call(object);
  if (types.isRegExp(object)) yield object.source;
  if (types.isMap(object) || types.isSet(object)) yield* object;
  if (Array.isArray(object) || types.isTypedArray(object)) {
    for (let i = 0; i < object.length && i < maxItems; i++) yield object[i];
    if (!Array.isArray(object)) return;
  }
  for (const key of Reflect.ownKeys(object)) {
    if (Array.isArray(object) && typeof key === 'string' && `${+key >>> 0}` === key && +key < object.length) continue;
    yield key;
    yield Object.getOwnPropertyDescriptor(object, key)?.value;
  }
}

/**
 * @param {unknown} root
 * @param {number} budget
 */
function fits(root, budget, maxItems = Infinity) {
  const ancestors = new Set();
  /** @param {unknown} value */
  function visit(value) {
    const text = typeof value === 'symbol' ? value.description : value;
    budget -= typeof text === 'string' ? 1 + text.length / CHARACTERS_PER_VALUE : 1;
    if (budget < 0 || ancestors.size > MAX_DEPTH) return false;
    if (typeof value === 'bigint') return value < HUGE_BIGINT && value > -HUGE_BIGINT;
    if (typeof value !== 'object' || value === null || ancestors.has(value)) return true;
    ancestors.add(value);
    for (const part of partsOf(value, maxItems)) if (!visit(part)) return false;
    return ancestors.delete(value);
  }
  return visit(root);
}

/**
 * The first entries of a value, each whole or else by name.
 * @param {any} value
 * @param {number} budget
 */
function preview(value, budget) {
  const nameOf = (/** @type {unknown} */ large) => `[${Object.prototype.toString.call(large).slice(8, -1)}, too large to print]`;
  if (typeof value !== 'object' || types.isBoxedPrimitive(value) || types.isRegExp(value)) return nameOf(value);
  if (types.isNativeError(value) && typeof value.stack === 'string') return value.stack;
  const isList = Array.isArray(value) || types.isTypedArray(value) || types.isMap(value) || types.isSet(value);
  /** @type {any[]} */
  const shown = [];
  for (const entry of isList ? /** @type {any} */ (Object.getPrototypeOf(value))[Symbol.iterator].call(value) : Object.keys(value)) {
    if (shown.length === SHOWN_ENTRIES) {
      shown.push(isList ? '...' : ['...', '...']);
      break;
    }
    const item = isList ? entry : value[entry];
    const kept = fits(item, budget / SHOWN_ENTRIES) ? item : nameOf(item);
    shown.push(isList ? kept : [entry.slice(0, SHOWN_KEY_LENGTH), kept]);
  }
  return isList ? shown : Object.fromEntries(shown);
}

/**
 * @param {unknown[]} args Of one console call.
 * @param {boolean} readsAll Formatting will not stop after an array's first items.
 */
function printable(args, readsAll) {
  const budget = Math.max(BUDGET / args.length, SHOWN_ENTRIES);
  return args.map((value) => (typeof value === 'string' || fits(value, budget, readsAll ? Infinity : SHOWN_ENTRIES) ? value : preview(value, budget)));
}

module.exports = { printable };
