'use strict';

// What JSON Web Keys of every type have in common.

const { decodeBase64, encodeBase64 } = require('../base64');
const { dataError } = require('./parameters');

/** @typedef {Record<string, any>} Jwk */

/** @param {Uint8Array} bytes */
function toBase64Url(bytes) {
  return encodeBase64(bytes).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

/**
 * @param {Jwk} jwk
 * @param {string} name
 */
function bytesInJwk(jwk, name) {
  const text = jwk[name];
  const bytes = typeof text === 'string' && decodeBase64(text.replaceAll('-', '+').replaceAll('_', '/'));
  if (!bytes) throw dataError(`The JWK's "${name}" is missing or is not base64url`);
  return bytes;
}

/**
 * @param {Jwk} jwk
 * @param {string} name
 * @param {string} expected
 */
function requireMember(jwk, name, expected) {
  if (jwk[name] !== expected) throw dataError(`The JWK's "${name}" must be "${expected}"`);
}

/**
 * @param {Jwk} jwk
 * @param {boolean} extractable
 * @param {string[]} usages
 */
function requirePermission(jwk, extractable, usages) {
  if (jwk.use !== undefined && usages.length > 0) {
    requireMember(jwk, 'use', usages[0] === 'sign' || usages[0] === 'verify' ? 'sig' : 'enc');
  }
  if (jwk.key_ops !== undefined) {
    const granted = new Set(jwk.key_ops);
    if (granted.size !== jwk.key_ops.length || !usages.every((usage) => granted.has(usage))) {
      throw dataError('The JWK\'s "key_ops" must name each usage, once');
    }
  }
  if (jwk.ext === false && extractable) throw dataError('The JWK may not be made extractable');
}

module.exports = { bytesInJwk, requireMember, requirePermission, toBase64Url };
