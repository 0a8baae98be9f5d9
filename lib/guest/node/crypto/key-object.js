'use strict';
// A key is bytes in the guest's heap, and holds nothing native.
const { viewBytes } = require('../../../rpc/safe/bytes');
const { Uncloneable } = require('../../web/idl');
const services = require('../../web/services');
const { unpack } = require('../../web/subtle/packed-keys');
const { checkObject, coded, invalidType, invalidValue } = require('../support/errors');
const { toBytes, toOutput } = require('../support/input');
const { CURVES, familyOf, isPrivate, publicPart } = require('./key-types');

/** @typedef {import('./key-types').PackedKey} PackedKey */
/** A secret key's `type` is empty. @typedef {PackedKey & { kind: 'secret' | 'public' | 'private' }} Key */

const INTERNAL = Symbol('internal');

/** @type {(value: any) => Key | undefined} */
let keyInObject;

class KeyObject extends Uncloneable {
  #key;

  static {
    keyInObject = (value) => (Object(value) === value && #key in value ? value.#key : undefined);
  }

  /** @param {symbol} internal @param {Key} key */
  constructor(internal, key) {
    super();
    if (internal !== INTERNAL) throw invalidValue('type', internal);
    this.#key = key;
  }

  /** @param {unknown} cryptoKey */
  static from(cryptoKey) {
    const key = keyInCryptoKey(cryptoKey);
    if (!key) throw invalidType('key', 'an instance of CryptoKey', cryptoKey);
    return newKeyObject(key);
  }

  get type() {
    return this.#key.kind;
  }

  get symmetricKeySize() {
    return this.#key.type ? undefined : this.#key.bytes.length;
  }

  get asymmetricKeyType() {
    return this.#key.type ? familyOf(this.#key) : undefined;
  }

  get asymmetricKeyDetails() {
    const { type, bytes } = this.#key;
    if (type !== 'RSA') return CURVES.has(type) ? { namedCurve: CURVES.get(type) } : type ? {} : undefined;
    const [modulus, exponent] = unpack(bytes);
    return { modulusLength: modulus.length * 8 - (Math.clz32(modulus[0]) - 24), publicExponent: BigInt(`0x${toOutput(exponent, 'hex')}`) };
  }

  get [Symbol.toStringTag]() {
    return 'KeyObject';
  }

  /** @param {unknown} other */
  equals(other) {
    const key = keyInObject(other);
    if (!key) throw invalidType('otherKeyObject', 'an instance of KeyObject', other);
    return key.type === this.#key.type && services.equalBytes(key.bytes, this.#key.bytes) === 1;
  }

  /** @param {any} [options] */
  export(options) {
    const key = this.#key;
    if (key.kind === 'secret') {
      const format = options === undefined ? undefined : checkObject(options, 'options').format;
      if (format === 'jwk') return { kty: 'oct', k: toOutput(key.bytes, 'base64url') };
      if (format !== undefined && format !== 'buffer') throw invalidValue('options.format', format);
      return toOutput(new Uint8Array(key.bytes));
    }
    if (checkObject(options, 'options').format !== 'jwk') return require('./key-pem').toPemOrDer(key, key.kind === 'private', options);
    if (options.passphrase !== undefined) throw coded('ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS', 'The selected key encoding jwk does not support encryption.');
    return require('./key-jwk').toJwk(key);
  }

  /** @type {AnyFunction} */
  toCryptoKey(algorithm, extractable, usages) {
    const type = this.#key.type ? (this.#key.kind === 'public' ? 'spki' : 'pkcs8') : undefined;
    const data = this.export(type && { type, format: 'der' });
    return require('../../web/subtle/subtle-crypto').importKeyNow(type ?? 'raw', data, algorithm, extractable, usages);
  }
}

/** @param {Key} key */
const newKeyObject = (key) => new KeyObject(INTERNAL, key);

/** @type {(value: any) => Key | undefined} */
function keyInCryptoKey(value) {
  if (value?.[Symbol.toStringTag] !== 'CryptoKey') return undefined;
  const { type: kind, algorithm, bytes } = require('../../web/subtle/crypto-key').keyOf(value);
  return { kind, bytes, type: kind === 'secret' ? '' : algorithm.namedCurve ?? (algorithm.modulusLength ? 'RSA' : algorithm.name) };
}

/** @param {unknown} value */
const keyIn = (value) => keyInObject(value) ?? keyInCryptoKey(value);

/** @type {(key: Key, expected: string) => Error} */
const wrongKind = ({ kind }, expected) => coded('ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE', `Invalid key object type ${kind}, expected ${expected}.`, TypeError);

/** @type {(value: unknown, name: string, encoding?: unknown) => Uint8Array} */
function toSecret(value, name, encoding) {
  const key = keyIn(value);
  if (key && key.kind !== 'secret') throw wrongKind(key, 'secret');
  return key?.bytes ?? toBytes(value, name, encoding);
}

/**
 * Reads any of the ways in which Node takes an asymmetric key. Unless one is wanted, it may still be private.
 * @type {(value: any, wantsPrivate: boolean) => PackedKey}
 */
function toKey(value, wantsPrivate) {
  const isBare = Object(value) !== value || keyIn(value) || viewBytes(value);
  const { key: data, format = 'pem', type, encoding, passphrase } = isBare ? /** @type {any} */ ({ key: value }) : value;
  const key = keyIn(data);
  if (key && (wantsPrivate ? key.kind !== 'private' : key.kind === 'secret')) throw wrongKind(key, wantsPrivate ? 'private' : 'private or public');
  if (key) return key;
  if (format === 'jwk') return require('./key-jwk').fromJwk(data, wantsPrivate);
  const bytes = toBytes(data, isBare ? 'key' : 'key.key', encoding);
  if (format === 'pem') return require('./key-pem').fromPem(bytes, wantsPrivate, passphrase);
  if (format !== 'der') throw invalidValue('options.format', format);
  return require('./key-pem').fromDer(bytes, type, wantsPrivate, passphrase);
}

/** @param {PackedKey} key */
const asKeyObject = (key) => newKeyObject({ ...key, kind: isPrivate(key) ? 'private' : 'public' });

/** @type {Record<string, any>} */
const api = {
  KeyObject,
  createSecretKey: /** @type {AnyFunction} */ (key, encoding) => newKeyObject({ kind: 'secret', type: '', bytes: new Uint8Array(toBytes(key, 'key', encoding)) }),
  createPrivateKey(/** @type {any} */ value) {
    // Packages tell a private key from a secret by this error.
    if (keyIn(value)) throw invalidType('key', 'of type string or an instance of ArrayBuffer, Buffer, TypedArray, or DataView', value);
    return asKeyObject(toKey(value, true));
  },
  createPublicKey(/** @type {any} */ value) {
    const given = keyIn(value);
    if (given && given.kind !== 'private') throw wrongKind(given, 'private');
    return asKeyObject(publicPart(toKey(value, false)));
  },
};

module.exports = { api, asKeyObject, toKey, toSecret };
