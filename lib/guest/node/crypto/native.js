'use strict';
// Calls a service of src/web/, and makes Node's error if it fails.
const { NO_MEMORY, allocate, lastFailure, noMemory } = require('../../web/failures');
const services = require('../../web/services');
const { checkString, coded } = require('../support/errors');

/** The libraries that Node names in a code. @type {Record<string, string>} */
const LIBRARIES = { 'rsa routines': 'RSA_', 'digital envelope routines': 'EVP_', 'asn1 encoding routines': 'ASN1_', 'elliptic curve routines': 'EC_' };

/** Under GT_SERVICE_MAX_NAME. */
const NAME = /^[\w./-]{1,47}$/;

/** @param {string} fallback The message, if OpenSSL gives none. */
function opensslError(fallback) {
  const text = lastFailure();
  const [, library, reason] = /^error:\w+:([^:]*):[^:]*:(.*)$/.exec(text) ?? [];
  if (!reason) return coded('ERR_CRYPTO_OPERATION_FAILED', text || fallback);
  return Object.assign(coded(`ERR_OSSL_${LIBRARIES[library] ?? ''}${reason.toUpperCase().replaceAll(' ', '_')}`, text), { library, reason });
}

/**
 * @param {number} result A service's.
 * @param {string | (() => Error)} failure
 */
function checked(result, failure) {
  if (result === NO_MEMORY) throw noMemory();
  if (result < 0) throw typeof failure === 'string' ? opensslError(failure) : failure();
  return result;
}

/**
 * Gives what a service writes.
 * @param {number} capacity
 * @param {(out: Uint8Array) => number} write
 * @param {string | (() => Error)} failure
 */
function produce(capacity, write, failure) {
  const out = allocate(capacity);
  const size = checked(write(out), failure);
  // A little spare room is not worth a copy of a large result.
  return size > 4096 && capacity - size < 64 ? out.subarray(0, size) : out.slice(0, size);
}

/** @param {(out: Uint8Array) => number} list */
const namesFrom = (list) => [...new Set(services.readLatin1(produce(16 * 1024, list, 'Listing failed')).split('\0').slice(0, -1))].sort();

/** @type {Map<string, number>} */
const digestSizes = new Map();

/**
 * In bytes; 0 if the output can have any size, and -1 if there is no such digest.
 * @param {string} name
 */
function digestSize(name) {
  const key = name.toLowerCase();
  const size = digestSizes.get(key) ?? (NAME.test(name) ? services.digestSize(name) : -1);
  if (size >= 0) digestSizes.set(key, size);
  return size;
}

/**
 * The name of a digest of fixed size.
 * @type {(name: any, argument?: string) => string}
 */
function checkDigest(name, argument = 'digest') {
  if (digestSize(checkString(name, argument)) <= 0) throw coded('ERR_CRYPTO_INVALID_DIGEST', `Invalid digest: ${name}`, TypeError);
  return name;
}

module.exports = { EMPTY: new Uint8Array(0), NAME, checkDigest, checked, digestSize, namesFrom, produce };
