'use strict';
const services = require('../../web/services');
const { checkInteger, checkString, coded, invalidType, invalidValue } = require('../support/errors');
const { toBytes, toData, toOutput } = require('../support/input');
const { LazyTransform } = require('../support/lazy-transform');
const { describeCipher } = require('./cipher-info');
const { toSecret } = require('./key-object');
const { EMPTY, checked, namesFrom, produce } = require('./native');

/** GT_CIPHER_MARGIN. */
const MARGIN = 32;
const GCM_TAG_SIZES = [4, 8, 12, 13, 14, 15, 16];

/** @param {string} operation */
const invalidState = (operation) => coded('ERR_CRYPTO_INVALID_STATE', `Invalid state for operation ${operation}`);
/** @param {unknown} size */
const invalidTag = (size) => coded('ERR_CRYPTO_INVALID_AUTH_TAG', `Invalid authentication tag length: ${size}`, TypeError);
const invalidIv = () => coded('ERR_CRYPTO_INVALID_IV', 'Invalid initialization vector', TypeError);
const notAuthentic = () => coded('ERR_CRYPTO_OPERATION_FAILED', 'Unsupported state or unable to authenticate data');

/**
 * Undefined for a cipher with no tag, and for GCM while the size is open.
 * @type {(info: { name: string, mode: string }, size: any) => number | undefined}
 */
function toTagSize({ name, mode }, size) {
  if (size != null && size >>> 0 !== size) throw invalidValue('options.authTagLength', size);
  if (mode === 'gcm') {
    if (size != null && !GCM_TAG_SIZES.includes(size)) throw invalidTag(size);
    return size ?? undefined;
  }
  if (mode !== 'ccm' && mode !== 'ocb' && name !== 'chacha20-poly1305') return undefined;
  if (size == null && mode !== 'stream') throw coded('ERR_CRYPTO_INVALID_AUTH_TAG', `authTagLength required for ${name}`, TypeError);
  if (size === 0 || size > 16 || (mode === 'ccm' && (size < 4 || size % 2))) throw invalidTag(size);
  return size ?? 16;
}

/** @type {(cipher: object) => Uint8Array | undefined} */
let tagOf;
/** @type {(cipher: object, tag: Uint8Array) => void} */
let setTag;

class Cipher extends LazyTransform {
  #id;
  #encrypts;
  #mode;
  #tagSize;
  /** @type {Uint8Array | undefined} */
  #tag;
  /** In CCM, update() finds a wrong tag, and final() reports it. */
  #isForged = false;
  #hasData = false;
  /** @type {any} */
  #decoder;

  static {
    tagOf = (cipher) => /** @type {Cipher} */ (cipher).#tag;
    setTag = (cipher, tag) => /** @type {Cipher} */ (cipher).#setTag(tag);
  }

  /** @param {boolean} encrypts @param {any} name @param {any} key @param {any} iv @param {any} options */
  constructor(encrypts, name, key, iv, options) {
    super(options);
    const info = describeCipher(checkString(name, 'cipher'));
    const secret = toSecret(key, 'key', options?.encoding);
    const nonce = iv === null ? EMPTY : toBytes(iv, 'iv');
    if (!info) throw coded('ERR_CRYPTO_UNKNOWN_CIPHER', 'Unknown cipher');
    const ivFits = ['gcm', 'ccm', 'ocb'].includes(info.mode) ? nonce.length > 0 : nonce.length === (info.ivLength ?? 0);
    if (!ivFits) throw invalidIv();
    this.#tagSize = toTagSize(info, options?.authTagLength);
    if (secret.length !== info.keyLength) throw coded('ERR_CRYPTO_INVALID_KEYLEN', 'Invalid key length', RangeError);
    this.#encrypts = encrypts;
    this.#mode = info.mode;
    this.#id = checked(services.openCipher(this, name, +encrypts, secret, nonce, this.#tagSize ?? 0), info.mode === 'xts' ? 'Invalid key' : invalidIv);
  }

  get #isAuthenticated() {
    return this.#mode === 'gcm' || this.#tagSize !== undefined;
  }

  /** @param {Uint8Array} tag */
  #setTag(tag) {
    if (!this.#id || !this.#isAuthenticated || this.#tag) throw invalidState('setAuthTag');
    if (this.#tagSize === undefined ? !GCM_TAG_SIZES.includes(tag.length) : tag.length !== this.#tagSize) throw invalidTag(tag.length);
    checked(services.exchangeTag(this.#id, tag), () => invalidState('setAuthTag'));
    this.#tag = tag;
  }

  /** A character may span two outputs. @type {(bytes: Uint8Array, encoding: any, isLast: boolean) => any} */
  #output(bytes, encoding, isLast) {
    if (!encoding || encoding === 'buffer') return toOutput(bytes);
    const decoder = Reflect.construct(require('../string_decoder').StringDecoder, [encoding]);
    this.#decoder ??= decoder;
    if (this.#decoder.encoding !== decoder.encoding) throw invalidValue('outputEncoding', encoding, 'cannot be changed');
    return isLast ? this.#decoder.end(toOutput(bytes)) : this.#decoder.write(toOutput(bytes));
  }

  /** @param {Uint8Array} bytes */
  #update(bytes) {
    if (!this.#id) throw coded('ERR_CRYPTO_INVALID_STATE', 'Trying to add data in unsupported state');
    this.#hasData = true;
    return produce(bytes.length + MARGIN, (out) => {
      const size = services.updateCipher(this.#id, bytes, out);
      if (size >= 0 || this.#mode !== 'ccm' || this.#encrypts) return size;
      this.#isForged = true;
      return 0;
    }, 'Trying to add data in unsupported state');
  }

  #finish() {
    const id = this.#id;
    if (!id) throw invalidState('final');
    try {
      if (this.#mode === 'ccm' && !this.#hasData) this.#update(EMPTY);
      if (this.#isAuthenticated && !this.#encrypts && (!this.#tag || this.#isForged)) throw notAuthentic();
      if (this.#mode === 'ccm' && !this.#encrypts) return EMPTY;
      const last = produce(MARGIN, (out) => services.finishCipher(id, out), this.#isAuthenticated ? notAuthentic : 'Unsupported state');
      if (this.#isAuthenticated && this.#encrypts) this.#tag = produce(this.#tagSize ?? 16, (out) => services.exchangeTag(id, out), 'There is no tag');
      return last;
    } finally {
      this.#id = 0;
      services.closeHandle(id);
    }
  }

  /** @type {AnyFunction} */
  update(data, inputEncoding, outputEncoding) {
    return this.#output(this.#update(toData(data, 'data', inputEncoding || undefined)), outputEncoding, false);
  }

  /** @type {AnyFunction} */
  final(outputEncoding) {
    return this.#output(this.#finish(), outputEncoding, true);
  }

  /** @type {AnyFunction} */
  setAutoPadding(pads) {
    checked(services.setPadding(this.#id, +!!pads), () => invalidState('setAutoPadding'));
    return this;
  }

  /** @type {AnyFunction} */
  setAAD(data, options) {
    const bytes = toBytes(data, 'aadbuf', options?.encoding);
    const size = options?.plaintextLength;
    if (this.#mode === 'ccm' && size === undefined) throw coded('ERR_MISSING_ARGS', 'options.plaintextLength required for CCM mode with AAD', TypeError);
    checked(services.authenticate(this.#id, bytes, checkInteger(size ?? 0, 'options.plaintextLength', 0, 0x7fffffff)), () => invalidState('setAAD'));
    return this;
  }

  /** @type {AnyFunction} */
  _transform(chunk, encoding, done) {
    this.push(this.update(chunk, encoding));
    done();
  }

  /** @type {AnyFunction} */
  _flush(done) {
    let last;
    try {
      last = this.final();
    } catch (error) {
      return done(error);
    }
    return done(null, last);
  }
}

class Cipheriv extends Cipher {
  /** @param {any} name @param {any} key @param {any} iv @param {any} [options] */
  constructor(name, key, iv, options) {
    super(true, name, key, iv, options);
  }

  getAuthTag() {
    const tag = tagOf(this);
    if (!tag) throw invalidState('getAuthTag');
    return toOutput(tag.slice());
  }
}

class Decipheriv extends Cipher {
  /** @param {any} name @param {any} key @param {any} iv @param {any} [options] */
  constructor(name, key, iv, options) {
    super(false, name, key, iv, options);
  }

  /** @type {AnyFunction} */
  setAuthTag(tag, encoding) {
    setTag(this, toBytes(tag, 'buffer', encoding));
    return this;
  }
}

const getCiphers = () => [...new Set(namesFrom(services.listCiphers).map((name) => name.toLowerCase()))].sort();

/** @type {AnyFunction} */
function getCipherInfo(nameOrNid, { keyLength, ivLength } = {}) {
  if (typeof nameOrNid !== 'string' && typeof nameOrNid !== 'number') throw invalidType('nameOrNid', 'of type string or number', nameOrNid);
  const info = typeof nameOrNid === 'string' ? describeCipher(nameOrNid) : getCiphers().map(describeCipher).find((each) => each?.nid === nameOrNid);
  if (!info || (keyLength !== undefined && keyLength !== info.keyLength)) return undefined;
  if (ivLength === undefined) return info;
  const [least, most] = { gcm: [1, Infinity], ccm: [7, 13], ocb: [1, 15] }[info.mode] ?? [info.ivLength ?? 0, info.ivLength ?? 0];
  return ivLength >= least && ivLength <= most ? { ...info, ivLength } : undefined;
}

/** @type {Record<string, any>} */
module.exports = {
  Cipheriv,
  Decipheriv,
  createCipheriv: /** @type {AnyFunction} */ (name, key, iv, options) => new Cipheriv(name, key, iv, options),
  createDecipheriv: /** @type {AnyFunction} */ (name, key, iv, options) => new Decipheriv(name, key, iv, options),
  getCiphers,
  getCipherInfo,
};
