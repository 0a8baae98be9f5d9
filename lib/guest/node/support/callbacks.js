'use strict';
const { checkFunction } = require('./errors');

/**
 * Does in a later task what Node does on its thread pool: a guest has one thread, whose time is its own.
 * @param {any} callback
 * @param {() => unknown[]} work Gives the callback's arguments after the first.
 */
function callLater(callback, work) {
  checkFunction(callback, 'callback');
  require('../timers/index').setImmediate(() => {
    let results;
    try {
      results = work();
    } catch (error) {
      callback(error);
      return;
    }
    callback(null, ...results);
  });
}

module.exports = { callLater };
