'use strict';
// The globals `onmessage` and `onclose`, and the global's `message` listeners.
const { apply, global } = require('../../rpc/intrinsics');
const { isLoaded } = require('../base/loader');

const hasMessageListener = () => isLoaded('guest/web/events.js') && require('../web/events').hasListeners(/** @type {any} */ (global), 'message');

/** @param {'onmessage' | 'onclose'} name */
const hasHandler = (name) => typeof (/** @type {any} */ (global)[name]) === 'function' || (name === 'onmessage' && hasMessageListener());

/**
 * @param {'onmessage' | 'onclose'} name
 * @param {unknown[]} args
 */
function callHandler(name, args) {
  const handler = /** @type {any} */ (global)[name];
  if (typeof handler === 'function') apply(handler, global, args);
}

/** @typedef {{ data: unknown, ports: object[] }} Message */

/**
 * A guest that has only `onmessage` does not pay for events.
 * @param {Message} message
 */
function deliverMessage(message) {
  if (!hasMessageListener()) callHandler('onmessage', [message]);
  else require('../web/events').dispatch(global, require('../web/event-classes').newMessageEvent('message', message.data, message.ports));
}

module.exports = { callHandler, deliverMessage, hasHandler };
