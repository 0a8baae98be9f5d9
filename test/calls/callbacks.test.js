'use strict';
const assert = require('node:assert/strict');
const { resultOfChild } = require('../support/child');
const { spawn } = require('../support/spawn');

describe("a guest's callback whose promise the host drops", () => {
  it('is no unhandled rejection, however it fails', async () => {
    async function scenario({ GreenThread }) {
      const unhandled = [];
      process.on('unhandledRejection', (error) => unhandled.push(error.message));
      const thread = new GreenThread('function make(body) { return new Function(body); }');
      const throws = await thread.call('make', ['throw new Error("bug")']);
      const hangs = await thread.call('make', ['return new Promise(() => {})']);
      throws();
      hangs();
      const awaited = await throws().catch((error) => error.message);
      await thread.terminate();
      throws();
      await new Promise(setImmediate);
      return [awaited, unhandled];
    }
    assert.deepEqual(await resultOfChild(scenario), ['bug', []]);
  });
});

describe("a call whose argument's getter makes another call", () => {
  const SOURCE = 'var ran = false; function run() { ran = true; } function echo(value) { return value; }';

  it('gets its own answer', async () => {
    const thread = spawn(SOURCE);
    const nested = [];
    const outer = thread.call('echo', [{ get a() { return (nested.push(thread.call('echo', ['inner'])), 'outer'); } }]);
    assert.deepEqual(await Promise.all([outer, nested[0], thread.call('echo', ['next'])]), [{ a: 'outer' }, 'inner', 'next']);
  });

  it('never runs if it is cancelled while queued', async () => {
    let release, onHeld;
    const held = new Promise((resolve) => (onHeld = resolve));
    const gate = new Promise((resolve) => (release = resolve));
    const thread = spawn(`${SOURCE} function hold() { env.wait(); }`, { env: { wait: require('../..').sync(() => (onHeld(), gate)) } });
    const controller = new AbortController();
    const nested = [];
    const outer = thread.call('run', [{ get a() { return nested.push(thread.call('hold')); } }], { signal: controller.signal });
    await held;
    controller.abort();
    await assert.rejects(outer, { name: 'AbortError' });
    release();
    await Promise.all(nested);
    assert.equal(await thread.evaluate('ran'), false);
  });
});
