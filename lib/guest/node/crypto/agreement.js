'use strict';
// Shared secrets, from elliptic curves.
const services = require('../../web/services');
const { pack, unpack } = require('../../web/subtle/packed-keys');
const { callLater } = require('../support/callbacks');
const { checkObject, coded } = require('../support/errors');
const { toBytes, toOutput } = require('../support/input');
const { toKey } = require('./key-object');
const { CURVES, checkKey, generate, publicPart, toCurve } = require('./key-types');
const { produce } = require('./native');

/** @typedef {import('./key-types').PackedKey} PackedKey */

const MAX_POINT_BYTES = 133;

/** @type {(key: PackedKey, peer: PackedKey) => Uint8Array} */
const agree = (key, peer) => produce(MAX_POINT_BYTES, (out) => services.agree(key.type, key.bytes, peer.bytes, out), 'The keys give no shared secret');

/** @type {(type: string, point: Uint8Array) => PackedKey} */
const toPublicKey = (type, point) =>
  checkKey({ type, bytes: pack([point]) }, () => coded('ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY', 'Public key is not valid for specified curve'));

/** As SEC 1, section 2.3.3, writes it. @type {(key: PackedKey, encoding: unknown, format: unknown) => any} */
function pointOf(key, encoding, format) {
  const [point] = unpack(key.bytes);
  const parity = point[point.length - 1] & 1;
  if (!format || format === 'uncompressed') return toOutput(point, encoding);
  if (format !== 'compressed' && format !== 'hybrid') throw coded('ERR_CRYPTO_ECDH_INVALID_FORMAT', `Invalid ECDH format: ${format}`, TypeError);
  point[0] = (format === 'hybrid' ? 6 : 2) + parity;
  return toOutput(format === 'hybrid' ? point : point.slice(0, (point.length + 1) / 2), encoding);
}

class ECDH {
  #type;
  /** @type {PackedKey | undefined} */
  #key;

  /** @param {unknown} curve */
  constructor(curve) {
    this.#type = toCurve(curve, 'curve');
  }

  /** @type {AnyFunction} */
  static convertKey(key, curve, inputEncoding, outputEncoding, format) {
    return pointOf(toPublicKey(toCurve(curve, 'curve'), toBytes(key, 'key', inputEncoding)), outputEncoding, format);
  }

  #ownKey() {
    if (!this.#key) throw coded('ERR_CRYPTO_OPERATION_FAILED', 'This ECDH has no keys yet');
    return this.#key;
  }

  /** @type {AnyFunction} */
  generateKeys(encoding, format) {
    this.#key = generate(this.#type);
    return pointOf(this.#key, encoding, format);
  }

  /** @type {AnyFunction} */
  computeSecret(key, inputEncoding, outputEncoding) {
    return toOutput(agree(this.#ownKey(), toPublicKey(this.#type, toBytes(key, 'key', inputEncoding))), outputEncoding);
  }

  /** @type {AnyFunction} */
  getPublicKey(encoding, format) {
    return pointOf(this.#ownKey(), encoding, format);
  }

  /** @type {AnyFunction} */
  getPrivateKey(encoding) {
    const [, secret] = unpack(this.#ownKey().bytes);
    return toOutput(secret.slice(secret.findIndex((byte) => byte > 0)), encoding);
  }

  /** @type {AnyFunction} */
  setPrivateKey(key, encoding) {
    const secret = toBytes(key, 'key', encoding);
    const invalid = () => coded('ERR_CRYPTO_INVALID_KEYTYPE', 'Private key is not valid for specified curve.', RangeError);
    this.#key = { type: this.#type, bytes: pack([produce(MAX_POINT_BYTES, (out) => services.publicPoint(this.#type, secret, out), invalid), secret]) };
    return this;
  }
}

/** @type {AnyFunction} */
function diffieHellman(options, callback) {
  const key = toKey(checkObject(options, 'options').privateKey, true);
  const peer = publicPart(toKey(options.publicKey, false));
  if (key.type !== peer.type || /^(?:RSA|Ed)/.test(key.type)) {
    throw coded('ERR_CRYPTO_INCOMPATIBLE_KEY', `Incompatible key types for Diffie-Hellman: ${key.type} and ${peer.type}`);
  }
  const work = () => toOutput(agree(key, peer));
  return callback === undefined ? work() : callLater(callback, () => [work()]);
}

module.exports = { ECDH, diffieHellman, createECDH: (/** @type {unknown} */ curve) => new ECDH(curve), getCurves: () => [...CURVES.values()].sort() };
