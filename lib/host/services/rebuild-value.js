'use strict';
// Turns the descriptions of lib/guest/base/describe-value.js into values that Node prints as it
// would have printed the originals. A description may be anything.
const { inspect, types } = require('node:util');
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

// Each line of a stack or a text is mapped, or indented for each level above it.
const MAX_LINES = 20_000;

/** @param {unknown} value */
const text = (value) => (typeof value === 'string' ? value.slice(0, Limit.NAME_LENGTH) : '');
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
  #linesLeft = MAX_LINES;
  /** A description that was repeated would be paid for once, and built each time. */
  #seen = new Set();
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
    if (this.#seen.size === this.#seen.add(description).size) throw new RangeError('The description repeats itself');
    if (description.kind === 'clone') return Object(description.value);
    if (description.kind === 'ancestor') return this.#ancestors[whole(description.value)];
    const object = this.#make(description);
    if (!Array.isArray(description.properties)) return object;
    this.#ancestors.push(object);
    const filled = this.#fill(object, description);
    this.#ancestors.pop();
    return filled;
  }

  /** @param {unknown} value Text of any length, of which the first lines are kept. */
  #lines(value) {
    if (typeof value !== 'string') return '';
    for (let at = -1; (at = value.indexOf('\n', at + 1)) !== -1; ) {
      if (--this.#linesLeft < 0) return `${value.slice(0, at)} ...`;
    }
    return value;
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
      const error = Object.setPrototypeOf(new Error(typeof value[2] === 'string' ? value[2] : ''), (/** @type {any} */ (errorClasses)[text(value[0])] ?? Error).prototype);
      if (value[1] !== error.name) define(error, 'name', text(value[1]), false);
      define(error, 'stack', this.#mapStack(this.#lines(value[3])), false);
      return error;
    }
    this.isData = false;
    if (kind === 'symbol') return Symbol(text(value));
    if (kind === 'function') return named(Object.hasOwn(FUNCTIONS, text(className)) ? FUNCTIONS[className]() : () => {}, value[0]);
    if (kind === 'class') return named(value[1] ? Object.setPrototypeOf(class {}, named(class {}, value[1])) : class {}, value[0]);
    if (kind === 'weakMap') return new WeakMap();
    if (kind === 'weakSet') return new WeakSet();
    if (kind === 'pending' || kind === 'fulfilled' || kind === 'rejected') return {};
    const shown = this.#lines(value);
    return { [inspect.custom]: () => shown };
  }

  /**
   * @param {any} object
   * @param {any} description
   */
  #fill(object, description) {
    const { kind, items, properties } = description;
    if (kind === 'pending' || kind === 'fulfilled' || kind === 'rejected') return this.#asPromise(object, description);
    if (kind === 'set' || kind === 'map') {
      if (!types.isMap(items) || this.#seen.size === this.#seen.add(items).size) throw new TypeError('The description is malformed');
      for (const [key, item] of items) {
        if (kind === 'set') object.add(this.build(key));
        else object.set(this.build(key), this.build(item));
      }
    }
    if (kind !== 'function' && kind !== 'class') setClass(object, description);
    for (let i = 0; i < properties.length; i += 3) {
      const key = typeof properties[i] === 'string' ? text(properties[i]) : this.build(properties[i]);
      if (typeof key !== 'string' && typeof key !== 'symbol') throw new TypeError('The description is malformed');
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
