'use strict';

// Makes, imports and exports asymmetric keys, which src/web/key.h lays out.

const { sliceList } = require('../../../rpc/safe/lists');
const services = require('../services');
const { Encoding, MAX_KEY_BYTES, decodeKey, pack, unpack } = require('./packed-keys');
const { dataError, invalidAccess, notSupported, produce } = require('./parameters');

/** @typedef {import('./jwk').Jwk} Jwk */
/** @typedef {import('./parameters').Parameters} Parameters */

/**
 * @typedef {object} Family
 * @property {number} publicFields
 * @property {(parameters: Parameters) => string} typeOf The native name of the key's type.
 * @property {(parameters: Parameters, fields: Uint8Array[]) => Record<string, any>} describe
 * @property {(jwk: Jwk, parameters: Parameters) => Uint8Array[]} fromJwk
 * @property {(fields: Uint8Array[], algorithm: Record<string, any>) => Jwk} toJwk
 * @property {(parameters: Parameters) => [number, number]} [shapeOf] RSA's bits and exponent.
 */

/**
 * @param {Family} family
 * @returns {Omit<import('./subtle-crypto').Algorithm, 'usages'>}
 */
function keyPairs(family) {
  const hasRawForm = family.publicFields === 1;

  /**
   * @param {Parameters} parameters
   * @param {Uint8Array} bytes
   * @returns {import('./crypto-key').Material}
   */
  function material(parameters, bytes) {
    const fields = unpack(bytes);
    const type = fields.length > family.publicFields ? 'private' : 'public';
    return { type, algorithm: family.describe(parameters, fields), bytes };
  }

  return {
    generate(parameters) {
      const type = family.typeOf(parameters);
      const { 0: bits, 1: exponent } = family.shapeOf?.(parameters) ?? [0, 0];
      const bytes = produce(
        MAX_KEY_BYTES,
        (out) => services.generateKey(type, bits, exponent, out),
        `No ${type} key can be made with these parameters`,
      );
      const publicPart = pack(sliceList(unpack(bytes), 0, family.publicFields));
      return [material(parameters, publicPart), material(parameters, bytes)];
    },

    import(parameters, format, data) {
      const type = family.typeOf(parameters);
      const failure = `The data is not a ${type} key of a supported size`;
      if (format === 'raw' && !hasRawForm) throw notSupported(`An ${type} key has no 'raw' form`);
      const key =
        format === 'spki' || format === 'pkcs8'
          ? decodeKey(format === 'spki' ? Encoding.SPKI : Encoding.PKCS8, data)
          : { type, bytes: pack(format === 'raw' ? [data] : family.fromJwk(data, parameters)) };
      if (key?.type !== type) throw dataError(failure);
      return material(parameters, produce(MAX_KEY_BYTES, (out) => services.checkKey(type, key.bytes, out), failure, dataError));
    },

    export(format, key) {
      if (format === 'jwk') return family.toJwk(unpack(key.bytes), key.algorithm);
      const type = family.typeOf(key.algorithm);
      const isPrivate = key.type === 'private';
      if (format === 'raw' && !hasRawForm) throw notSupported(`An ${type} key has no 'raw' form`);
      if (isPrivate !== (format === 'pkcs8')) throw invalidAccess(`A ${key.type} key has no '${format}' form`);
      if (format === 'raw') return unpack(key.bytes)[0];
      const encoding = isPrivate ? Encoding.PKCS8 : Encoding.SPKI;
      return produce(MAX_KEY_BYTES, (out) => services.encodeKey(type, encoding, key.bytes, out), 'Exporting failed');
    },
  };
}

module.exports = { keyPairs };
