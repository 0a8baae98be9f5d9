'use strict';
// The types of key that src/web/key.c knows, under its names and Node's.
const services = require('../../web/services');
const { MAX_KEY_BYTES, pack, unpack } = require('../../web/subtle/packed-keys');
const { checkString, coded } = require('../support/errors');
const { produce } = require('./native');

/** @typedef {{ type: string, bytes: Uint8Array }} PackedKey */

/** OpenSSL's name for each curve. @type {Map<string, string>} */
const CURVES = new Map([['P-256', 'prime256v1'], ['P-384', 'secp384r1'], ['P-521', 'secp521r1']]);
for (const name of ['secp224r1', 'secp256k1', 'brainpoolP256r1', 'brainpoolP384r1', 'brainpoolP512r1']) CURVES.set(name, name);

const OCTET_TYPES = ['Ed25519', 'X25519', 'Ed448', 'X448'];

/** @type {(name: any, argument: string) => string} */
function toCurve(name, argument) {
  checkString(name, argument);
  const found = [...CURVES].find((names) => names.includes(name));
  if (!found) throw coded('ERR_CRYPTO_INVALID_CURVE', 'Invalid EC curve name', TypeError);
  return found[0];
}

/** As `asymmetricKeyType`. @param {PackedKey} key */
const familyOf = ({ type }) => (CURVES.has(type) ? 'ec' : type.toLowerCase());

/** @param {PackedKey} key */
const publicCount = ({ type }) => (type === 'RSA' ? 2 : 1);
/** @param {PackedKey} key */
const isPrivate = (key) => unpack(key.bytes).length > publicCount(key);
/** @type {(key: PackedKey) => PackedKey} */
const publicPart = (key) => ({ type: key.type, bytes: pack(unpack(key.bytes).slice(0, publicCount(key))) });

/** @type {(key: PackedKey, failure: string | (() => Error)) => PackedKey} */
const checkKey = ({ type, bytes }, failure) => ({ type, bytes: produce(MAX_KEY_BYTES, (out) => services.checkKey(type, bytes, out), failure) });

/** @type {(type: string, bits?: number, exponent?: number) => PackedKey} */
const generate = (type, bits = 0, exponent = 0) => ({
  type,
  bytes: produce(MAX_KEY_BYTES, (out) => services.generateKey(type, bits, exponent, out), 'An RSA key has from 512 to 8192 bits, and an odd exponent'),
});

module.exports = { CURVES, OCTET_TYPES, checkKey, familyOf, generate, isPrivate, publicPart, toCurve };
