'use strict';

// A guest's part in lib/rpc/copies.js, and the copies that only its own structuredClone() makes.

const { newCopyKind } = require('../../rpc/copies');
const { SafeMap } = require('../../rpc/intrinsics');
const { RefType } = require('../../rpc/protocol');
const { kinds } = require('../../rpc/references');
const { bufferOf, bufferSize, copyBytes, sizeOf } = require('../../rpc/safe/bytes');
const { find } = require('../../rpc/safe/lists');
const { isInstance } = require('../../rpc/safe/objects');
const { isLoaded } = require('../base/loader');

/** A subclass comes before its parent. As in Node, structuredClone() takes only those that are `serializable`. */
const CLASSES = [
  { name: 'URL', file: 'url', serializable: false },
  { name: 'URLSearchParams', file: 'url-search-params', serializable: false },
  { name: 'Headers', file: 'headers', serializable: false },
  { name: 'FormData', file: 'form-data', serializable: false },
  { name: 'File', file: 'blob', serializable: true },
  { name: 'Blob', file: 'blob', serializable: true },
  { name: 'CryptoKey', file: 'subtle/crypto-key', serializable: true },
];

/** @param {string} name */
const classNamed = (name) => require(`./${find(CLASSES, (each) => each.name === name)?.file}`)[name];

/** @type {import('../../rpc/copies').WebClasses['nameOf']} */
function nameOf(value, outgoing) {
  const found = find(CLASSES, ({ name, file }) => isLoaded(`guest/web/${file}.js`) && isInstance(value, classNamed(name)));
  return found && (found.serializable || !outgoing.isWebClone) ? found.name : undefined;
}

/** @param {unknown} blob */
function bytesOf(blob) {
  const bytes = /** @type {Uint8Array} */ (require('./blob').bytesOfBlob(blob));
  return sizeOf(bytes) === bufferSize(bufferOf(bytes)) ? bytes : copyBytes(bytes);
}

const shared = newCopyKind({ nameOf, classNamed, bytesOf, check() {} });

/** The keys that are being cloned. They never enter a frame, so nobody can send one. @type {Map<number, object>} */
const keys = new SafeMap();
let lastKeyId = 0;

/**
 * @param {object} key
 * @returns {import('../../rpc/references').Claim}
 */
function claimKey(key) {
  const id = ++lastKeyId;
  const forget = () => void keys.delete(id);
  return { describe: () => (keys.set(id, key), [RefType.COPY, id]), commit: forget, undo: forget };
}

kinds[RefType.COPY] = {
  claim: (value, outgoing) => (outgoing.isWebClone && nameOf(value, outgoing) === 'CryptoKey' ? claimKey(value) : shared.claim(value, outgoing)),
  revive(description, incoming) {
    if (!keys.has(description[1])) return shared.revive(description, incoming);
    const { createKey, keyOf } = require('./subtle/crypto-key');
    const key = keyOf(keys.get(description[1]));
    return createKey(key, key.extractable, key.usages);
  },
};
