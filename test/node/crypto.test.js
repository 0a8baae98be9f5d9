'use strict';

const assert = require('node:assert/strict');
const crypto = require('node:crypto');
const { agreesWithNode, inNodeGuest } = require('../support/differential');

const agrees = (count, scenario) => agreesWithNode(count, scenario, { nodeCompat: true });

// Makes a key pair and uses it; or, given what the other side made, reads all of that.
function exchange(type, options, made) {
  const crypto = process.getBuiltinModule('crypto');
  const hex = (text) => Buffer.from(text, 'hex');
  const digest = type.startsWith('ed') ? null : 'sha384';
  const ways = type.startsWith('x') ? [] : [{}, { dsaEncoding: 'ieee-p1363' }, ...(type === 'rsa' ? [-1, -2, 7].map((saltLength) => ({ padding: 6, saltLength })) : [])];
  const own = { rsa: ['pkcs1'], ec: ['sec1'] }[type] ?? [];
  const describe = (privateKey, publicKey) => ({
    private: ['pkcs8', ...own].map((type) => [type, privateKey.export({ type, format: 'pem' }), privateKey.export({ type, format: 'der' }).toString('hex')]),
    public: ['spki', ...(type === 'rsa' ? own : [])].map((type) => [type, publicKey.export({ type, format: 'pem' }), publicKey.export({ type, format: 'der' }).toString('hex')]),
    jwk: privateKey.export({ format: 'jwk' }),
    details: [publicKey.type, publicKey.asymmetricKeyType, Object.entries(privateKey.asymmetricKeyDetails).join()],
    secret: /^(?:ec|x)/.test(type) && crypto.diffieHellman({ privateKey, publicKey }).toString('hex'),
    recoverable: type === 'rsa' && crypto.privateEncrypt(privateKey, Buffer.from('tea')).toString('hex'),
  });
  if (!made) {
    const { privateKey, publicKey } = crypto.generateKeyPairSync(type, options);
    return {
      described: describe(privateKey, publicKey),
      locked: ['pkcs8', ...own].map((type) => privateKey.export({ type, format: 'pem', cipher: 'aes-256-cbc', passphrase: 'shh' })),
      signatures: ways.map((way) => crypto.sign(digest, Buffer.from('tea'), { key: privateKey, ...way }).toString('hex')),
      sealed: type === 'rsa' && crypto.publicEncrypt({ key: publicKey, oaepHash: 'sha256', oaepLabel: hex('01') }, Buffer.from('tea')).toString('hex'),
    };
  }
  const { described } = made;
  const privates = [{ key: described.jwk, format: 'jwk' }, ...made.locked.map((key) => ({ key, passphrase: 'shh' })),
    ...described.private.flatMap(([type, pem, der]) => [pem, { key: hex(der), format: 'der', type }])].map((key) => crypto.createPrivateKey(key));
  const publics = [privates[0], described.private[0][1], ...described.public.flatMap(([type, pem, der]) => [pem, { key: hex(der), format: 'der', type }])]
    .map((key) => crypto.createPublicKey(key));
  const verify = (text, way, signature) => (digest
    ? crypto.createVerify('RSA-SHA384').update(text).verify({ key: publics[0], ...way }, signature, 'hex')
    : crypto.verify(null, Buffer.from(text), publics[0], hex(signature)));
  const facts = [
    ...[privates, publics].map((keys) => keys.every((key) => key.equals(keys[0]))),
    ...ways.map((way, at) => verify('tea', way, made.signatures[at]) && !verify('two', way, made.signatures[at])),
    type !== 'rsa' || `${crypto.privateDecrypt({ key: privates[0], oaepHash: 'sha256', oaepLabel: hex('01') }, hex(made.sealed))}` === 'tea',
    type !== 'rsa' || `${crypto.publicDecrypt(publics[0], hex(described.recoverable))}` === 'tea',
  ];
  return { described: describe(privates[0], publics[0]), wrong: facts.indexOf(false) };
}

describe('node:crypto', () => {
  it('hashes and derives as Node does', () =>
    agrees(60, async ({ int, pick, list, bytes, note }) => {
      const crypto = process.getBuiltinModule('crypto');
      const name = pick('md5', 'sha1', 'SHA256', 'RSA-SHA512', 'sha512-256', 'sha3-256', 'ripemd160', 'blake2b512');
      const encoding = pick(undefined, 'hex', 'base64url', 'latin1');
      const pieces = list(4, () => pick([bytes(int(300))], ['é😀'], ['c0ffee', 'hex'], [new Uint16Array(bytes(5))]));
      const fed = (hash) => pieces.reduce((each, piece) => each.update(...piece), hash);
      const hash = fed(crypto.createHash(name));
      await note('hash', () => [hash.copy().update('more').digest(encoding), hash.digest(encoding), crypto.hash(name, 'é')]);
      await note('again', () => hash.digest());
      await note('shake', () => fed(crypto.createHash('shake256', { outputLength: int(99) })).digest());
      await note('hmac', () => fed(crypto.createHmac(name, pick('', bytes(int(300)), crypto.createSecretKey(bytes(9))))).digest(encoding));
      await note('stream', async () => [await crypto.createHash(name).end('tea').toArray(), hash instanceof process.getBuiltinModule('stream').Transform]);
      await note('pbkdf2', () => crypto.pbkdf2Sync(bytes(int(99)), 'salt', 1 + int(30), 1 + int(150), name));
      await note('hkdf', () => crypto.hkdfSync(name, bytes(1 + int(99)), bytes(int(9)), 'info', 1 + int(150)));
      await note('scrypt', () => crypto.scryptSync(bytes(int(9)), 'salt', int(99), { N: pick(2, 64, 3, 2 ** 20), r: 1 + int(4), p: 1 + int(3) }));
      await note('callback', () => new Promise((resolve) => crypto.scrypt('a', 'b', 9, { cost: 4 }, (...results) => resolve(results[1]))));
      await note('equal', () => crypto.timingSafeEqual(Uint8Array.of(1, int(2)), pick(Uint8Array.of(1, 1), bytes(3), 'ab')));
      await note('unknown', () => crypto.createHash('sha7'));
      const ecdh = crypto.createECDH(pick('prime256v1', 'secp256k1', 'secp521r1'));
      ecdh.setPrivateKey(Uint8Array.of(1, ...bytes(20)));
      await note('ecdh', () => [ecdh.getPrivateKey(), ecdh.getPublicKey('hex', 'hybrid'), ecdh.computeSecret(ecdh.getPublicKey(null, 'compressed'))]);
    }));

  it('encrypts and decrypts as Node does', () =>
    agrees(150, async ({ int, pick, bytes, note }) => {
      const crypto = process.getBuiltinModule('crypto');
      const name = pick('aes-128-cbc', 'aes256', 'aes-192-ctr', 'aes-128-ecb', 'aes-128-cfb8', 'aes-256-gcm', 'aes-128-ccm', 'aes-128-ocb', 'chacha20-poly1305', 'chacha20', 'des-ede3-cbc');
      const { keyLength, ivLength = 0, mode } = crypto.getCipherInfo(name);
      const isTagged = /gcm|ccm|ocb|poly/.test(name);
      const parameters = [name, bytes(keyLength), bytes(mode === 'gcm' ? 1 + int(20) : ivLength), isTagged ? { authTagLength: pick(12, 16) } : undefined];
      const plain = bytes(1 + int(70));
      const additional = isTagged && int(2) ? bytes(1 + int(9)) : undefined;
      const run = (cipher, data) => {
        if (additional) cipher.setAAD(additional, { plaintextLength: data.length });
        const cut = int(data.length);
        const pieces = mode === 'ccm' ? [data] : [data.subarray(0, cut), data.subarray(cut)];
        return Buffer.from(pieces.map((piece) => cipher.update(piece, undefined, 'base64')).join('') + cipher.final('base64'), 'base64');
      };
      const cipher = crypto.createCipheriv(...parameters);
      const sealed = await note('encrypt', () => run(cipher, plain));
      const tag = await note('tag', () => cipher.getAuthTag());
      const open = () => run(tag ? crypto.createDecipheriv(...parameters).setAuthTag(tag) : crypto.createDecipheriv(...parameters), sealed);
      await note('decrypt', open);
      sealed[sealed.length - 1] ^= 1;
      await note('damaged', open);
      await note('bad key', () => crypto.createCipheriv(...parameters.with(1, bytes(7))));
    }));

  for (const [type, options] of [['rsa', { modulusLength: 1024 }], ...['P-256', 'secp256k1', 'secp521r1'].map((namedCurve) => ['ec', { namedCurve }]), ['ed25519'], ['ed448'], ['x25519'], ['x448']]) {
    it(`exchanges ${options?.namedCurve ?? type} keys with Node, in every format`, async () => {
      const ours = await inNodeGuest(exchange, type, options ?? {});
      assert.deepEqual(exchange(type, options, ours), { described: ours.described, wrong: -1 });
      const nodes = exchange(type, options);
      assert.deepEqual(await inNodeGuest(exchange, type, {}, nodes), { described: nodes.described, wrong: -1 });
    });
  }

  it("gives Node's codes for misuse, and names what it lacks", async () => {
    const locked = crypto.generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem', cipher: 'aes-128-cbc', passphrase: 'shh' });
    const codes = await inNodeGuest((key) => {
      const crypto = process.getBuiltinModule('crypto');
      const zeros = Buffer.alloc(16);
      return [
        () => crypto.createPrivateKey(key),
        () => crypto.createPublicKey('not a key'),
        () => crypto.createDecipheriv('aes-128-cbc', zeros, zeros).final(),
        () => crypto.createCipheriv('aes-128-cbc', zeros, null),
        () => crypto.createCipheriv('aes-128-cbc', zeros, zeros).setAAD(zeros),
        () => crypto.createHmac('sha7', 'key'),
        () => crypto.randomInt(3, 3),
        () => crypto.createDiffieHellman(512),
      ].map((action) => {
        try {
          return action();
        } catch ({ code }) {
          return code;
        }
      });
    }, locked);
    assert.deepEqual(codes, ['ERR_MISSING_PASSPHRASE', 'ERR_OSSL_UNSUPPORTED', 'ERR_OSSL_WRONG_FINAL_BLOCK_LENGTH', 'ERR_CRYPTO_INVALID_IV', 'ERR_CRYPTO_INVALID_STATE',
      'ERR_CRYPTO_INVALID_DIGEST', 'ERR_OUT_OF_RANGE', 'ERR_GREEN_THREAD_UNSUPPORTED']);
  });

  it('draws random values only where it is asked to', async () => {
    const [filled, integers, tail] = await inNodeGuest(() => {
      const crypto = process.getBuiltinModule('crypto');
      return [
        [...crypto.randomFillSync(new BigUint64Array(4), 1, 2)].map(Boolean),
        [...new Set(Array.from({ length: 200 }, () => crypto.randomInt(-1, 2)))].sort(),
        crypto.randomBytes(1e6).subarray(-16).some(Boolean),
      ];
    });
    assert.deepEqual([filled, integers, tail], [[false, true, true, false], [-1, 0, 1], true]);
  });
});
