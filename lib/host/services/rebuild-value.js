'use strict';
// Turns the descriptions of lib/guest/base/describe-value.js into values that Node prints as it
// would have printed the originals. A description may be anything.
const { inspect } = require('node:util');
const { define, errorClasses } = require('../../rpc/intrinsics');
const { Limit } = require('../../rpc/protocol');

/** @typedef {import('../../guest/base/describe-value').Description} Description */

/** @type {Record<string, () => Function>} */
const FUNCTIONS = {
  AsyncFunction: () => async () => {},
  GeneratorFunction: () => function* () {},
  AsyncGeneratorFunction: () => async function* () {},
};
const nothing = () => {};

/** @param {unknown} value */
const text = (value) => (typeof value === 'string' ? value : '');
/** Takes only a number, since converting a forged object could take for ever. @param {unknown} value */
const whole = (value) => (typeof value === 'number' ? value : 0);

/**
 * @template {Function} T
 * @param {T} fn
 * @param {unknown} name
 */
const named = (fn, name) => Object.defineProperty(fn, 'name', { value: text(name) });

/**
 * @param {object} object
 * @param {Description} description
 */
function setClass(object, { className, tag }) {
  if (className === null) return void Object.setPrototypeOf(object, null);
  const parent = Object.getPrototypeOf(object);
  const hasOwnTag = text(tag) !== (parent[Symbol.toStringTag] ?? '');
  if (className === parent.constructor.name && !hasOwnTag) return undefined;
  const { prototype } = named(class {}, className);
  if (hasOwnTag) define(prototype, Symbol.toStringTag, text(tag), false);
  Object.setPrototypeOf(prototype, parent);
  return void Object.setPrototypeOf(object, prototype);
}

class Builder {
  /** Whether a structured clone could hold all that was built since this was set. */
  isData = true;
  /** @type {object[]} */
  #ancestors = [];
  // Twice the guest's limit, since the guest may pass that a little as it finishes a description.
  #left = Limit.CONSOLE_VALUES * 2;
  #mapStack;

  /** @param {(stack: string) => string} mapStack */
  constructor(mapStack) {
    this.#mapStack = mapStack;
  }

  /**
   * @param {any} description
   * @returns {any}
   */
  build(description) {
    if (--this.#left < 0 || this.#ancestors.length > Limit.CONSOLE_DEPTH) throw new RangeError('The description is too large');
    if (typeof description !== 'object' || description === null) return description;
    if (description.kind === 'clone') return description.value;
    if (description.kind === 'ancestor') return this.#ancestors[whole(description.value)];
    const object = this.#make(description);
    if (!Array.isArray(description.properties)) return object;
    this.#ancestors.push(object);
    const filled = this.#fill(object, description);
    this.#ancestors.pop();
    return filled;
  }

  /**
   * @param {any} description
   * @returns {any}
   */
  #make({ kind, value, className }) {
    if (kind === 'object') return {};
    if (kind === 'array') return Object.assign([], { length: whole(value) });
    if (kind === 'map') return new Map();
    if (kind === 'set') return new Set();
    if (kind === 'error') {
      const error = Object.setPrototypeOf(new Error(text(value[2])), (/** @type {any} */ (errorClasses)[text(value[0])] ?? Error).prototype);
      if (value[1] !== error.name) define(error, 'name', text(value[1]), false);
      define(error, 'stack', this.#mapStack(text(value[3])), false);
      return error;
    }
    this.isData = false;
    if (kind === 'symbol') return Symbol(text(value));
    if (kind === 'function') return named(Object.hasOwn(FUNCTIONS, text(className)) ? FUNCTIONS[className]() : () => {}, value[0]);
    if (kind === 'class') return named(value[1] ? Object.setPrototypeOf(class {}, named(class {}, value[1])) : class {}, value[0]);
    if (kind === 'weakMap') return new WeakMap();
    if (kind === 'weakSet') return new WeakSet();
    if (kind === 'pending' || kind === 'fulfilled' || kind === 'rejected') return {};
    return { [inspect.custom]: () => text(value) };
  }

  /**
   * @param {any} object
   * @param {any} description
   */
  #fill(object, description) {
    const { kind, items, properties } = description;
    if (kind === 'pending' || kind === 'fulfilled' || kind === 'rejected') return this.#asPromise(object, description);
    if (kind === 'set') for (const item of items) object.add(this.build(item));
    if (kind === 'map') for (let i = 0; i < items.length; i += 2) object.set(this.build(items[i]), this.build(items[i + 1]));
    if (kind !== 'function' && kind !== 'class') setClass(object, description);
    for (let i = 0; i < properties.length; i += 3) {
      const key = typeof properties[i] === 'string' ? properties[i] : this.build(properties[i]);
      const inner = properties[i + 1];
      const value = this.build(inner);
      const enumerable = properties[i + 2] === true;
      if (inner?.kind !== 'accessor') define(object, key, value, enumerable);
      else Reflect.defineProperty(object, key, { get: whole(inner.value) & 1 ? nothing : undefined, set: whole(inner.value) & 2 ? nothing : undefined, enumerable });
    }
    return object;
  }

  /**
   * A real promise would show the host's async hooks, and call a `then` in its value.
   * @param {object} object
   * @param {Description} description
   */
  #asPromise(object, { kind, value, className }) {
    const result = this.build(value);
    let isOpen = false;
    define(object, inspect.custom, (/** @type {number} */ depth, /** @type {import('node:util').InspectOptions} */ options) => {
      if (depth < 0 || isOpen) return `[${text(className)}]`;
      isOpen = true;
      const shown = kind === 'pending' ? '<pending>' : `${kind === 'rejected' ? '<rejected> ' : ''}${inspect(result, { ...options, depth: depth - 1 })}`;
      isOpen = false;
      return `${text(className)} { ${shown} }`;
    }, false);
    return object;
  }
}

/**
 * @param {unknown[]} descriptions
 * @param {(stack: string) => string} mapStack
 * @returns {{ value: any, isData: boolean }[]}
 */
function rebuildValues(descriptions, mapStack) {
  const builder = new Builder(mapStack);
  return Array.from(descriptions, (description) => {
    builder.isData = true;
    return { value: builder.build(description), isData: builder.isData };
  });
}

module.exports = { rebuildValues };
