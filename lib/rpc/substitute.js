'use strict';
// Makes a value fit for V8's serializer, which would refuse some of its parts, garble others,
// and give away too much of a host's. A survey finds those parts. Only if there are any is the
// value copied, with something else in their places. The caller's value is never changed.
const {
  Map, ObjectPrototype, SafeMap, Set, apply, asyncIteratorSymbol, define, defineProperty, getPrototypeOf, isArray, keys, lookupGetter,
  mapForEach, mapSet, push, setAdd, setForEach, values, later,
} = require('./intrinsics');
const { Kind, Limit, Note, Place } = require('./protocol');
const realm = require('./realm');
const { Placeholder } = require('./references');
const { lengthen } = require('./safe/lists');

const classes = later(() => require('./classes'));
const errors = later(() => require('./errors'));
const iterators = later(() => require('./iterators'));
const members = later(() => require('./members'));
const promises = later(() => require('./promises'));
const proxies = later(() => require('./proxies'));
const refusals = later(() => require('./refusals'));
const standIns = later(() => require('./stand-ins'));

// Most values are small trees, which need no record of what has been seen. All parts count, or
// a cycle through a long array would have that array walked many times over.
const UNTRACKED_PARTS = 512;

/**
 * What differs between the sides: lib/host/values/host-values.js and lib/guest/base/outgoing-walk.js.
 * @typedef {object} Guard
 * @property {boolean} isDeep The option `stubs` is 'deep'.
 * @property {boolean} readsProxies
 * @property {boolean} [isWebClone] Errors are left to V8.
 * @property {object} [rootContainer] The `this` of the functions in a list of exports.
 * @property {(part: object, shape: string) => void} [meet] Told of each object in the value.
 * @property {(target: object, key: string | number, value?: unknown, enumerable?: boolean) => void} note See notes.js.
 * @property {(buffer: any) => void} meetBytes Takes a view, or an ArrayBuffer.
 * @property {() => Map<object, object> | undefined} cutViews Gives a copy of each view met so far that needs one, if any does.
 * @property {(error: object) => unknown} standInFor
 * @property {(standIn: any, remember: (copy: any) => any, inner: (item: unknown) => unknown) => object} copyError
 * @property {(value: object) => unknown} replaceReference
 * @property {() => void} expectMore A getter will be read while the value is serialized.
 */

class Substitution {
  /** @type {Map<unknown, unknown> | undefined} */
  #copies;
  /** What crosses for an error, a proxy or an instance with toJSON; and a function's properties. @type {Map<unknown, unknown> | undefined} */
  #replacements;
  /** @type {Map<object, object> | undefined} */
  #cuts;
  /** @type {Map<unknown, import('./classes').ClassTraits> | undefined} */
  #traits;
  /** @type {Map<unknown, boolean> | undefined} */
  #seen;
  #count = 0;
  #needsCopy = false;
  #root;
  #place;
  #guard;
  #isDeep;
  #stubCount = 0;
  #takesFunctions;
  /** Messages are structured clones, which know nothing of classes. */
  #mindsClasses;

  /**
   * @param {unknown} root
   * @param {number} place
   * @param {Guard} guard
   */
  constructor(root, place, guard) {
    this.#root = root;
    this.#place = place;
    this.#guard = guard;
    this.#mindsClasses = this.#isCall() || place === Kind.START || place === Place.EXPORTS;
    this.#isDeep = guard.isDeep && this.#mindsClasses;
    this.#takesFunctions = this.#isDeep || place === Kind.START || place === Place.EXPORTS;
  }

  #isCall() {
    return this.#place === Kind.CALL || this.#place === Kind.RESULT || this.#place === Place.NAMED_CALL;
  }

  run() {
    const root = /** @type {any} */ (this.#root);
    // Arguments are known to be a plain list.
    const isList = this.#place === Kind.CALL || this.#place === Place.NAMED_CALL;
    if (isList) this.#surveyAll(root);
    else this.#survey(root);
    this.#cutViews();
    if (!this.#needsCopy) return root;
    if (!isList) return this.#copyOf(root, undefined, this.#takesFunctions);
    /** @type {unknown[]} */
    const list = (this.#root = []);
    for (let i = 0; i < root.length; i++) push(list, this.#copyOf(root[i], undefined, this.#takesFunctions));
    return list;
  }

  #cutViews() {
    this.#cuts = this.#guard.cutViews();
    if (this.#cuts) this.#needsCopy = true;
  }

  /**
   * 'plain', 'array', 'map', 'set' and 'instance' are looked into.
   * @param {object} value
   */
  #shapeOf(value) {
    const type = realm.typeOf(value);
    if (type === 'proxy' && this.#guard.readsProxies && proxies().wrapsRpcTarget(value)) return 'reference';
    if (type === 'uncloneable' && this.#isDeep) return promises().isPromise(value) ? 'promise' : iterators().isGenerator(value) ? 'generator' : type;
    if (type === 'error' && this.#guard.isWebClone) return 'opaque';
    if (type !== 'other' && type !== 'opaque') return type;
    if (isArray(value)) return 'array';
    const prototype = getPrototypeOf(value);
    if (type === 'other' && (prototype === ObjectPrototype || prototype === null)) return 'plain';
    if (realm.isUnbranded?.(value)) return 'reference';
    if (type === 'opaque') return type;
    const { isPlain, isError } = this.#traitsOf(value);
    return isPlain ? 'plain' : isError && !this.#guard.isWebClone ? 'error' : 'instance';
  }

  /** @param {object} value */
  #traitsOf(value) {
    const prototype = getPrototypeOf(value);
    let traits = (this.#traits ??= new SafeMap()).get(prototype);
    if (!traits) this.#traits.set(prototype, (traits = classes().traitsOf(prototype)));
    return traits;
  }

  /** @param {any} value */
  #survey(value) {
    if (typeof value !== 'object' || value === null) {
      if (typeof value === 'function' && this.#takesFunctions) this.#surveyFunction(value);
      return;
    }
    if (++this.#count > UNTRACKED_PARTS) {
      if ((this.#seen ??= new SafeMap()).has(value)) return;
      this.#seen.set(value, true);
    }
    const shape = this.#shapeOf(value);
    this.#guard.meet?.(value, shape);
    if (shape === 'plain' && this.#isIterable(value)) this.#needsCopy = true;
    if (shape === 'plain') this.#surveyFields(value);
    // values() includes an array's named properties, which V8 copies too.
    else if (shape === 'array') this.#surveyAll(values(value));
    else if (shape === 'instance') this.#surveyInstance(value);
    else if (shape === 'map' || shape === 'set') this.#surveyCollection(value, shape === 'map');
    else if (shape === 'bytes') this.#guard.meetBytes(value);
    else if (shape === 'error') this.#surveyError(value);
    else if (shape === 'proxy') this.#surveyProxy(value);
    else if (shape === 'reference' || shape === 'promise' || shape === 'generator') this.#needsCopy = true;
  }

  /** @param {any} value */
  #isIterable(value) {
    return this.#isDeep && typeof value[asyncIteratorSymbol] === 'function';
  }

  /** @param {Function} fn */
  #surveyFunction(fn) {
    this.#needsCopy = true;
    const properties = this.#isDeep && !this.#replacements?.has(fn) && members().propertiesOf(fn);
    if (!properties) return;
    this.#replace(fn, properties);
    this.#survey(properties);
  }

  /** @param {object} proxy */
  #surveyProxy(proxy) {
    const data = this.#guard.readsProxies && !this.#replacements?.has(proxy) && proxies().readThrough(proxy);
    if (!data) return;
    this.#replace(proxy, data);
    this.#survey(data);
  }

  /** @param {unknown[]} items */
  #surveyAll(items) {
    this.#count += items.length;
    for (let i = 0; i < items.length; i++) {
      const item = items[i];
      if (typeof item === 'object' || typeof item === 'function') this.#survey(item);
    }
  }

  /** @param {any} object */
  #surveyFields(object, names = /** @type {string[]} */ (keys(object))) {
    this.#count += names.length;
    for (let i = 0; i < names.length; i++) {
      if (lookupGetter(object, names[i])) this.#needsCopy = true;
      else this.#survey(object[names[i]]);
    }
  }

  /**
   * @param {object} collection
   * @param {boolean} isMap
   */
  #surveyCollection(collection, isMap) {
    (isMap ? mapForEach : setForEach)(collection, (/** @type {unknown} */ item, /** @type {unknown} */ key) => {
      this.#count++;
      if (isMap) this.#survey(key);
      this.#survey(item);
    });
  }

  /**
   * @param {object} value
   * @param {unknown} replacement
   */
  #replace(value, replacement) {
    (this.#replacements ??= new SafeMap()).set(value, replacement);
    this.#needsCopy = true;
  }

  /** @param {object} error */
  #surveyError(error) {
    if (this.#replacements?.has(error)) return;
    const standIn = this.#guard.standInFor(error);
    this.#replace(error, standIn);
    if (standIn === error) this.#surveyFields(error, standIns().fieldsOfStandIn(error));
    else this.#survey(standIn);
  }

  /** @param {any} value */
  #surveyInstance(value) {
    if (this.#replacements?.has(value)) return;
    const toJSON = this.#mindsClasses ? value.toJSON : undefined;
    if (typeof toJSON !== 'function') {
      // Its fields are its workings, as with a stream of Node's, and stay home.
      if (this.#isIterable(value)) return this.#replace(value, { [asyncIteratorSymbol]: () => value[asyncIteratorSymbol]() });
      if (this.#mindsClasses) this.#checkClass(value);
      return this.#surveyFields(value);
    }
    const json = apply(toJSON, value, []);
    this.#replace(value, json);
    // As in JSON, what toJSON gives is not asked for its own.
    if (this.#isInstance(json)) this.#surveyFields(json);
    else this.#survey(json);
  }

  /** @param {unknown} value */
  #isInstance(value) {
    return typeof value === 'object' && value !== null && this.#shapeOf(value) === 'instance';
  }

  /** @param {object} value */
  #checkClass(value) {
    const { hasGetters, hasMethods } = this.#traitsOf(value);
    let lost = hasGetters ? 'getters' : hasMethods && this.#place === Kind.START ? 'methods' : undefined;
    if (!lost && classes().hidesAllState(value)) lost = 'private state';
    if (lost) throw refusals().refuseInstance(this.#root, this.#place, value, lost, this.#replacements);
  }

  /**
   * @param {any} value
   * @param {object | undefined} container
   * @param {boolean} takesFunctions
   * @returns {unknown}
   */
  #copyOf(value, container, takesFunctions) {
    if (typeof value === 'function') return takesFunctions ? this.#copyFunction(value, container) : value;
    if (typeof value !== 'object' || value === null) return value;
    const cut = this.#cuts?.get(value);
    if (cut) return cut;
    const copies = (this.#copies ??= new SafeMap());
    if (copies.has(value)) return copies.get(value);
    /** @type {(copy: any) => any} */
    const remember = (copy) => (copies.set(value, copy), copy);
    if (!this.#replacements?.has(value)) return this.#copyParts(value, remember, takesFunctions);
    const replacement = this.#replacements.get(value);
    if (typeof replacement !== 'object' || replacement === null) return replacement;
    if (copies.has(replacement) && !this.#isInstance(replacement)) return copies.get(replacement);
    // A replacement may hold the original, so both have their copy before it is filled.
    const rememberBoth = (/** @type {unknown} */ copy) => (this.#isInstance(replacement) || copies.set(replacement, copy), remember(copy));
    return this.#copyParts(replacement, rememberBoth, takesFunctions && realm.typeOf(value) === 'proxy', value);
  }

  /**
   * @param {Function} fn
   * @param {object | undefined} container
   */
  #copyFunction(fn, container) {
    const properties = /** @type {object | undefined} */ (this.#replacements?.get(fn));
    if (!properties) return this.#lend(fn, container);
    const copies = (this.#copies ??= new SafeMap());
    const copy = copies.get(properties) ?? this.#copyParts(properties, (made) => (copies.set(properties, made), made), true, fn);
    const placeholder = this.#lend(fn, container, copy);
    this.#guard.note(placeholder, Note.PROPERTIES, copy);
    return placeholder;
  }

  /** @type {(value: unknown, container?: object, properties?: object) => Placeholder} */
  #lend(value, container = undefined, properties = undefined) {
    if (++this.#stubCount > Limit.STUBS_IN_VALUE && this.#isCall()) {
      throw errors().tooMany(`stubs (a value may hold ${Limit.STUBS_IN_VALUE} functions, promises and iterables)`);
    }
    return new Placeholder(value, container, properties);
  }

  /**
   * @param {object} copy
   * @param {number} note
   * @param {Function} fn
   */
  #makeIterable(copy, note, fn) {
    this.#guard.note(copy, note, this.#lend(fn));
    return copy;
  }

  /**
   * @param {any} value
   * @param {(copy: any) => any} remember
   * @param {boolean} takesFunctions
   * @param {object} [original] What `value` stands for.
   */
  #copyParts(value, remember, takesFunctions, original = value) {
    const shape = this.#shapeOf(value);
    // The root of a start-up message or of a list of exports is the runtime's, and no function's `this`.
    const container = value === this.#root && !this.#isCall() ? this.#guard.rootContainer : original;
    /** @type {(item: unknown) => unknown} */
    const inner = (item) => this.#copyOf(item, container, takesFunctions && (shape === 'plain' || shape === 'array'));

    if (shape === 'reference') return remember(this.#guard.replaceReference(value));
    if (shape === 'promise') return remember(this.#lend(value));
    if (shape === 'generator') return this.#makeIterable(remember({}), Note.ITERATOR, iterators().lendIterator(value));
    // A toJSON() has given it.
    if (shape === 'proxy' && this.#replacements?.has(value)) return remember(inner(value));
    if (shape === 'bytes') return remember(this.#cuts?.get(value) ?? value);
    if (shape === 'error') {
      // A toJSON() may have added this error to the value since the survey.
      this.#surveyError(value);
      return this.#replacements?.get(value) === value ? this.#guard.copyError(value, remember, inner) : remember(inner(value));
    }
    if (shape === 'map' || shape === 'set') {
      const copy = remember(shape === 'map' ? new Map() : new Set());
      if (shape === 'set') setForEach(value, (/** @type {unknown} */ item) => setAdd(copy, inner(item)));
      else mapForEach(value, (/** @type {unknown} */ item, /** @type {unknown} */ key) => mapSet(copy, inner(key), inner(item)));
      return copy;
    }
    if (shape !== 'plain' && shape !== 'array' && shape !== 'instance') return value;
    const names = keys(value);
    // Such an instance may be something that only V8 knows how to clone, or to refuse.
    if (shape === 'instance' && names.length === 0) return value;
    const copy = remember(shape === 'array' ? [] : {});
    for (let i = 0; i < names.length; i++) {
      const key = names[i];
      if (lookupGetter(value, key)) this.#deferGetter(value, copy, key, inner);
      // Assigning is many times faster than defining, and as safe where no prototype has the key.
      else if (shape === 'array' && key === `${copy.length}`) push(copy, inner(value[key]));
      else if (shape !== 'array' && !(key in copy)) copy[key] = inner(value[key]);
      else define(copy, key, inner(value[key]));
    }
    if (shape === 'array') lengthen(copy, value.length);
    if (shape === 'plain' && this.#isIterable(value)) this.#makeIterable(copy, Note.ITERABLE, iterators().lendIterable(value));
    // This mark is not cloned, and lets refusals.js name the export at fault.
    if (value === this.#root && this.#place === Place.EXPORTS) define(copy, 'listsExports', true, false);
    return copy;
  }

  /**
   * A getter runs once, when the serializer comes to it, as it would in any clone.
   * @param {any} value
   * @param {object} copy
   * @param {string} key
   * @param {(item: unknown) => unknown} inner
   */
  #deferGetter(value, copy, key, inner) {
    this.#guard.expectMore();
    const get = () => {
      const item = value[key];
      // So that a refusal can find its path.
      define(copy, key, item);
      this.#root = this.#copies?.get(this.#root) ?? this.#root;
      this.#survey(item);
      this.#cutViews();
      const itemCopy = inner(item);
      define(copy, key, itemCopy);
      return itemCopy;
    };
    defineProperty(copy, key, /** @type {any} */ ({ __proto__: null, enumerable: true, configurable: true, get }));
  }
}

/**
 * @param {unknown} root
 * @param {number} place The Kind of its frame, or a Place.
 * @param {Guard} guard
 * @returns {unknown}
 */
const substitute = (root, place, guard) => new Substitution(root, place, guard).run();

module.exports = { substitute };
