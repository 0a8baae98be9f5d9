'use strict';
// Joins the host's modules. Loading one of them registers nothing: lib/index.js calls wireHost() once.
const { watchOwnQueue } = require('../calls/pressure');
const { defineGuestSources } = require('../native/guest-sources');
const { prepareLaunch } = require('../native/helper-launch');
const { placeThreads } = require('../native/placement');
const { onReady } = require('../native/readiness');
const { setOwnHandlers } = require('../native/runtime');
const { Topic } = require('../values/broadcast-bridge');
const { onPortClosed, onPortMessage, portKind } = require('../values/port-bridge');
const { fillRealm } = require('../values/realm');
const { copyKind } = require('../values/web-copies');
const { domExceptionKind, requestKind, responseKind, streamKind, writableKind } = require('../values/web-values');
const { onChannelDone } = require('../../rpc/channel');
const { loadPutOff } = require('../../rpc/intrinsics');
const { Kind, RefType } = require('../../rpc/protocol');
const realm = require('../../rpc/realm');
const { kinds } = require('../../rpc/references');
const { signalKind } = require('../../rpc/signals');

function wireHost() {
  // Before the program makes more threads. The core itself starts on first use.
  placeThreads();
  defineGuestSources();
  prepareLaunch();
  loadPutOff();
  fillRealm(realm);
  realm.onNewChannel = () => watchOwnQueue(realm.ownLink);
  // lib/rpc/ has the kinds of its own classes: stubs, promises and channels.
  Object.assign(kinds, {
    [RefType.SIGNAL]: signalKind,
    [RefType.PORT]: portKind,
    [RefType.TOPIC]: Topic.kind,
    [RefType.DOM_EXCEPTION]: domExceptionKind,
    [RefType.STREAM]: streamKind,
    [RefType.REQUEST]: requestKind,
    [RefType.RESPONSE]: responseKind,
    [RefType.COPY]: copyKind,
    [RefType.WRITABLE]: writableKind,
  });
  setOwnHandlers({
    [Kind.POOL_READY]: onReady,
    [Kind.PORT_MESSAGE]: onPortMessage,
    [Kind.PORT_CLOSED]: onPortClosed,
    [Kind.CHANNEL_DONE]: (_kind, flags, id, _target, index, _invocation, value) => onChannelDone(id, flags, index, value),
  });
}

module.exports = { wireHost };
