'use strict';
const { coded } = require('../../rpc/errors');
const { defineProperty, errorClasses, getOwnPropertyDescriptor, ownKeys, toStringTagSymbol } = require('../../rpc/intrinsics');

/**
 * Gives a class the looks of a web interface: a tag, enumerable members, and constants.
 * @param {Function} Class
 * @param {Record<string, number>} [constants]
 */
function expose(Class, constants = {}) {
  const { prototype } = Class;
  const members = ownKeys(prototype);
  for (let i = 0; i < members.length; i++) {
    if (typeof members[i] === 'string' && members[i] !== 'constructor') {
      defineProperty(prototype, members[i], /** @type {any} */ ({ __proto__: null, enumerable: true }));
    }
  }
  defineProperty(prototype, toStringTagSymbol, /** @type {any} */ ({ __proto__: null, value: Class.name, configurable: true }));
  const names = ownKeys(constants);
  for (let i = 0; i < names.length; i++) {
    const constant = /** @type {any} */ ({ __proto__: null, value: getOwnPropertyDescriptor(constants, names[i])?.value, enumerable: true });
    defineProperty(Class, names[i], constant);
    defineProperty(prototype, names[i], constant);
  }
}

const illegalConstructor = () => coded('ERR_ILLEGAL_CONSTRUCTOR', 'Illegal constructor', errorClasses.TypeError);

/** @param {string} name */
const missingArgument = (name) => coded('ERR_MISSING_ARGS', `The "${name}" argument must be specified`, errorClasses.TypeError);

module.exports = { expose, illegalConstructor, missingArgument };
