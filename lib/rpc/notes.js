'use strict';
// V8's clone drops an error's fields, does not tell a Buffer from a Uint8Array, and knows nothing of a function's
// properties or of iterables. So such a value crosses as `[value, notes]`, and the notes put back what was dropped.
// Each is four items of that flat list: an object of the value, a key or a Note, a value, and
// whether that is enumerable.
const { ObjectPrototype, SafeMap, define, errorClasses, getPrototypeOf, isArray, keys, later, setPrototypeOf } = require('./intrinsics');
const { Limit, Note } = require('./protocol');
const realm = require('./realm');

const errors = later(() => require('./errors'));
const iterators = later(() => require('./iterators'));
const members = later(() => require('./members'));

/** @type {(value: any) => boolean} */
const isPlain = (value) => typeof value === 'object' && value !== null && realm.typeOf(value) === 'other' && getPrototypeOf(value) === ObjectPrototype;

/**
 * @param {object} stub
 * @param {any} properties
 * @param {boolean} isFromGuest
 * @returns {number} How many there were.
 */
function addProperties(stub, properties, isFromGuest) {
  const names = keys(properties);
  for (let i = 0; i < names.length; i++) {
    const name = names[i];
    // A host's `hook.call(context)`, or an EventEmitter, would send the guest its `this`.
    if (isFromGuest && (name === 'call' || name === 'apply' || name === 'bind')) {
      throw errors().cloneError(`A guest's function cannot have a property named ${name}, which would hide the host's own. Rename it`);
    }
    if (members().isPropertyName(name)) define(stub, name, properties[name]);
  }
  return names.length;
}

/**
 * @param {object} error
 * @param {unknown} key
 * @param {unknown} value
 * @param {boolean} enumerable
 * @param {import('./peer').Peer | undefined} peer
 */
function addToError(error, key, value, enumerable, peer) {
  if (key === Note.AGGREGATE) setPrototypeOf(error, errorClasses.AggregateError.prototype);
  else if (typeof key === 'string' && key.length <= Limit.NAME_LENGTH) define(error, key, value, enumerable);
  if (key !== Note.STACK || typeof value !== 'string') return;
  // Redefining `stack` would first format the old one.
  delete (/** @type {any} */ (error).stack);
  define(error, 'stack', peer ? peer.mapStack(value) : value, false);
}

/**
 * Checks each note, since a helper process may have forged the list. A function in it may be one of this
 * side's own, sent home, and no note may change that.
 * @param {unknown} notes
 * @param {import('./peer').Peer} [peer]
 */
function applyNotes(notes, peer = undefined) {
  /** @type {Map<unknown, true> | undefined} */
  let furnished;
  let propertyCount = 0;
  for (let i = 0; isArray(notes) && i + 3 < notes.length; i += 4) {
    const { [i]: target, [i + 1]: key, [i + 2]: value } = notes;
    if (key === Note.PROPERTIES) {
      if (typeof target !== 'function' || !peer?.stubs.isImported(target) || !isPlain(value) || furnished?.has(target)) continue;
      (furnished ??= new SafeMap()).set(target, true);
      // Many stubs may share one set of properties, so the frame's size does not bound this.
      propertyCount += addProperties(target, value, !peer.canBlock);
      if (propertyCount > Limit.PROPERTIES_IN_VALUE) throw errors().tooMany('properties of functions');
    } else if (key === Note.ITERATOR || key === Note.ITERABLE) {
      if (!isPlain(target) || typeof value !== 'function' || !peer?.stubs.isImported(value)) continue;
      (key === Note.ITERATOR ? iterators().borrowIterator : iterators().borrowIterable)(target, value, peer);
    } else if (typeof target === 'object' && target !== null) {
      if (key === Note.BUFFER || key === Note.MAYBE_BUFFER) realm.adoptBuffer(target, key === Note.BUFFER);
      else if (realm.typeOf(target) === 'error') addToError(target, key, value, notes[i + 3] === true, peer);
    }
  }
}

module.exports = { applyNotes };
