'use strict';
// Asymmetric keys as DER and PEM, with or without a passphrase.
const { fillRandom } = require('../../web/random');
const services = require('../../web/services');
const { Encoding, MAX_KEY_BYTES, decodeKey } = require('../../web/subtle/packed-keys');
const { Buffer } = require('../buffer/buffer');
const { checkString, coded, invalidValue } = require('../support/errors');
const { toBytes, toOutput } = require('../support/input');
const { describeCipher } = require('./cipher-info');
const { checkKey, familyOf } = require('./key-types');
const { EMPTY, produce } = require('./native');

/** @typedef {import('./key-types').PackedKey} PackedKey */

/** In the order of Encoding, and then that of an encrypted PKCS #8. */
const LABELS = ['PUBLIC KEY', 'PRIVATE KEY', 'RSA PUBLIC KEY', 'RSA PRIVATE KEY', 'EC PRIVATE KEY', 'CERTIFICATE', 'ENCRYPTED PRIVATE KEY'];
const ENCRYPTED = LABELS.length - 1;
const PRIVATE = [Encoding.PKCS8, Encoding.PKCS1_PRIVATE, Encoding.SEC1, ENCRYPTED];

const unreadable = () => coded('ERR_OSSL_UNSUPPORTED', 'The data is not an RSA, EC, Ed25519, Ed448, X25519 or X448 key of a supported size and curve');

/** @param {unknown} passphrase */
function toPassphrase(passphrase) {
  if (passphrase === undefined) throw coded('ERR_MISSING_PASSPHRASE', 'Passphrase required for encrypted key', TypeError);
  return toBytes(passphrase, 'passphrase');
}

/** @param {unknown} name */
function toKeyCipher(name) {
  const info = describeCipher(checkString(name, 'options.cipher'));
  if (info?.mode !== 'cbc') throw coded('ERR_CRYPTO_UNKNOWN_CIPHER', 'Unknown cipher: that of a key must be in CBC mode');
  return info;
}

/**
 * The cipher of a DEK-Info header, whose key is a chain of MD5 digests.
 * @type {(encrypts: boolean, name: string, iv: Uint8Array, passphrase: Uint8Array, data: Uint8Array) => Uint8Array}
 */
function runPemCipher(encrypts, name, iv, passphrase, data) {
  const { keyLength } = toKeyCipher(name);
  /** @type {Uint8Array[]} */
  const blocks = [EMPTY];
  while ((blocks.length - 1) * 16 < keyLength) {
    blocks.push(produce(64, (out) => services.digest('MD5', Buffer.concat([blocks[blocks.length - 1], passphrase, iv.subarray(0, 8)]), out), 'Hashing failed'));
  }
  const key = Buffer.concat(blocks, keyLength);
  return produce(data.length + 32, (out) => services.cipher(name, +encrypts, key, iv, EMPTY, 0, data, out), 'The passphrase is wrong');
}

/** @type {(encoding: number, der: Uint8Array, passphrase: unknown) => PackedKey} */
function decode(encoding, der, passphrase) {
  if (encoding === ENCRYPTED) {
    const secret = toPassphrase(passphrase);
    const plain = produce(der.length + 32, (out) => services.decryptKey(secret, der, out), 'An encrypted key must use PBES2, with PBKDF2 and a cipher in CBC mode');
    return decode(Encoding.PKCS8, plain, undefined);
  }
  const key = decodeKey(encoding, der);
  if (!key) throw unreadable();
  return checkKey(key, unreadable);
}

/** @type {(bytes: Uint8Array, wantsPrivate: boolean, passphrase: unknown) => PackedKey} */
function fromPem(bytes, wantsPrivate, passphrase) {
  const blocks = toOutput(bytes, 'latin1').split('-----BEGIN ').slice(1)
    .map((/** @type {string} */ block) => block.split('-----', 3))
    .filter((/** @type {string[]} */ [label, , end]) => LABELS.includes(label) && end === `END ${label}`);
  const find = (/** @type {boolean} */ isPrivate) => blocks.find((/** @type {string[]} */ [label]) => PRIVATE.includes(LABELS.indexOf(label)) === isPrivate);
  const [label, body] = (wantsPrivate ? undefined : find(false)) ?? find(true) ?? [];
  if (!label) throw unreadable();
  const [, cipher, iv, rest = body] = /DEK-Info: ([\w-]{1,40}),(\w{1,64})([^]*)/.exec(body) ?? [];
  const der = Buffer.from(rest, 'base64');
  return decode(LABELS.indexOf(label), cipher ? runPemCipher(false, cipher, Buffer.from(iv, 'hex'), toPassphrase(passphrase), der) : der, passphrase);
}

/** An encrypted key starts with a sequence, where a plain one has its version. @param {Uint8Array} der */
const isEncrypted = (der) => der[2 + (der[1] & 0x80 ? der[1] & 0x7f : 0)] === 0x30;

/** @type {(der: Uint8Array, type: unknown, wantsPrivate: boolean, passphrase: unknown) => PackedKey} */
function fromDer(der, type, wantsPrivate, passphrase) {
  if (type === 'pkcs8') return decode(isEncrypted(der) ? ENCRYPTED : Encoding.PKCS8, der, passphrase);
  if (type === 'sec1') return decode(Encoding.SEC1, der, undefined);
  if (type === 'spki' && !wantsPrivate) return decode(Encoding.SPKI, der, undefined);
  if (type !== 'pkcs1') throw invalidValue('options.type', type);
  return decode(wantsPrivate || decodeKey(Encoding.PKCS1_PRIVATE, der) ? Encoding.PKCS1_PRIVATE : Encoding.PKCS1_PUBLIC, der, undefined);
}

/** @param {string} message */
const incompatible = (message) => coded('ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS', `The selected key encoding ${message}.`);

/** @type {(key: PackedKey, isPrivate: boolean, type: unknown) => number} */
function toEncoding(key, isPrivate, type) {
  if (type === (isPrivate ? 'pkcs8' : 'spki')) return isPrivate ? Encoding.PKCS8 : Encoding.SPKI;
  if (type === 'pkcs1' && key.type !== 'RSA') throw incompatible('pkcs1 can only be used for RSA keys');
  if (type === 'pkcs1') return isPrivate ? Encoding.PKCS1_PRIVATE : Encoding.PKCS1_PUBLIC;
  if (type !== 'sec1' || !isPrivate) throw invalidValue('options.type', type);
  if (familyOf(key) !== 'ec') throw incompatible('sec1 can only be used for EC keys');
  return Encoding.SEC1;
}

/** @type {(key: PackedKey, isPrivate: boolean, options: any) => any} */
function toPemOrDer(key, isPrivate, { format, type, cipher, passphrase }) {
  if (format !== 'pem' && format !== 'der') throw invalidValue('options.format', format);
  let encoding = toEncoding(key, isPrivate, type);
  let der = /** @type {Uint8Array} */ (produce(MAX_KEY_BYTES, (out) => services.encodeKey(key.type, encoding, key.bytes, out), 'Exporting failed'));
  let headers = '';
  if (isPrivate && (cipher != null || passphrase !== undefined)) {
    if (cipher == null) throw invalidValue('options.cipher', cipher);
    if (passphrase === undefined) throw invalidValue('options.passphrase', passphrase);
    const { name, ivLength } = toKeyCipher(cipher);
    const secret = toPassphrase(passphrase);
    if (encoding === Encoding.PKCS8) {
      const plain = der;
      der = produce(MAX_KEY_BYTES, (out) => services.encryptKey(name, secret, plain, out), 'Exporting failed');
      encoding = ENCRYPTED;
    } else {
      if (format === 'der') throw incompatible(`${type} does not support encryption`);
      const iv = fillRandom(new Uint8Array(ivLength ?? 0));
      der = runPemCipher(true, name, iv, secret, der);
      headers = `Proc-Type: 4,ENCRYPTED\nDEK-Info: ${`${name},${toOutput(iv, 'hex')}`.toUpperCase()}\n\n`;
    }
  }
  if (format === 'der') return toOutput(der);
  return `-----BEGIN ${LABELS[encoding]}-----\n${headers}${toOutput(der, 'base64').replace(/.{1,64}/g, '$&\n')}-----END ${LABELS[encoding]}-----\n`;
}

module.exports = { fromDer, fromPem, toPemOrDer };
