'use strict';
// V8 does not ask about streams or Buffers as it serializes. So once a guest may have either, its
// values are walked before they are sent.
const { getPrototypeOf, push } = require('../../rpc/intrinsics');
const { Kind, Note } = require('../../rpc/protocol');
const realm = require('../../rpc/realm');
const native = require('./native');

/** @type {object | undefined} */
let bufferPrototype;

/** @type {NonNullable<typeof realm.prepare>} */
function prepare(value, place, outgoing) {
  // A console line is a description, which holds neither.
  if (place === Kind.CONSOLE) return value;
  const { substitute } = require('../../rpc/substitute');
  // As in Node, structuredClone() makes a Uint8Array of a Buffer.
  if (!bufferPrototype || place === Kind.ECHO) return substitute(value, place);
  /** As lib/rpc/notes.js reads them. @type {unknown[]} */
  const notes = [];
  const prepared = substitute(value, place, undefined, (leaf) => {
    if (getPrototypeOf(leaf) !== bufferPrototype) return;
    push(notes, leaf);
    push(notes, Note.BUFFER);
    push(notes, undefined);
    push(notes, undefined);
  });
  if (notes.length === 0) return prepared;
  outgoing.hasNotes = true;
  return [prepared, notes];
}

/** @param {object} [prototypeOfBuffers] */
function walkOutgoing(prototypeOfBuffers = undefined) {
  bufferPrototype ??= prototypeOfBuffers;
  realm.prepare = prepare;
  native.leaveObjectsToRuntime();
}

module.exports = { walkOutgoing };
