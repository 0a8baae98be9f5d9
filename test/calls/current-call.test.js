'use strict';

const assert = require('node:assert/strict');
const { setImmediate: turn } = require('node:timers/promises');
const { RpcTarget, currentCall, sync } = require('../..');
const { resultOfChild } = require('../support/child');
const { coded, rejection, until } = require('../support/events');
const { spawn } = require('../support/spawn');

describe('currentCall()', () => {
  it('names the guest that called, also after an await', async () => {
    const nameOf = () => names.get(currentCall().thread);
    const later = async () => (await turn(), nameOf());
    const env = { now: nameOf, later, blocking: sync(later) };
    const names = new Map(['a', 'b'].map((name) => [spawn('', { env }), name]));
    const answers = await Promise.all([...names.keys()].map((thread) => thread.evaluate('Promise.all([env.now(), env.later(), env.blocking()])')));
    assert.deepEqual(answers, [['a', 'a', 'a'], ['b', 'b', 'b']]);
    assert.equal(currentCall(), undefined);
  });

  it('works when it is first used after an await', async () => {
    assert.equal(await resultOfChild(async ({ GreenThread, currentCall }) => {
      const thread = new GreenThread('', { env: { isMine: async () => (await null, currentCall().thread === thread) } });
      return thread.evaluate('env.isMine()').finally(() => thread.terminate());
    }), true);
  });

  it("aborts a cancelled call's signal alone, and all the rest at the exit", async () => {
    const reasons = {};
    const watch = (name) => {
      reasons[name] = 'none';
      currentCall().signal.addEventListener('abort', ({ target }) => (reasons[name] = target.reason.code));
    };
    const thread = spawn(`
      env.watch('top level');
      const hang = async (name) => (await env.watch(name), new Promise(() => {}));
      const spin = async (name) => { await env.watch(name); for (;;); };`, { env: { watch } });
    await thread.evaluate('env.watch("answered")');
    await rejection(thread.evaluate('spin("budget")', { maxCpuTimeMs: 20 }));
    const abort = new AbortController();
    const calls = [thread.evaluate('hang("open")'), thread.evaluate('hang("aborted")', { signal: abort.signal })].map(rejection);
    await until(() => reasons.aborted);
    abort.abort();
    const cancelled = { budget: coded('CPU_LIMIT').code, aborted: 'ABORT_ERR' };
    assert.deepEqual(reasons, { ...cancelled, 'top level': 'none', answered: 'none', open: 'none' });
    await Promise.all([thread.terminate(), ...calls]);
    const exited = coded('EXITED').code;
    assert.deepEqual(reasons, { ...cancelled, 'top level': exited, answered: exited, open: exited });
  });

  it('keeps no signal that nothing listens to, and every one that something does', async () => {
    const seen = await resultOfChild(async ({ GreenThread, currentCall }) => {
      const signals = [];
      let heard = 0;
      const use = (listens) => void (listens ? currentCall().signal.addEventListener('abort', () => heard++) : signals.push(new WeakRef(currentCall().signal)));
      const thread = new GreenThread('function use(listens) { return env.use(listens); }', { env: { use } });
      for (let i = 1; i <= 3000; i++) {
        await thread.call('use', [i % 300 === 0]);
        if (i % 100 === 0) globalThis.gc();
      }
      const areFew = signals.filter((each) => each.deref()).length < 1000;
      await thread.terminate();
      return { areFew, heard };
    }, { flags: ['--expose-gc'] });
    assert.deepEqual(seen, { areFew: true, heard: 10 });
  });
});

describe("an RpcTarget's [Symbol.dispose]()", () => {
  class Cursor extends RpcTarget {
    disposals = 0;
    [Symbol.dispose]() {
      this.disposals++;
    }
  }
  const source = 'var held; function hold(stub) { held = stub; } function release() { held[Symbol.dispose](); }';

  it('runs once, after the last guest has released it or ended', async () => {
    const cursor = new Cursor();
    const [first, second] = [spawn(source), spawn(source)];
    for (const thread of [first, first, second]) await thread.call('hold', [cursor]);
    await first.call('release');
    assert.equal(cursor.disposals, 0);
    await second.terminate();
    assert.equal(cursor.disposals, 1);
    await first.call('hold', [cursor]);
    await first.call('release');
    assert.equal(cursor.disposals, 1);
  });

  it('does not run for a send that fails', async () => {
    const cursor = new Cursor();
    const thread = spawn(source, { resourceLimits: { maxQueuedMb: 1 } });
    await thread.evaluate('0');
    thread.evaluate('for (;;);').catch(() => {});
    const ballast = 'x'.repeat(600_000);
    thread.postMessage(ballast);
    await assert.rejects(thread.call('hold', [cursor, ballast]), coded('QUEUE_FULL'));
    assert.equal(cursor.disposals, 0);
  });

  it('runs for a result that its guest did not live to get', async () => {
    const cursor = new Cursor();
    const thread = spawn('env.open()', { env: { open: () => thread.terminate().then(() => cursor) } });
    await until(() => cursor.disposals === 1);
  });

  it("runs in a guest, for the host's stub", async () => {
    const thread = spawn('var disposals = 0; function open() { return new (class extends RpcTarget { [Symbol.dispose]() { disposals++; } })(); }');
    const stub = await thread.call('open');
    assert.equal(await thread.evaluate('disposals'), 0);
    stub[Symbol.dispose]();
    assert.equal(await thread.evaluate('disposals'), 1);
  });
});
