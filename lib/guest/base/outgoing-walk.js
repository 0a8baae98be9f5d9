'use strict';
// V8 does not ask about streams, Buffers or objects that are marked as uncloneable. So once a guest may
// have any, its values are walked before they are sent.
const { SafeWeakMap, getPrototypeOf, push } = require('../../rpc/intrinsics');
const { Kind, Note } = require('../../rpc/protocol');
const realm = require('../../rpc/realm');
const native = require('./native');

/** @type {object | undefined} */
let bufferPrototype;
/** @type {WeakMap<object, true> | undefined} */
let uncloneable;

/** @type {NonNullable<typeof realm.prepare>} */
function prepare(value, place, outgoing) {
  // A console line is a description, which holds none of them.
  if (place === Kind.CONSOLE) return value;
  /** As lib/rpc/notes.js reads them. @type {unknown[]} */
  const notes = [];
  const prepared = require('../../rpc/substitute').substitute(value, place, undefined, (part, shape) => {
    if (uncloneable?.has(part)) throw require('../../rpc/errors').cloneError('An object in the value has been marked as uncloneable');
    // As in Node, structuredClone() makes a Uint8Array of a Buffer.
    if (shape !== 'leaf' || place === Kind.ECHO || getPrototypeOf(part) !== bufferPrototype) return;
    push(notes, part);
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

/** @param {object} object */
function markAsUncloneable(object) {
  if (!uncloneable) walkOutgoing();
  (uncloneable ??= new SafeWeakMap()).set(object, true);
}

module.exports = { markAsUncloneable, walkOutgoing };
