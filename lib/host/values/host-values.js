'use strict';
// Keeps what a host did not mean to send out of its values: the rest of a view's buffer, and an
// error's stack and objects. lib/rpc/substitute.js walks the value, and asks this about those.
const { types } = require('node:util');
const { Note } = require('../../rpc/protocol');
const { Placeholder } = require('../../rpc/references');
const { substitute } = require('../../rpc/substitute');
const { bareCopy, fieldsOfStandIn, standInFor } = require('./host-errors');
const { checkFitForGuest } = require('./unreadable');
const { ViewGuard } = require('./views');

/** @typedef {import('../../rpc/substitute').Guard} Guard */

/** For a value that is serialized at once. */
class SendGuard extends ViewGuard {
  /** As lib/rpc/notes.js reads them. @type {unknown[] | undefined} */
  notes;
  #outgoing;

  /** @param {import('../../rpc/outgoing').Outgoing} outgoing */
  constructor(outgoing) {
    super(outgoing.buffers);
    this.#outgoing = outgoing;
  }

  /** @param {object} view */
  noteView(view) {
    if (Buffer.isBuffer(view)) this.#note(view, Note.BUFFER);
    else if (this.#outgoing.isRelayed && types.isUint8Array(view)) this.#note(view, Note.MAYBE_BUFFER);
  }

  /** The notes are serialized after the value, so a getter may still add to them. */
  expectMore() {
    this.notes ??= [];
  }

  /** @type {(target: object, key: string | number, value?: unknown, enumerable?: boolean) => void} */
  #note(target, key, value, enumerable) {
    (this.notes ??= []).push(target, key, value, enumerable);
  }

  /** @param {object} error */
  standInFor(error) {
    return standInFor(error, this.#outgoing.exposeError);
  }

  /** @type {Guard['copyError']} */
  copyError(standIn, remember, inner) {
    const copy = remember(bareCopy(standIn));
    if (standIn instanceof AggregateError) this.#note(copy, Note.AGGREGATE);
    for (const key of fieldsOfStandIn(standIn)) {
      this.#note(copy, key, inner(standIn[key]), Object.prototype.propertyIsEnumerable.call(standIn, key));
    }
    return copy;
  }

  /** @param {object} value */
  replaceReference(value) {
    return new Placeholder(value);
  }
}

/**
 * Gives the value to serialize. If `outgoing.hasNotes` is then true, that is `[value, notes]`.
 * @param {unknown} value
 * @param {number} place
 * @param {import('../../rpc/outgoing').Outgoing} outgoing
 */
function prepare(value, place, outgoing) {
  const guard = new SendGuard(outgoing);
  const prepared = substitute(value, place, guard, outgoing.isRelayed ? checkFitForGuest : undefined);
  if (!guard.notes) return prepared;
  outgoing.hasNotes = true;
  return [prepared, guard.notes];
}

module.exports = { prepare };
