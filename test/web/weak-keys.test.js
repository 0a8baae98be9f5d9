'use strict';

const assert = require('node:assert/strict');
const { createHash, generateKeyPairSync, sign } = require('node:crypto');
const { spawn } = require('../support/spawn');

const P = 2n ** 255n - 19n;
const GROUP_ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;
const SIGN_BIT = 2n ** 255n;

const toBytes = (number) => Buffer.from(number.toString(16).padStart(64, '0'), 'hex').reverse();
const toNumber = (bytes) => BigInt(`0x${Buffer.from(bytes).reverse().toString('hex')}`);
const sha512 = (...parts) => createHash('sha512').update(Buffer.concat(parts)).digest();
const withEitherSign = (values) => values.flatMap((value) => [value, value + SIGN_BIT]);

const GUEST = `
  const { subtle } = crypto;
  async function verified(format, data, signature, messages) {
    const key = await subtle.importKey(format, format === 'jwk' ? data : Uint8Array.from(data), 'Ed25519', false, ['verify']);
    const isSigned = (message) => subtle.verify('Ed25519', key, Uint8Array.from(signature), Uint8Array.of(message));
    return (await Promise.all(messages.map(isSigned))).filter(Boolean).length;
  }
  async function agree(point) {
    const { privateKey } = await subtle.generateKey('X25519', false, ['deriveBits', 'deriveKey']);
    const algorithm = { name: 'X25519', public: await subtle.importKey('raw', Uint8Array.from(point), 'X25519', false, []) };
    const results = [subtle.deriveBits(algorithm, privateKey, 256), subtle.deriveKey(algorithm, privateKey, 'HKDF', false, ['deriveBits'])];
    return Promise.all(results.map((result) => result.then(() => 'agreed', (error) => error.name)));
  }`;

describe('a point of small order', () => {
  it('verifies nothing as an Ed25519 key, however it is written', async () => {
    const thread = spawn(GUEST);
    const order8 = 0x05fc536d880238b13933c6d305acdfd5f098eff289f4c345b027b2c28f95e826n;
    // With the base point as R and 1 as S, the equation holds for one message in eight or more.
    const signature = [...toBytes(BigInt(`0x${'66'.repeat(31)}58`)), ...toBytes(1n)];
    const messages = Array.from({ length: 100 }, (_, i) => i);
    for (const point of withEitherSign([0n, 1n, P - 1n, P, P + 1n, order8, P - order8]).map(toBytes)) {
      const forms = {
        raw: [...point],
        spki: [...Buffer.from('302a300506032b6570032100', 'hex'), ...point],
        jwk: { kty: 'OKP', crv: 'Ed25519', x: point.toString('base64url') },
      };
      for (const [format, data] of Object.entries(forms)) {
        assert.equal(await thread.call('verified', [format, data, signature, messages]), 0, `${format} ${point.toString('hex')}`);
      }
    }
  });

  it('fails as the R of a signature by a sound key', async () => {
    const { privateKey } = generateKeyPairSync('ed25519');
    const [seed, point] = ['d', 'x'].map((field) => Buffer.from(privateKey.export({ format: 'jwk' })[field], 'base64url'));
    const secret = (toNumber(sha512(seed).subarray(0, 32)) & (2n ** 254n - 8n)) | (2n ** 254n);
    const message = Buffer.of(7);
    const neutral = toBytes(1n);
    const signature = [...neutral, ...toBytes((toNumber(sha512(neutral, point, message)) * secret) % GROUP_ORDER)];
    const verified = (bytes) => spawn(GUEST).call('verified', ['raw', [...point], [...bytes], [...message]]);
    assert.deepEqual([await verified(sign(null, message, privateKey)), await verified(signature), await verified([])], [1, 0, 0]);
  });

  it('gives no X25519 secret, which would be all zeros', async () => {
    const thread = spawn(GUEST);
    const order8 = [0x00b8495f16056286fdb1329ceb8d09da6ac49ff1fae35616aeb8413b7c7aebe0n, 0x57119fd0dd4e22d8868e1c58c45c44045bef839c55b1d0b1248c50a3bc959c5fn];
    for (const point of withEitherSign([0n, 1n, P - 1n, P, P + 1n, ...order8]).map(toBytes)) {
      assert.deepEqual(await thread.call('agree', [[...point]]), ['OperationError', 'OperationError'], point.toString('hex'));
    }
    assert.deepEqual(await thread.call('agree', [[...toBytes(9n)]]), ['agreed', 'agreed']);
  });
});
