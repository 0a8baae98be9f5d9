'use strict';
// Fits lib/rpc/ to a guest: boot.js gives this to files that ask for rpc/realm.js.
const { setPrototypeOf } = require('../rpc/intrinsics');
const { RefType } = require('../rpc/protocol');
const native = require('./base/native');
const { withoutRuntimeFrames } = require('./base/stack-trace');

/** @type {import('../rpc/realm').Realm} */
const realm = {
  Brand: native.Brand,
  ownLink: undefined,
  // The only other link is `native.echo`, on which a value comes straight back.
  send: (link, kind, flags, id, target, detail, invocation, value, outgoing, buffers) =>
    (link ?? native.send)(kind, flags, id, target, detail, invocation, value, outgoing, buffers),
  typeOf: native.typeOf,
  clone: (value) => require('./base/structured-clone').clone(value),
  newDOMException: (message, name) => new (require('./web/dom-exception').DOMException)(message, name),
  // The guest may have its own prepareStackTrace.
  trimStack: withoutRuntimeFrames,
  standInFor: (value) => value,
  fieldsOfStandIn: () => [],
  adoptBuffer: (view, isSure) => require('./web/buffers').adoptBuffer(view, isSure),
  signals: () => require('./web/abort').signalTools,
  // The files that define these replace them: until then no such object exists.
  isDOMException: () => false,
  claimTransfer: () => false,
  isUnbranded: undefined,
  prepare: undefined,

  loadKind(type) {
    if (type === RefType.SIGNAL) require('./web/abort');
    else if (type === RefType.PORT) require('./messaging/ports');
    else if (type === RefType.TOPIC) require('./messaging/topics');
    else if (type === RefType.CHANNEL) require('../rpc/channel');
    else if (type === RefType.DOM_EXCEPTION) require('./web/dom-exception');
    else if (type === RefType.STREAM) require('./web/streams');
    else if (type === RefType.REQUEST) require('./web/request');
    else if (type === RefType.RESPONSE) require('./web/response');
  },
};
setPrototypeOf(realm, null);

module.exports = realm;
