'use strict';
/* eslint-disable runtime/no-replaceable -- No guest code ever runs in this context. */
// Tries a context from a new snapshot before any guest gets one. A snapshot that does not match the
// process's read-only heap loads all the same, and then fails to find some names.
const { global } = require('../rpc/intrinsics');

/** The same text in a new string, which V8 must look up in its table of names. @param {string} name */
const respell = (name) => [...`${name}.`].slice(0, -1).join('');

/** @param {object} object */
const findsOwnNames = (object) => Object.getOwnPropertyNames(object).every((name) => Object.hasOwn(object, respell(name)));

function findsShortNames() {
  const names = Array.from({ length: 256 }, (_, code) => String.fromCharCode(code));
  const literal = `{${names.map((name, code) => `${JSON.stringify(name)}:${code}`)}}`;
  return [JSON.parse(literal), (0, eval)(`(${literal})`)].every((table) => names.every((name, code) => table[name] === code));
}

function isSound() {
  return findsShortNames()
    && [global, Math, Object, Object.prototype, Array.prototype, String.prototype, Symbol, RegExp].every(findsOwnNames)
    && (0, eval)('Math.E') === Math.exp(1)
    && Symbol.for(respell('nodejs.util.inspect.custom')) === require('../rpc/intrinsics').inspectSymbol
    && new SharedArrayBuffer(1).constructor === SharedArrayBuffer
    && new (require('./web/url-search-params').URLSearchParams)('a=%C3%A9').get('a') === '\xe9';
}

module.exports = { isSound };
