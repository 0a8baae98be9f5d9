'use strict';
// Resizable and growable buffers take their pages straight from the system.
// Every guest runs this file as it starts, so the charging is loaded on first use.
const { apply, construct, define, defineProperty, getOwnPropertyDescriptor, global, lookupGetter, ownKeys } = require('../../rpc/intrinsics');
const native = require('../base/native');
const { argument, guardMethod, replace } = require('./wrap');

/** @param {unknown} buffer */
const hold = (buffer) => (native.offHeapOwner(buffer) ? require('./off-heap').hold(buffer) : buffer);

/**
 * Not a proxy, as other guards are: through one, `instanceof` and `isView` take six times as long.
 * A bound function is inlined, and prints as native code too.
 * @param {'ArrayBuffer' | 'SharedArrayBuffer'} name
 */
function guardClass(name) {
  /** @type {any} */
  const Original = global[name];
  /** @type {(length: unknown, options: unknown) => unknown} */
  const GuardedBuffer = function (length, options) {
    if (!new.target) return Original();
    if (new.target === GuardedBuffer && options === undefined) return new Original(length);
    return hold(construct(Original, [length, options], new.target === GuardedBuffer ? Original : new.target));
  };
  GuardedBuffer.prototype = Original.prototype;
  /* eslint-disable runtime/no-replaceable -- No guest code has run yet. */
  const bound = GuardedBuffer.bind(undefined);
  for (const key of ownKeys(Original)) defineProperty(bound, key, /** @type {PropertyDescriptor} */ (getOwnPropertyDescriptor(Original, key)));
  // Redefining its name made `bound` a hash table. V8 turns a prototype back into a fast object when it lists its keys.
  for (const key in { __proto__: bound }) void key;
  replace(Original.prototype, 'constructor', bound);
  // V8 takes a global that has been overwritten for a variable, and inlines nothing of it.
  delete (/** @type {any} */ (global)[name]);
  define(global, name, bound, false);
}

/**
 * @param {object} prototype
 * @param {string} growing The name of the method that makes a buffer larger.
 */
function guardGrowth(prototype, growing) {
  const sizeOf = lookupGetter(prototype, 'byteLength');
  const maximumOf = lookupGetter(prototype, 'maxByteLength');
  guardMethod(prototype, growing, (original, buffer, args) => {
    if (native.offHeapOwner(buffer) !== buffer || !buffer) return apply(original, buffer, args);
    hold(buffer);
    const size = +argument(args, 0);
    const growth = size - apply(sizeOf, buffer, []);
    if (growth > 0 && size < apply(maximumOf, buffer, []) + 1) native.makeRoom(growth);
    return apply(original, buffer, [size]);
  });
}

guardClass('ArrayBuffer');
guardClass('SharedArrayBuffer');
guardGrowth(ArrayBuffer.prototype, 'resize');
guardGrowth(SharedArrayBuffer.prototype, 'grow');
guardMethod(ArrayBuffer.prototype, 'transfer', (original, buffer, args) => hold(apply(original, buffer, args)));
