'use strict';
// A guest's implementation of lib/rpc/realm.js. boot.js calls it while that file loads, so the
// requires at the top must not lead back there.
const { push, setPrototypeOf } = require('../rpc/intrinsics');
const { RefType } = require('../rpc/protocol');
const { main } = require('./base/exports');
const native = require('./base/native');
const { stackForHost } = require('./base/stack-trace');

/** @param {number} type A RefType. The file that defines its class registers it as it loads. */
function loadKind(type) {
  if (type === RefType.SIGNAL) require('./web/abort');
  else if (type === RefType.PORT) require('./messaging/ports');
  else if (type === RefType.TOPIC) require('./messaging/topics');
  else if (type === RefType.CHANNEL) require('../rpc/channel');
  else if (type === RefType.DOM_EXCEPTION) require('./web/dom-exception');
  else if (type === RefType.STREAM || type === RefType.WRITABLE) require('./web/streams');
  else if (type === RefType.REQUEST) require('./web/request');
  else if (type === RefType.RESPONSE) require('./web/response');
  else if (type === RefType.PROMISE) require('../rpc/promises');
  else if (type === RefType.COPY) require('./web/copies');
}

/** @type {import('../rpc/realm').Realm['adoptBuffer']} */
function adoptBuffer(view, isSure) {
  if (isSure && main.earlyBuffers) push(main.earlyBuffers, view);
  else if (isSure && main.builtins) setPrototypeOf(view, require('./node/buffer/buffer').Buffer.prototype);
  else require('./web/buffers').adoptBuffer(view, isSure);
}

/**
 * Most errors hold only primitives, and need none of error-data.js.
 * @type {import('../rpc/realm').Realm['newErrorData']}
 */
function newErrorData(takesReferences) {
  /** @type {import('./base/error-data').ErrorData | undefined} */
  let data;
  return {
    of(value) {
      if (typeof value !== 'object' && typeof value !== 'function' && typeof value !== 'symbol') return value;
      return (data ??= new (require('./base/error-data').ErrorData)(takesReferences)).of(value);
    },
    get losses() {
      return data?.losses ?? 0;
    },
  };
}

/** @param {import('../rpc/realm').Realm} realm */
function fillRealm(realm) {
  realm.Brand = native.Brand;
  realm.ownLink = undefined;
  // A guest's link is undefined for its host, or `native.echo`, which sends to the guest itself.
  realm.send = (link, kind, flags, id, target, detail, invocation, value, outgoing, buffers) =>
    (link ?? native.send)(kind, flags, id, target, detail, invocation, value, outgoing, buffers);
  realm.typeOf = native.typeOf;
  realm.newErrorData = newErrorData;
  realm.walk = (value, place, outgoing) => require('./base/outgoing-walk').prepare(value, place, outgoing);
  realm.newDOMException = (message, name) => new (require('./web/dom-exception').DOMException)(message, name);
  // A guest's own prepareStackTrace may have left the runtime's frames in.
  realm.trimStack = stackForHost;
  realm.standInFor = (value) => value;
  realm.adoptBuffer = adoptBuffer;
  realm.signals = () => require('./web/abort').signalTools;
  realm.loadKind = loadKind;
  // No DOMException, port or stream exists until its file loads, and that file replaces these.
  realm.isDOMException = () => false;
  realm.claimTransfer = () => false;
  realm.isUnbranded = undefined;
  realm.prepare = undefined;
}

module.exports = { fillRealm };
