'use strict';
// The globals `onmessage` and `onclose`.
const { apply, global } = require('../../rpc/intrinsics');

/** @param {'onmessage' | 'onclose'} name */
const hasHandler = (name) => typeof (/** @type {any} */ (global)[name]) === 'function';

/**
 * @param {'onmessage' | 'onclose'} name
 * @param {unknown[]} args
 */
function callHandler(name, args) {
  const handler = /** @type {any} */ (global)[name];
  if (typeof handler === 'function') apply(handler, global, args);
}

module.exports = { callHandler, hasHandler };
