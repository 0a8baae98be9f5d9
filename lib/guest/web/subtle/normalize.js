'use strict';

// Web Crypto reads all of an algorithm's members before it looks at a key or its usages. So their errors come first,
// each getter runs once, and bytes that change later make no difference.

const { copyBytes } = require('../../../rpc/safe/bytes');
const { each } = require('../../../rpc/safe/lists');
const { matches, replaceText, split } = require('../../../rpc/safe/text');
const { keyOf } = require('./crypto-key');
const { toDigest } = require('./digest');
const { bytesIn, integerIn, required } = require('./parameters');

/** @typedef {import('./parameters').Parameters} Parameters */

const RSA = { generate: 'hash modulusLength publicExponent', import: 'hash' };
const EC = { generate: 'namedCurve', import: 'namedCurve' };
const AES = { generate: 'length', keyBits: 'length' };

/** The members of each operation's dictionary. One that ends in `?` is optional. @type {Record<string, any>} */
const MEMBERS = {
  '__proto__': null,
  'RSASSA-PKCS1-v1_5': RSA,
  'RSA-PSS': { ...RSA, sign: 'saltLength', verify: 'saltLength' },
  'RSA-OAEP': { ...RSA, crypt: 'label?' },
  'ECDSA': { ...EC, sign: 'hash', verify: 'hash' },
  'ECDH': { ...EC, derive: 'public' },
  'X25519': { derive: 'public' },
  'HMAC': { generate: 'hash length?', import: 'hash length?', keyBits: 'hash length?' },
  'AES-GCM': { ...AES, crypt: 'additionalData? iv tagLength?' },
  'AES-CBC': { ...AES, crypt: 'iv' },
  'AES-CTR': { ...AES, crypt: 'counter length' },
  'AES-KW': AES,
  'HKDF': { derive: 'hash info salt' },
  'PBKDF2': { derive: 'hash iterations salt' },
};

/** @type {(parameters: Parameters, member: string) => unknown} */
function convert(parameters, member) {
  const value = required(parameters, member);
  if (member === 'hash') return value;
  if (member === 'namedCurve') return `${value}`;
  if (member === 'public') return keyOf(value) && value;
  return matches(/ength$|^iterations$/, member) ? integerIn(parameters, member) : copyBytes(bytesIn(parameters, member));
}

/**
 * @param {Parameters} given
 * @param {string} name
 * @param {string} operation
 */
function normalize(given, name, operation) {
  /** @type {Parameters} */
  const parameters = { __proto__: null, name };
  const members = { __proto__: null, ...MEMBERS[name] }[operation];
  each(members ? split(members, ' ') : [], (entry) => {
    const member = replaceText(entry, '?', '');
    parameters[member] = given[member];
    if (member === entry || parameters[member] !== undefined) parameters[member] = convert(parameters, member);
  });
  if (parameters.hash !== undefined) parameters.hash = toDigest(parameters.hash);
  return parameters;
}

module.exports = { normalize };
