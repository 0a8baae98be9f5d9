'use strict';
// Keeps the host's stacks, and the paths that Node puts in its errors, from guests.
const { define, errorClasses } = require('./rpc/intrinsics');

const PATH_PROPERTIES = new Set(['path', 'dest', 'requireStack']);

/** @type {(error: object, key: string) => any} */
const own = (error, key) => Object.getOwnPropertyDescriptor(error, key)?.value;

/** @param {object} error */
const namesFiles = (error) => typeof own(error, 'syscall') === 'string' || own(error, 'code') === 'MODULE_NOT_FOUND';

/**
 * @param {string} message
 * @param {object} error
 */
function withoutPaths(message, error) {
  if (!namesFiles(error)) return message;
  let text = message.split('\nRequire stack:')[0];
  for (const path of [own(error, 'path'), own(error, 'dest')]) {
    if (typeof path === 'string') text = text.replace(`'${path}'`, '<path>');
  }
  return text;
}

/** @type {(name: string, message: string) => string} */
const headline = (name, message) => (message ? `${name}: ${message}` : name);

/**
 * For an error that is thrown.
 * @param {import('./rpc/thrown').Thrown} record
 * @param {object} error
 */
function censor(record, error) {
  record.message = withoutPaths(record.message ?? '', error);
  record.stack = headline(record.name ?? 'Error', record.message);
  if (namesFiles(error)) record.properties = record.properties?.filter((_, i, all) => !PATH_PROPERTIES.has(/** @type {string} */ (all[i - (i % 3)])));
}

/**
 * Has what a structured clone keeps of an error, but for the frames.
 * @param {Error} error
 */
function bareCopy(error) {
  const name = String(error.name);
  const message = withoutPaths(String(own(error, 'message') ?? ''), error);
  const copy = new errorClasses.Error(message);
  define(copy, 'name', name, false);
  define(copy, 'stack', headline(name, message), false);
  return copy;
}

/** @param {unknown} value One that may hold errors, at any depth. */
const withoutStacks = (value) => require('./rpc/substitute').substitute(value, false, bareCopy);

module.exports = { censor, withoutStacks };
