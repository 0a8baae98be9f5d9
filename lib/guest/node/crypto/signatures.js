'use strict';
// Signatures, and RSA's encryption.
const services = require('../../web/services');
const { RsaOperation, Scheme } = require('../../web/subtle/packed-keys');
const { callLater } = require('../support/callbacks');
const { checkFunction, checkString, coded, invalidValue } = require('../support/errors');
const { toBytes, toData, toOutput } = require('../support/input');
const { LazyTransform } = require('../support/lazy-transform');
const constants = require('./constants');
const { openHash } = require('./hashes');
const { toKey } = require('./key-object');
const { familyOf } = require('./key-types');
const { EMPTY, checkDigest, checked, digestSize, produce } = require('./native');

const MAX_OUTPUT_BYTES = 1024;
const UNSUITED = 'The key does not suit these options, or the message is too long';

/** @type {(options: any, name: string, fallback: number) => number} */
function integerIn(options, name, fallback) {
  const value = options[name] === undefined ? fallback : options[name];
  if (value !== value >> 0) throw invalidValue(`options.${name}`, value);
  return value;
}

/**
 * @param {any} options A key, or an object with one.
 * @param {boolean} signs
 */
function toSigner(options, signs) {
  if (signs && !options) throw coded('ERR_CRYPTO_SIGN_KEY_REQUIRED', 'No key provided to sign');
  const key = toKey(options, signs);
  const family = familyOf(key);
  const { dsaEncoding = 'der' } = options;
  if (dsaEncoding !== 'der' && dsaEncoding !== 'ieee-p1363') throw invalidValue('options.dsaEncoding', dsaEncoding);
  if (options.context?.length) throw invalidValue('options.context', options.context, 'is not supported');
  if (family.startsWith('x')) throw coded('ERR_OSSL_EVP_OPERATION_NOT_SUPPORTED_FOR_THIS_KEYTYPE', `An ${key.type} key cannot sign`);
  const padding = integerIn(options, 'padding', constants.RSA_PKCS1_PADDING);
  const salt = integerIn(options, 'saltLength', constants.RSA_PSS_SALTLEN_AUTO);
  let scheme = family === 'ec' && dsaEncoding === 'der' ? Scheme.ECDSA_DER : Scheme.PLAIN;
  if (family === 'rsa' && padding !== constants.RSA_PKCS1_PADDING) {
    if (padding !== constants.RSA_PKCS1_PSS_PADDING) throw coded('ERR_OSSL_ILLEGAL_OR_UNSUPPORTED_PADDING_MODE', 'A signature takes PKCS #1 or PSS padding');
    scheme = salt >= 0 ? Scheme.PSS : salt === constants.RSA_PSS_SALTLEN_DIGEST ? Scheme.PSS_DIGEST_SALT : Scheme.PSS_ANY_SALT;
  }
  /** @type {(digest: string, data: Uint8Array, signature: Uint8Array) => number} */
  const run = (digest, data, signature) => (signs ? services.sign : services.verify)(key.type, key.bytes, digest, scheme, Math.max(salt, 0), data, signature);
  return {
    /** EdDSA takes the message itself, and the others its digest. */
    takesMessage: family.startsWith('ed'),
    /** @type {(digest: string, data: Uint8Array) => Uint8Array} */
    sign: (digest, data) => produce(MAX_OUTPUT_BYTES, (out) => run(digest, data, out), UNSUITED),
    /** @type {(digest: string, data: Uint8Array, signature: Uint8Array) => boolean} */
    verify: (digest, data, signature) => checked(run(digest, data, signature), UNSUITED) === 1,
  };
}

/** @type {(stream: object, signer: ReturnType<typeof toSigner>) => [string, Uint8Array]} */
let finish;

class Digesting extends LazyTransform {
  #name;
  #hash;

  static {
    finish = (stream, signer) => {
      const self = /** @type {Digesting} */ (stream);
      if (signer.takesMessage) throw coded('ERR_CRYPTO_UNSUPPORTED_OPERATION', 'Unsupported crypto operation');
      return [self.#name, self.#running().finish()];
    };
  }

  /** @param {any} algorithm @param {any} [options] */
  constructor(algorithm, options) {
    super(options);
    this.#name = checkDigest(algorithm, 'algorithm');
    this.#hash = openHash(algorithm);
  }

  #running() {
    if (this.#hash.result) throw coded('ERR_CRYPTO_INVALID_STATE', 'Not initialised');
    return this.#hash;
  }

  /** @type {AnyFunction} */
  update(data, encoding) {
    this.#running().update(data, encoding);
    return this;
  }

  /** @type {AnyFunction} */
  _transform(chunk, encoding, done) {
    this.update(chunk, encoding);
    done();
  }

  /** Nothing reads it, and pipeline() waits for both sides. @type {AnyFunction} */
  _flush(done) {
    this.resume();
    done();
  }
}

class Sign extends Digesting {
  /** @type {AnyFunction} */
  sign(key, encoding) {
    const signer = toSigner(key, true);
    return toOutput(signer.sign(...finish(this, signer)), encoding);
  }
}

class Verify extends Digesting {
  /** @type {AnyFunction} */
  verify(key, signature, encoding) {
    const signer = toSigner(key, false);
    const bytes = toBytes(signature, 'signature', encoding);
    return signer.verify(...finish(this, signer), bytes);
  }
}

/** @type {(signer: ReturnType<typeof toSigner>, algorithm: any, data: Uint8Array) => [string, Uint8Array]} */
function digestFor(signer, algorithm, data) {
  const name = checkDigest(algorithm ?? 'sha256', 'algorithm');
  if (!signer.takesMessage) return [name, produce(64, (out) => services.digest(name, data, out), 'Hashing failed')];
  if (algorithm != null) throw coded('ERR_OSSL_INVALID_DIGEST', 'EdDSA takes no digest');
  return ['', data];
}

/** @type {(callback: unknown, work: () => unknown) => unknown} */
const nowOrLater = (callback, work) => (callback === undefined ? work() : callLater(checkFunction(callback, 'callback'), () => [work()]));

/** @type {(operation: number, needsPrivate: boolean, usualPadding: number) => AnyFunction} */
const rsaFunction = (operation, needsPrivate, usualPadding) => (options, data) => {
  const key = toKey(options, needsPrivate);
  const { oaepHash = 'sha1', oaepLabel = EMPTY, encoding } = options;
  const padding = (options.padding || usualPadding) >>> 0;
  if (digestSize(checkString(oaepHash, 'key.oaepHash')) <= 0) throw coded('ERR_OSSL_EVP_INVALID_DIGEST', 'Invalid digest used');
  if (key.type !== 'RSA') throw coded('ERR_OSSL_EVP_OPERATION_NOT_SUPPORTED_FOR_THIS_KEYTYPE', 'Only an RSA key can encrypt');
  const [label, bytes] = [toBytes(oaepLabel, 'key.oaepLabel', encoding), toBytes(data, 'buffer', encoding)];
  return toOutput(produce(MAX_OUTPUT_BYTES, (out) => services.rsaCrypt(operation, padding, key.bytes, oaepHash, label, bytes, out), UNSUITED));
};

/** @type {Functions} */
const functions = {
  createSign: (algorithm, options) => new Sign(algorithm, options),
  createVerify: (algorithm, options) => new Verify(algorithm, options),
  sign(algorithm, data, key, callback) {
    const bytes = toData(data, 'data');
    const signer = toSigner(key, true);
    const message = digestFor(signer, algorithm, callback ? new Uint8Array(bytes) : bytes);
    return nowOrLater(callback, () => toOutput(signer.sign(...message)));
  },
  verify(algorithm, data, key, signature, callback) {
    const bytes = toData(data, 'data');
    const claimed = new Uint8Array(toBytes(signature, 'signature'));
    const signer = toSigner(key, false);
    const message = digestFor(signer, algorithm, callback ? new Uint8Array(bytes) : bytes);
    return nowOrLater(callback, () => signer.verify(...message, claimed));
  },
  publicEncrypt: rsaFunction(RsaOperation.ENCRYPT, false, constants.RSA_PKCS1_OAEP_PADDING),
  privateDecrypt: rsaFunction(RsaOperation.DECRYPT, true, constants.RSA_PKCS1_OAEP_PADDING),
  privateEncrypt: rsaFunction(RsaOperation.PRIVATE_ENCRYPT, true, constants.RSA_PKCS1_PADDING),
  publicDecrypt: rsaFunction(RsaOperation.PUBLIC_DECRYPT, false, constants.RSA_PKCS1_PADDING),
};

module.exports = { Sign, Verify, ...functions };
