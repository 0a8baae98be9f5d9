'use strict';
// Fits lib/rpc/ to a guest.
const { indexOfText, sliceText } = require('../rpc/intrinsics');
const { RefType } = require('../rpc/protocol');
const realm = require('../rpc/realm');
const native = require('./native');

const RUNTIME_FILE = 'green-threads:';

/**
 * Drops the runtime's own frames.
 * @param {string} stack
 */
function withoutRuntimeFrames(stack) {
  let kept = '';
  let from = 0;
  for (let at; (at = indexOfText(stack, '\n    at ', from)) !== -1; ) {
    const next = indexOfText(stack, '\n', at + 1);
    const end = next === -1 ? stack.length : next;
    const line = sliceText(stack, at, end);
    kept += sliceText(stack, from, at) + (indexOfText(line, RUNTIME_FILE) === -1 ? line : '');
    from = end;
  }
  return kept + sliceText(stack, from);
}

/** Stands for the link on which a value comes straight back. */
const ECHO = {};

realm.Brand = native.Brand;
realm.ownLink = undefined;
realm.send = (link, kind, flags, id, target, detail, invocation, value, outgoing, buffers) =>
  (link === ECHO ? native.echo : native.send)(kind, flags, id, target, detail, invocation, value, outgoing, buffers);
realm.typeOf = native.typeOf;
realm.clone = (value) => require('./structured-clone').clone(value);
realm.newDOMException = (message, name) => new (require('./dom-exception').DOMException)(message, name);
realm.outgoingStack = withoutRuntimeFrames;
realm.signals = () => require('./abort').signalTools;
// The files that define these replace them: until then no such object exists.
realm.isDOMException = () => false;
realm.claimTransfer = () => false;
realm.isUnbranded = undefined;

realm.loadKind = (type) => {
  if (type === RefType.SIGNAL) require('./abort');
  else if (type === RefType.PORT) require('./ports');
  else if (type === RefType.TOPIC) require('./topics');
  else if (type === RefType.CHANNEL) require('../rpc/channel');
  else if (type === RefType.DOM_EXCEPTION) require('./dom-exception');
  else if (type === RefType.STREAM) require('./web/streams');
  else if (type === RefType.REQUEST) require('./web/request');
  else if (type === RefType.RESPONSE) require('./web/response');
};

module.exports = { ECHO };
