'use strict';
// Copies thrown values. V8's own clone of an error drops its code, its name and
// its other properties, so errors travel as plain records.
const {
  ObjectPrototype, SafeMap, String, captureStackTrace, construct, define, errorClasses, getOwnPropertyDescriptor,
  getPrototypeOf, isArray, iteratorSymbol, keys, ownKeys, push, sliceText,
} = require('./intrinsics');
const { classNameOf } = require('./classes');
const { Limit } = require('./protocol');
const realm = require('./realm');

const MAX_DEPTH = 64;
const MAX_PROPERTIES = 1024;
const MAX_NESTED_ERRORS = 10000;
const MAX_PROTOTYPES = 64;

/** Stands for a part of an error that cannot cross. */
const LEFT_OUT = {};

const classNames = keys(errorClasses);
const noErrors = { __proto__: null, [iteratorSymbol]: () => ({ next: () => ({ done: true }) }) };

/**
 * @typedef {object} Thrown
 * @property {string} type A built-in class's name, 'DOMException', or 'value'.
 * @property {unknown} [value]
 * @property {string} [name]
 * @property {string} [message]
 * @property {string} [stack]
 * @property {unknown[]} [properties] Key, value, enumerable; and so on.
 * @property {Thrown} [cause]
 * @property {Thrown[]} [errors]
 */

/** @typedef {ReturnType<typeof realm.newErrorData>} ErrorData */

/**
 * @template T
 * @param {() => T} read
 */
function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** @param {unknown} value */
const toText = (value) => /** @type {string} */ (attempt(() => String(value)) ?? `[${typeof value}]`);

/**
 * The name of its nearest built-in class, if it is an error.
 * @param {any} value
 * @returns {string | undefined}
 */
function errorTypeOf(value) {
  if (typeof value !== 'object' || value === null || realm.typeOf(value) === 'proxy') return undefined;
  if (realm.isDOMException(value)) return 'DOMException';
  let prototype = value;
  for (let depth = 0; depth < MAX_PROTOTYPES && (prototype = attempt(() => getPrototypeOf(prototype))); depth++) {
    for (let i = 0; i < classNames.length; i++) {
      if (prototype === /** @type {any} */ (errorClasses)[classNames[i]].prototype) return classNames[i];
    }
  }
  return realm.typeOf(value) === 'error' ? 'Error' : undefined;
}

/**
 * Visits its data properties, own or inherited, but for the name, the message and the stack.
 * @param {object} error
 * @param {(key: string, value: unknown, enumerable: boolean) => void} visit
 */
function forEachField(error, visit) {
  const seen = { __proto__: null, name: true, message: true, stack: true, constructor: true };
  let count = 0;
  let holder = error;
  for (let depth = 0; holder && holder !== ObjectPrototype && depth < MAX_PROTOTYPES; depth++) {
    const names = ownKeys(holder);
    for (let i = 0; i < names.length && count < MAX_PROPERTIES; i++) {
      const key = names[i];
      if (typeof key !== 'string' || key in seen) continue;
      define(seen, key, true);
      const found = getOwnPropertyDescriptor(holder, key);
      if (!found || !getOwnPropertyDescriptor(found, 'value') || (typeof found.value === 'function' && key !== 'cause')) continue;
      count++;
      visit(key, found.value, found.enumerable === true);
    }
    holder = realm.isDOMException(error) ? ObjectPrototype : /** @type {object} */ (getPrototypeOf(holder));
  }
}

/**
 * @param {object} error
 * @param {Thrown} record
 * @param {ErrorData} data
 * @param {(value: unknown) => Thrown} packInner
 */
function packProperties(error, record, data, packInner) {
  /** @type {unknown[]} */
  const properties = (record.properties = []);
  forEachField(error, (key, value, enumerable) => {
    if (key === 'cause') {
      record.cause = packInner(value);
    } else if (key === 'errors' && isArray(value)) {
      record.errors = [];
      for (let k = 0; k < value.length && k < MAX_NESTED_ERRORS; k++) push(record.errors, packInner(value[k]));
    } else {
      const copy = data.of(value);
      if (copy === LEFT_OUT) return;
      push(properties, key);
      push(properties, copy);
      push(properties, enumerable);
    }
  });
}

/**
 * @param {any} error
 * @param {string} type
 */
function headOf(error, type) {
  const name = toText(attempt(() => error.name) ?? type);
  const message = toText(attempt(() => error.message) ?? '');
  const given = attempt(() => error.stack);
  const stack = attempt(() => realm.trimStack(typeof given === 'string' ? given : `${name}: ${message}`, error)) ?? name;
  // It arrives as its built-in class, so only the stack can show a subclass that has no name of its own.
  const className = name === type && sliceText(stack, 0, name.length) === name ? attempt(() => classNameOf(error)) : undefined;
  return { name, message, stack: className && className !== 'Object' ? className + sliceText(stack, name.length) : stack };
}

/**
 * @param {any} value
 * @param {ErrorData} data
 * @param {Map<unknown, Thrown>} packed
 * @param {number} depth
 * @returns {Thrown}
 */
function pack(value, data, packed, depth) {
  const known = packed.get(value);
  if (known) return known;
  const type = depth < MAX_DEPTH ? errorTypeOf(value) : undefined;
  /** @type {Thrown} */
  const record = /** @type {any} */ ({ __proto__: null, type: type ?? 'value' });
  if (!type) {
    const { losses } = data;
    const copy = depth < MAX_DEPTH ? data.of(value) : LEFT_OUT;
    record.value = copy === LEFT_OUT || data.losses > losses ? toText(value) : copy;
    return record;
  }
  packed.set(value, record);
  ({ name: record.name, message: record.message, stack: record.stack } = headOf(value, type));
  attempt(() => packProperties(value, record, data, (inner) => pack(inner, data, packed, depth + 1)));
  return record;
}

/**
 * Never throws. The result holds only data.
 * @param {unknown} value
 * @param {import('./realm').ExposeError} [exposeError]
 * @param {boolean} [takesReferences] The description of a reference can hold no other.
 */
const packThrown = (value, exposeError = undefined, takesReferences = true) =>
  pack(realm.standInFor(value, exposeError), realm.newErrorData(takesReferences), new SafeMap(), 0);

/**
 * What is left of a record that could not be sent: a few kilobytes at most.
 * @param {Thrown} record
 * @returns {Thrown}
 */
function abridge(record) {
  // An array's text is as large as what it expands to.
  if (isArray(record.value)) return { type: 'value', value: '[an array that is too large to send]' };
  if (record.type === 'value') return { type: 'value', value: sliceText(toText(record.value), 0, 1024) };
  const { type, name, message, stack } = record;
  return { type, name: sliceText(name, 0, 128), message: sliceText(message, 0, 1024), stack: sliceText(stack, 0, 2048) };
}

/**
 * @param {string} type
 * @param {string} name
 * @param {string} message
 * @returns {any}
 */
function newError(type, name, message) {
  if (type === 'DOMException') return realm.newDOMException(message, name);
  const Class = /** @type {any} */ (errorClasses)[type] ?? errorClasses.Error;
  const error = construct(Class, type === 'AggregateError' ? [noErrors, message] : [message]);
  if (name !== type) define(error, 'name', name, false);
  return error;
}

/**
 * Reads a field of a record that the other side sent, and so may be anything.
 * @param {any} record
 * @param {string} key
 */
const field = (record, key) => getOwnPropertyDescriptor(record, key)?.value;

/**
 * Takes only a string, since converting a forged object to one could take exponential time.
 * @param {any} record
 * @param {string} key
 */
function textField(record, key) {
  const value = field(record, key);
  return typeof value === 'string' ? value : '';
}

/**
 * Gives each list only once. Forged records could share one long list, and make a small frame costly to read.
 * @param {any} record
 * @param {string} key
 * @param {Map<unknown, unknown>} unpacked
 */
function listField(record, key, unpacked) {
  const list = field(record, key);
  if (!isArray(list) || unpacked.has(list)) return undefined;
  unpacked.set(list, undefined);
  return list;
}

/**
 * @param {any} record
 * @param {(stack: string) => string} [mapStack]
 * @param {Map<unknown, unknown>} [unpacked]
 * @returns {any}
 */
function unpackThrown(record, mapStack = undefined, unpacked = new SafeMap(), depth = 0) {
  if (typeof record !== 'object' || record === null || depth > MAX_DEPTH) return undefined;
  const type = field(record, 'type');
  if (type === 'value') return field(record, 'value');
  if (unpacked.has(record)) return unpacked.get(record);
  const error = newError(textField(record, 'type'), textField(record, 'name'), textField(record, 'message'));
  unpacked.set(record, error);
  const stack = field(record, 'stack');
  // Redefining `stack` would first format the old one, with a prepareStackTrace that may throw.
  delete error.stack;
  if (typeof stack === 'string') define(error, 'stack', mapStack ? mapStack(stack) : stack, false);
  else captureStackTrace(error);

  const properties = listField(record, 'properties', unpacked);
  for (let i = 0; properties && i < properties.length && i < MAX_PROPERTIES * 3; i += 3) {
    if (typeof properties[i] === 'string' && properties[i].length <= Limit.NAME_LENGTH) define(error, properties[i], properties[i + 1], properties[i + 2] === true);
  }
  const cause = field(record, 'cause');
  if (cause) define(error, 'cause', unpackThrown(cause, mapStack, unpacked, depth + 1), false);
  const errors = listField(record, 'errors', unpacked);
  if (errors) {
    /** @type {unknown[]} */
    const list = [];
    for (let i = 0; i < errors.length && i < MAX_NESTED_ERRORS; i++) push(list, unpackThrown(errors[i], mapStack, unpacked, depth + 1));
    define(error, 'errors', list, false);
  }
  return error;
}

module.exports = { LEFT_OUT, MAX_DEPTH, MAX_NESTED_ERRORS, abridge, attempt, errorTypeOf, forEachField, headOf, newError, packThrown, toText, unpackThrown };
