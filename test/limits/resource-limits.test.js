'use strict';

const assert = require('node:assert/strict');
const { resultOfChild } = require('../support/child');
const { outcome, sleep } = require('../support/events');
const { evaluate, spawn } = require('../support/spawn');

const BURN = 'function burn(ms) { for (const end = Date.now() + ms; Date.now() < end; ); }';

async function failureOf(source, resourceLimits) {
  const { errors, code } = await outcome(spawn(source, { resourceLimits }));
  return [...errors.map((error) => error.code), code];
}

describe('CPU limits', () => {
  for (const [what, source] of [
    ['a loop', 'for (;;);'],
    ['a loop in a timer', 'setTimeout(() => { for (;;); })'],
    ['endless microtasks', '(async () => { for (;;) await 0; })()'],
    ['a getter of the thrown value', 'throw { get message() { for (;;); } }'],
  ]) {
    it(`maxTaskCpuTimeMs stops ${what}`, async () => {
      assert.deepEqual(await failureOf(source, { maxTaskCpuTimeMs: 50 }), ['ERR_GREEN_THREAD_CPU_LIMIT', 1]);
    });
  }

  it('stop an optimised loop without abandoning its isolate', async () => {
    const seen = await resultOfChild(async ({ GreenThread, stats }) => {
      const thread = new GreenThread('let kept; for (;;) kept = Array(100);', { resourceLimits: { maxTaskCpuTimeMs: 400 } });
      const error = await thread.evaluate('0').catch((exited) => exited.cause);
      return [error.code, stats().abandonedIsolates];
    });
    assert.deepEqual(seen, ['ERR_GREEN_THREAD_CPU_LIMIT', 0]);
  });

  it('maxTaskCpuTimeMs starts afresh with each task', async () => {
    const thread = spawn(BURN, { resourceLimits: { maxTaskCpuTimeMs: 100 } });
    while (thread.usage().cpuTimeMs < 250) await thread.evaluate('burn(10)');
    assert.equal(thread.exitCode, undefined);
  });

  it('maxCpuTimeMs adds the tasks up', async () => {
    const limits = { maxCpuTimeMs: 80, maxTaskCpuTimeMs: 1000 };
    assert.deepEqual(await failureOf(`${BURN} setInterval(burn, 1, 5)`, limits), ['ERR_GREEN_THREAD_CPU_LIMIT', 1]);
  });

  it('do not count waiting', async () => {
    const source = 'env.wait().then(() => new Promise((resolve) => setTimeout(resolve, 150, "done")))';
    const resourceLimits = { maxCpuTimeMs: 100, maxTaskCpuTimeMs: 100 };
    assert.equal(await evaluate(source, { resourceLimits, env: { wait: () => sleep(150) } }), 'done');
  });

  it('let no catch, finally or microtask run', async () => {
    const thread = spawn(
      `queueMicrotask(() => postMessage('microtask'));
      try { for (;;); } catch { postMessage('catch'); } finally { postMessage('finally'); }`,
      { resourceLimits: { maxTaskCpuTimeMs: 30 } },
    );
    assert.deepEqual((await outcome(thread)).messages, []);
  });

  it('are off at 0', async () => {
    const resourceLimits = { maxTaskCpuTimeMs: 0, maxCpuTimeMs: 0, maxMemoryMb: 0 };
    assert.equal(await evaluate(`${BURN} burn(30); new ArrayBuffer(2 ** 26).byteLength`, { resourceLimits }), 2 ** 26);
  });
});

describe('memory limits', () => {
  const resourceLimits = { maxMemoryMb: 32 };

  for (const limits of [
    { maxMemoryMb: 32 },
    { maxOldGenerationSizeMb: 16 },
    { maxOldGenerationSizeMb: 16, maxYoungGenerationSizeMb: 4 },
  ]) {
    it(`${Object.keys(limits).join(' with ')} stops a growing heap, and the host goes on`, async () => {
      const seen = await resultOfChild(
        async ({ GreenThread }, resourceLimits) => {
          const seen = [];
          const source = 'const kept = []; for (;;) kept.push(Array(100).fill(kept.length));';
          const thread = new GreenThread(source, { resourceLimits });
          thread.on('error', (error) => seen.push(error.code));
          seen.push(await new Promise((resolve) => thread.on('exit', resolve)));
          const next = new GreenThread('');
          return [...seen, await next.evaluate('"next"'), await next.close()];
        },
        { input: limits },
      );
      assert.deepEqual(seen, ['ERR_GREEN_THREAD_OUT_OF_MEMORY', 1, 'next', 0]);
    });
  }

  it('maxYoungGenerationSizeMb leaves room for any amount of garbage', async () => {
    const source = 'let last; for (let i = 0; i < 1e6; i++) last = { i, list: [i] }; last.i';
    assert.equal(await evaluate(source, { resourceLimits: { maxYoungGenerationSizeMb: 2 } }), 999_999);
  });

  it('refuse a buffer past 15/16 with a catchable RangeError', async () => {
    const source = `const kept = [];
      try { for (;;) kept.push(new ArrayBuffer(2 ** 20)); }
      catch (error) { [error instanceof RangeError, kept.length]; }`;
    const thread = spawn('', { resourceLimits });
    const [isRangeError, count] = await thread.evaluate(source);
    assert.equal(isRangeError, true);
    assert.ok(count >= 16 && count <= 30, `${count} buffers of 1 MB fitted in 32 MB`);
    assert.equal(await thread.evaluate('kept.length'), count);
  });

  it('count the heap and buffers together', async () => {
    const thread = spawn('', { resourceLimits: { maxMemoryMb: 64 } });
    await thread.evaluate('const heap = Array.from({ length: 30 }, () => Array(2 ** 17).fill(0.5))');
    await assert.rejects(thread.evaluate('new ArrayBuffer(40 * 2 ** 20).byteLength'), RangeError);
  });

  it('give back the room of buffers that are garbage', async () => {
    const source = 'let total = 0; for (let i = 0; i < 50; i++) total += new ArrayBuffer(2 ** 22).byteLength; total';
    assert.equal(await evaluate(source, { resourceLimits }), 50 * 2 ** 22);
  });
});

describe("loading the library's own code", () => {
  it('is not charged to the guest', async () => {
    const source = 'void [URL, Request, Response, crypto, TextDecoder, MessageChannel]';
    // In this process, whose CPU time is the yardstick. The first fills the code cache.
    const [first, ...threads] = Array.from({ length: 11 }, () => spawn('', { isolation: 'isolate' }));
    await Promise.all([first.evaluate(source), ...threads.map((thread) => thread.evaluate('0'))]);
    const charged = () => threads.reduce((sum, thread) => sum + thread.usage().cpuTimeMs, 0);
    const [chargedBefore, usedBefore] = [charged(), process.cpuUsage()];
    for (const thread of threads) await thread.evaluate(source);
    const { user, system } = process.cpuUsage(usedBefore);
    assert.ok(charged() - chargedBefore < (user + system) / 1000 / 2);
  });
});
