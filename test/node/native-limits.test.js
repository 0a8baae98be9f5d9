'use strict';

const assert = require('node:assert/strict');
const { brotliCompressSync, gzipSync } = require('node:zlib');
const { GreenThread } = require('../..');

const PRELUDE = `var crypto = process.getBuiltinModule('crypto'), zlib = process.getBuiltinModule('zlib');
  var inflate = (name, bytes) => zlib[name](bytes).length;
  async function stream(bytes) {
    let size = 0;
    for await (const chunk of zlib.createGunzip().end(bytes)) size += chunk.length;
    return size;
  }`;
const NO_ROOM = { code: 'ERR_MEMORY_ALLOCATION_FAILED' };

describe("a guest's limits, inside node:crypto and node:zlib", () => {
  let thread;
  const start = (maxMemoryMb) => (thread = new GreenThread(PRELUDE, { nodeCompat: true, resourceLimits: { maxMemoryMb } }));

  // A guest that had to be abandoned would not answer.
  afterEach(async () => {
    assert.equal(await thread.evaluate('zlib.gunzipSync(zlib.gzipSync("tea")).length'), 3);
    await thread.terminate();
  });

  for (const [name, source] of Object.entries({
    'pbkdf2': 'crypto.pbkdf2Sync("a", "b", 2e9, 64, "sha512")',
    'scrypt': 'crypto.scryptSync("a", "b", 64, { N: 65536, p: 2000, maxmem: 1e9 })',
    'RSA key generation': 'for (;;) crypto.generateKeyPairSync("rsa", { modulusLength: 8192 })',
    'Brotli at quality 11': 'zlib.brotliCompressSync(crypto.randomBytes(9e6).toString("base64"), { params: { 2: 24, 3: 24 } })',
    'a slow cipher': 'crypto.createCipheriv("des-ede3-cfb1", Buffer.alloc(24), Buffer.alloc(8)).update(Buffer.alloc(2e7))',
  })) {
    it(`stop ${name} at the CPU limit`, () => assert.rejects(start(256).evaluate(source, { maxCpuTimeMs: 150 }), { code: 'ERR_GREEN_THREAD_CPU_LIMIT' }));
  }

  it('refuse a decompression bomb, and let it through a stream', async () => {
    const zeros = Buffer.alloc(48e6);
    const bomb = gzipSync(zeros, { level: 1 });
    await assert.rejects(start(32).call('inflate', ['gunzipSync', bomb]), NO_ROOM);
    await assert.rejects(thread.call('inflate', ['brotliDecompressSync', brotliCompressSync(zeros, { params: { 1: 1 } })]), NO_ROOM);
    assert.equal(await thread.call('stream', [bomb]), zeros.length);
  });

  it('refuse working memory that does not fit', async () => {
    await assert.rejects(start(24).evaluate('crypto.scryptSync("a", "b", 64, { N: 2 ** 20, maxmem: 2e9 })'), NO_ROOM);
    await assert.rejects(thread.evaluate('zlib.brotliCompressSync(Buffer.alloc(1e6), { params: { 2: 24 } })'), NO_ROOM);
  });

  it('charge for open streams, and free those that are let go of', async () => {
    await assert.rejects(start(32).evaluate('{ const kept = []; while (kept.length < 1000) kept.push(zlib.createGzip({ chunkSize: 64 })); }'), NO_ROOM);
    await thread.evaluate('for (let i = 0; i < 1000; i++) zlib.createGzip(); for (let i = 0; i < 40000; i++) crypto.createHash("md5"); 0');
  });
});
