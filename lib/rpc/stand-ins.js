'use strict';
// A *stand-in* crosses in the place of an error, and holds only what may and can cross.
// lib/host/values/host-errors.js and lib/guest/base/error-data.js decide what that is.
const { SafeWeakMap, define, getOwnPropertyDescriptor, ownKeys, push } = require('./intrinsics');
const { Note } = require('./protocol');
const { errorTypeOf, newError } = require('./thrown');

/** @type {WeakMap<object, true>} */
const standIns = new SafeWeakMap();

/** @param {any} value */
const isStandIn = (value) => standIns.has(value);

/**
 * @param {string} type
 * @param {string} name
 * @param {string} message
 * @param {string} [stack] By default it has no frames.
 */
function newStandIn(type, name, message, stack = message ? `${name}: ${message}` : name) {
  const error = newError(type, name, message);
  // Redefining `stack` would first format the old one.
  delete error.stack;
  define(error, 'stack', stack, false);
  standIns.set(error, true);
  return error;
}

/**
 * The keys that V8's clone of an error would drop or, as with `cause`, fail on if they made a cycle.
 * @param {object} standIn
 */
function fieldsOfStandIn(standIn) {
  /** @type {string[]} */
  const fields = [];
  const names = ownKeys(standIn);
  for (let i = 0; i < names.length; i++) {
    if (typeof names[i] === 'string' && names[i] !== 'stack' && names[i] !== 'message') push(fields, names[i]);
  }
  return fields;
}

/**
 * A stand-in without those fields and without frames, which V8 can clone as it is.
 * @param {Error} standIn
 * @returns {Error}
 */
function bareCopy(standIn) {
  const type = /** @type {string} */ (errorTypeOf(standIn));
  // V8 chooses the clone's class by its name.
  return type === 'DOMException' ? newStandIn('Error', standIn.name, standIn.message) : newStandIn(type, type, standIn.message);
}

/**
 * Gives a bare copy, and leaves notes of the rest.
 * @param {any} standIn
 * @param {(copy: any) => any} remember
 * @param {(item: unknown) => unknown} inner
 * @param {Pick<import('./substitute').Guard, 'note'>} guard
 */
function copyWithNotes(standIn, remember, inner, guard) {
  const copy = remember(bareCopy(standIn));
  guard.note(copy, Note.STACK, standIn.stack);
  if (errorTypeOf(standIn) === 'AggregateError') guard.note(copy, Note.AGGREGATE);
  const fields = fieldsOfStandIn(standIn);
  for (let i = 0; i < fields.length; i++) {
    guard.note(copy, fields[i], inner(standIn[fields[i]]), getOwnPropertyDescriptor(standIn, fields[i])?.enumerable);
  }
  return copy;
}

module.exports = { bareCopy, copyWithNotes, fieldsOfStandIn, isStandIn, newStandIn };
