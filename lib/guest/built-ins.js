'use strict';
// Lists the language's own objects and their properties. V8 leaves some of those out of a context that is to be
// saved, and which they are depends on its version and flags. So the lists of two contexts are compared.
/* eslint-disable runtime/no-replaceable -- No guest code has run yet. */
const { getOwnPropertyDescriptor, getPrototypeOf, global, ownKeys } = require('../rpc/intrinsics');

/** @type {(owner: object, key: PropertyKey) => any} */
const valueOf = (owner, key) => getOwnPropertyDescriptor(owner, key)?.value;

/**
 * @param {object} lazyGlobals Reading one of these would load it.
 * @returns {Map<string, object>} By name.
 */
function findOwners(lazyGlobals) {
  const TypedArray = /** @type {any} */ (getPrototypeOf(Uint8Array));
  const inherited = (/** @type {any} */ object) => /** @type {object} */ (getPrototypeOf(/** @type {object} */ (getPrototypeOf(object))));
  const owners = new Map([
    ['globalThis', global],
    ['TypedArray', TypedArray],
    ['TypedArray.prototype', TypedArray.prototype],
    ['%IteratorPrototype%', inherited([].values())],
    ['%AsyncIteratorPrototype%', inherited(async function* () {}.prototype)],
  ]);
  for (const name of Object.getOwnPropertyNames(global)) {
    const value = /^[A-Z]/.test(name) && name !== 'Intl' && !(name in lazyGlobals) ? valueOf(global, name) : undefined;
    if (Object(value) !== value) continue;
    owners.set(name, value);
    const prototype = valueOf(value, 'prototype');
    if (prototype) owners.set(`${name}.prototype`, prototype);
  }
  return owners;
}

/**
 * @param {object} lazyGlobals
 * @returns {string} JSON, of pairs: an owner's name and its keys. A symbol is `@@` and its name.
 */
function listBuiltIns(lazyGlobals) {
  const nameOf = (/** @type {string | symbol} */ key) => (typeof key === 'string' ? key : `@@${key.description?.replace('Symbol.', '')}`);
  return JSON.stringify([...findOwners(lazyGlobals)].map(([name, owner]) => [name, ownKeys(owner).map(nameOf)]));
}

/**
 * @param {object} lazyGlobals
 * @param {string} list That of a finished context.
 * @returns {{ owner: object, key: PropertyKey, label: string }[]} What this context lacks of it.
 */
function findMissing(lazyGlobals, list) {
  const owners = findOwners(lazyGlobals);
  /** @type {ReturnType<typeof findMissing>} */
  const missing = [];
  for (const [name, keys] of JSON.parse(list)) {
    const owner = owners.get(name);
    for (const text of owner ? keys : []) {
      // A symbol that is missing too can be had only from the global that is watched for it.
      const key = text.startsWith('@@') ? valueOf(Symbol, text.slice(2)) : text;
      if (!owner || key === undefined || Object.hasOwn(owner, key)) continue;
      // An object may have two names.
      if (missing.some((each) => each.owner === owner && each.key === key)) continue;
      missing.push({ owner, key, label: owner === global ? text : `${name}.${text}` });
    }
  }
  return missing;
}

module.exports = { findMissing, findOwners, listBuiltIns };
