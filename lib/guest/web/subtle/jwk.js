'use strict';

// What JSON Web Keys of every type have in common.

const { SafeMap } = require('../../../rpc/intrinsics');
const { each, every, itemsOf } = require('../../../rpc/safe/lists');
const { replaceText } = require('../../../rpc/safe/text');
const { decodeBase64, encodeBase64 } = require('../base64');
const { dataError } = require('./parameters');

/** @typedef {Record<string, any>} Jwk */

/** @param {Uint8Array} bytes */
function toBase64Url(bytes) {
  return replaceText(replaceText(replaceText(encodeBase64(bytes), '+', '-'), '/', '_'), '=', '');
}

/**
 * @param {Jwk} jwk
 * @param {string} name
 */
function bytesInJwk(jwk, name) {
  const text = jwk[name];
  const bytes = typeof text === 'string' && decodeBase64(replaceText(replaceText(text, '-', '+'), '_', '/'));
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
    const granted = new SafeMap();
    each(itemsOf(jwk.key_ops) ?? [], (usage) => granted.set(usage, true));
    if (granted.size !== jwk.key_ops.length || !every(usages, (usage) => granted.has(usage))) {
      throw dataError('The JWK\'s "key_ops" must name each usage, once');
    }
  }
  if (jwk.ext === false && extractable) throw dataError('The JWK may not be made extractable');
}

module.exports = { bytesInJwk, requireMember, requirePermission, toBase64Url };
