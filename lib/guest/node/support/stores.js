'use strict';
const { getStores, setStores } = require('./runtime');

/**
 * Calls a function with these as the stores of every AsyncLocalStorage.
 * @param {unknown} stores As getStores() gave them.
 * @param {Function} callback
 * @param {unknown} self
 * @param {unknown[]} args
 */
function runWith(stores, callback, self, args) {
  const outer = getStores();
  setStores(stores);
  try {
    return Reflect.apply(callback, self, args);
  } finally {
    setStores(outer);
  }
}

module.exports = { runWith };
