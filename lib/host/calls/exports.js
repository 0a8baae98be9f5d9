'use strict';
// Asks a module guest for its exports, and builds the host's copy.
const { cloneError } = require('../../rpc/errors');
const { define } = require('../../rpc/intrinsics');
const { Flag, GuestService } = require('../../rpc/protocol');

/** In place of an offset. */
const SYMBOL = -2;

/** @param {string} name */
function refuseSymbol(name) {
  throw cloneError(`A symbol at exports.${name} could not be cloned. Send a string instead`);
}

const malformed = () => cloneError('The list of exports is malformed');

/**
 * The export at fault may be one that the host has no use for, so this says how to do without it.
 * @param {any} error
 */
function exportsError(error) {
  if (error?.name !== 'DataCloneError' || typeof error.message !== 'string') return error;
  return cloneError(`One of the module's exports cannot be copied; thread.call() copies none. ${error.message}`);
}

/**
 * @param {unknown} list As describeExports() in lib/guest/base/exports.js makes it.
 * @param {import('../../rpc/stubs').StubTable} table
 */
function readExports(list, table) {
  if (!Array.isArray(list) || !Number.isSafeInteger(list[0])) throw malformed();
  const exports = {};
  /** By offset. The guest counted each function as sent once, so each is imported once. @type {object[]} */
  const stubs = [];
  for (let i = 1; i < list.length; i += 3) {
    const name = list[i];
    const offset = list[i + 1];
    if (typeof name !== 'string' || name === 'then' || !Number.isInteger(offset) || offset > stubs.length) throw malformed();
    if (offset === SYMBOL) Object.defineProperty(exports, name, { get: () => refuseSymbol(name), configurable: true });
    else define(exports, name, offset < 0 ? list[i + 2] : (stubs[offset] ??= table.import(list[0] + offset, undefined, undefined, true)));
  }
  return exports;
}

/**
 * @param {import('./connection').Connection} connection
 * @param {() => void} onSettled Called at once, ahead of the promise's reactions.
 * @returns {Promise<any>}
 */
function requestExports(connection, onSettled) {
  return new Promise((resolve, reject) => {
    /** @type {import('../../rpc/peer').PendingCall} */
    const pending = {
      resolve(list) {
        onSettled();
        try {
          resolve(readExports(list, connection.stubs));
        } catch (error) {
          reject(error);
        }
      },
      reject(error) {
        onSettled();
        reject(connection.hasStopped && connection.failure ? connection.failure.error : exportsError(error));
      },
    };
    connection.exportsCall = connection.startCall(0, GuestService.EXPORTS, [], pending, Flag.FORCED | Flag.BACKGROUND);
  });
}

module.exports = { requestExports };
