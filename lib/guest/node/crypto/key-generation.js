'use strict';
const { fillRandom } = require('../../web/random');
const { callLater } = require('../support/callbacks');
const { checkInteger, checkObject, checkString, invalidValue } = require('../support/errors');
const { notSupported } = require('../support/refusals');
const { api: { createSecretKey }, asKeyObject } = require('./key-object');
const { OCTET_TYPES, generate, publicPart, toCurve } = require('./key-types');

/** Checks the arguments, and gives the work. @type {(type: any, options: any) => () => import('./key-types').PackedKey} */
function prepareKey(type, options) {
  const octetType = OCTET_TYPES.find((name) => name.toLowerCase() === checkString(type, 'type'));
  if (octetType) return () => generate(octetType);
  if (type === 'ec') {
    const curve = toCurve(checkObject(options, 'options').namedCurve, 'options.namedCurve');
    if ((options.paramEncoding ?? 'named') !== 'named') throw notSupported(`The paramEncoding '${options.paramEncoding}'`);
    return () => generate(curve);
  }
  if (/^(?:rsa-pss|dsa|dh|ml-.*|slh-.*)$/.test(type)) throw notSupported(`crypto.generateKeyPair('${type}')`);
  if (type !== 'rsa') throw invalidValue('type', type, 'must be a supported key type');
  const bits = checkInteger(checkObject(options, 'options').modulusLength, 'options.modulusLength', 0, 0xffffffff);
  const exponent = checkInteger(options.publicExponent ?? 0x10001, 'options.publicExponent', 0, 0xffffffff);
  return () => generate('RSA', bits, exponent);
}

/** @type {(type: any, options: any) => () => any[]} */
function preparePair(type, options) {
  const make = prepareKey(type, options);
  const encodings = [options?.publicKeyEncoding, options?.privateKeyEncoding];
  return () => {
    const key = make();
    return [publicPart(key), key].map(asKeyObject).map((object, at) => (encodings[at] == null ? object : object.export(encodings[at])));
  };
}

/** @type {(type: any, options: any) => () => unknown} */
function prepareSecret(type, options) {
  if (checkString(type, 'type') !== 'hmac' && type !== 'aes') throw invalidValue('type', type, 'must be a supported key type');
  const { length } = checkObject(options, 'options');
  if (type === 'aes' && ![128, 192, 256].includes(length)) throw invalidValue('options.length', length, 'must be one of: 128, 192, 256');
  checkInteger(length, 'options.length', 8, 0x7fffffff);
  return () => createSecretKey(fillRandom(new Uint8Array(length >> 3)));
}

/** @type {Functions} */
const api = {
  generateKeyPairSync(type, options) {
    const [publicKey, privateKey] = preparePair(type, options)();
    return { publicKey, privateKey };
  },
  generateKeyPair: (type, options, callback) =>
    (typeof options === 'function' ? callLater(options, preparePair(type, undefined)) : callLater(callback, preparePair(type, options))),
  generateKeySync: (type, options) => prepareSecret(type, options)(),
  generateKey(type, options, callback) {
    const work = prepareSecret(type, options);
    callLater(callback, () => [work()]);
  },
};

/** @type {AnyFunction} */
const promised = (type, options) => new Promise((resolve, reject) => {
  api.generateKeyPair(type, options, /** @type {AnyFunction} */ (error, publicKey, privateKey) => (error ? reject(error) : resolve({ publicKey, privateKey })));
});
Object.defineProperty(api.generateKeyPair, Symbol.for('nodejs.util.promisify.custom'), { value: promised });

module.exports = api;
