'use strict';
// Text to bytes and back, by the code of Node's own Buffer.
const { coded } = require('./errors');
const { bytesToText, utf8Size } = require('./runtime');

/** In the order of src/engine/node_natives.cc. */
const NAMES = ['utf8', 'latin1', 'ascii', 'base64', 'base64url', 'hex', 'utf16le'];
const [UTF8, LATIN1, ASCII, BASE64, BASE64URL, HEX, UTF16] = NAMES.keys();
const MAX_STRING_LENGTH = 0x1fffffe8;

const byName = new Map(NAMES.map((name, id) => [name, id]));
byName.set('utf-8', UTF8).set('binary', LATIN1).set('utf-16le', UTF16).set('ucs2', UTF16).set('ucs-2', UTF16);

/** @param {any} name */
const findEncoding = (name) => byName.get(name) ?? byName.get(`${name}`.toLowerCase());

/** @param {any} name */
function toEncoding(name) {
  const id = name === undefined ? UTF8 : findEncoding(name);
  if (id === undefined) throw coded('ERR_UNKNOWN_ENCODING', `Unknown encoding: ${name}`, TypeError);
  return id;
}

/**
 * Exact, unless base64 or hex has other characters in it.
 * @param {string} text
 * @param {number} encoding
 */
function sizeOfText(text, encoding) {
  if (encoding === UTF8) return utf8Size(text);
  if (encoding === HEX) return text.length >>> 1;
  if (encoding === UTF16) return text.length * 2;
  if (encoding === LATIN1 || encoding === ASCII) return text.length;
  const padding = text.endsWith('==') && text.length > 2 ? 2 : text.endsWith('=') ? 1 : 0;
  return ((text.length - padding) * 3) >>> 2;
}

/** @type {(view: Uint8Array, start: number, end: number, encoding: number) => string} */
function readText(view, start, end, encoding) {
  const text = bytesToText(view, start, end, encoding);
  if (text === undefined) throw coded('ERR_STRING_TOO_LONG', `Cannot create a string longer than 0x${MAX_STRING_LENGTH.toString(16)} characters`);
  return text;
}

module.exports = { ASCII, BASE64, BASE64URL, LATIN1, MAX_STRING_LENGTH, NAMES, UTF16, UTF8, findEncoding, readText, sizeOfText, toEncoding };
