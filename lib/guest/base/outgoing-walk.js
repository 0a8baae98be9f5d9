'use strict';
// A guest's part in lib/rpc/substitute.js. The engine has a value walked once it meets a part that needs
// it. But V8 does not ask about streams, Buffers or objects that are marked as uncloneable, so once a
// guest may have any, all its values are walked.
const { SafeWeakMap, getPrototypeOf, push } = require('../../rpc/intrinsics');
const { Kind, Note, Place } = require('../../rpc/protocol');
const realm = require('../../rpc/realm');
const { Placeholder } = require('../../rpc/references');
const { substitute } = require('../../rpc/substitute');
const { main } = require('./exports');
const native = require('./native');

/** @typedef {import('../../rpc/substitute').Guard} Guard */

/** @type {object | undefined} */
let bufferPrototype;
/** @type {WeakMap<object, true> | undefined} */
let uncloneable;

/** @implements {Guard} */
class GuestGuard {
  /** As lib/rpc/notes.js reads them. @type {unknown[] | undefined} */
  notes = undefined;
  /** @type {import('./error-data').ErrorData | undefined} */
  #errors;
  isDeep = main.host?.isDeep ?? false;
  isWebClone;
  readsProxies;
  rootContainer = main.exports;

  /** @param {number} place */
  constructor(place) {
    this.isWebClone = place === Kind.ECHO;
    this.readsProxies = !this.isWebClone;
  }

  /** @type {Guard['note']} */
  note(target, key, value, enumerable) {
    const notes = (this.notes ??= []);
    push(notes, target);
    push(notes, key);
    push(notes, value);
    push(notes, enumerable);
  }

  /** @type {NonNullable<Guard['meet']>} */
  meet(part, shape) {
    if (uncloneable?.has(part)) throw require('../../rpc/errors').cloneError('An object in the value has been marked as uncloneable');
    // As in Node, structuredClone() makes a Uint8Array of a Buffer.
    if (shape === 'leaf' && !this.isWebClone && getPrototypeOf(part) === bufferPrototype) this.note(part, Note.BUFFER);
  }

  meetBytes() {}

  cutViews() {
    return undefined;
  }

  expectMore() {
    this.notes ??= [];
  }

  /** @param {object} error */
  standInFor(error) {
    return (this.#errors ??= new (require('./error-data').ErrorData)()).of(error);
  }

  /** @type {Guard['copyError']} */
  copyError(standIn, remember, inner) {
    return require('../../rpc/stand-ins').copyWithNotes(standIn, remember, inner, this);
  }

  /** @param {object} value */
  replaceReference(value) {
    return new Placeholder(value);
  }
}

/**
 * For the engine.
 * @param {unknown} value
 * @param {number} place
 * @returns {[unknown, unknown[] | undefined]} What to serialize, and its notes.
 */
function walk(value, place) {
  const guard = new GuestGuard(place);
  return [substitute(value, value === main.exportList ? Place.EXPORTS : place, guard), guard.notes];
}

/** @type {typeof realm.walk} */
function prepare(value, place, outgoing) {
  // A console line is a description, which needs no walk.
  if (place === Kind.CONSOLE) return value;
  const pair = walk(value, place);
  if (!pair[1]) return pair[0];
  outgoing.hasNotes = true;
  return pair;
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

module.exports = { markAsUncloneable, prepare, walk, walkOutgoing };
