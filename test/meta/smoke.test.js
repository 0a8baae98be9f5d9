'use strict';
// One short pass over what depends on the processor and the system. It is all that CI runs under an emulator.

const assert = require('node:assert/strict');
const { createHash } = require('node:crypto');
const { Template } = require('../..');
const { runChild } = require('../support/child');
const { evaluate, spawn, spawnModule } = require('../support/spawn');
const { hasSnapshots } = require('../support/templates');

describe(`on ${process.platform}-${process.arch}, a guest`, () => {
  it('is called, and calls its host', async () => {
    const guest = spawn('var add = async ({ n }) => n + await env.one(), twice = (n) => 2n * n', { env: { one: () => 1 } });
    assert.deepEqual([await guest.call('add', [{ n: 41 }]), guest.callSync('twice', [21n], { timeoutMs: 60_000 })], [42, 42n]);
  });

  it("parses URLs, and uses Node's ICU, OpenSSL and zlib", async () => {
    const guest = spawnModule(`import crypto from 'node:crypto'; import zlib from 'node:zlib';
      export const run = () => [new URL('https://b\\u00fccher.example/a/../b').href, (1234.5).toLocaleString('de'),
        crypto.createHash('sha256').update('a').digest('hex'), \`\${zlib.gunzipSync(zlib.gzipSync('b'))}\`];`, { nodeCompat: true });
    assert.deepEqual(await guest.call('run'),
      ['https://xn--bcher-kva.example/b', '1.234,5', createHash('sha256').update('a').digest('hex'), 'b']);
  });

  it("uses Node's Brotli", async () => {
    const source = "const zlib = process.getBuiltinModule('zlib'); `${zlib.brotliDecompressSync(zlib.brotliCompressSync('c'))}`";
    assert.equal(await evaluate(source, { nodeCompat: true }), 'c');
  });

  it('is stopped in a loop, and answers again', async () => {
    const guest = spawn();
    await assert.rejects(guest.evaluate('for (;;);', { maxCpuTimeMs: 50 }), { code: 'ERR_GREEN_THREAD_CPU_LIMIT' });
    assert.equal(await guest.evaluate('6 * 7'), 42);
  });

  it('meets the end of its stack as an error', async () => {
    assert.equal(await evaluate('try { (function again() { again(); })(); } catch (error) { error.name }'), 'RangeError');
  });

  it('starts from a template', async () => {
    const template = await Template.create('var a = { b: 40, c: 2 }');
    assert.equal(await template.evaluate('a.b + a.c'), 42);
    assert.equal(template.mode, hasSnapshots ? 'snapshot' : 'replay');
    await template.close();
  });

  it('ends alone when V8 fails in it, or cannot stop it', async () => {
    const { code, stdout, stderr } = await runChild(async (library) => {
      for (const source of ["'a'.repeat(2 ** 28).split('')", 'Array.prototype.includes.call({ length: 2 ** 50 }, 1)']) {
        const guest = new library.GreenThread('', { isolation: 'isolate' }).on('error', () => {});
        console.log(await guest.evaluate(source, source.includes('split') ? {} : { maxCpuTimeMs: 50 }).then(() => 'finished', () => 'stopped'));
        await guest.terminate();
      }
      const next = new library.GreenThread('');
      console.log(await next.evaluate('6 * 7').finally(() => next.terminate()));
    }, { timeoutMs: 240_000 });
    assert.deepEqual({ code, stdout }, { code: 0, stdout: 'stopped\nstopped\n42\n' }, stderr);
  }).timeout(300_000);
});
