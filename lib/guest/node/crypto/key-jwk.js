'use strict';
// Asymmetric keys as JSON Web Keys.
const { pack, unpack } = require('../../web/subtle/packed-keys');
const { Buffer } = require('../buffer/buffer');
const { checkObject, checkString, coded, invalidValue } = require('../support/errors');
const { toOutput } = require('../support/input');
const { OCTET_TYPES, checkKey } = require('./key-types');

/** @typedef {import('./key-types').PackedKey} PackedKey */

const RSA_FIELDS = ['n', 'e', 'd', 'p', 'q', 'dp', 'dq', 'qi'];
/** The size of a coordinate, for each curve that a JWK can name. */
const WIDTHS = new Map([['P-256', 32], ['secp256k1', 32], ['P-384', 48], ['P-521', 66]]);

/** @type {(jwk: any, wantsPrivate: boolean) => PackedKey} */
function fromJwk(jwk, wantsPrivate) {
  const { kty, crv } = checkObject(jwk, 'key.key');
  /** @param {string} name */
  const field = (name) => Buffer.from(checkString(jwk[name], `key.${name}`), 'base64url');
  let fields;
  if (kty === 'RSA') {
    fields = RSA_FIELDS.slice(0, wantsPrivate ? undefined : 2).map(field);
  } else if (kty === 'EC' || kty === 'OKP') {
    const width = WIDTHS.get(crv) ?? 0;
    if (kty === 'EC' ? !width : !OCTET_TYPES.includes(crv)) throw invalidValue('key.crv', crv);
    // Some writers drop a coordinate's leading zeros.
    const padded = (/** @type {Uint8Array} */ bytes) => [Buffer.alloc(Math.max(width - bytes.length, 0)), bytes];
    fields = [kty === 'EC' ? Buffer.concat([Uint8Array.of(4), ...padded(field('x')), ...padded(field('y'))]) : field('x')];
    if (wantsPrivate) fields.push(field('d'));
  } else {
    throw invalidValue('key.kty', kty, "must be one of: 'RSA', 'EC', 'OKP'");
  }
  return checkKey({ type: kty === 'RSA' ? kty : crv, bytes: pack(fields) }, () => coded('ERR_CRYPTO_INVALID_JWK', `Invalid JWK ${kty} key`, TypeError));
}

/** @param {PackedKey} key */
function toJwk({ type, bytes }) {
  const fields = unpack(bytes);
  /** @type {(names: string[], values: Uint8Array[]) => object} */
  const members = (names, values) => Object.fromEntries(values.map((value, at) => [names[at], toOutput(value, 'base64url')]));
  if (type === 'RSA') return { kty: 'RSA', ...members(RSA_FIELDS, fields) };
  if (OCTET_TYPES.includes(type)) return { crv: type, ...members(['d'], fields.slice(1)), ...members(['x'], fields.slice(0, 1)), kty: 'OKP' };
  const width = WIDTHS.get(type);
  if (!width) throw coded('ERR_CRYPTO_JWK_UNSUPPORTED_CURVE', `Unsupported JWK EC curve: ${type}.`);
  return { kty: 'EC', ...members(['x', 'y'], [fields[0].subarray(1, 1 + width), fields[0].subarray(1 + width)]), crv: type, ...members(['d'], fields.slice(1)) };
}

module.exports = { fromJwk, toJwk };
