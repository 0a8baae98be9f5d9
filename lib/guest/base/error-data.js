'use strict';
// Copies what can be cloned of a guest's errors. An error must arrive whatever it holds, so a part that
// has no clone is left out, and the data around it stays.
const { Map, SafeMap, Set, define, isArray, keys, mapForEach, mapSet, setAdd, setForEach } = require('../../rpc/intrinsics');
const { Outgoing } = require('../../rpc/outgoing');
const realm = require('../../rpc/realm');
const { sizeOf, viewBytes } = require('../../rpc/safe/bytes');
const { lengthen } = require('../../rpc/safe/lists');
const { isStandIn, newStandIn } = require('../../rpc/stand-ins');
const { LEFT_OUT, MAX_DEPTH, attempt, errorTypeOf, forEachField, headOf, toText } = require('../../rpc/thrown');
const { echo } = require('./structured-clone');

/** A detached buffer looks like an empty one. @param {any} value */
const hasBytes = (value) => attempt(() => sizeOf(/** @type {Uint8Array} */ (viewBytes(value))));

/** The copies for one value, so that a part which many errors hold is copied once. */
class ErrorData {
  /** @type {Map<unknown, unknown>} */
  #copies = new SafeMap();
  #depth = 0;
  /** How many times something has been left out. */
  losses = 0;
  #takesReferences;

  constructor(takesReferences = true) {
    this.#takesReferences = takesReferences;
  }

  /** @param {object} value */
  #canCross(value) {
    const outgoing = new Outgoing(undefined);
    return attempt(() => (echo(value, outgoing), this.#takesReferences || !outgoing.has(value)));
  }

  /**
   * @param {unknown} value
   * @returns {any} A copy, in which errors are stand-ins; or LEFT_OUT.
   */
  of(value) {
    if (value === null || (typeof value !== 'object' && typeof value !== 'function' && typeof value !== 'symbol')) return value;
    const copy = typeof value === 'object' ? (this.#copies.get(value) ?? attempt(() => this.#copy(value))) : undefined;
    if (copy !== undefined && copy !== LEFT_OUT) return copy;
    this.losses++;
    return LEFT_OUT;
  }

  /** @type {(value: object, copy: any) => any} */
  #remember(value, copy) {
    this.#copies.set(value, copy);
    return copy;
  }

  /** @param {any} value */
  #copy(value) {
    if (isStandIn(value)) return value;
    const errorType = errorTypeOf(value);
    if (errorType && errorType !== 'DOMException') return this.#standInFor(value, errorType);
    const type = realm.typeOf(value);
    if (type === 'map' || type === 'set') return this.#copyCollection(value, type === 'map');
    if (type === 'other' && !realm.isUnbranded?.(value)) return this.#copyFields(value);
    return this.#remember(value, (type === 'leaf' && hasBytes(value)) || this.#canCross(value) ? value : LEFT_OUT);
  }

  /**
   * @param {object} error
   * @param {string} type
   */
  #standInFor(error, type) {
    const { name, message, stack } = headOf(error, type);
    const standIn = this.#remember(error, newStandIn(type, name, message, stack));
    if (this.#depth >= MAX_DEPTH) return standIn;
    // An error is whole enough without those parts.
    const { losses } = this;
    this.#depth++;
    attempt(() => forEachField(error, (key, field, enumerable) => {
      const copy = this.of(field);
      if (copy !== LEFT_OUT) define(standIn, key, copy, enumerable);
      else if (key === 'cause') define(standIn, key, toText(field), enumerable);
    }));
    this.#depth--;
    this.losses = losses;
    return standIn;
  }

  /**
   * @param {object} collection
   * @param {boolean} isMap
   */
  #copyCollection(collection, isMap) {
    const copy = this.#remember(collection, isMap ? new Map() : new Set());
    (isMap ? mapForEach : setForEach)(collection, (/** @type {unknown} */ item, /** @type {unknown} */ key) => {
      const keyCopy = this.of(key);
      const itemCopy = isMap ? this.of(item) : keyCopy;
      if (keyCopy !== LEFT_OUT && itemCopy !== LEFT_OUT) (isMap ? mapSet : setAdd)(copy, keyCopy, itemCopy);
    });
    return copy;
  }

  /** @param {any} object */
  #copyFields(object) {
    const names = keys(object);
    // Such an object may be a built-in that only V8 knows to refuse.
    if (names.length === 0 && !this.#canCross(object)) return LEFT_OUT;
    const copy = this.#remember(object, isArray(object) ? [] : {});
    let isEmptied = names.length > 0;
    for (let i = 0; i < names.length; i++) {
      const item = attempt(() => ({ copy: this.of(object[names[i]]) }));
      if (!item) this.losses++;
      if (!item || item.copy === LEFT_OUT) continue;
      define(copy, names[i], item.copy);
      isEmptied = false;
    }
    if (isArray(object)) lengthen(copy, object.length);
    return isEmptied ? this.#remember(object, LEFT_OUT) : copy;
  }
}

module.exports = { ErrorData };
