'use strict';
// Array methods that a guest cannot replace. The originals would not do, since most of them ask
// the array's `constructor` for their result.
const { apply, define, getPrototypeOf, hasOwn, indexOf, isArray, iteratorSymbol, originals, push } = require('../intrinsics');

const ArrayPrototype = getPrototypeOf([]);

/** @type {<T, U>(list: readonly T[], change: (item: T, index: number) => U) => U[]} */
function map(list, change) {
  /** @type {any[]} */
  const changed = [];
  for (let i = 0; i < list.length; i++) push(changed, change(list[i], i));
  return changed;
}

/** @type {<T>(list: readonly T[], isKept: (item: T, index: number) => unknown) => T[]} */
function filter(list, isKept) {
  /** @type {any[]} */
  const kept = [];
  for (let i = 0; i < list.length; i++) if (isKept(list[i], i)) push(kept, list[i]);
  return kept;
}

/** @type {<T>(list: readonly T[], visit: (item: T) => unknown) => void} */
function each(list, visit) {
  for (let i = 0; i < list.length; i++) visit(list[i]);
}

/** @type {<T>(list: readonly T[], isWanted: (item: T) => unknown) => number} */
function findIndex(list, isWanted) {
  for (let i = 0; i < list.length; i++) if (isWanted(list[i])) return i;
  return -1;
}

/** @type {<T>(list: readonly T[], isWanted: (item: T) => unknown) => T | undefined} */
function find(list, isWanted) {
  const index = findIndex(list, isWanted);
  return index < 0 ? undefined : list[index];
}

/** @type {<T>(list: readonly T[], isWanted: (item: T) => unknown) => boolean} */
const some = (list, isWanted) => findIndex(list, isWanted) >= 0;

/** @type {<T>(list: readonly T[], isWanted: (item: T) => unknown) => boolean} */
const every = (list, isWanted) => !some(list, (item) => !isWanted(item));

/** @type {<T>(list: readonly T[], item: T) => boolean} */
const includes = (list, item) => indexOf(list, item) >= 0;

/** @type {<T>(list: readonly T[], start?: number, end?: number) => T[]} */
const sliceList = (list, start = 0, end = list.length) => filter(list, (_, i) => i >= start && i < end);

/** @type {<T>(lists: readonly (readonly T[])[]) => T[]} */
function flatten(lists) {
  /** @type {any[]} */
  const all = [];
  each(lists, (list) => each(list, (item) => push(all, item)));
  return all;
}

/** @type {(list: readonly string[], separator: string) => string} */
function join(list, separator) {
  let text = '';
  for (let i = 0; i < list.length; i++) text += i ? separator + list[i] : list[i];
  return text;
}

/** In place, and stable. @type {<T>(list: T[], compare?: (a: T, b: T) => number) => T[]} */
const sort = (list, compare) => apply(originals.sort, list, [compare]);

/**
 * The items of a caller's iterable. A plain array may be the runtime's own, so it is read by index.
 * @param {any} iterable
 * @param {(item: unknown) => unknown} [convert] Runs before the next item is read.
 * @returns {any[] | undefined} Undefined if it is no iterable.
 */
function itemsOf(iterable, convert = (item) => item) {
  if (isArray(iterable) && getPrototypeOf(iterable) === ArrayPrototype && !hasOwn(iterable, iteratorSymbol)) return map(iterable, (item) => convert(item));
  const iterate = iterable[iteratorSymbol];
  if (typeof iterate !== 'function') return undefined;
  /** @type {unknown[]} */
  const items = [];
  // eslint-disable-next-line runtime/no-replaceable -- The iterator is the caller's to choose, and is handed nothing.
  for (const item of /** @type {any} */ ({ [iteratorSymbol]: () => apply(iterate, iterable, []) })) push(items, convert(item));
  return items;
}

/**
 * Adds holes at the end. For a new `length`, V8 would allocate each of up to 32 million.
 * @param {unknown[]} list
 * @param {number} length
 */
function lengthen(list, length) {
  if (!(length > list.length)) return;
  define(list, `${length - 1}`, undefined);
  delete list[length - 1];
}

module.exports = { each, every, filter, find, findIndex, flatten, includes, itemsOf, join, lengthen, map, sliceList, some, sort };
