'use strict';
// What a guest sends while its host reads nothing.

const assert = require('node:assert/strict');
const { coded } = require('../support/events');
const { spawn } = require('../support/spawn');

const MB = 2 ** 20;
const resourceLimits = { maxQueuedMb: 1 };
const SOURCE = `
  const page = 'x'.repeat(300_000);
  function render() { return page; }
  const gate = new Promise((resolve) => (globalThis.open = resolve));
  async function renderLater() { await gate; return page; }`;

/** Keeps the event loop from turning until so much waits, and gives the most that ever did. */
function stayBusyUntilQueued(thread, bytes) {
  const cell = new Int32Array(new SharedArrayBuffer(4));
  for (let i = 0; i < 1600 && thread.usage().queuedBytes < bytes; i++) Atomics.wait(cell, 0, 0, 5);
  Atomics.wait(cell, 0, 0, 100);
  return thread.usage().queuedBytes;
}

const lengths = async (calls) => new Set((await Promise.all(calls)).map((page) => page.length));

describe('results that a busy host has yet to read', () => {
  for (const name of ['render', 'renderLater']) {
    it(`all arrive from ${name}(), and the queue stays bounded`, async () => {
      const thread = spawn(SOURCE, { resourceLimits });
      const calls = Array.from({ length: 40 }, () => thread.call(name));
      thread.evaluate('open()');
      const queued = stayBusyUntilQueued(thread, MB);
      assert.ok(queued > MB && queued < 2 * MB, `${queued} bytes were queued`);
      assert.deepEqual(await lengths(calls), new Set([300_000]));
    });
  }

  it('do not keep a synchronous call waiting', async () => {
    const thread = spawn(SOURCE, { resourceLimits });
    const calls = Array.from({ length: 40 }, () => thread.call('render'));
    stayBusyUntilQueued(thread, MB);
    assert.equal(thread.callSync('render').length, 300_000);
    assert.deepEqual(await lengths(calls), new Set([300_000]));
  });

  it('do not keep the guest from being terminated, and those that were sent still arrive', async () => {
    const thread = spawn(SOURCE, { resourceLimits });
    const calls = Array.from({ length: 40 }, () => thread.call('render').then((page) => page.length, (error) => error.code));
    stayBusyUntilQueued(thread, MB);
    assert.equal(await thread.terminate(), 1);
    assert.deepEqual(new Set(await Promise.all(calls)), new Set([300_000, coded('EXITED').code]));
  });

  for (const flood of ['console.log', 'postMessage']) {
    it(`are not crowded out by ${flood}()`, async () => {
      const thread = spawn(`${SOURCE} function work() {
        for (const size of [1e5, 1e3, 1]) for (let i = 0; i < 1000; i++) try { ${flood}('x'.repeat(size)); } catch {}
        return page;
      }`, { resourceLimits, console: false });
      const result = thread.call('work');
      stayBusyUntilQueued(thread, MB + 200_000);
      assert.equal((await result).length, 300_000);
    });
  }
});

describe('a flood of console output', () => {
  it('leaves room for calls to the host', async () => {
    const thread = spawn(`${SOURCE} function work() {
      for (const size of [1e5, 1e3, 1]) for (let i = 0; i < 1000; i++) console.log('x'.repeat(size));
      return env.save(page);
    }`, { resourceLimits, console: false, env: { save: (page) => page.length } });
    const result = thread.call('work');
    stayBusyUntilQueued(thread, MB + 200_000);
    assert.equal(await result, 300_000);
  });
});
