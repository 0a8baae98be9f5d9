'use strict';
// PBKDF2, scrypt and HKDF. Each has a function that checks the arguments, copies them, and gives the work.
const services = require('../../web/services');
const { callLater } = require('../support/callbacks');
const { checkInteger, checkString, coded, outOfRange } = require('../support/errors');
const { toBytes, toOutput } = require('../support/input');
const { toSecret } = require('./key-object');
const { checkDigest, digestSize, produce } = require('./native');

const MAX_INT = 0x7fffffff;

/** @type {(value: unknown, name: string) => Uint8Array} */
const copyOf = (value, name) => new Uint8Array(toBytes(value, name));

/** @type {AnyFunction} */
function preparePbkdf2(password, salt, iterations, keylen, digest) {
  checkString(digest, 'digest');
  const [secret, seasoning] = [copyOf(password, 'password'), copyOf(salt, 'salt')];
  checkInteger(iterations, 'iterations', 1, MAX_INT);
  checkInteger(keylen, 'keylen', 0, MAX_INT);
  checkDigest(digest);
  return () => toOutput(produce(keylen, (out) => services.pbkdf2(digest, secret, seasoning, iterations, out), 'PBKDF2 failed'));
}

/** Each has two names, and 0 stands for its default. @type {(options: any, short: string, long: string, fallback: number) => number} */
function scryptOption(options, short, long, fallback) {
  if (options[short] !== undefined && options[long] !== undefined) throw coded('ERR_INCOMPATIBLE_OPTION_PAIR', `Option "${short}" cannot be used in combination with option "${long}"`, TypeError);
  const name = options[short] === undefined ? long : short;
  return (options[name] !== undefined && checkInteger(options[name], name, 0, 0xffffffff)) || fallback;
}

/** @type {AnyFunction} */
function prepareScrypt(password, salt, keylen, given) {
  const [secret, seasoning] = [copyOf(password, 'password'), copyOf(salt, 'salt')];
  checkInteger(keylen, 'keylen', 0, MAX_INT);
  const options = given ?? {};
  const cost = scryptOption(options, 'N', 'cost', 16384);
  const blockSize = scryptOption(options, 'r', 'blockSize', 8);
  const lanes = scryptOption(options, 'p', 'parallelization', 1);
  const maxmem = checkInteger(options.maxmem ?? 0, 'maxmem', 0) || 32 * 1024 * 1024;
  const invalid = (why = '') => coded('ERR_CRYPTO_INVALID_SCRYPT_PARAMS', `Invalid scrypt params${why}`, RangeError);
  // The bounds of RFC 7914, section 2.
  if (cost < 2 || cost & (cost - 1) || cost >= 2 ** (16 * blockSize) || lanes * blockSize >= 2 ** 30) throw invalid();
  if (128 * blockSize * (cost + 2 + lanes) > maxmem) throw invalid(': memory limit exceeded');
  return () => toOutput(produce(keylen, (out) => services.scrypt(secret, seasoning, cost, blockSize, lanes, out), 'scrypt failed'));
}

/** @type {AnyFunction} */
function prepareHkdf(digest, key, salt, info, length) {
  checkString(digest, 'digest');
  const [secret, seasoning, context] = [new Uint8Array(toSecret(key, 'ikm')), copyOf(salt, 'salt'), copyOf(info, 'info')];
  checkInteger(length, 'length', 0);
  if (context.length > 1024) throw outOfRange('info', 'at most 1024 bytes', context.length);
  if (length > 255 * digestSize(checkDigest(digest))) throw coded('ERR_CRYPTO_INVALID_KEYLEN', 'Invalid key length', RangeError);
  return () => require('../../web/subtle/digest').hkdf(digest, secret, seasoning, context, length).buffer;
}

/** @type {(work: () => unknown, callback: unknown) => void} */
const later = (work, callback) => callLater(callback, () => [work()]);

/** @type {Functions} */
module.exports = {
  pbkdf2Sync: (password, salt, iterations, keylen, digest) => preparePbkdf2(password, salt, iterations, keylen, digest)(),
  pbkdf2: (password, salt, iterations, keylen, digest, callback) => later(preparePbkdf2(password, salt, iterations, keylen, digest), callback),
  scryptSync: (password, salt, keylen, options) => prepareScrypt(password, salt, keylen, options)(),
  scrypt: (password, salt, keylen, options, callback) => later(prepareScrypt(password, salt, keylen, callback && options), callback ?? options),
  hkdfSync: (digest, key, salt, info, length) => prepareHkdf(digest, key, salt, info, length)(),
  hkdf: (digest, key, salt, info, length, callback) => later(prepareHkdf(digest, key, salt, info, length), callback),
};
