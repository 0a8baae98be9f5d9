'use strict';

/**
 * Each global that is compiled on first use, and the file that exports it.
 * @type {Record<string, string>}
 */
const lazyGlobals = /** @type {any} */ ({
  __proto__: null,
  console: './console',
  queueMicrotask: './timers',
  setTimeout: './timers',
  setInterval: './timers',
  clearTimeout: './timers',
  clearInterval: './timers',
  structuredClone: './structured-clone',
  EventTarget: './events',
  Event: './events',
  MessageEvent: './events',
  AbortController: './abort',
  AbortSignal: './abort',
  DOMException: './dom-exception',
  MessageChannel: './ports',
  MessagePort: './ports',
  BroadcastChannel: './broadcast',
  RpcTarget: '../rpc/references',
  Channel: '../rpc/channel',
  select: '../rpc/channel',
});

module.exports = { lazyGlobals };
