'use strict';
// Fits lib/rpc/ to a guest.
const { indexOfText, sliceText, uncurry } = require('../rpc/intrinsics');
const { RefType } = require('../rpc/protocol');
const realm = require('../rpc/realm');
const native = require('./native');

const RUNTIME_FILE = 'green-threads:';
const FRAME = '\n    at ';
const errorToString = uncurry(Error.prototype.toString);

/**
 * Drops the runtime's own frames, and those of the built-ins that it called.
 * @param {string} stack
 */
function withoutRuntimeFrames(stack) {
  let kept = '';
  let builtIns = '';
  let from = 0;
  for (let at; (at = indexOfText(stack, FRAME, from)) !== -1; ) {
    const next = indexOfText(stack, '\n', at + 1);
    const end = next === -1 ? stack.length : next;
    const line = sliceText(stack, at, end);
    if (at > from) {
      kept += builtIns + sliceText(stack, from, at);
      builtIns = '';
    }
    if (sliceText(line, -13) === '(<anonymous>)') {
      builtIns += line;
    } else {
      if (indexOfText(line, RUNTIME_FILE) === -1) kept += builtIns + line;
      builtIns = '';
    }
    from = end;
  }
  return kept + builtIns + sliceText(stack, from);
}

/**
 * V8's own format, less the runtime's frames.
 * @param {object} error
 * @param {unknown[]} sites
 */
function prepareStackTrace(error, sites) {
  let stack = '<error>';
  try {
    stack = errorToString(error);
  } catch {
    // Its name or message has no text.
  }
  for (let i = 0; i < sites.length; i++) stack += `${FRAME}${sites[i]}`;
  return withoutRuntimeFrames(stack);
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
// The guest may have its own prepareStackTrace.
realm.censor = (record) => void (record.stack = withoutRuntimeFrames(/** @type {string} */ (record.stack)));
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

module.exports = { ECHO, prepareStackTrace };
