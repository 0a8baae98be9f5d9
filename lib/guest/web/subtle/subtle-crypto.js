'use strict';

// The checks that Web Crypto makes for every algorithm. The work is done before
// a method returns its promise, on the guest's own thread.

const { indexOf, keys, parseJson, sliceText, toJson, values } = require('../../../rpc/intrinsics');
const { bufferOf, isBytes, viewBytes } = require('../../../rpc/safe/bytes');
const { filter, find, flatten, includes, map, sliceList } = require('../../../rpc/safe/lists');
const { matches, upperCase } = require('../../../rpc/safe/text');
const { INTERNAL, defineInterface, isObject, requireInternal, toEnum, toSequence, typeError } = require('../idl');
const { decodeUtf8, encodeUtf8 } = require('../utf8');
const { createKey, keyOf } = require('./crypto-key');
const { digest, toDigest } = require('./digest');
const { requirePermission } = require('./jwk');
const { normalize } = require('./normalize');
const {
  dataError,
  invalidAccess,
  notSupported,
  required,
  toData,
  toParameters,
  usageError,
} = require('./parameters');

/** @typedef {import('./crypto-key').Key} Key */
/** @typedef {import('./crypto-key').Material} Material */
/** @typedef {import('./parameters').Parameters} Parameters */

/**
 * @typedef {object} Algorithm
 * @property {Partial<Record<Material['type'], string[]>>} usages
 * @property {(parameters: Parameters, format: string, data: any) => Material} import
 * @property {(format: string, key: Key) => Uint8Array | import('./jwk').Jwk} [export]
 * @property {(parameters: Parameters) => Material[]} [generate] One key, or the public and the private.
 * @property {(parameters: Parameters) => number | null} [keyBits]
 * @property {(parameters: Parameters, key: Key, data: Uint8Array) => Uint8Array} [sign]
 * @property {(parameters: Parameters, key: Key, signature: Uint8Array, data: Uint8Array) => boolean} [verify]
 * @property {(parameters: Parameters, key: Key, data: Uint8Array, encrypt: boolean) => Uint8Array} [crypt]
 * @property {(parameters: Parameters, key: Key, bits: number | null) => Uint8Array} [derive]
 */

const FORMATS = ['raw', 'spki', 'pkcs8', 'jwk'];
const USAGES = ['encrypt', 'decrypt', 'sign', 'verify', 'deriveKey', 'deriveBits', 'wrapKey', 'unwrapKey'];

/**
 * @template {keyof Algorithm} Operation
 * @param {unknown} identifier
 * @param {Operation} operation
 */
function lookUp(identifier, operation) {
  const parameters = toParameters(identifier);
  const given = `${required(parameters, 'name')}`;
  const table = matches(/^(?:rsa|ec|ed|x)/i, given)
    ? require('./public-key-algorithms')
    : require('./secret-algorithms');
  const name = find(keys(table), (known) => upperCase(known) === upperCase(given));
  const algorithm = /** @type {any} */ (table)[name ?? ''];
  if (!name || !algorithm[operation]) throw notSupported(`'${given}' is not a supported algorithm for this operation`);
  return {
    name,
    parameters: normalize(parameters, name, operation),
    algorithm: /** @type {Algorithm & Required<Pick<Algorithm, Operation>>} */ (algorithm),
  };
}

/**
 * @template {keyof Algorithm} Operation
 * @param {unknown} identifier
 * @param {Operation} operation
 * @param {unknown} cryptoKey
 * @param {string} usage
 */
function lookUpWithKey(identifier, operation, cryptoKey, usage) {
  const key = keyOf(cryptoKey);
  const { name, parameters, algorithm } = lookUp(identifier, operation);
  if (key.algorithm.name !== name) throw invalidAccess(`The key is for ${key.algorithm.name}, not ${name}`);
  if (!includes(key.usages, usage)) throw invalidAccess(`The key's usages do not include '${usage}'`);
  return { parameters, algorithm, key };
}

/** @param {unknown} usages */
function toUsages(usages) {
  const given = map(toSequence(usages, 'The usages'), (usage) => toEnum(usage, USAGES, 'A usage'));
  return filter(given, (usage, at) => indexOf(given, usage) === at);
}

/**
 * @param {string[]} usages
 * @param {string[]} [allowed]
 */
function requireUsages(usages, allowed = []) {
  const wrong = find(usages, (usage) => !includes(allowed, usage));
  if (wrong) throw usageError(`Such a key cannot have the usage '${wrong}'`);
}

/**
 * @param {string} format
 * @param {any} data
 * @param {unknown} identifier
 * @param {boolean} extractable
 * @param {string[]} usages
 */
function importKey(format, data, identifier, extractable, usages) {
  const { name, parameters, algorithm } = lookUp(identifier, 'import');
  const isPrivate = format === 'pkcs8' || (format === 'jwk' && data.d !== undefined);
  requireUsages(usages, algorithm.usages.secret ?? algorithm.usages[isPrivate ? 'private' : 'public']);
  if (extractable && !algorithm.export) throw usageError(`A ${name} key cannot be extractable`);
  const material = algorithm.import(parameters, format, data);
  if (format === 'jwk') requirePermission(data, extractable, usages);
  return createKey(material, extractable, usages);
}

/**
 * @param {unknown} format
 * @param {unknown} cryptoKey
 */
function exportKey(format, cryptoKey) {
  const form = toEnum(format, FORMATS, 'The format');
  const key = keyOf(cryptoKey);
  const { algorithm } = lookUp(key.algorithm.name, 'export');
  if (!key.extractable) throw invalidAccess('The key is not extractable');
  const exported = algorithm.export(form, key);
  return isBytes(exported) ? exported : { key_ops: sliceList(key.usages), ext: true, ...exported };
}

/**
 * @param {unknown} identifier
 * @param {unknown} cryptoKey
 * @param {Uint8Array} data
 * @param {string} usage
 */
function crypt(identifier, cryptoKey, data, usage) {
  const { parameters, algorithm, key } = lookUpWithKey(identifier, 'crypt', cryptoKey, usage);
  return algorithm.crypt(parameters, key, data, usage === 'encrypt' || usage === 'wrapKey');
}

/** @param {Uint8Array} bytes */
function parseJwk(bytes) {
  try {
    return { ...parseJson(decodeUtf8(bytes)) };
  } catch {
    throw dataError('The unwrapped key is not JSON');
  }
}

class SubtleCrypto {
  /** @param {object} [key] */
  constructor(key = undefined) {
    requireInternal(key);
  }

  /** @type {(identifier: unknown, data: unknown) => Promise<ArrayBufferLike>} */
  async digest(identifier, data) {
    const bytes = toData(data, 'The data');
    return bufferOf(digest(toDigest(identifier), bytes));
  }

  /** @type {(identifier: unknown, cryptoKey: unknown, data: unknown) => Promise<ArrayBufferLike>} */
  async encrypt(identifier, cryptoKey, data) {
    return bufferOf(crypt(identifier, cryptoKey, toData(data, 'The data'), 'encrypt'));
  }

  /** @type {(identifier: unknown, cryptoKey: unknown, data: unknown) => Promise<ArrayBufferLike>} */
  async decrypt(identifier, cryptoKey, data) {
    return bufferOf(crypt(identifier, cryptoKey, toData(data, 'The data'), 'decrypt'));
  }

  /** @type {(identifier: unknown, cryptoKey: unknown, data: unknown) => Promise<ArrayBufferLike>} */
  async sign(identifier, cryptoKey, data) {
    const bytes = toData(data, 'The data');
    const { parameters, algorithm, key } = lookUpWithKey(identifier, 'sign', cryptoKey, 'sign');
    return bufferOf(algorithm.sign(parameters, key, bytes));
  }

  /** @type {(identifier: unknown, cryptoKey: unknown, signature: unknown, data: unknown) => Promise<boolean>} */
  async verify(identifier, cryptoKey, signature, data) {
    const claimed = toData(signature, 'The signature');
    const bytes = toData(data, 'The data');
    const { parameters, algorithm, key } = lookUpWithKey(identifier, 'verify', cryptoKey, 'verify');
    return algorithm.verify(parameters, key, claimed, bytes);
  }

  /** @type {(identifier: unknown, extractable: unknown, keyUsages: unknown) => Promise<object>} */
  async generateKey(identifier, extractable, keyUsages) {
    const usages = toUsages(keyUsages);
    const { parameters, algorithm } = lookUp(identifier, 'generate');
    requireUsages(usages, flatten(values(algorithm.usages)));
    const made = map(algorithm.generate(parameters), (material) =>
      createKey(
        material,
        !!extractable || material.type === 'public',
        filter(usages, (usage) => includes(algorithm.usages[material.type] ?? [], usage)),
      ),
    );
    return made.length === 1 ? made[0] : { publicKey: made[0], privateKey: made[1] };
  }

  /** @type {(format: unknown, data: unknown, identifier: unknown, extractable: unknown, keyUsages: unknown) => Promise<object>} */
  async importKey(format, data, identifier, extractable, keyUsages) {
    const form = toEnum(format, FORMATS, 'The format');
    if (form === 'jwk' && (!isObject(data) || viewBytes(data))) {
      throw typeError('ERR_INVALID_ARG_TYPE', 'A JWK must be a plain object');
    }
    const keyData = form === 'jwk' ? data : toData(data, 'The key data');
    return importKey(form, keyData, identifier, !!extractable, toUsages(keyUsages));
  }

  /** @type {(format: unknown, cryptoKey: unknown) => Promise<object>} */
  async exportKey(format, cryptoKey) {
    const exported = exportKey(format, cryptoKey);
    return isBytes(exported) ? bufferOf(exported) : exported;
  }

  /** @type {(identifier: unknown, baseKey: unknown, length?: number | null) => Promise<ArrayBufferLike>} */
  async deriveBits(identifier, baseKey, length = null) {
    const { parameters, algorithm, key } = lookUpWithKey(identifier, 'derive', baseKey, 'deriveBits');
    return bufferOf(algorithm.derive(parameters, key, length === null ? null : length >>> 0));
  }

  /** @type {(identifier: unknown, baseKey: unknown, derivedType: unknown, extractable: unknown, keyUsages: unknown) => Promise<object>} */
  async deriveKey(identifier, baseKey, derivedType, extractable, keyUsages) {
    const usages = toUsages(keyUsages);
    const derived = lookUp(derivedType, 'keyBits');
    const { parameters, algorithm, key } = lookUpWithKey(identifier, 'derive', baseKey, 'deriveKey');
    const bytes = algorithm.derive(parameters, key, derived.algorithm.keyBits(derived.parameters));
    return importKey('raw', bytes, derivedType, !!extractable, usages);
  }

  /** @type {(format: unknown, cryptoKey: unknown, wrappingKey: unknown, identifier: unknown) => Promise<ArrayBufferLike>} */
  async wrapKey(format, cryptoKey, wrappingKey, identifier) {
    const { parameters } = lookUpWithKey(identifier, 'crypt', wrappingKey, 'wrapKey');
    const exported = exportKey(format, cryptoKey);
    if (isBytes(exported)) return bufferOf(crypt(parameters, wrappingKey, exported, 'wrapKey'));
    // AES-KW takes whole 8-byte blocks, and JSON may end in spaces.
    const json = toJson(exported);
    const block = keyOf(wrappingKey).algorithm.name === 'AES-KW' ? 8 : 1;
    const bytes = encodeUtf8(json + sliceText('       ', 0, (block - (json.length % block)) % block));
    return bufferOf(crypt(parameters, wrappingKey, bytes, 'wrapKey'));
  }

  /** @type {(format: unknown, wrapped: unknown, unwrappingKey: unknown, identifier: unknown, unwrappedType: unknown, extractable: unknown, keyUsages: unknown) => Promise<object>} */
  async unwrapKey(format, wrapped, unwrappingKey, identifier, unwrappedType, extractable, keyUsages) {
    const form = toEnum(format, FORMATS, 'The format');
    const usages = toUsages(keyUsages);
    const { parameters } = lookUp(identifier, 'crypt');
    const unwrapped = lookUp(unwrappedType, 'import');
    const bytes = crypt(parameters, unwrappingKey, toData(wrapped, 'The wrapped key'), 'unwrapKey');
    return importKey(form, form === 'jwk' ? parseJwk(bytes) : bytes, unwrapped.parameters, !!extractable, usages);
  }
}
defineInterface(SubtleCrypto);

/** For a KeyObject. @type {(format: string, data: Uint8Array, identifier: unknown, extractable: unknown, keyUsages: unknown) => object} */
const importKeyNow = (format, data, identifier, extractable, keyUsages) => importKey(format, data, identifier, !!extractable, toUsages(keyUsages));

module.exports = { SubtleCrypto, importKeyNow, subtle: new SubtleCrypto(INTERNAL) };
