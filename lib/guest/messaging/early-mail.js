'use strict';
// Messages and a close that come during the main module's top-level await,
// before it has their handlers. They wait until it has one for messages, or finishes.
// The first message waits here, and the rest in the core, under their quota.
const { define, defineProperty, getOwnPropertyDescriptor, global } = require('../../rpc/intrinsics');
const { MailHold } = require('../../rpc/protocol');
const { callHandler, deliverMessage, hasHandler } = require('./handlers');
const native = require('../base/native');
const { main } = require('../base/exports');
const { queueMicrotask, setTimeout } = require('../base/timers');

/** @type {import('./handlers').Message | undefined} */
let firstEvent;
let hasHeld = false;
let isCloseDue = false;
/** @type {unknown} */
let handler = null;

const get = () => handler;
/** @param {unknown} value */
function set(value) {
  handler = value;
  if (typeof value === 'function') releaseMessages();
}

/**
 * A timer's tick is queued behind the messages that the core has just let through.
 * @param {() => void} callback
 */
const afterMessages = (callback) => void setTimeout(callback, 0);

function releaseMessages() {
  const event = firstEvent;
  if (!event) return;
  firstEvent = undefined;
  if (getOwnPropertyDescriptor(global, 'onmessage')?.set === set) define(global, 'onmessage', handler);
  native.holdMail(MailHold.NOTHING);
  const outer = native.swapInvocation(0);
  queueMicrotask(() => deliverMessage(event));
  native.swapInvocation(outer);
}

/** Lets go of all that waits. False if nothing did. */
function release() {
  const didWait = firstEvent !== undefined || isCloseDue;
  releaseMessages();
  if (isCloseDue) afterMessages(() => callHandler('onclose', []));
  isCloseDue = false;
  return didWait;
}

/** @param {() => void} finish Serves the calls that wait, which must not overtake the messages. */
function beforeLoaded(finish) {
  hasHeld = true;
  releaseMessages();
  afterMessages(() => {
    finish();
    release();
  });
}

/**
 * Holds messages only once in a guest's life, since the core moves every waiting message for each hold.
 * @param {import('./handlers').Message} event
 */
function holdMessage(event) {
  if (hasHeld) return;
  hasHeld = true;
  firstEvent = event;
  native.holdMail(MailHold.MESSAGES);
  handler = /** @type {any} */ (global).onmessage;
  defineProperty(global, 'onmessage', /** @type {any} */ ({ __proto__: null, get, set, configurable: true }));
  require('../web/events').targetState(/** @type {any} */ (global)).onListener = (type) => type === 'message' && releaseMessages();
  main.beforeLoaded = beforeLoaded;
}

function holdClose() {
  isCloseDue = true;
  main.beforeLoaded = beforeLoaded;
  // No message is left to wait for, and the module may never finish.
  if (!firstEvent && hasHandler('onclose')) release();
}

module.exports = { holdClose, holdMessage, release };
