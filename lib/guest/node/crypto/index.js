'use strict';
const services = require('../../web/services');
const { coded, invalidType } = require('../support/errors');
const { toBytes } = require('../support/input');
const { defineLazy } = require('../support/lazy');
const { denied, unsupported } = require('../support/refusals');

/** @type {AnyFunction} */
function timingSafeEqual(...buffers) {
  const [one, other] = ['buf1', 'buf2'].map((name, at) => {
    if (typeof buffers[at] === 'string') throw invalidType(name, 'an instance of ArrayBuffer, Buffer, TypedArray, or DataView', buffers[at]);
    return toBytes(buffers[at], name);
  });
  if (one.length !== other.length) throw coded('ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'Input buffers must have the same byte length', RangeError);
  return services.equalBytes(one, other) === 1;
}

/** @type {(names: string, load: () => any) => Record<string, () => unknown>} */
const from = (names, load) => Object.fromEntries(names.split(' ').map((name) => [name, () => load()[name]]));

const crypto = defineLazy({
  constants: require('./constants'),
  timingSafeEqual,
  fips: false,
  getFips: () => 0,
  ...denied('crypto', 'setEngine setFips secureHeapUsed'),
  ...unsupported('crypto', 'Certificate X509Certificate parsePKCS12 DiffieHellman DiffieHellmanGroup createDiffieHellman createDiffieHellmanGroup getDiffieHellman'),
  ...unsupported('crypto', 'checkPrime checkPrimeSync generatePrime generatePrimeSync argon2 argon2Sync encapsulate decapsulate createMac getMacs'),
  ...unsupported('crypto', 'Cipher Decipher createCipher createDecipher'),
}, {
  ...from('Hash Hmac createHash createHmac getHashes hash', () => require('./hashes').api),
  ...from('randomBytes randomFill randomFillSync randomInt randomUUID randomUUIDv7 getRandomValues', () => require('./random')),
  ...from('Cipheriv Decipheriv createCipheriv createDecipheriv getCiphers getCipherInfo', () => require('./ciphers')),
  ...from('KeyObject createPrivateKey createPublicKey createSecretKey', () => require('./key-object').api),
  ...from('generateKey generateKeySync generateKeyPair generateKeyPairSync', () => require('./key-generation')),
  ...from('Sign Verify createSign createVerify sign verify privateDecrypt privateEncrypt publicDecrypt publicEncrypt', () => require('./signatures')),
  ...from('ECDH createECDH diffieHellman getCurves', () => require('./agreement')),
  ...from('hkdf hkdfSync pbkdf2 pbkdf2Sync scrypt scryptSync', () => require('./derivation')),
  webcrypto: () => require('../../web/crypto').crypto,
  subtle: () => require('../../web/crypto').crypto.subtle,
});

for (const name of ['prng', 'pseudoRandomBytes', 'rng']) Object.defineProperty(crypto, name, { configurable: true, get: () => require('./random').randomBytes });

module.exports = crypto;
