'use strict';
// The exports of a guest whose main file is CommonJS. They are read off `module.exports`, since the
// lexer misses most of those in an object literal.
const { apply, getOwnPropertyDescriptor, getPrototypeOf, hasOwn, keys, ownKeys, sourceOf } = require('../../rpc/intrinsics');
const { endsWith } = require('../../rpc/safe/text');

/** @param {object} holder */
function isBuiltInPrototype(holder) {
  const Class = getOwnPropertyDescriptor(holder, 'constructor')?.value;
  return typeof Class === 'function' && endsWith(sourceOf(Class), '{ [native code] }');
}

/** @param {any} all */
function entryExports(all) {
  /** @type {Record<string, unknown>} */
  const found = /** @type {any} */ ({ __proto__: null });
  /** @type {(name: string, value: unknown) => void} */
  const add = (name, value) => void (found[name] = typeof value === 'function' ? (/** @type {unknown[]} */ ...args) => apply(value, all, args) : value);
  found.default = all;
  if (all === null || (typeof all !== 'object' && typeof all !== 'function')) return found;
  const names = keys(all);
  for (let i = 0; i < names.length; i++) add(names[i], all[names[i]]);
  // The methods of an instance, and the static ones of a class.
  for (let holder = all; holder && !isBuiltInPrototype(holder); holder = getPrototypeOf(holder)) {
    const members = ownKeys(holder);
    for (let i = 0; i < members.length; i++) {
      const name = members[i];
      const isMethod = typeof name === 'string' && name !== 'constructor' && typeof getOwnPropertyDescriptor(holder, name)?.value === 'function';
      if (isMethod && !hasOwn(found, name)) add(name, all[name]);
    }
  }
  return found;
}

module.exports = { entryExports };
