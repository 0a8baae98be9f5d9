'use strict';
const { allocate } = require('../../web/failures');
const services = require('../../web/services');
const { Buffer } = require('../buffer/buffer');
const { checkInteger, checkString, coded, invalidValue } = require('../support/errors');
const { toData, toOutput } = require('../support/input');
const { LazyTransform } = require('../support/lazy-transform');
const { toSecret } = require('./key-object');
const { EMPTY, checkDigest, checked, digestSize, namesFrom } = require('./native');

const finalized = () => coded('ERR_CRYPTO_HASH_FINALIZED', 'Digest already called');

/** The owner of one native hash. */
class RunningHash {
  /** @type {Uint8Array | undefined} */
  result;

  /**
   * @param {number} size
   * @param {(owner: object) => number} open
   */
  constructor(size, open) {
    this.size = size;
    this.id = checked(open(this), 'Digest method not supported');
  }

  /** @type {(data: any, encoding: any) => void} */
  update(data, encoding) {
    if (this.result) throw finalized();
    if (encoding === 'hex' && typeof data === 'string' && data.length % 2) throw invalidValue('encoding', encoding, `is invalid for data of length ${data.length}`);
    checked(services.updateHash(this.id, toData(data, 'data', typeof encoding === 'string' && Buffer.isEncoding(encoding) ? encoding : undefined)), 'Hashing failed');
  }

  finish() {
    if (this.result) return this.result;
    const out = allocate(this.size);
    checked(services.finishHash(this.id, out), 'Hashing failed');
    services.closeHandle(this.id);
    return (this.result = out);
  }
}

/** @type {(name: string, options: any) => number} */
function outputSize(name, options) {
  const size = digestSize(name);
  if (size < 0) throw coded('ERR_OSSL_EVP_UNSUPPORTED', 'Digest method not supported');
  if (options?.outputLength === undefined) return size || (name.endsWith('128') ? 16 : 32);
  const wanted = checkInteger(options.outputLength, 'options.outputLength', 0, 0xffffffff);
  if (size && wanted !== size) throw coded('ERR_OSSL_EVP_NOT_XOF_OR_INVALID_LENGTH', `Output length ${wanted} is invalid for ${name}`);
  return wanted;
}

/** @type {(name: string, options?: any) => RunningHash} */
const openHash = (name, options) => new RunningHash(outputSize(name, options), (owner) => services.openHash(owner, name));

/** An unknown encoding gives a Buffer, as in Node. @type {(bytes: Uint8Array, encoding: any) => any} */
const encode = (bytes, encoding) => toOutput(bytes, encoding && Buffer.isEncoding(`${encoding}`) ? `${encoding}` : undefined);

class Hash extends LazyTransform {
  #name;
  #hash;
  #isDigested = false;

  /** @param {any} algorithm @param {any} [options] */
  constructor(algorithm, options) {
    super(options);
    if (typeof algorithm === 'object' && algorithm !== null && #hash in algorithm) {
      if (algorithm.#hash.result) throw finalized();
      this.#name = /** @type {string} */ (algorithm.#name);
      const { id } = /** @type {{ id: number }} */ (algorithm.#hash);
      this.#hash = new RunningHash(outputSize(this.#name, options), (owner) => services.copyHash(owner, id));
    } else {
      this.#name = checkString(algorithm, 'algorithm');
      this.#hash = openHash(algorithm, options);
    }
  }

  /** @param {object} [options] */
  copy(options) {
    return new Hash(this, options);
  }

  /** @type {AnyFunction} */
  update(data, encoding) {
    this.#hash.update(data, encoding);
    return this;
  }

  /** @type {AnyFunction} */
  digest(encoding) {
    if (this.#isDigested) throw finalized();
    this.#isDigested = true;
    return encode(this.#hash.finish(), encoding);
  }

  /** @type {AnyFunction} */
  _transform(chunk, encoding, done) {
    this.#hash.update(chunk, encoding);
    done();
  }

  /** @type {AnyFunction} */
  _flush(done) {
    done(null, toOutput(this.#hash.finish().slice()));
  }
}

class Hmac extends LazyTransform {
  #hash;
  #isDigested = false;

  /** @param {any} algorithm @param {any} key @param {any} [options] */
  constructor(algorithm, key, options) {
    super(options);
    checkString(algorithm, 'hmac');
    const secret = toSecret(key, 'key', options?.encoding);
    this.#hash = new RunningHash(digestSize(checkDigest(algorithm)), (owner) => services.openHmac(owner, algorithm, secret));
  }

  /** @type {AnyFunction} */
  update(data, encoding) {
    this.#hash.update(data, encoding);
    return this;
  }

  /** A second one is empty, as in Node. @type {AnyFunction} */
  digest(encoding) {
    const bytes = this.#isDigested ? EMPTY : this.#hash.finish();
    this.#isDigested = true;
    return encode(bytes, encoding);
  }

  /** @type {AnyFunction} */
  _transform(chunk, encoding, done) {
    this.#hash.update(chunk, encoding);
    done();
  }

  /** @type {AnyFunction} */
  _flush(done) {
    done(null, toOutput(this.#hash.finish().slice()));
  }
}

/** @type {AnyFunction} */
function hash(algorithm, data, options) {
  checkString(algorithm, 'algorithm');
  const bytes = toData(data, 'input');
  const encoding = (typeof options === 'object' ? options?.outputEncoding : options) ?? 'hex';
  if (checkString(encoding, 'outputEncoding') !== 'buffer' && !Buffer.isEncoding(encoding)) throw invalidValue('outputEncoding', encoding);
  const running = openHash(algorithm, options);
  running.update(bytes, undefined);
  return toOutput(running.finish(), encoding);
}

module.exports = {
  openHash,
  api: /** @type {Record<string, any>} */ ({
    Hash,
    Hmac,
    hash,
    createHash: /** @type {AnyFunction} */ (algorithm, options) => new Hash(algorithm, options),
    createHmac: /** @type {AnyFunction} */ (algorithm, key, options) => new Hmac(algorithm, key, options),
    getHashes: () => namesFrom(services.listDigests),
  }),
};
