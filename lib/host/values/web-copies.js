'use strict';
// A host's part in lib/rpc/copies.js.
const { newCopyKind } = require('../../rpc/copies');
const { cloneError } = require('../../rpc/errors');
const { concatBytes } = require('../../rpc/safe/bytes');
const { checkHead, isWebValue } = require('./web-values');

/** Punycode takes time quadratic in the length of a host, and no name that DNS allows comes near this. */
const MAX_HOST_LENGTH = 1024;
const AUTHORITY = /^ *(?:https?|wss?|ftp|file):[/\\]*([^/\\?#]*)/i;

/** @param {unknown} href */
function checkUrl(href) {
  // A guest's URLs are serialized.
  if (typeof href !== 'string' || /[^ -~]/.test(href)) throw cloneError('A URL is malformed');
  const authority = AUTHORITY.exec(href)?.[1] ?? '';
  if (authority.length - authority.lastIndexOf('@') - 1 > MAX_HOST_LENGTH) {
    throw cloneError(`The host of a URL from a guest may have ${MAX_HOST_LENGTH} characters. Send it as a string`);
  }
}

/**
 * A value is sent at once, and Node's API reads a Blob only later. But the reader behind that API
 * answers at once for bytes that are in memory.
 * @param {any} blob
 */
function bytesOf(blob) {
  const handle = Object.getOwnPropertySymbols(blob).find(({ description }) => description === 'kHandle');
  const reader = handle && blob[handle].getReader();
  /** @type {Uint8Array[]} */
  const chunks = [];
  /** @type {number | undefined} Over 0 while there is more, and under 0 for a failure. */
  let status;
  do {
    status = undefined;
    reader?.pull((/** @type {number} */ given, /** @type {ArrayBuffer | undefined} */ buffer) => {
      status = given;
      if (buffer) chunks.push(new Uint8Array(buffer));
    });
  } while (status === 1);
  if (status !== 0) throw cloneError('A Blob that is backed by a file could not be cloned. Send its stream(), or its bytes');
  return chunks.length === 1 ? chunks[0] : concatBytes(chunks);
}

const copyKind = newCopyKind({
  // Node's ports carry few of these classes, and drop the rest without a word. So none is passed on from one.
  nameOf: (value, outgoing) => (!outgoing.isRelayed && isWebValue(value) ? Reflect.get(value, Symbol.toStringTag) : undefined),
  classNamed: (name) => Reflect.get(globalThis, name),
  bytesOf,
  check(name, data) {
    if (name === 'URL') checkUrl(data);
    else if (name === 'Headers') checkHead([], data);
  },
});

module.exports = { copyKind };
