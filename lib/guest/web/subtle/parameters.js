'use strict';

// Reads Web Crypto's arguments, and makes its errors.

const { originals } = require('../../../rpc/intrinsics');
const { Uint8Array, bufferOf, copyBytes, isShared } = require('../../../rpc/safe/bytes');
const { DOMException } = require('../dom-exception');
const { isObject, toBytes, typeError } = require('../idl');

const { trunc } = originals;

/** @typedef {Record<string, any>} Parameters An algorithm as the caller wrote it. */

const EMPTY = new Uint8Array(0);

/** @param {string} name */
const errorMaker = (name) => (/** @type {string} */ message) => new DOMException(message, name);
const dataError = errorMaker('DataError');
const invalidAccess = errorMaker('InvalidAccessError');
const notSupported = errorMaker('NotSupportedError');
const operationError = errorMaker('OperationError');
const usageError = errorMaker('SyntaxError');

/**
 * @param {Parameters} parameters
 * @param {string} name
 */
function required(parameters, name) {
  const value = parameters[name];
  if (value === undefined) throw typeError('ERR_MISSING_OPTION', `The algorithm needs '${name}'`);
  return value;
}

/**
 * @param {unknown} algorithm
 * @returns {Parameters}
 */
function toParameters(algorithm) {
  return isObject(algorithm) ? algorithm : { name: `${algorithm}` };
}

/**
 * @param {unknown} value
 * @param {string} name
 */
function toData(value, name) {
  const bytes = toBytes(value, name);
  if (isShared(bufferOf(bytes))) throw typeError('ERR_INVALID_ARG_TYPE', `${name} cannot be shared memory`);
  return bytes;
}

/**
 * @param {Parameters} parameters
 * @param {string} name
 * @param {Uint8Array} [fallback]
 */
function bytesIn(parameters, name, fallback) {
  if (fallback && parameters[name] === undefined) return fallback;
  return toData(required(parameters, name), name);
}

/**
 * @param {Parameters} parameters
 * @param {string} name
 */
function integerIn(parameters, name) {
  const value = trunc(+required(parameters, name));
  if (value >= 0 && value <= 0xffffffff) return value >>> 0;
  throw typeError('ERR_OUT_OF_RANGE', `${name} must be from 0 to 4294967295`);
}

/**
 * Runs a native service, and gives what it wrote.
 * @param {number} capacity
 * @param {(out: Uint8Array) => number} write
 * @param {string} failure
 */
function produce(capacity, write, failure, makeError = operationError) {
  const out = new Uint8Array(capacity);
  const size = write(out);
  if (size < 0) throw makeError(failure);
  return size === capacity ? out : copyBytes(out, 0, size);
}

module.exports = {
  EMPTY,
  bytesIn,
  dataError,
  integerIn,
  invalidAccess,
  notSupported,
  operationError,
  produce,
  required,
  toData,
  toParameters,
  usageError,
};
