'use strict';
const { OPTIONS, refuseUnknown } = require('./option-names');
const { invalidType, invalidValue, outOfRange } = require('../../rpc/errors');

/**
 * @param {string} name
 * @param {unknown} value
 * @returns {Record<string, any>} Empty for undefined.
 */
function optionsObject(name, value) {
  if (value === undefined) return {};
  if (typeof value !== 'object' || value === null || Array.isArray(value)) throw invalidType(name, 'an object', value);
  return value;
}

/**
 * @param {string} name
 * @param {unknown} value
 * @param {keyof typeof OPTIONS} kind
 * @returns {Record<string, any>} Empty for undefined.
 */
function knownOptions(name, value, kind) {
  const options = optionsObject(name, value);
  if (options instanceof AbortSignal) throw invalidType(name, 'an object such as { signal }, and not the signal itself', value);
  refuseUnknown(name, options, OPTIONS[kind]);
  return options;
}

/**
 * @param {string} name
 * @param {unknown} value
 * @param {'string' | 'boolean' | 'function'} type
 * @returns {any}
 */
function ofType(name, value, type) {
  if (typeof value !== type) throw invalidType(name, `a ${type}`, value);
  return value;
}

/** @type {typeof ofType} */
const optional = (name, value, type) => (value === undefined ? undefined : ofType(name, value, type));

/**
 * @param {string} name
 * @param {unknown} value
 * @param {{ min?: number, max?: number, integer?: boolean }} [range]
 */
function number(name, value, { min = 0, max = Infinity, integer = false } = {}) {
  if (typeof value !== 'number') throw invalidType(name, 'a number', value);
  if (!(value >= min && value <= max) || (integer && !Number.isInteger(value))) {
    throw outOfRange(name, `${integer ? 'an integer' : 'a number'}, ${max === Infinity ? `${min} or more` : `from ${min} to ${max}`}`, value);
  }
  return value;
}

/**
 * @template {string} T
 * @param {string} name
 * @param {unknown} value
 * @param {T[]} choices
 * @returns {T}
 */
function oneOf(name, value, choices) {
  const found = choices.find((choice) => choice === value);
  if (found === undefined) throw invalidValue(name, choices.map((choice) => `'${choice}'`).join(' or '), value);
  return found;
}

module.exports = { knownOptions, number, ofType, oneOf, optional, optionsObject };
