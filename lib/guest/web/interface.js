'use strict';
const { coded } = require('../../rpc/errors');
const {
  construct, define, defineProperty, errorClasses, getOwnPropertyDescriptor, getPrototypeOf, indexOfText, inspectSymbol, keys, ownKeys, setPrototypeOf, sliceText,
  toStringTagSymbol,
} = require('../../rpc/intrinsics');
const { Branded } = require('../../rpc/references');

/** @type {(object: object, key: PropertyKey, descriptor: object) => void} */
const redefine = (object, key, descriptor) => void defineProperty(object, key, /** @type {any} */ ({ __proto__: null, ...descriptor }));

/**
 * @param {object} object
 * @param {(key: string) => boolean} isBuiltIn
 */
function listMembers(object, isBuiltIn) {
  const members = ownKeys(object);
  for (let i = 0; i < members.length; i++) {
    const key = members[i];
    if (typeof key === 'string' && !isBuiltIn(key)) redefine(object, key, { enumerable: true });
  }
}

/**
 * Gives a class the looks of a web interface: a tag, enumerable members, and constants.
 * @param {Function} Class
 * @param {Record<string, number>} [constants]
 */
function expose(Class, constants = {}) {
  const { prototype } = Class;
  listMembers(prototype, (key) => key === 'constructor');
  listMembers(Class, (key) => key === 'length' || key === 'name' || key === 'prototype');
  redefine(prototype, toStringTagSymbol, { value: Class.name, configurable: true });
  const names = ownKeys(constants);
  for (let i = 0; i < names.length; i++) {
    const constant = { value: getOwnPropertyDescriptor(constants, names[i])?.value, enumerable: true };
    redefine(Class, names[i], constant);
    redefine(prototype, names[i], constant);
  }
}

/**
 * A constructor that has the prototype and the statics of a class, but no parent.
 * @param {Function} Class
 */
function withoutParent(Class) {
  function Interface() {
    if (!new.target) throw new errorClasses.TypeError(`Class constructor ${Class.name} cannot be invoked without 'new'`);
    // V8 keeps the instances' shape only with a derived class.
    return construct(Class, arguments, new.target === Interface ? Class : new.target);
  }
  const statics = ownKeys(Class);
  for (let i = 0; i < statics.length; i++) redefine(Interface, statics[i], /** @type {object} */ (getOwnPropertyDescriptor(Class, statics[i])));
  define(Class.prototype, 'constructor', Interface, false);
  return Interface;
}

/**
 * Web IDL gives these classes no parent, but each needs Branded for its `super()`. So this
 * replaces them among a file's exports. A parent comes before its subclasses there.
 * @param {Record<string, any>} exports
 */
function hideBases(exports) {
  for (let i = 0, names = keys(exports); i < names.length; i++) {
    const Class = exports[names[i]];
    const parent = typeof Class === 'function' ? /** @type {Function} */ (getPrototypeOf(Class)) : undefined;
    if (parent === Branded) exports[names[i]] = withoutParent(Class);
    else if (parent && getPrototypeOf(parent) === Branded) setPrototypeOf(Class, parent.prototype.constructor);
  }
}

/**
 * Has the console print a class's instances, whose state is private, as objects with some fields.
 * @param {Function} Class
 * @param {(self: any, show: (name: string, value: unknown) => void) => void} list
 */
function showFields(Class, list) {
  const { name } = Class;
  /** @type {(new () => object) | undefined} */
  let Shown;
  define(Class.prototype, inspectSymbol, /** @this {object} */ function inspect() {
    const shown = new (Shown ??= { [name]: class {} }[name])();
    list(this, (key, value) => define(shown, key, value));
    return shown;
  }, false);
}

/**
 * @param {Function} Class
 * @param {string} names Of getters, with spaces between.
 */
function showMembers(Class, names) {
  showFields(Class, (self, show) => {
    for (let from = 0, to; from < names.length; from = to + 1) {
      to = indexOfText(`${names} `, ' ', from);
      show(sliceText(names, from, to), self[sliceText(names, from, to)]);
    }
  });
}

const illegalConstructor = () => coded('ERR_ILLEGAL_CONSTRUCTOR', 'Illegal constructor', errorClasses.TypeError);

/** @param {string} name */
const missingArgument = (name) => coded('ERR_MISSING_ARGS', `The "${name}" argument must be specified`, errorClasses.TypeError);

module.exports = { expose, hideBases, illegalConstructor, missingArgument, showFields, showMembers };
