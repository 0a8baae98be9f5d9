'use strict';
// Routes the frames that reach a guest, but for the calls that the engine serves itself.
const { Flag, Kind } = require('../rpc/protocol');
const { callHandler, deliverMessage, hasHandler } = require('./messaging/handlers');
const { isLoaded } = require('./base/loader');
const native = require('./base/native');
const { main } = require('./base/exports');

const host = () => require('./base/host').host;

const waitsForHost = () =>
  (!!main.host && host().calls.size + host().stubs.lentStreams > 0) ||
  (isLoaded('rpc/channel.js') && require('../rpc/channel').hasWaitingPuts());

/**
 * @param {unknown} data
 * @param {object[] | undefined} references
 */
function onMessage(data, references) {
  const event = { data, ports: references && isLoaded('guest/messaging/ports.js') ? require('./messaging/ports').portsAmong(references) : [] };
  if (main.exports || hasHandler('onmessage')) deliverMessage(event);
  else require('./messaging/early-mail').holdMessage(event);
}

function onClose() {
  if (main.exports || (hasHandler('onclose') && !isLoaded('guest/messaging/early-mail.js'))) callHandler('onclose', []);
  else require('./messaging/early-mail').holdClose();
}

function onIdle() {
  if (!waitsForHost() && !(isLoaded('guest/messaging/early-mail.js') && require('./messaging/early-mail').release())) native.close();
}

/**
 * @param {number} kind
 * @param {number} flags
 * @param {number} id
 * @param {number} target
 * @param {number} detail
 * @param {number} invocation
 * @param {any} value
 * @param {object[] | undefined} references
 */
function dispatch(kind, flags, id, target, detail, invocation, value, references) {
  // By these frames a guest can clone its own values, and the copies' memory outside the heap must be charged.
  const mayBeOwn = kind === Kind.ECHO || kind === Kind.PORT_MESSAGE || kind === Kind.CHANNEL_DONE;
  if (mayBeOwn && isLoaded('guest/guards/off-heap.js')) require('./guards/off-heap').holdCopies(value);
  switch (kind) {
    case Kind.MESSAGE:
      if (flags & Flag.UNREADABLE) throw value;
      return onMessage(value, references);
    case Kind.CALL:
      return flags & Flag.CANCELLED ? undefined : host().serve(require('./services').services, id, flags, target, detail, invocation, value);
    case Kind.RESULT:
      // The host's promise was collected, so this one can never settle either.
      return flags & Flag.CANCELLED ? host().calls.delete(id) : host().onResult(id, flags, value);
    case Kind.RELEASE:
      return host().stubs.unexport(target, detail);
    case Kind.ABORT:
      return host().signals.onAbort(target, flags, value);
    case Kind.TIMER:
      return require('./base/timers').onTimer(id, flags);
    case Kind.CHANNEL_DONE:
      return require('../rpc/channel').onChannelDone(id, flags, detail, value);
    case Kind.PORT_MESSAGE:
    case Kind.PORT_CLOSED:
      return require('./messaging/ports').onPortFrame(kind, flags, target, value, references);
    case Kind.ECHO:
      return require('./base/structured-clone').onEcho(flags, value);
    case Kind.START:
      // Only an unreadable one comes here. The engine gives the others to main.js.
      throw value;
    case Kind.CLOSE:
      return onClose();
    case Kind.IDLE:
      return onIdle();
    case Kind.WORK_LOST:
      return require('./orphans').noteLoss(detail);
    default:
      return undefined;
  }
}

module.exports = { dispatch };
