'use strict';

const assert = require('node:assert/strict');
const { agreesWithNode, inGuest } = require('../support/differential');

const rsa = (name) => ({ name, hash: 'SHA-256', modulusLength: 2048, publicExponent: [1, 0, 1] });
const SIGNING = ['sign', 'verify'];
const KEY_PAIRS = [
  [rsa('RSASSA-PKCS1-v1_5'), SIGNING],
  [{ ...rsa('RSA-PSS'), saltLength: 20 }, SIGNING],
  [{ ...rsa('RSA-OAEP'), label: [1, 2] }, ['decrypt', 'encrypt']],
  ...['P-256', 'P-384', 'P-521'].map((namedCurve) => [{ name: 'ECDSA', namedCurve, hash: 'SHA-384' }, SIGNING]),
  [{ name: 'Ed25519' }, SIGNING],
  [{ name: 'ECDH', namedCurve: 'P-256' }, ['deriveBits']],
  [{ name: 'X25519' }, ['deriveBits']],
];

// Makes a key pair and uses it; or, given what the other side made, checks that.
async function exchange(given, usages, made) {
  const { subtle } = crypto;
  const algorithm = { ...given };
  for (const name of ['publicExponent', 'label']) if (given[name]) algorithm[name] = Uint8Array.from(given[name]);
  const plain = (data) => (data.kty ? { ...data, alg: data.kty === 'OKP' ? '' : (data.alg ?? '') } : [...new Uint8Array(data)]);
  const message = Uint8Array.of(1, 2, 3);
  const load = (format, data, usage) =>
    subtle.importKey(format, data.kty ? { ...data, alg: data.alg || undefined } : Uint8Array.from(data), algorithm, true, usage);
  const describe = async ({ publicKey, privateKey }) => ({
    spki: plain(await subtle.exportKey('spki', publicKey)),
    pkcs8: plain(await subtle.exportKey('pkcs8', privateKey)),
    publicJwk: plain(await subtle.exportKey('jwk', publicKey)),
    privateJwk: plain(await subtle.exportKey('jwk', privateKey)),
    algorithm: { ...publicKey.algorithm, publicExponent: `${publicKey.algorithm.publicExponent}` },
  });
  const agree = (pair) => subtle.deriveBits({ ...algorithm, public: pair.publicKey }, pair.privateKey, 128);

  if (!made) {
    const pair = await subtle.generateKey(algorithm, true, usages);
    const use = {
      sign: () => subtle.sign(algorithm, pair.privateKey, message),
      decrypt: () => subtle.encrypt(algorithm, pair.publicKey, message),
      deriveBits: () => agree(pair),
    };
    return { keys: await describe(pair), output: plain(await use[usages[0]]()) };
  }
  const { keys } = made;
  const output = Uint8Array.from(made.output);
  const results = [];
  for (const [publicForm, privateForm] of [
    [['spki', keys.spki], ['pkcs8', keys.pkcs8]],
    [['jwk', keys.publicJwk], ['jwk', keys.privateJwk]],
  ]) {
    const pair = {
      publicKey: await load(...publicForm, usages.slice(1)),
      privateKey: await load(...privateForm, usages.slice(0, 1)),
    };
    const check = {
      sign: async () =>
        (await subtle.verify(algorithm, pair.publicKey, output, message)) &&
        !(await subtle.verify(algorithm, pair.publicKey, output, message.subarray(1))) &&
        !(await subtle.verify(algorithm, pair.publicKey, output.subarray(0, -1), message)),
      decrypt: async () => `${plain(await subtle.decrypt(algorithm, pair.privateKey, output))}` === `${message}`,
      deriveBits: async () => `${plain(await agree(pair))}` === `${output}`,
    };
    results.push({ keys: await describe(pair), accepted: await check[usages[0]]() });
  }
  return results;
}

describe('crypto in a guest', () => {
  it('hashes, authenticates and derives as Node does', () =>
    agreesWithNode(200, async ({ int, pick, bytes, note }) => {
      const { subtle } = crypto;
      const hash = pick('SHA-1', 'sha-256', { name: 'SHA-384' }, 'SHA-512', 'SHA-256', 'MD5');
      const size = () => (int(40) === 0 ? 300_000 : int(200));
      const data = bytes(size());
      await note('digest', () => subtle.digest(hash, data));
      // Given two faults at once, versions of Node differ on which to report.
      if (hash === 'MD5') return;
      await note('hmac', async () => {
        const key = await subtle.importKey('raw', bytes(size()), { name: 'HMAC', hash }, true, ['sign', 'verify']);
        const mac = new Uint8Array(await subtle.sign('HMAC', key, data));
        const claimed = pick(mac, mac.subarray(1), bytes(mac.length), Uint8Array.of(...mac, 0));
        const { alg, k } = await subtle.exportKey('jwk', key);
        return [mac, await subtle.verify('hmac', key, claimed, data), key.algorithm.length, alg, k];
      });
      const name = pick('HKDF', 'PBKDF2');
      const parameters = { name, hash, salt: bytes(int(20)), info: bytes(int(20)), iterations: pick(0, 1, 2, 1500) };
      const base = await subtle.importKey('raw', bytes(1 + int(80)), name, false, ['deriveBits', 'deriveKey']);
      await note(`${name} bits`, () => subtle.deriveBits(parameters, base, pick(8, 256, 1000, 7, null)));
      await note(`${name} key`, async () => {
        const type = pick({ name: 'AES-GCM', length: 192 }, { name: 'HMAC', hash: 'SHA-512' });
        return subtle.exportKey('raw', await subtle.deriveKey(parameters, base, type, true, [type.hash ? 'sign' : 'encrypt']));
      });
    }));

  it('encrypts and wraps with AES as Node does', () =>
    agreesWithNode(400, async ({ int, pick, bytes, note }) => {
      const { subtle } = crypto;
      const algorithm = pick(
        { name: 'AES-GCM', iv: bytes(pick(12, 16, 60)), additionalData: pick(undefined, bytes(9)), tagLength: pick(undefined, 96, 128, 100) },
        { name: 'AES-CBC', iv: bytes(pick(16, 16, 16, 15)) },
        { name: 'AES-CTR', counter: bytes(16), length: pick(0, 2, 3, 64, 128) },
      );
      const material = bytes(pick(16, 24, 32, 32, 17));
      const usages = pick(['encrypt', 'decrypt'], ['encrypt', 'decrypt'], ['encrypt', 'decrypt'], pick(['encrypt'], ['sign'], []));
      let key;
      await note(`import ${algorithm.name}`, async () => {
        key = await subtle.importKey('raw', material, algorithm.name, int(4) > 0, usages);
        return [key.type, key.extractable, key.algorithm.name, key.algorithm.length, [...key.usages].sort(), `${key}`];
      });
      if (!key) return;
      await note('export', async () => (await subtle.exportKey('jwk', key)).alg);
      const data = bytes(int(100) === 0 ? 300_000 : int(100));
      const sealed = await note('encrypt', () => subtle.encrypt(algorithm, key, data));
      if (sealed) {
        if (int(3) === 0) new Uint8Array(sealed)[int(sealed.byteLength + 1)] ^= 1;
        await note('decrypt', () => subtle.decrypt(algorithm, key, sealed));
      }
      await note('wrap', async () => {
        const wrapper = await subtle.importKey('raw', bytes(16), 'AES-KW', false, ['wrapKey', 'unwrapKey']);
        const wrapped = await subtle.wrapKey('raw', key, wrapper, 'AES-KW');
        const back = await subtle.unwrapKey('raw', wrapped, wrapper, 'AES-KW', 'AES-GCM', true, ['encrypt']);
        return [wrapped, await subtle.exportKey('raw', back)];
      });
    }));

  for (const [algorithm, usages] of KEY_PAIRS) {
    it(`exchanges ${algorithm.name} ${algorithm.namedCurve ?? ''} keys and their output with Node`, async () => {
      const fromNode = await exchange(algorithm, usages);
      const fromGuest = await inGuest(exchange, algorithm, usages);
      const accepting = ({ keys }) => Array(2).fill({ keys, accepted: true });
      assert.deepEqual(await inGuest(exchange, algorithm, usages, fromNode), accepting(fromNode));
      assert.deepEqual(await exchange(algorithm, usages, fromGuest), accepting(fromGuest));
    });
  }

  it('refuses malformed keys', async () => {
    const names = await inGuest(async () => {
      const { subtle } = crypto;
      const p256 = { name: 'ECDSA', namedCurve: 'P-256' };
      const rs256 = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' };
      const make = (algorithm) => subtle.generateKey(algorithm, true, ['sign']);
      const jwk = async (algorithm) => subtle.exportKey('jwk', (await make(algorithm)).privateKey);
      const spki = await subtle.exportKey('spki', (await make(p256)).publicKey);
      const attempts = [
        ['spki', spki.slice(0, 40), p256, true, ['verify']],
        ['spki', spki, { ...p256, namedCurve: 'P-384' }, true, ['verify']],
        ['spki', spki, rs256, true, ['verify']],
        ['pkcs8', spki, p256, true, ['sign']],
        ['raw', new Uint8Array(65).fill(4), p256, true, ['verify']],
        ['raw', new Uint8Array(31), 'Ed25519', true, ['verify']],
        ['jwk', { ...(await jwk(p256)), d: (await jwk(p256)).d }, p256, true, ['sign']],
        ['jwk', { ...(await jwk('Ed25519')), x: (await jwk('Ed25519')).x }, 'Ed25519', true, ['sign']],
        ['jwk', { ...(await jwk(p256)), use: 'enc' }, p256, true, ['sign']],
        ['jwk', { ...(await jwk(p256)), ext: false }, p256, true, ['sign']],
        ['jwk', { kty: 'RSA', e: 'AQAB', n: '_'.repeat(2000) }, rs256, true, ['verify']],
      ];
      return Promise.all(attempts.map((attempt) => subtle.importKey(...attempt).catch((error) => error.name)));
    });
    assert.deepEqual(names, Array(11).fill('DataError'));
  });

  it('gives each guest its own randomness', async () => {
    const draw = () => [crypto.randomUUID(), crypto.getRandomValues(new BigUint64Array(4)).join()];
    const [first, second] = [await inGuest(draw), await inGuest(draw)];
    assert.match(first[0], /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
    assert.notEqual(first[0], second[0]);
    assert.equal(new Set(`${first[1]},${second[1]}`.split(',')).size, 8);
  });

  it('fills the arrays that Node fills', () =>
    agreesWithNode(40, async ({ pick, note }) => {
      const array = new (pick(Uint8Array, Int32Array, Uint8ClampedArray, Float64Array))(pick(0, 64, 16385, 65537));
      await note(`${array.constructor.name} ${array.length}`, () => crypto.getRandomValues(array).some(Boolean));
    }));
});
