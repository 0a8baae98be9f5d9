'use strict';
// What an object's class means for a copy of its own data.
const {
  ObjectPrototype, getOwnPropertyDescriptor, getPrototypeOf, hasOwn, indexOfText, keys, lookupGetter, ownKeys, sliceText, sourceOf,
} = require('./intrinsics');

const MAX_PROTOTYPES = 64;

/** In a class's source: private fields, or the WeakMaps that stand for them in older and compiled code. */
const SIGNS_OF_PRIVATE_STATE = ['#', '.set(this,', '(this, _'];

/**
 * @typedef {object} ClassTraits
 * @property {boolean} isPlain It is Object, perhaps of another context.
 * @property {boolean} isError It inherits from Error, perhaps of another context.
 * @property {boolean} hasGetters
 * @property {boolean} hasMethods
 */

/** @param {any} prototype */
const isObjectPrototype = (prototype) =>
  prototype === ObjectPrototype || (getPrototypeOf(prototype) === null && hasOwn(prototype, 'isPrototypeOf'));

/** @type {(object: object, key: string) => any} */
const ownData = (object, key) => (lookupGetter(object, key) ? undefined : getOwnPropertyDescriptor(object, key)?.value);

/**
 * @param {any} prototype
 * @returns {ClassTraits}
 */
function traitsOf(prototype) {
  const traits = { isPlain: isObjectPrototype(prototype), isError: false, hasGetters: false, hasMethods: false };
  for (let depth = 0; prototype && !isObjectPrototype(prototype) && depth < MAX_PROTOTYPES; depth++) {
    const names = ownKeys(prototype);
    for (let i = 0; i < names.length; i++) {
      const key = names[i];
      if (typeof key !== 'string' || key === 'constructor') continue;
      if (lookupGetter(prototype, key)) traits.hasGetters = true;
      else if (typeof prototype[key] === 'function') traits.hasMethods = true;
    }
    traits.isError ||= hasOwn(prototype, 'message') && ownData(prototype, 'name') === 'Error';
    prototype = getPrototypeOf(prototype);
  }
  return traits;
}

/**
 * Whether an instance keeps all its state where a copy cannot see it, as in private fields.
 * @param {object} value
 */
function hidesAllState(value) {
  if (keys(value).length > 0) return false;
  if (ownKeys(value).length > 0) return true;
  let prototype = getPrototypeOf(value);
  for (let depth = 0; prototype && !isObjectPrototype(prototype) && depth < MAX_PROTOTYPES; depth++) {
    const Class = ownData(prototype, 'constructor');
    const source = typeof Class === 'function' ? sourceOf(Class) : '';
    for (let i = 0; i < SIGNS_OF_PRIVATE_STATE.length; i++) if (indexOfText(source, SIGNS_OF_PRIVATE_STATE[i]) >= 0) return true;
    prototype = getPrototypeOf(prototype);
  }
  return false;
}

/** @param {object} value */
function classNameOf(value) {
  let holder = getPrototypeOf(value);
  for (let depth = 0; holder && depth < MAX_PROTOTYPES; depth++, holder = getPrototypeOf(holder)) {
    const Class = ownData(holder, 'constructor');
    const name = typeof Class === 'function' && ownData(Class, 'name');
    if (typeof name === 'string' && name) return /** @type {string} */ (sliceText(name, 0, 64));
  }
  return 'Object';
}

module.exports = { classNameOf, hidesAllState, traitsOf };
