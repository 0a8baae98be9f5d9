'use strict';

// Asymmetric keys as src/web/key.h packs them, for SubtleCrypto and node:crypto.

const { push } = require('../../../rpc/intrinsics');
const { Uint8Array, bytesOf, concatBytes, copyBytes, sizeOf, subarray } = require('../../../rpc/safe/bytes');
const { flatten, map, some } = require('../../../rpc/safe/lists');
const services = require('../services');

const MAX_KEY_BYTES = 9 * 1024;

/** As in src/web/key_formats.c. */
const Encoding = { SPKI: 0, PKCS8: 1, PKCS1_PUBLIC: 2, PKCS1_PRIVATE: 3, SEC1: 4, CERTIFICATE: 5 };
/** These two are as in src/web/asymmetric.c. */
const Scheme = { PLAIN: 0, PSS: 1, PSS_DIGEST_SALT: 2, PSS_ANY_SALT: 3, ECDSA_DER: 4 };
const RsaOperation = { DECRYPT: 0, ENCRYPT: 1, PRIVATE_ENCRYPT: 2, PUBLIC_DECRYPT: 3 };

/**
 * Empty, and so no key, if a field is too large.
 * @param {Uint8Array[]} fields
 */
function pack(fields) {
  if (some(fields, (field) => sizeOf(field) > MAX_KEY_BYTES)) return new Uint8Array(0);
  return concatBytes(flatten(map(fields, (field) => [bytesOf([sizeOf(field) >> 8, sizeOf(field)]), field])));
}

/** @param {Uint8Array} packed */
function unpack(packed) {
  /** @type {Uint8Array[]} */
  const fields = [];
  for (let at = 0; at < sizeOf(packed); ) {
    const size = (packed[at] << 8) | packed[at + 1];
    push(fields, copyBytes(packed, at + 2, (at += 2 + size)));
  }
  return fields;
}

/**
 * The key is not checked yet. Undefined if there is none.
 * @param {number} encoding
 * @param {Uint8Array} der
 */
function decodeKey(encoding, der) {
  const out = new Uint8Array(MAX_KEY_BYTES);
  const size = services.decodeKey(encoding, der, out);
  if (size < 0) return undefined;
  return { type: services.readLatin1(subarray(out, 2, 2 + out[1])), bytes: subarray(out, 2 + out[1], size) };
}

module.exports = { Encoding, MAX_KEY_BYTES, RsaOperation, Scheme, decodeKey, pack, unpack };
