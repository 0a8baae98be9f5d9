'use strict';
// Keeps what a host did not mean to send out of its values: the rest of a view's buffer, and an
// error's stack and objects. lib/rpc/substitute.js walks the value, and asks this about those.
const { types } = require('node:util');
const { Kind, Note } = require('../../rpc/protocol');
const { Placeholder } = require('../../rpc/references');
const { substitute } = require('../../rpc/substitute');
const { cutViews } = require('./views');

/** @typedef {import('../../rpc/substitute').Guard} Guard */

const errors = () => require('./host-errors');

class ViewGuard {
  /** @type {ArrayBufferView[] | undefined} */
  #views;
  /** @type {Set<unknown> | undefined} */
  #sentWhole;
  /** @type {Map<object, object> | undefined} */
  #cuts;

  /** @param {unknown[]} [transferred] */
  constructor(transferred) {
    if (transferred) this.#sentWhole = new Set(transferred);
  }

  /** @param {any} value */
  meetBytes(value) {
    if (!ArrayBuffer.isView(value)) (this.#sentWhole ??= new Set()).add(value);
    else if (!this.#cuts?.has(value)) (this.#views ??= []).push(value);
  }

  cutViews() {
    const views = this.#views;
    if (!views) return this.#cuts;
    this.#views = undefined;
    const cuts = cutViews(views, this.#sentWhole);
    for (const view of views) this.noteView(cuts?.get(view) ?? view);
    if (this.#cuts) cuts?.forEach((cut, view) => this.#cuts?.set(view, cut));
    return (this.#cuts ??= cuts);
  }

  /** @param {object} _view As it will be sent. */
  noteView(_view) {}

  expectMore() {}
}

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
    return errors().standInFor(error, this.#outgoing.exposeError);
  }

  /** @type {Guard['copyError']} */
  copyError(standIn, remember, inner) {
    const copy = remember(errors().bareCopy(standIn));
    if (standIn instanceof AggregateError) this.#note(copy, Note.AGGREGATE);
    for (const key of errors().fieldsOfStandIn(standIn)) {
      this.#note(copy, key, inner(standIn[key]), Object.prototype.propertyIsEnumerable.call(standIn, key));
    }
    return copy;
  }

  /** @param {object} value */
  replaceReference(value) {
    return new Placeholder(value);
  }
}

/** For a part of a thrown value, which may be serialized later or beside another, and so can hold no references. */
class ThrownGuard extends ViewGuard {
  /** @param {(error: object) => unknown} standInFor */
  constructor(standInFor) {
    super();
    this.standInFor = standInFor;
  }

  /** @type {Guard['copyError']} */
  copyError(standIn, remember) {
    return remember(standIn);
  }

  /** @param {object} value */
  replaceReference(value) {
    if (value instanceof DOMException) return errors().bareCopy(/** @type {Error} */ (this.standInFor(value)));
    throw new TypeError('A thrown value holds only data');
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

/**
 * Throws unless the value can be cloned.
 * @param {unknown} value
 * @param {(error: object) => unknown} standInFor
 */
function prepareThrown(value, standInFor) {
  const prepared = substitute(value, Kind.RESULT, new ThrownGuard(standInFor));
  structuredClone(prepared);
  return prepared;
}

module.exports = { prepare, prepareThrown };
