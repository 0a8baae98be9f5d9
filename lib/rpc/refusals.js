'use strict';
// Writes the DataCloneError for a value that cannot cross: where the part at fault lies, what kind
// of thing it is, and what to do. V8's own message quotes the part, a function's source included,
// and the other side may get to read it. Nothing here runs until a send has failed.
const {
  SafeMap, getOwnPropertyDescriptor, getPrototypeOf, indexOfText, isArray, keys, lookupGetter, mapForEach, push, setForEach, sliceText, toJson,
  toStringTagSymbol, later,
} = require('./intrinsics');
const { classNameOf } = require('./classes');
const { cloneError } = require('./errors');
const { Kind, Place } = require('./protocol');
const realm = require('./realm');
const { Placeholder } = require('./references');

const iterators = later(() => require('./iterators'));
const stubs = later(() => require('./stubs'));

/** A longer path loses its middle, and a longer key its end. */
const MAX_STEPS = 16;
const MAX_KEY_LENGTH = 64;

const V8_REFUSAL = ' could not be cloned.';
const WORD_CHARACTERS = '0123456789$_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const CALL_ONLY = ['AbortSignal', 'ReadableStream', 'WritableStream', 'Request', 'Response'];

/** By the name of a class. @type {Record<string, string | undefined>} */
const CURES = /** @type {any} */ ({
  __proto__: null,
  AbortController: 'Send its signal',
  MessagePort: 'It is not in the transfer list. Add it there',
  TransformStream: 'Send its readable and its writable',
});

/** @typedef {{ value: any, parent: Found | undefined, key: string, isEntry: boolean }} Found */

/**
 * Breadth first, so that a deep value needs no stack. No getter runs.
 * @param {unknown} root
 * @param {(value: any) => boolean} isAtFault
 * @param {Map<unknown, unknown>} [replacements]
 * @returns {Found | undefined}
 */
function search(root, isAtFault, replacements) {
  /** @type {Map<unknown, Found>} */
  const met = new SafeMap();
  /** @type {Found | undefined} */
  let fault;
  /** @type {(value: unknown, parent: Found | undefined, key: string, isEntry: boolean) => void} */
  const meet = (value, parent, key, isEntry) => {
    const type = typeof value;
    if (fault || value === null || (type !== 'object' && type !== 'function' && type !== 'symbol') || met.has(value)) return;
    const found = { value, parent, key, isEntry };
    if (isAtFault(value)) fault = found;
    else if (type === 'object' || replacements?.has(value)) met.set(value, found);
  };
  meet(root, undefined, '', false);
  // This also visits what is added meanwhile.
  met.forEach((found) => {
    const value = replacements?.has(found.value) ? replacements.get(found.value) : (Placeholder.propertiesOf(found.value) ?? found.value);
    if (fault || typeof value !== 'object' || value === null) return;
    const type = realm.typeOf(value);
    let index = 0;
    if (type === 'map') {
      mapForEach(value, (/** @type {unknown} */ item, /** @type {unknown} */ key) => {
        meet(key, found, `.keys()[${index}]`, true);
        meet(item, found, `.values()[${index++}]`, true);
      });
    } else if (type === 'set') {
      setForEach(value, (/** @type {unknown} */ item) => meet(item, found, `.values()[${index++}]`, true));
    } else if (type === 'other' || type === 'error') {
      const names = type === 'error' ? ['cause'] : keys(value);
      for (let i = 0; i < names.length; i++) {
        if (!lookupGetter(value, names[i])) meet(getOwnPropertyDescriptor(value, names[i])?.value, found, names[i], false);
      }
    }
  });
  return fault;
}

/** @param {string} key */
function keyStep(key) {
  if (key === `${+key >>> 0}`) return `[${key}]`;
  let isWord = key.length > 0 && key.length <= MAX_KEY_LENGTH && indexOfText(WORD_CHARACTERS, key[0]) > 9;
  for (let i = 1; isWord && i < key.length; i++) isWord = indexOfText(WORD_CHARACTERS, key[i]) >= 0;
  return isWord ? `.${key}` : `[${toJson(sliceText(key, 0, MAX_KEY_LENGTH))}]`;
}

/** @param {number} place */
const isArguments = (place) => place === Kind.CALL || place === Place.NAMED_CALL;

/** @param {number} place */
function rootName(place) {
  if (isArguments(place)) return 'args';
  if (place === Kind.RESULT) return 'result';
  if (place === Kind.START) return 'env';
  if (place === Place.EXPORTS) return 'exports';
  return place === Kind.MESSAGE || place === Kind.PORT_POST ? 'message' : 'value';
}

/**
 * @param {Found | undefined} fault
 * @param {number} place
 */
function pathOf(fault, place) {
  if (!fault) return `some depth of ${rootName(place)}`;
  /** @type {string[]} */
  const steps = [];
  for (let at = fault; at.parent; at = at.parent) {
    // These roots are the runtime's lists, in which the user's values lie under other keys.
    const isFirst = !at.parent.parent;
    if (isFirst && place === Place.NAMED_CALL) push(steps, `[${+at.key - 1}]`);
    else if (isFirst && place === Place.EXPORTS) push(steps, keyStep(at.parent.value[+at.key - 2]));
    else if (!isFirst || place !== Kind.START) push(steps, at.isEntry ? at.key : keyStep(at.key));
  }
  let path = rootName(place);
  for (let i = steps.length - 1; i >= 0; i--) {
    if (i < MAX_STEPS / 2 || i >= steps.length - MAX_STEPS / 2) path += steps[i];
    else if (i === MAX_STEPS / 2) path += '[...]';
  }
  return path;
}

/** @type {(path: string, what: string, cure: string) => Error} */
const refusal = (path, what, cure) => cloneError(`${what} at ${path} could not be cloned. ${cure}`);

/**
 * @param {unknown} root
 * @param {number} place
 * @param {object} instance
 * @param {string} lost
 * @param {Map<unknown, unknown> | undefined} replacements
 */
function refuseInstance(root, place, instance, lost, replacements) {
  const path = pathOf(search(root, (value) => value === instance, replacements), place);
  if (isIterator(instance)) return refusePart(path, instance, place);
  return refusal(
    path,
    `#<${classNameOf(instance)}>`,
    CURES[classNameOf(instance)] ?? `A copy would lose its ${lost}. Make its class extend RpcTarget to pass it by reference, give it a toJSON() method, or send a plain object`,
  );
}

/**
 * One of the language's own, which has a tag such as 'Array Iterator', and no class.
 * @param {object} value
 */
function isIterator(value) {
  const tag = getOwnPropertyDescriptor(getPrototypeOf(value) ?? value, toStringTagSymbol)?.value;
  return typeof tag === 'string' && indexOfText(tag, 'Iterator') >= 0 && classNameOf(value) === 'Object';
}

/**
 * @param {string} path
 * @param {any} value
 * @param {number} place
 */
function refusePart(path, value, place) {
  const isCall = isArguments(place) || place === Kind.RESULT || place === Kind.START || place === Place.EXPORTS;
  if (typeof value === 'symbol') return refusal(path, 'A symbol', 'Send a string instead');
  if (typeof value === 'function') {
    const inCall = "Set the option stubs: 'deep' and keep it in plain objects and arrays, pass it as an argument or result of its own";
    return refusal(path, 'A function', `${isCall ? inCall : 'Pass it in a call'}, make it a method of an RpcTarget, or leave it out`);
  }
  if (realm.typeOf(value) === 'proxy') return refusal(path, 'A Proxy', 'Only one of plain data or of an RpcTarget crosses. Copy its data into a plain object or array');
  const name = classNameOf(value);
  const orDeep = `or ${isCall ? 'set' : 'pass it in a call, with'} the option stubs: 'deep'`;
  if (name === 'Promise') return refusal(path, 'A Promise', `Await it and send its value, ${orDeep}`);
  if (iterators().isGenerator(value)) return refusal(path, 'A generator', `Send its values in an array, ${orDeep}`);
  if (isIterator(value)) return refusal(path, 'An iterator', 'Send its values in an array');
  if (CURES[name]) return refusal(path, `#<${name}>`, CURES[name]);
  let crossesInCalls = stubs().isByReference(value);
  for (let i = 0; i < CALL_ONLY.length; i++) crossesInCalls ||= name === CALL_ONLY[i];
  const cure = crossesInCalls
    ? 'Stubs, signals, requests, responses and streams cross in calls. The result of evaluate() carries stubs only if they are deep, and a message a stream only if it is transferred'
    : 'Send its bytes, text or entries as plain data';
  return refusal(path, `#<${name}>`, cure);
}

/**
 * Node.js 20 cannot tell a detached buffer from an empty one.
 * @param {any} value
 */
function hasNoBytes(value) {
  const type = typeof value === 'object' && realm.typeOf(value);
  if (type !== 'bytes' && type !== 'leaf') return false;
  /* eslint-disable runtime/no-replaceable -- The value is the sender's own, and only a message depends on this. */
  const buffer = value.buffer ?? value;
  return buffer.detached ?? buffer.byteLength === 0;
  /* eslint-enable runtime/no-replaceable */
}

/**
 * For the serializer.
 * @param {string} message V8's.
 * @param {any} root
 * @param {number} place
 * @param {object | undefined} unclaimed A branded object that cannot go this way.
 */
function refuseValue(message, root, place, unclaimed) {
  if (place === Kind.RESULT && isArray(root) && getOwnPropertyDescriptor(root, 'listsExports')) place = Place.EXPORTS;
  if (unclaimed) return refusePart(pathOf(search(root, (value) => value === unclaimed), place), Placeholder.unwrap(unclaimed), place);
  if (sliceText(message, 0, 26) === 'An ArrayBuffer is detached') {
    return refusal(pathOf(search(root, hasNoBytes), place), 'A detached ArrayBuffer, or a view of one,', 'Send it before it is transferred');
  }
  // V8's other messages, such as for running out of memory, quote no value and are safe to pass on.
  if (sliceText(message, -V8_REFUSAL.length) !== V8_REFUSAL) return cloneError(message);
  const fault = search(root, (value) => {
    if (typeof value !== 'object') return true;
    const type = realm.typeOf(value);
    if (type !== 'other') return type === 'proxy' || type === 'uncloneable';
    if (isIterator(value)) return true;
    // Other uncloneable objects, such as Intl's, are known only by the class name in V8's message.
    const name = classNameOf(value);
    return name !== 'Object' && name !== 'Array' && message === `#<${name}>${V8_REFUSAL}`;
  });
  const path = pathOf(fault, place);
  return fault ? refusePart(path, fault.value, place) : refusal(path, 'A function, a symbol or a built-in object', 'Send plain data');
}

module.exports = { refuseInstance, refuseValue };
