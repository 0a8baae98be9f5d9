'use strict';
// sync(fn): marks a host function as one that a guest calls synchronously.
const { syncFunctions } = require('../../rpc/stubs');
const { ofType } = require('../validation/validate');

/**
 * @template {Function} T
 * @param {T} fn
 * @returns {T}
 */
function sync(fn) {
  ofType('fn', fn, 'function');
  /** @this {unknown} @param {unknown[]} args */
  function marked(...args) {
    return Reflect.apply(fn, this, args);
  }
  syncFunctions.set(marked, true);
  return /** @type {any} */ (marked);
}

module.exports = { sync };
