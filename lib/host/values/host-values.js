'use strict';
// Keeps what a host did not mean to send out of its values: the rest of a view's buffer, and an
// error's stack and objects. lib/rpc/substitute.js walks the value, and asks this about those.
const { types } = require('node:util');
const { Note } = require('../../rpc/protocol');
const { Placeholder } = require('../../rpc/references');
const { copyWithNotes } = require('../../rpc/stand-ins');
const { substitute } = require('../../rpc/substitute');
const { standInFor } = require('./host-errors');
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
    this.isDeep = outgoing.peer?.isDeep ?? false;
    this.readsProxies = true;
    this.meet = outgoing.isRelayed ? checkFitForGuest : undefined;
  }

  /** @param {object} view */
  noteView(view) {
    if (Buffer.isBuffer(view)) this.note(view, Note.BUFFER);
    else if (this.#outgoing.isRelayed && types.isUint8Array(view)) this.note(view, Note.MAYBE_BUFFER);
  }

  /** The notes are serialized after the value, so a getter may still add to them. */
  expectMore() {
    this.notes ??= [];
  }

  /** @type {Guard['note']} */
  note(target, key, value, enumerable) {
    (this.notes ??= []).push(target, key, value, enumerable);
  }

  /** @param {object} error */
  standInFor(error) {
    return standInFor(error, this.#outgoing.exposeError);
  }

  /** @type {Guard['copyError']} */
  copyError(standIn, remember, inner) {
    return copyWithNotes(standIn, remember, inner, this);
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
  const prepared = substitute(value, place, guard);
  if (!guard.notes) return prepared;
  outgoing.hasNotes = true;
  return [prepared, guard.notes];
}

module.exports = { prepare };
