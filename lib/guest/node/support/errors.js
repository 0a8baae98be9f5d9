'use strict';
// Node's coded errors, and the checks of arguments that throw them.

/**
 * @param {string} code
 * @param {string} message
 * @param {ErrorConstructor} [Class]
 * @returns {any}
 */
const coded = (code, message, Class = Error) => Object.assign(new Class(message), { code });

/** @param {any} value */
function shown(value) {
  if (typeof value === 'string') return `'${value.length > 28 ? `${value.slice(0, 25)}...` : value}'`;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return `function ${value.name}`;
  return typeof value === 'object' && value !== null ? `an instance of ${value.constructor?.name ?? 'Object'}` : String(value);
}

/** @param {unknown} value */
const shownWithType = (value) => (value == null || Object(value) === value ? shown(value) : `type ${typeof value} (${shown(value)})`);

/** @type {(name: string, wanted: string, value: unknown) => Error} */
const invalidType = (name, wanted, value) =>
  coded('ERR_INVALID_ARG_TYPE', `The "${name}" ${name.includes('.') ? 'property' : 'argument'} must be ${wanted}. Received ${shownWithType(value)}`, TypeError);

/** @type {(name: string, value: unknown, reason?: string) => Error} */
const invalidValue = (name, value, reason = 'is invalid') => coded('ERR_INVALID_ARG_VALUE', `The argument '${name}' ${reason}. Received ${shown(value)}`, TypeError);

/** @type {(name: string, range: string, value: unknown) => Error} */
const outOfRange = (name, range, value) =>
  coded('ERR_OUT_OF_RANGE', `The value of "${name}" is out of range. It must be ${range}. Received ${shown(value)}`, RangeError);

/** @param {unknown} [cause] */
const abortError = (cause) => Object.assign(new Error('The operation was aborted', { cause }), { code: 'ABORT_ERR', name: 'AbortError' });

/** @type {(type: string) => (value: any, name: string) => any} */
const checkerOf = (type) => (value, name) => {
  if (typeof value !== type || value === null) throw invalidType(name, `of type ${type}`, value);
  return value;
};

const checkFunction = checkerOf('function');
const checkNumber = checkerOf('number');
const checkObject = checkerOf('object');
const checkString = checkerOf('string');

/** @type {(value: any, name: string, min?: number, max?: number) => number} */
function checkInteger(value, name, min = Number.MIN_SAFE_INTEGER, max = Number.MAX_SAFE_INTEGER) {
  if (!Number.isInteger(checkNumber(value, name))) throw outOfRange(name, 'an integer', value);
  if (value < min || value > max) throw outOfRange(name, `>= ${min} && <= ${max}`, value);
  return value;
}

/** @type {(signal: any, name?: string) => AbortSignal | undefined} */
function checkSignal(signal, name = 'options.signal') {
  if (signal !== undefined && (typeof signal !== 'object' || signal === null || !('aborted' in signal))) {
    throw invalidType(name, 'an instance of AbortSignal', signal);
  }
  return signal;
}

module.exports = {
  abortError, checkFunction, checkInteger, checkNumber, checkObject, checkSignal, checkString, coded, invalidType, invalidValue, outOfRange,
};
