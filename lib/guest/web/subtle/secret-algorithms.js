'use strict';

// The algorithms whose key is one secret: HMAC, AES, HKDF and PBKDF2.

const { originals, sliceText } = require('../../../rpc/intrinsics');
const { Uint8Array, bytesOf, concatBytes, copyBytes, sizeOf, subarray } = require('../../../rpc/safe/bytes');
const { flatten, includes } = require('../../../rpc/safe/lists');
const { lowerCase } = require('../../../rpc/safe/text');
const services = require('../services');
const { fillRandom } = require('../random');
const { hashIn, hkdf, hmac, jwkSuffix, nativeName } = require('./digest');
const { bytesInJwk, requireMember, toBase64Url } = require('./jwk');
const {
  EMPTY,
  bytesIn,
  dataError,
  integerIn,
  notSupported,
  operationError,
  produce,
} = require('./parameters');

const { BigInt, Number, ceil } = originals;

/** @typedef {import('./subtle-crypto').Algorithm} Algorithm */
/** @typedef {import('./crypto-key').Key} Key */
/** @typedef {import('./parameters').Parameters} Parameters */

const AES_BLOCK = 16;
/** GT_CIPHER_MARGIN. */
const CIPHER_MARGIN = 32;
const AES_KEY_BITS = [128, 192, 256];
const GCM_TAG_BITS = [32, 64, 96, 104, 112, 120, 128];
const WRAP_USAGES = ['wrapKey', 'unwrapKey'];
const CIPHER_USAGES = flatten([['encrypt', 'decrypt'], WRAP_USAGES]);

/**
 * @param {(parameters: Parameters, bits: number) => Record<string, any>} describe
 * @param {(algorithm: Record<string, any>) => string} jwkName
 * @param {(parameters: Parameters) => number} keyBits
 * @returns {Omit<Algorithm, 'usages'>}
 */
function secretKeys(describe, jwkName, keyBits) {
  return {
    keyBits,
    generate(parameters) {
      const bits = keyBits(parameters);
      const bytes = fillRandom(new Uint8Array(ceil(bits / 8)));
      return [{ type: 'secret', algorithm: describe(parameters, sizeOf(bytes) * 8), bytes }];
    },
    import(parameters, format, data) {
      if (format !== 'raw' && format !== 'jwk') throw notSupported(`A secret key has no '${format}' form`);
      if (format === 'jwk') requireMember(data, 'kty', 'oct');
      const bytes = format === 'jwk' ? bytesInJwk(data, 'k') : copyBytes(data);
      const algorithm = describe(parameters, sizeOf(bytes) * 8);
      if (format === 'jwk' && data.alg !== undefined) requireMember(data, 'alg', jwkName(algorithm));
      return { type: 'secret', algorithm, bytes };
    },
    export(format, key) {
      if (format === 'raw') return copyBytes(key.bytes);
      if (format !== 'jwk') throw notSupported(`A secret key has no '${format}' form`);
      return { kty: 'oct', k: toBase64Url(key.bytes), alg: jwkName(key.algorithm) };
    },
  };
}

/** @type {Algorithm} */
const HMAC = {
  usages: { secret: ['sign', 'verify'] },
  ...secretKeys(
    (parameters, bits) => {
      const hash = hashIn(parameters);
      const length = parameters.length === undefined ? bits : integerIn(parameters, 'length');
      if (bits === 0) throw dataError('An HMAC key cannot be empty');
      if (length !== bits) throw dataError(`The key has ${bits} bits, not ${length}`);
      return { name: 'HMAC', hash, length };
    },
    ({ hash }) => `HS${jwkSuffix(hash)}`,
    (parameters) => {
      const blockBits = includes(['SHA-1', 'SHA-256'], hashIn(parameters).name) ? 512 : 1024;
      const bits = parameters.length === undefined ? blockBits : integerIn(parameters, 'length');
      if (bits === 0 || bits % 8 !== 0) throw operationError('length must be a positive multiple of 8');
      return bits;
    },
  ),
  sign: (_, key, data) => hmac(nativeName(key.algorithm.hash), key.bytes, data),
  verify: (_, key, signature, data) => services.equalBytes(hmac(nativeName(key.algorithm.hash), key.bytes, data), signature) === 1,
};

/**
 * @param {Key} key
 * @param {boolean} encrypt
 * @param {Uint8Array} iv
 * @param {Uint8Array} data
 * @param {Uint8Array} [additional]
 */
function runCipher(key, encrypt, iv, data, additional = EMPTY, tagSize = 0) {
  const { name, length } = key.algorithm;
  const cipher = name === 'AES-KW' ? `id-aes${length}-wrap` : `aes-${length}-${lowerCase(sliceText(name, 4))}`;
  return produce(
    sizeOf(data) + CIPHER_MARGIN,
    (out) => services.cipher(cipher, +encrypt, key.bytes, iv, additional, tagSize, data, out),
    encrypt ? `${name} cannot encrypt with these parameters` : `The data does not decrypt with ${name}`,
  );
}

/**
 * @param {string} mode
 * @param {NonNullable<Algorithm['crypt']>} crypt
 * @returns {Algorithm}
 */
function aes(mode, crypt) {
  const wrongLength = 'An AES key has 128, 192 or 256 bits';
  return {
    usages: { secret: mode === 'KW' ? WRAP_USAGES : CIPHER_USAGES },
    ...secretKeys(
      (_, length) => {
        if (!includes(AES_KEY_BITS, length)) throw dataError(wrongLength);
        return { name: `AES-${mode}`, length };
      },
      ({ length }) => `A${length}${mode}`,
      (parameters) => {
        const length = integerIn(parameters, 'length');
        if (!includes(AES_KEY_BITS, length)) throw operationError(wrongLength);
        return length;
      },
    ),
    crypt,
  };
}

const GCM = aes('GCM', (parameters, key, data, encrypt) => {
  const tagBits = parameters.tagLength === undefined ? 128 : integerIn(parameters, 'tagLength');
  if (!includes(GCM_TAG_BITS, tagBits)) throw operationError(`${tagBits} is not a tag length of AES-GCM`);
  const additional = bytesIn(parameters, 'additionalData', EMPTY);
  return runCipher(key, encrypt, bytesIn(parameters, 'iv'), data, additional, tagBits / 8);
});

const CBC = aes('CBC', (parameters, key, data, encrypt) =>
  runCipher(key, encrypt, bytesIn(parameters, 'iv'), data),
);

const KW = aes('KW', (_, key, data, encrypt) => {
  if (sizeOf(data) === 0) throw operationError('AES-KW needs data');
  return runCipher(key, encrypt, bytesOf([0xa6, 0xa6, 0xa6, 0xa6, 0xa6, 0xa6, 0xa6, 0xa6]), data);
});

// OpenSSL counts in the whole block; Web Crypto only in its last `length` bits.
const CTR = aes('CTR', (parameters, key, data, encrypt) => {
  const counter = bytesIn(parameters, 'counter');
  const bits = integerIn(parameters, 'length');
  if (sizeOf(counter) !== AES_BLOCK || bits < 1 || bits > 128) {
    throw operationError('AES-CTR needs a counter of 16 bytes, and a length from 1 to 128');
  }
  const period = 1n << BigInt(bits);
  if (BigInt(ceil(sizeOf(data) / AES_BLOCK)) > period) throw operationError('The counter would repeat');
  let start = 0n;
  for (let at = 0; at < AES_BLOCK; at++) start = (start << 8n) | BigInt(counter[at]);
  const wrapsAt = Number(period - (start % period)) * AES_BLOCK;
  if (sizeOf(data) <= wrapsAt) return runCipher(key, encrypt, counter, data);
  const base = start - (start % period);
  const wrapped = new Uint8Array(AES_BLOCK);
  for (let at = 0; at < AES_BLOCK; at++) wrapped[at] = Number((base >> BigInt(120 - 8 * at)) & 0xffn);
  return concatBytes([
    runCipher(key, encrypt, counter, subarray(data, 0, wrapsAt)),
    runCipher(key, encrypt, wrapped, subarray(data, wrapsAt)),
  ]);
});

/**
 * @param {string} name
 * @param {(parameters: Parameters, hash: {name: string}, secret: Uint8Array, size: number) => Uint8Array} derive
 * @returns {Algorithm}
 */
function derivation(name, derive) {
  return {
    usages: { secret: ['deriveKey', 'deriveBits'] },
    keyBits: () => null,
    import(_, format, data) {
      if (format !== 'raw') throw notSupported(`A ${name} key has no '${format}' form`);
      return { type: 'secret', algorithm: { name }, bytes: copyBytes(data) };
    },
    derive(parameters, key, bits) {
      const hash = hashIn(parameters);
      if (bits === null || bits % 8 !== 0) throw operationError('length must be a multiple of 8');
      return derive(parameters, hash, key.bytes, bits / 8);
    },
  };
}

const HKDF = derivation('HKDF', (parameters, hash, secret, size) =>
  hkdf(nativeName(hash), secret, bytesIn(parameters, 'salt'), bytesIn(parameters, 'info'), size),
);

const PBKDF2 = derivation('PBKDF2', (parameters, hash, secret, size) => {
  const salt = bytesIn(parameters, 'salt');
  const rounds = integerIn(parameters, 'iterations');
  if (rounds === 0) throw operationError('iterations cannot be 0');
  return produce(size, (out) => services.pbkdf2(nativeName(hash), secret, salt, rounds, out), 'PBKDF2 failed');
});

module.exports = { HMAC, HKDF, PBKDF2, 'AES-GCM': GCM, 'AES-CBC': CBC, 'AES-CTR': CTR, 'AES-KW': KW };
