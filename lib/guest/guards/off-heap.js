'use strict';
// Charges for objects that hold memory outside the heap.
const { SafeMap, SafeWeakMap, getOwnPropertyDescriptor, mapForEach, ownKeys, setForEach } = require('../../rpc/intrinsics');
const native = require('../base/native');

/** @type {WeakMap<object, boolean>} */
const held = new SafeWeakMap();
let holdsAny = false;

/**
 * Charges for a resizable buffer, a Wasm memory or a Wasm module, once. Ignores other values.
 * @template T
 * @param {T} value
 */
function hold(value) {
  const owner = native.offHeapOwner(value);
  if (owner && !held.has(owner)) {
    holdsAny = true;
    held.set(owner, true);
    native.hold(owner);
  }
  return value;
}

/**
 * Charges for the off-heap objects in a cloned value, which no guarded constructor has seen.
 * @param {unknown} clone
 */
function holdCopies(clone) {
  if (!holdsAny) return;
  /** @type {Map<object, string>} */
  const found = new SafeMap();
  const add = (/** @type {unknown} */ value) => {
    if (typeof value === 'object' && value !== null) found.set(value, native.typeOf(value));
  };
  add(clone);
  // This also visits what is added meanwhile.
  found.forEach((type, object) => {
    hold(object);
    if (type === 'leaf' || type === 'proxy') return;
    if (type === 'set') setForEach(object, add);
    if (type === 'map') mapForEach(object, (/** @type {unknown} */ value, /** @type {unknown} */ key) => (add(key), add(value)));
    const names = ownKeys(object);
    for (let i = 0; i < names.length; i++) add(getOwnPropertyDescriptor(object, names[i])?.value);
  });
}

module.exports = { hold, holdCopies };
