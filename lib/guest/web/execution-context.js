'use strict';

// A handler's `ctx`. Every request makes one and few use it, so it is plain data until it is used.

const { Promise, promiseThen, resolved } = require('../../rpc/intrinsics');
const { requireArguments, typeError } = require('./idl');

/**
 * The promises that a call stays open for, after its handler has given its result.
 * @typedef {object} Extensions
 * @property {{ waitUntil(promise: unknown): void }} ctx
 * @property {boolean} isPending There is something to wait for, or a failure to report.
 * @property {boolean} isOver Set this as the call is answered.
 * @property {number} count
 * @property {{ error: unknown } | undefined} failure The first.
 * @property {(() => void) | undefined} onSettled
 */

/**
 * @param {Extensions} extensions
 * @param {unknown} promise
 */
function extend(extensions, promise) {
  if (extensions.isOver) throw typeError('ERR_INVALID_STATE', 'waitUntil() came too late: its request or call is over');
  function settle() {
    if (--extensions.count > 0) return;
    extensions.isPending = extensions.failure !== undefined;
    extensions.onSettled?.();
  }
  promiseThen(resolved(promise), settle, (/** @type {unknown} */ error) => {
    extensions.failure ??= { error };
    settle();
  });
  extensions.count++;
  extensions.isPending = true;
}

function newExtensions() {
  const ctx = {
    /** @param {unknown} promise */
    waitUntil(promise) {
      requireArguments(arguments.length, 1, 'waitUntil()');
      extend(extensions, promise);
    },
  };
  /** @type {Extensions} */
  const extensions = { ctx, isPending: false, isOver: false, count: 0, failure: undefined, onSettled: undefined };
  return extensions;
}

/**
 * @param {Extensions} extensions
 * @returns {Promise<undefined>} Settles once all have, with the first failure.
 */
function awaitExtensions(extensions) {
  return new Promise((resolve, reject) => {
    extensions.onSettled = () => {
      extensions.isOver = true;
      if (extensions.failure) reject(extensions.failure.error);
      else resolve(undefined);
    };
    if (extensions.count === 0) extensions.onSettled();
  });
}

module.exports = { awaitExtensions, newExtensions };
