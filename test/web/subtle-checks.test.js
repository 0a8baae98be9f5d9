'use strict';

const assert = require('node:assert/strict');
const { generateKeyPairSync } = require('node:crypto');
const { inGuest } = require('../support/differential');

describe('the checks of crypto.subtle', () => {
  it('refuse an RSA key in which any number belongs to another key', async () => {
    const jwk = { format: 'jwk' };
    const [one, other] = [1, 2].map(() => generateKeyPairSync('rsa', { modulusLength: 512, privateKeyEncoding: jwk, publicKeyEncoding: jwk }).privateKey);
    const keys = [one, { ...one, e: 'Aw' }, ...['n', 'd', 'p', 'q', 'dp', 'dq', 'qi'].map((name) => ({ ...one, [name]: other[name] }))];
    const outcomes = await inGuest((list) => Promise.all(list.map((key) =>
      crypto.subtle.importKey('jwk', key, { name: 'RSA-PSS', hash: 'SHA-256' }, false, ['sign']).then(() => 'imported', (error) => error.name))), keys);
    assert.deepEqual(outcomes, ['imported', ...Array(8).fill('DataError')]);
  });

  it("read an algorithm's members once, before the key and the usages", async () => {
    const outcomes = await inGuest(async () => {
      const { subtle } = crypto;
      const bytes = new Uint8Array(16);
      const key = await subtle.importKey('raw', bytes, 'AES-KW', false, ['wrapKey']);
      let reads = 0;
      await subtle.generateKey({ name: 'HMAC', get hash() { return reads++, 'SHA-1'; } }, true, ['sign']);
      return [reads, ...await Promise.all([
        subtle.generateKey({ name: 'HMAC', hash: 'MD4' }, true, ['encrypt']),
        subtle.importKey('spki', bytes, { name: 'RSA-OAEP', hash: 'MD4' }, true, ['sign']),
        subtle.deriveBits({ name: 'HKDF', hash: 'MD4', salt: bytes, info: bytes }, key, 8),
        subtle.sign({ name: 'ECDSA', hash: 'MD4' }, key, bytes),
        subtle.generateKey({ name: 'AES-GCM' }, true, ['sign']),
        subtle.encrypt({ name: 'AES-CBC' }, key, bytes),
      ].map((promise) => promise.catch((error) => error.name)))];
    });
    assert.deepEqual(outcomes, [1, ...Array(4).fill('NotSupportedError'), 'TypeError', 'TypeError']);
  });
});
