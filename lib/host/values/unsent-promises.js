'use strict';
// A promise that crosses is no unhandled rejection. A guest can keep one from crossing, by ending or by
// letting its queue fill, and that must not end the host.
const { isPromise, isProxy } = require('node:util').types;

const ignore = () => {};

/** @param {object} value */
function isPlainData(value) {
  const prototype = isProxy(value) ? undefined : Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === Array.prototype || prototype === null;
}

/**
 * Marks as handled the promises in a value's plain objects and arrays. Runs no getter.
 * @param {unknown} value
 */
function silencePromises(value) {
  const parts = new Set([value]);
  for (const part of parts) {
    if (isPromise(part)) Promise.prototype.then.call(part, undefined, ignore);
    if (typeof part !== 'object' || part === null || !isPlainData(part)) continue;
    for (const key of Object.keys(part)) {
      const item = Object.getOwnPropertyDescriptor(part, key)?.value;
      if (typeof item === 'object') parts.add(item);
    }
  }
}

module.exports = { silencePromises };
