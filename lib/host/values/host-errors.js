'use strict';
// Decides what a guest learns of a host's error. A *stand-in* crosses in its place: an error with
// no frames, none of the paths that Node puts in, and no objects, which is where HTTP and database
// clients keep their credentials.
const { isAbsolute } = require('node:path');
const { types } = require('node:util');
const { ViewGuard } = require('./views');
const { traitsOf } = require('../../rpc/classes');
const { define } = require('../../rpc/intrinsics');
const { Kind } = require('../../rpc/protocol');
const realm = require('../../rpc/realm');
const { bareCopy, isStandIn, newStandIn } = require('../../rpc/stand-ins');
const { substitute } = require('../../rpc/substitute');
const { MAX_DEPTH, MAX_NESTED_ERRORS, attempt, errorTypeOf, forEachField } = require('../../rpc/thrown');

/** @typedef {(error: any) => unknown} ExposeError */

const PATH_PROPERTIES = new Set(['path', 'dest']);

/** @type {(error: object, key: string) => any} */
const own = (error, key) => Object.getOwnPropertyDescriptor(error, key)?.value;

/** @param {unknown} value */
const isObject = (value) => typeof value === 'object' && value !== null;

/** @param {unknown} value */
const isScalar = (value) => typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';

/** @param {any} value */
function classTraits(value) {
  const prototype = Object.getPrototypeOf(value);
  return traitsOf(prototype ?? Object.prototype);
}

/** @param {any} value */
const isError = (value) => isObject(value) && !types.isProxy(value) && (errorTypeOf(value) !== undefined || classTraits(value).isError);

/** @param {object} error */
const namesFiles = (error) => typeof own(error, 'syscall') === 'string' || own(error, 'code') === 'MODULE_NOT_FOUND';

/**
 * @param {string} text
 * @param {object} error
 */
function withoutPaths(text, error) {
  if (!namesFiles(error)) return text;
  [text] = text.split('\nRequire stack:');
  const paths = [own(error, 'path'), own(error, 'dest')].filter((path) => typeof path === 'string');
  for (const path of paths) text = text.replace(`'${path}'`, '<path>');
  // Node does not quote the path of a program that could not be spawned.
  for (const path of paths) if (isAbsolute(path)) text = text.replace(` ${path}`, ' <path>');
  return text;
}

/**
 * A stand-in with the error's class, name and message, and no fields yet.
 * @param {any} error
 * @param {(message: string) => string} [censor]
 */
function emptyStandIn(error, censor = (message) => message) {
  const type = errorTypeOf(error) ?? 'Error';
  const [name, message] = [attempt(() => error.name), attempt(() => error.message)];
  return newStandIn(type, isScalar(name) ? `${name}` : type, isScalar(message) ? censor(`${message}`) : '');
}

/**
 * Keeps of an error, or of what is in the place of one, only strings, numbers and booleans.
 * @param {any} value
 * @param {Map<unknown, unknown>} made
 * @returns {unknown}
 */
function summarize(value, made, depth = 0) {
  if (!isObject(value)) return typeof value === 'function' || typeof value === 'symbol' ? describe(value) : value;
  if (isStandIn(value)) return value;
  if (made.has(value)) return made.get(value);
  if (depth >= MAX_DEPTH || types.isProxy(value)) return describe(value);
  if (Array.isArray(value)) {
    /** @type {unknown[]} */
    const list = [];
    made.set(value, list);
    for (let i = 0; i < value.length && i < MAX_NESTED_ERRORS; i++) list.push(summarize(value[i], made, depth + 1));
    return list;
  }
  const wasError = isError(value);
  const summary = wasError ? emptyStandIn(value, (message) => withoutPaths(message, value)) : {};
  made.set(value, summary);
  const hidesPaths = namesFiles(value);
  /** @type {(key: string, field: unknown, enumerable: boolean) => void} */
  const keep = (key, field, enumerable) => {
    if (key === 'cause' || (key === 'errors' && Array.isArray(field))) define(summary, key, summarize(field, made, depth + 1), enumerable);
    else if (!isScalar(field) || key === 'stack' || (hidesPaths && PATH_PROPERTIES.has(key))) return;
    else define(summary, key, typeof field === 'string' ? withoutPaths(field, value) : field, enumerable);
  };
  attempt(() => {
    if (wasError) return forEachField(value, keep);
    const { toJSON } = /** @type {any} */ (value);
    const data = typeof toJSON === 'function' ? toJSON.call(value) : value;
    if (!isObject(data)) return made.set(value, isScalar(data) ? data : undefined);
    if (!ArrayBuffer.isView(data)) for (const key of Object.keys(data)) keep(key, own(data, key), true);
    return undefined;
  });
  return made.get(value);
}

/**
 * Names a value that cannot cross. String(value) could give away a function's source.
 * @param {unknown} value
 */
const describe = (value) => (typeof value === 'symbol' ? value.toString() : (attempt(() => Object.prototype.toString.call(value)) ?? '[object]'));

/**
 * Keeps all that can be cloned, but for frames.
 * @param {unknown} value
 * @param {Map<unknown, unknown>} made
 * @returns {unknown}
 */
function copyWhole(value, made, depth = 0) {
  if (!isError(value)) return prepareThrown(value, (error) => copyWhole(error, made, depth + 1));
  const error = /** @type {object} */ (value);
  if (isStandIn(error)) return error;
  if (made.has(error)) return made.get(error);
  const standIn = emptyStandIn(error);
  made.set(error, standIn);
  if (depth >= MAX_DEPTH) return standIn;
  forEachField(error, (key, field, enumerable) => attempt(() => define(standIn, key, copyWhole(field, made, depth + 1), enumerable)));
  return standIn;
}

/**
 * An object that is thrown is most likely somebody's error if it has a message, or a class.
 * @param {any} value
 */
function servesAsError(value) {
  if (!isObject(value) || types.isProxy(value)) return false;
  if (isError(value) || typeof own(value, 'message') === 'string' || typeof own(value, 'stack') === 'string') return true;
  return realm.typeOf(value) === 'other' && !realm.isUnbranded?.(value) && !Array.isArray(value) && !classTraits(value).isPlain;
}

/**
 * What crosses for an error, or for anything else that is thrown. Never throws.
 * @param {unknown} value
 * @param {ExposeError | undefined} exposeError
 * @returns {unknown}
 */
function standInFor(value, exposeError) {
  if (isStandIn(value)) return value;
  const made = new Map();
  try {
    const exposed = exposeError?.(value);
    if (exposed !== undefined) return copyWhole(exposed, made);
  } catch {
    // The option may be meant to hide the message too, so nothing of the error crosses.
    return emptyStandIn(new Error("The host's exposeError() threw, or gave what cannot be cloned"));
  }
  try {
    return servesAsError(value) ? summarize(value, made) : prepareThrown(value, (error) => summarize(error, made));
  } catch {
    return describe(value);
  }
}

/** For a part of a thrown value, which may be serialized later or beside another, and so can hold no references. */
class ThrownGuard extends ViewGuard {
  /** @param {(error: object) => unknown} standInFor */
  constructor(standInFor) {
    super();
    this.standInFor = standInFor;
  }

  /** @type {import('../../rpc/substitute').Guard['copyError']} */
  copyError(standIn, remember) {
    return remember(standIn);
  }

  /** @param {object} value */
  replaceReference(value) {
    if (value instanceof DOMException) return bareCopy(/** @type {Error} */ (this.standInFor(value)));
    throw new TypeError('A thrown value holds only data');
  }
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

module.exports = { standInFor };
