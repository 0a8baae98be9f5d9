'use strict';
// The objects that are passed by reference, and the table of their kinds.
const { construct, getOwnPropertyDescriptor, push, setPrototypeOf, ObjectPrototype } = require('./intrinsics');
const { RefType } = require('./protocol');
const realm = require('./realm');

/**
 * One object's part in a send. `describe` runs once the value has been
 * serialized. Then `commit` runs if the send succeeded, or `undo` if it failed.
 * @typedef {object} Claim
 * @property {(outgoing: import('./outgoing').Outgoing) => unknown[]} describe
 * @property {() => void} [commit]
 * @property {() => void} [undo]
 */

/**
 * @typedef {object} Incoming
 * @property {import('./peer').Peer | undefined} peer
 * @property {() => number} nextHandle
 */

/**
 * @typedef {object} RefKind
 * @property {(value: any, outgoing: import('./outgoing').Outgoing) => Claim | undefined} [claim]
 *   Undefined for a value of another kind. May throw.
 * @property {(description: any[], incoming: Incoming) => object} revive
 */

/** By RefType. @type {Record<number, RefKind>} */
const kinds = /** @type {any} */ ({ __proto__: null });

kinds[RefType.NOTHING] = { claim: undefined, revive: () => ({}) };

/**
 * The base of every class whose instances the serializer must ask about. A host's realm is filled after this file
 * loads. Its stand-in is derived, so that V8 makes no object before it runs: that would cost each instance two new shapes.
 * @type {new () => {}}
 */
const Branded = realm.Brand ?? class extends null {
  constructor() {
    return /** @type {any} */ (construct(realm.Brand, [], new.target));
  }
};
setPrototypeOf(Branded.prototype, ObjectPrototype);

/**
 * Hides Branded from a class's prototype chain.
 * @param {Function} Class
 * @param {object | null} [parent]
 */
function hideBrand(Class, parent = ObjectPrototype) {
  setPrototypeOf(Class.prototype, parent);
}

/**
 * A claim whose description is its type, its data, then those of its parts.
 * @param {number} type
 * @param {unknown} data
 * @param {(Claim | undefined)[]} parts
 * @returns {Claim}
 */
function compound(type, data, parts) {
  /** @param {'commit' | 'undo'} step */
  const conclude = (step) => {
    for (let i = 0; i < parts.length; i++) if (parts[i]) getOwnPropertyDescriptor(/** @type {Claim} */ (parts[i]), step)?.value?.();
  };
  return {
    describe(outgoing) {
      const description = [type, data];
      for (let i = 0; i < parts.length; i++) push(description, parts[i]?.describe(outgoing));
      return description;
    },
    commit: () => conclude('commit'),
    undo: () => conclude('undo'),
  };
}

/** Stands in the value for a function, or for another object that cannot be branded. */
class Placeholder extends Branded {
  #value;
  #container;
  /** The copy of a function's properties, for refusals.js to search. @type {object | undefined} */
  #properties;

  /**
   * @param {unknown} value
   * @param {object} [container] A function's `this`.
   * @param {object} [properties]
   */
  constructor(value, container, properties) {
    super();
    this.#value = value;
    this.#container = container;
    this.#properties = properties;
  }

  /** @param {any} object */
  static unwrap(object) {
    return #value in object ? object.#value : object;
  }

  /** @param {any} object */
  static containerOf(object) {
    return #value in object ? object.#container : undefined;
  }

  /** @param {any} object */
  static propertiesOf(object) {
    return #properties in object ? object.#properties : undefined;
  }
}

/** @type {(value: object) => boolean} */
let isRpcTarget;

class RpcTarget extends Branded {
  #isTarget = true;

  constructor() {
    super();
  }

  static {
    isRpcTarget = (value) => #isTarget in value;
    hideBrand(this);
  }
}

module.exports = { Branded, Placeholder, RpcTarget, compound, hideBrand, isRpcTarget, kinds };
