'use strict';
const { define, errorClasses, later } = require('./intrinsics');
const { Status } = require('./protocol');

const realm = later(() => require('./realm'));

const { Error, RangeError, TypeError } = errorClasses;

/**
 * @param {string} code
 * @param {string} message
 * @param {ErrorConstructor} [Class]
 */
function coded(code, message, Class = Error) {
  const error = new Class(message);
  define(error, 'code', code);
  return /** @type {Error & { code: string }} */ (error);
}

/**
 * @param {string} name What follows `ERR_GREEN_THREAD_`.
 * @param {string} message
 * @param {ErrorConstructor} [Class]
 */
const threadError = (name, message, Class) => coded(`ERR_GREEN_THREAD_${name}`, message, Class);

/** @param {unknown} value */
function brief(value) {
  if (typeof value === 'string') return value.length > 64 ? 'a long string' : `'${value}'`;
  if (typeof value === 'number' || typeof value === 'boolean' || value === null || value === undefined) return `${value}`;
  return `a value of type ${typeof value}`;
}

/** @typedef {(name: string, wanted: string, value: unknown) => Error} ArgumentError */

/** @type {(code: string, Class: ErrorConstructor) => ArgumentError} */
const argumentError = (code, Class) => (name, wanted, value) =>
  coded(code, `"${name}" must be ${wanted}. Received ${brief(value)}`, Class);

const invalidType = argumentError('ERR_INVALID_ARG_TYPE', TypeError);
const invalidValue = argumentError('ERR_INVALID_ARG_VALUE', TypeError);
const outOfRange = argumentError('ERR_OUT_OF_RANGE', RangeError);

/** @type {(name: string, cure: string) => Error} */
const unknownOption = (name, cure) => coded('ERR_INVALID_ARG_VALUE', `"${name}" is not an option. ${cure}`, TypeError);

/** @param {string} message */
const cloneError = (message) => realm().newDOMException(message, 'DataCloneError');

/** @param {string} what */
const tooMany = (what) => threadError('QUEUE_FULL', `Too many ${what} at once`, RangeError);

const interrupted = () => threadError('INTERRUPTED', 'The call that this code runs for has been cancelled');

/**
 * @param {unknown} reason
 */
function abortError(reason) {
  const error = coded('ABORT_ERR', 'The operation was aborted');
  define(error, 'name', 'AbortError', false);
  define(error, 'cause', reason, false);
  return error;
}

/** @param {number} status Any but OK. */
function statusError(status) {
  switch (status) {
    case Status.QUEUE_FULL:
      return threadError('QUEUE_FULL', 'The value does not fit within resourceLimits.maxQueuedMb beside those still queued');
    case Status.EXPANDS:
      return threadError(
        'QUEUE_FULL',
        'The value expands too far, through parts that it repeats or holes in its arrays. Send each part once and refer to it by an id, or raise resourceLimits.maxQueuedMb',
      );
    case Status.COSTLY:
      return threadError(
        'QUEUE_FULL',
        'The value would take too long to read, for its keys that collide or its regular expressions. Send those as strings, or raise resourceLimits.maxQueuedMb',
      );
    case Status.CAPACITY:
      return threadError('CAPACITY', 'The process has no room for another isolate or carrier thread');
    case Status.TOO_MANY:
      return tooMany('ports, channels or pools');
    case Status.NO_MEMORY:
      return threadError('OUT_OF_MEMORY', 'The process is out of memory');
    case Status.TEMPLATE_CLOSED:
      return threadError('OUT_OF_MEMORY', 'The template was closed, since it held the most when all green threads together passed the total memory limit');
    case Status.SHARED_MEMORY:
      return cloneError('A SharedArrayBuffer or WebAssembly.Module cannot be sent to another process');
    case Status.CLOSED:
      return interrupted();
    default:
      return cloneError('A port or channel in the value is no longer usable');
  }
}

module.exports = {
  abortError,
  cloneError,
  coded,
  interrupted,
  invalidType,
  invalidValue,
  outOfRange,
  statusError,
  threadError,
  tooMany,
  unknownOption,
};
