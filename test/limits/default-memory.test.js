'use strict';
const assert = require('node:assert/strict');
const { SharedIsolate, SharedProcess, setWarmPoolSize, stats } = require('../..');
const { resultOfChild } = require('../support/child');
const { evaluate, skipOn, spawn } = require('../support/spawn');
const { hasHelpers } = require('../support/system');

/** No page is touched, so these take little real memory. */
const HOARDER = `
  const kept = [];
  function hoard(mostMb, options) {
    try {
      while (kept.length * 32 < mostMb) kept.push(new ArrayBuffer(32 * 2 ** 20, options));
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
    }
    return kept.length * 32;
  }`;

const grantedMb = (options, mostMb = 2048, bufferOptions = undefined) => spawn(HOARDER, options).call('hoard', [mostMb, bufferOptions]);

function assertIsDefault(mb) {
  assert.ok(mb >= 416 && mb < 512, `${mb} MB were granted`);
}

describe('a guest with no memory limit given', function () {
  this.timeout(60_000);

  it('is refused buffers past 512 MB', async () => {
    assertIsDefault(await grantedMb());
  });

  it('is refused resizable buffers too', async () => {
    assertIsDefault(await grantedMb({ resourceLimits: { maxCpuTimeMs: 50_000 } }, 2048, { maxByteLength: 2 ** 25 }));
  });

  it('ends when its heap passes that, with an error that names the cure', async () => {
    const thread = spawn('const kept = []; for (let i = 0; i < 100; i++) kept.push(new Array(2 ** 20).fill(i)); close();');
    const outcome = await new Promise((resolve) => thread.on('error', resolve).on('exit', resolve));
    assert.equal(outcome.code, 'ERR_GREEN_THREAD_OUT_OF_MEMORY');
    assert.match(outcome.message, /raise resourceLimits\.maxMemoryMb/);
  });

  it('is freed when its heap fills up after a buffer was refused', async () => {
    const abandoned = await resultOfChild(async ({ GreenThread, stats }) => {
      const source = 'try { new ArrayBuffer(2 ** 30); } catch {} for (const kept = []; ; ) kept.push(new Array(2 ** 17).fill(1));';
      await require('node:events').once(new GreenThread(source, { resourceLimits: { maxOldGenerationSizeMb: 64 } }), 'error');
      return stats().abandonedIsolates;
    });
    assert.equal(abandoned, 0);
  });

  it('keeps the default beside a small old generation', async () => {
    assertIsDefault(await grantedMb({ resourceLimits: { maxOldGenerationSizeMb: 32 } }));
  });

  it('has room for the large old generation that it asks for', async () => {
    const source = 'const kept = []; while (kept.length < 75) kept.push(new Array(2 ** 20).fill(0)); kept.length';
    assert.equal(await evaluate(source, { resourceLimits: { maxOldGenerationSizeMb: 1024 } }), 75);
  });

  for (const maxMemoryMb of [Infinity, 0]) {
    it(`has no limit with ${maxMemoryMb}`, async () => {
      assert.equal(await grantedMb({ resourceLimits: { maxMemoryMb } }, 768), 768);
    });
  }

  it("shares its SharedIsolate's 512 MB", async () => {
    const isolation = new SharedIsolate();
    assert.equal(await grantedMb({ isolation }, 256), 256);
    assertIsDefault(256 + (await grantedMb({ isolation })));
  });

  it('has 512 MB to itself in a SharedProcess, which has no limit of its own', async function () {
    if (!hasHelpers) this.skip();
    const isolation = new SharedProcess();
    const guests = Array.from({ length: 4 }, () => spawn('const kept = new Uint8Array(300 * 2 ** 20).fill(1)', { isolation }));
    for (let round = 0; round < 2; round++) {
      assert.deepEqual(await Promise.all(guests.map((guest) => guest.evaluate('kept.at(-1)'))), [1, 1, 1, 1]);
    }
    assertIsDefault(await grantedMb({ isolation }));
  });

  it('is served by a warm pool that states the default', async function () {
    skipOn(this, 'process', 'shared-isolate');
    const options = { resourceLimits: { maxMemoryMb: 512 } };
    await setWarmPoolSize(2, options);
    try {
      spawn();
      assert.equal(stats().warmIsolates, 1);
    } finally {
      await setWarmPoolSize(0, options);
    }
  });

  it('finds ArrayBuffer as libraries expect it', async () => {
    const program = `
      const buffer = new ArrayBuffer(4);
      class Tagged extends SharedArrayBuffer {}
      const NewTarget = Object.assign(function () {}, { prototype: Tagged.prototype });
      [buffer.constructor === ArrayBuffer, buffer.constructor.name, new buffer.constructor(2).byteLength, new ArrayBuffer().byteLength,
        buffer instanceof ArrayBuffer, buffer instanceof SharedArrayBuffer, ArrayBuffer.isView(new DataView(buffer)),
        Object.getPrototypeOf(ArrayBuffer) === Function.prototype, new Tagged(1) instanceof Tagged, new SharedArrayBuffer(1) instanceof Tagged,
        Reflect.construct(SharedArrayBuffer, [1], NewTarget) instanceof Tagged, Object.prototype.toString.call(buffer.slice(1))]`;
    assert.deepEqual(await evaluate(program), structuredClone(require('node:vm').runInNewContext(program)));
  });
});
