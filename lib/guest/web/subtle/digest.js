'use strict';

const { sliceText } = require('../../../rpc/intrinsics');
const { includes } = require('../../../rpc/safe/lists');
const { upperCase } = require('../../../rpc/safe/text');
const services = require('../services');
const { notSupported, produce, required, toParameters } = require('./parameters');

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
 * @param {{name: string}} hash
 * @param {Uint8Array} key
 * @param {Uint8Array} data
 */
function hmac(hash, key, data) {
  return produce(MAX_DIGEST_BYTES, (out) => services.hmac(nativeName(hash), key, data, out), 'HMAC failed');
}

module.exports = { digest, hashIn, hmac, jwkSuffix, nativeName, toDigest };
