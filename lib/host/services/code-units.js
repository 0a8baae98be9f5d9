'use strict';
// Long code crosses to a guest as an array, which the engine frees as soon as it has found the text in
// its cache. A string would stay on the guest's heap until the next collection.
const { Recent } = require('./recent');

const LONG = 32 * 1024;

/** By text, so that each guest leaves no copy for the host to collect either. @type {Recent<Uint8Array | Uint16Array>} */
const arrays = new Recent(64 * 1024 * 1024);

/** @param {string} text */
function codeToSend(text) {
  if (text.length < LONG) return text;
  let array = arrays.get(text);
  if (!array) {
    const isWide = /[\u0100-\uffff]/.test(text);
    const bytes = Buffer.allocUnsafeSlow(text.length * (isWide ? 2 : 1));
    bytes.write(text, isWide ? 'utf16le' : 'latin1');
    arrays.set(text, (array = isWide ? new Uint16Array(bytes.buffer) : new Uint8Array(bytes.buffer)), bytes.length);
  }
  return array;
}

module.exports = { codeToSend };
