'use strict';

const { push, sliceText } = require('../../../rpc/intrinsics');
const { bytesOf, concatBytes, copyBytes, sizeOf } = require('../../../rpc/safe/bytes');
const { includes } = require('../../../rpc/safe/lists');
const { upperCase } = require('../../../rpc/safe/text');
const services = require('../services');
const { EMPTY, notSupported, operationError, produce, required, toParameters } = require('./parameters');

const MAX_DIGEST_BYTES = 64;
const DIGESTS = ['SHA-1', 'SHA-256', 'SHA-384', 'SHA-512'];

/** @param {unknown} algorithm */
function toDigest(algorithm) {
  const name = `${required(toParameters(algorithm), 'name')}`;
  if (!includes(DIGESTS, upperCase(name))) throw notSupported(`'${name}' is not a supported digest`);
  return { name: upperCase(name) };
}

/** @param {import('./parameters').Parameters} parameters */
const hashIn = (parameters) => toDigest(required(parameters, 'hash'));

/** @param {{name: string}} hash */
const nativeName = (hash) => `SHA${jwkSuffix(hash)}`;

/**
 * What stands for the digest in a JWK's "alg".
 * @param {{name: string}} hash
 */
const jwkSuffix = (hash) => sliceText(hash.name, 'SHA-'.length);

/**
 * @param {{name: string}} hash
 * @param {Uint8Array} data
 */
function digest(hash, data) {
  return produce(MAX_DIGEST_BYTES, (out) => services.digest(nativeName(hash), data, out), 'Hashing failed');
}

/**
 * @param {string} name The digest's native name.
 * @param {Uint8Array} key
 * @param {Uint8Array} data
 */
function hmac(name, key, data) {
  return produce(MAX_DIGEST_BYTES, (out) => services.hmac(name, key, data, out), 'HMAC failed');
}

/** RFC 5869. @type {(name: string, secret: Uint8Array, salt: Uint8Array, info: Uint8Array, size: number) => Uint8Array} */
function hkdf(name, secret, salt, info, size) {
  const key = hmac(name, salt, secret);
  if (size > 255 * sizeOf(key)) throw operationError('HKDF gives at most 255 blocks');
  /** @type {Uint8Array[]} */
  const blocks = [EMPTY];
  for (let index = 1; (index - 1) * sizeOf(key) < size; index++) {
    push(blocks, hmac(name, key, concatBytes([blocks[index - 1], info, bytesOf([index])])));
  }
  return copyBytes(concatBytes(blocks), 0, size);
}

module.exports = { digest, hashIn, hkdf, hmac, jwkSuffix, nativeName, toDigest };
