'use strict';

// Makes, imports and exports asymmetric keys, which src/web/key.h lays out.

const { push } = require('../../../rpc/intrinsics');
const { bytesOf, concatBytes, copyBytes, sizeOf } = require('../../../rpc/safe/bytes');
const { flatten, map, sliceList, some } = require('../../../rpc/safe/lists');
const services = require('../services');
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

const MAX_KEY_BYTES = 9 * 1024;

/** @param {Uint8Array[]} fields */
function pack(fields) {
  if (some(fields, (field) => sizeOf(field) > MAX_KEY_BYTES)) throw dataError('The key is too large');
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
      /** @param {(out: Uint8Array) => number} write */
      const read = (write) =>
        produce(MAX_KEY_BYTES, write, `The data is not a ${type} key of a supported size`, dataError);
      if (format === 'raw' && !hasRawForm) throw notSupported(`An ${type} key has no 'raw' form`);
      const unchecked =
        format === 'spki' || format === 'pkcs8'
          ? read((out) => services.decodeKey(type, +(format === 'pkcs8'), data, out))
          : pack(format === 'raw' ? [data] : family.fromJwk(data, parameters));
      return material(parameters, read((out) => services.checkKey(type, unchecked, out)));
    },

    export(format, key) {
      if (format === 'jwk') return family.toJwk(unpack(key.bytes), key.algorithm);
      const type = family.typeOf(key.algorithm);
      const isPrivate = key.type === 'private';
      if (format === 'raw' && !hasRawForm) throw notSupported(`An ${type} key has no 'raw' form`);
      if (isPrivate !== (format === 'pkcs8')) throw invalidAccess(`A ${key.type} key has no '${format}' form`);
      if (format === 'raw') return unpack(key.bytes)[0];
      return produce(MAX_KEY_BYTES, (out) => services.encodeKey(type, +isPrivate, key.bytes, out), 'Exporting failed');
    },
  };
}

module.exports = { keyPairs };
