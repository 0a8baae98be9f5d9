'use strict';

// RSA, the NIST curves, Ed25519 and X25519.

const { define, originals, sliceText } = require('../../../rpc/intrinsics');
const { Uint8Array, bytesOf, concatBytes, copyBytes, sizeOf, subarray } = require('../../../rpc/safe/bytes');
const { flatten, includes, map, sliceList } = require('../../../rpc/safe/lists');
const services = require('../services');
const { keyOf } = require('./crypto-key');
const { digest, hashIn, jwkSuffix, nativeName } = require('./digest');
const { bytesInJwk, requireMember, toBase64Url } = require('./jwk');
const { keyPairs } = require('./key-pairs');
const { RsaOperation, Scheme } = require('./packed-keys');
const {
  EMPTY,
  bytesIn,
  integerIn,
  invalidAccess,
  notSupported,
  operationError,
  produce,
  required,
} = require('./parameters');

const { Number, ceil, clz32 } = originals;

/** @typedef {import('./subtle-crypto').Algorithm} Algorithm */
/** @typedef {import('./crypto-key').Key} Key */
/** @typedef {import('./key-pairs').Family} Family */
/** @typedef {import('./parameters').Parameters} Parameters */

const MAX_OUTPUT_BYTES = 1024;
const OAEP_PADDING = 4;
const RSA_FIELDS = ['n', 'e', 'd', 'p', 'q', 'dp', 'dq', 'qi'];
const CURVES = ['P-256', 'P-384', 'P-521'];

/**
 * @param {string[]} names
 * @param {Uint8Array[]} fields
 */
function jwkMembers(names, fields) {
  const members = {};
  for (let at = 0; at < fields.length; at++) define(members, names[at], toBase64Url(fields[at]));
  return members;
}

/**
 * @param {string} name
 * @param {(digestBits: string) => string} jwkName
 * @returns {Family}
 */
function rsa(name, jwkName) {
  return {
    publicFields: 2,
    typeOf: () => 'RSA',
    shapeOf(parameters) {
      const digits = bytesIn(parameters, 'publicExponent');
      let exponent = 0;
      for (let at = 0; at < sizeOf(digits); at++) exponent = exponent * 256 + digits[at];
      if (exponent > 0xffffffff) throw operationError('publicExponent must fit in 32 bits');
      return [integerIn(parameters, 'modulusLength'), exponent];
    },
    describe: (parameters, { 0: modulus, 1: publicExponent }) => ({
      name,
      modulusLength: sizeOf(modulus) * 8 - (clz32(modulus[0]) - 24),
      publicExponent,
      hash: hashIn(parameters),
    }),
    fromJwk(jwk, parameters) {
      requireMember(jwk, 'kty', 'RSA');
      if (jwk.alg !== undefined) requireMember(jwk, 'alg', jwkName(jwkSuffix(hashIn(parameters))));
      return map(sliceList(RSA_FIELDS, 0, jwk.d === undefined ? 2 : undefined), (field) => bytesInJwk(jwk, field));
    },
    toJwk: (fields, { hash }) => ({
      kty: 'RSA',
      alg: jwkName(jwkSuffix(hash)),
      ...jwkMembers(RSA_FIELDS, fields),
    }),
  };
}

/** @param {Parameters} parameters */
function curveIn(parameters) {
  const curve = `${required(parameters, 'namedCurve')}`;
  if (!includes(CURVES, curve)) throw notSupported(`'${curve}' is not a supported curve`);
  return curve;
}

/**
 * @param {string} name
 * @returns {Family}
 */
function nistCurves(name) {
  return {
    publicFields: 1,
    typeOf: curveIn,
    describe: (parameters) => ({ name, namedCurve: curveIn(parameters) }),
    fromJwk(jwk, parameters) {
      const curve = curveIn(parameters);
      requireMember(jwk, 'kty', 'EC');
      requireMember(jwk, 'crv', curve);
      if (name === 'ECDSA' && jwk.alg !== undefined) {
        requireMember(jwk, 'alg', curve === 'P-521' ? 'ES512' : `ES${sliceText(curve, 2)}`);
      }
      // Some writers drop a coordinate's leading zeros.
      const width = ceil(Number(sliceText(curve, 2)) / 8);
      /** @param {Uint8Array} bytes */
      const padded = (bytes) => (sizeOf(bytes) < width ? concatBytes([new Uint8Array(width - sizeOf(bytes)), bytes]) : bytes);
      const point = concatBytes([bytesOf([4]), padded(bytesInJwk(jwk, 'x')), padded(bytesInJwk(jwk, 'y'))]);
      return jwk.d === undefined ? [point] : [point, bytesInJwk(jwk, 'd')];
    },
    toJwk(parts, { namedCurve }) {
      const point = parts[0];
      const middle = (sizeOf(point) + 1) / 2;
      const fields = flatten([[subarray(point, 1, middle), subarray(point, middle)], sliceList(parts, 1)]);
      return { kty: 'EC', crv: namedCurve, ...jwkMembers(['x', 'y', 'd'], fields) };
    },
  };
}

/**
 * @param {string} name
 * @returns {Family}
 */
function curve25519(name) {
  const signs = name === 'Ed25519';
  return {
    publicFields: 1,
    typeOf: () => name,
    describe: () => ({ name }),
    fromJwk(jwk) {
      requireMember(jwk, 'kty', 'OKP');
      requireMember(jwk, 'crv', name);
      if (signs && jwk.alg !== undefined && jwk.alg !== 'EdDSA') requireMember(jwk, 'alg', name);
      return map(jwk.d === undefined ? ['x'] : ['x', 'd'], (field) => bytesInJwk(jwk, field));
    },
    toJwk: (fields) => ({
      kty: 'OKP',
      crv: name,
      ...(signs && { alg: name }),
      ...jwkMembers(['x', 'd'], fields),
    }),
  };
}

/**
 * @param {Family} family
 * @param {(parameters: Parameters, key: Key) => {hash?: {name: string}, saltSize?: number}} schemeOf
 * @returns {Algorithm}
 */
function signatures(family, schemeOf) {
  /**
   * @param {typeof services.sign} service
   * @param {Parameters} parameters
   * @param {Key} key
   * @param {Uint8Array} data
   * @param {Uint8Array} signature
   */
  function run(service, parameters, key, data, signature) {
    const { hash, saltSize } = schemeOf(parameters, key);
    return service(
      family.typeOf(key.algorithm),
      key.bytes,
      hash ? nativeName(hash) : '',
      saltSize === undefined ? Scheme.PLAIN : Scheme.PSS,
      saltSize ?? 0,
      hash ? digest(hash, data) : data,
      signature,
    );
  }
  const failure = 'The key does not suit these parameters, or the message is too long';

  return {
    usages: { public: ['verify'], private: ['sign'] },
    ...keyPairs(family),
    sign: (parameters, key, data) =>
      produce(MAX_OUTPUT_BYTES, (out) => run(services.sign, parameters, key, data, out), failure),
    verify(parameters, key, signature, data) {
      const result = run(services.verify, parameters, key, data, signature);
      if (result < 0) throw operationError(failure);
      return result === 1;
    },
  };
}

/**
 * @param {Family} family
 * @returns {Algorithm}
 */
function agreement(family) {
  return {
    usages: { public: [], private: ['deriveKey', 'deriveBits'] },
    ...keyPairs(family),
    derive(parameters, key, bits) {
      const peer = keyOf(required(parameters, 'public'));
      const type = family.typeOf(key.algorithm);
      if (peer.type !== 'public' || peer.algorithm.name !== key.algorithm.name || family.typeOf(peer.algorithm) !== type) {
        throw invalidAccess(`'public' must be a public ${key.algorithm.name} key on ${type}`);
      }
      const secret = produce(
        MAX_OUTPUT_BYTES,
        (out) => services.agree(type, key.bytes, peer.bytes, out),
        'The keys give no shared secret',
      );
      if (bits === null) return secret;
      if (bits > sizeOf(secret) * 8) throw operationError(`The shared secret has only ${sizeOf(secret) * 8} bits`);
      const bytes = copyBytes(secret, 0, ceil(bits / 8));
      if (bits % 8 !== 0) bytes[sizeOf(bytes) - 1] &= 0xff00 >> bits % 8;
      return bytes;
    },
  };
}

/** @type {Algorithm} */
const OAEP = {
  usages: { public: ['encrypt', 'wrapKey'], private: ['decrypt', 'unwrapKey'] },
  ...keyPairs(rsa('RSA-OAEP', (bits) => (bits === '1' ? 'RSA-OAEP' : `RSA-OAEP-${bits}`))),
  crypt(parameters, key, data, encrypt) {
    const label = bytesIn(parameters, 'label', EMPTY);
    return produce(
      MAX_OUTPUT_BYTES,
      (out) => services.rsaCrypt(encrypt ? RsaOperation.ENCRYPT : RsaOperation.DECRYPT, OAEP_PADDING, key.bytes, nativeName(key.algorithm.hash), label, data, out),
      encrypt ? 'The data is too long for the key' : 'The data does not decrypt with RSA-OAEP',
    );
  },
};

module.exports = {
  'RSASSA-PKCS1-v1_5': signatures(
    rsa('RSASSA-PKCS1-v1_5', (bits) => `RS${bits}`),
    (_, key) => ({ hash: key.algorithm.hash }),
  ),
  'RSA-PSS': signatures(
    rsa('RSA-PSS', (bits) => `PS${bits}`),
    (parameters, key) => ({ hash: key.algorithm.hash, saltSize: integerIn(parameters, 'saltLength') }),
  ),
  'RSA-OAEP': OAEP,
  ECDSA: signatures(nistCurves('ECDSA'), (parameters) => ({ hash: hashIn(parameters) })),
  ECDH: agreement(nistCurves('ECDH')),
  Ed25519: signatures(curve25519('Ed25519'), () => ({})),
  X25519: agreement(curve25519('X25519')),
};
