'use strict';
// The host fills in a console call's placeholders, but cannot run a guest's toString(), valueOf() or
// toJSON(). So the arguments whose placeholders would call those are converted here.
const { String, indexOfText, originals, parseJson, sourceOf, toJson } = require('../../rpc/intrinsics');
const { lookUp } = require('./describe-value');

/** @param {unknown} method */
const isWritten = (method) => typeof method === 'function' && indexOfText(sourceOf(method), '{ [native code] }') === -1;

/**
 * @param {string} letter
 * @param {any} value An object or a function.
 */
function convert(letter, value) {
  // The built-in conversions are left to the host, which cuts down what would take for ever.
  /** @param {PropertyKey} key */
  const defines = (key) => isWritten(lookUp(value, key));
  if (letter === 'j' && defines('toJSON')) {
    const json = toJson(value);
    return json === undefined ? undefined : parseJson(json);
  }
  const hasText = typeof value === 'function' || defines('toString') || defines(originals.toPrimitiveSymbol);
  if (letter === 'd' && (hasText || defines('valueOf'))) return +value;
  return hasText && indexOfText('sif', letter) !== -1 ? String(value) : value;
}

/**
 * @param {unknown[]} args Changed in place.
 * @param {number} first The index of the format string.
 */
function convertArguments(args, first) {
  const format = /** @type {string} */ (args[first]);
  let at = indexOfText(format, '%');
  for (let next = first + 1; at !== -1 && at + 1 < format.length && next < args.length; at = indexOfText(format, '%', at + 2)) {
    const letter = format[at + 1];
    if (indexOfText('sdifjoOc', letter) === -1) continue;
    const value = args[next];
    try {
      if (typeof value === 'function' || (typeof value === 'object' && value !== null)) args[next] = convert(letter, value);
    } catch {
      // Logging never throws, and the host can still show the value.
    }
    next++;
  }
}

module.exports = { convertArguments };
