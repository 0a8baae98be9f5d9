'use strict';
// V8's clone drops an error's fields, and does not tell a Buffer from a Uint8Array. So a
// value that has either crosses as `[value, notes]`, and the notes put back what was dropped.
// Each is four items of that flat list: an object of the value, a key or a Note, a value, and
// whether that is enumerable.
const { define, errorClasses, isArray, setPrototypeOf } = require('./intrinsics');
const { Note } = require('./protocol');
const realm = require('./realm');

/**
 * Checks each note, since a helper process may have forged the list.
 * @param {unknown} notes
 */
function applyNotes(notes) {
  for (let i = 0; isArray(notes) && i + 3 < notes.length; i += 4) {
    const target = notes[i];
    const key = notes[i + 1];
    if (typeof target !== 'object' || target === null) return;
    if (key === Note.BUFFER || key === Note.MAYBE_BUFFER) realm.adoptBuffer(target, key === Note.BUFFER);
    else if (realm.typeOf(target) !== 'error') return;
    else if (key === Note.AGGREGATE) setPrototypeOf(target, errorClasses.AggregateError.prototype);
    else if (typeof key === 'string') define(target, key, notes[i + 2], notes[i + 3] === true);
  }
}

module.exports = { applyNotes };
