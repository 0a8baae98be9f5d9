'use strict';

const assert = require('node:assert/strict');
const { getEventListeners } = require('node:events');
const { Channel, sync } = require('../..');
const { resultOfChild } = require('../support/child');
const { coded, messages, nextMessage, rejection, sleep, until } = require('../support/events');
const { spawn, spawnModule } = require('../support/spawn');
const { collectGarbage, tableSizes } = require('../support/tables');
const { cpuClockStepMs } = require('../support/system');

const SOURCE = `
  globalThis.log = [];
  const delay = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const burn = (ms) => { for (const end = Date.now() + ms; Date.now() < end; ); };
  function echo(value) { log.push(value); return value; }
  function spin() { postMessage('there'); for (;;); }
  async function spinLater() { await env.echo(); spin(); }
  async function onTimer() { postMessage('there'); await delay(1e6); }
  async function onHost(name) { const answer = env.hold(name); postMessage('there'); return await answer; }
  function onSyncHost(name) { postMessage('there'); return env.holdSync(name); }
  async function onSyncHostLater(name) { await null; return onSyncHost(name); }
  async function onTake(channel) { const taken = channel.take(); postMessage('there'); return (await taken).value; }
  async function onPut(channel, value) { const put = channel.put(value); postMessage('there'); await put; }
  async function poll() { for (;;) await env.echo(); }
  async function tick() { for (;;) { await delay(1); burn(1); } }`;

function setUp(source = '', options = {}) {
  const held = new Map();
  const hold = (name) => new Promise((resolve) => held.set(name, resolve));
  const thread = spawn(SOURCE + source, { env: { hold, holdSync: sync(hold), echo: (value) => value }, ...options });
  /** Makes a call, and waits until the guest is in the middle of it. */
  async function enter(name, args, callOptions) {
    const there = nextMessage(thread);
    const result = thread.call(name, args, callOptions);
    result.catch(() => {});
    await there;
    return { result };
  }
  const answer = async (name, value) => {
    await until(() => held.has(name));
    held.get(name)(value);
  };
  return { thread, enter, answer, held };
}

/** Starts calls that wait on the host and on a channel. The result finishes them, and gives their outcomes. */
async function startBystanders({ enter, answer }) {
  const channel = new Channel(1);
  const calls = [(await enter('onHost', ['bystander'])).result, (await enter('onTake', [channel])).result];
  return async () => {
    await answer('bystander', 'answered');
    await channel.put('taken');
    return (await Promise.allSettled(calls)).map(({ value, reason }) => value ?? reason.code);
  };
}

const UNHARMED = ['answered', 'taken'];

describe('cancelling a call', () => {
  const states = {
    running: ['spin'],
    'waiting on a timer': ['onTimer'],
    'waiting on the host': ['onHost', 'victim'],
    'asleep in a sync() function': ['onSyncHost', 'victim'],
    'asleep in a sync() function, after an await': ['onSyncHostLater', 'victim'],
    'waiting to take': ['onTake', new Channel()],
    'waiting to put': ['onPut', new Channel(), 1],
  };
  for (const [state, [name, ...args]] of Object.entries(states)) {
    for (const how of ['signal', 'timeout']) {
      it(`that is ${state}, by ${how}, spares the guest and the other calls`, async () => {
        const rig = setUp();
        await rig.thread.call('echo', ['before']);
        const finish = await startBystanders(rig);
        const controller = new AbortController();
        const { result } = await rig.enter(name, args, how === 'signal' ? { signal: controller.signal } : { timeoutMs: 300 });
        const queued = rig.thread.call('echo', ['after']);
        controller.abort('enough');
        await assert.rejects(result, how === 'signal' ? { name: 'AbortError', cause: 'enough' } : coded('TIMEOUT'));
        assert.equal(await queued, 'after');
        assert.deepEqual(await finish(), UNHARMED);
        assert.deepEqual(await rig.thread.evaluate('log'), ['before', 'after']);
        if (rig.held.has('victim')) await rig.answer('victim');
        // Nothing of it is left for a graceful close to wait on.
        assert.equal(await rig.thread.close(), 0);
      });
    }
  }

  it('that is queued never runs it', async () => {
    const { thread, enter } = setUp();
    const [blocker, victim] = [new AbortController(), new AbortController()];
    const { result } = await enter('spin', [], { signal: blocker.signal });
    const calls = [thread.call('echo', [1]), thread.call('echo', [2], { signal: victim.signal }), thread.call('echo', [3])];
    victim.abort();
    await assert.rejects(calls[1], { name: 'AbortError' });
    blocker.abort();
    await assert.rejects(result, { name: 'AbortError' });
    assert.deepEqual([await calls[0], await calls[2], await thread.evaluate('log')], [1, 3, [1, 3]]);
  });

  it('that is preempted spares the guest and the other calls', async () => {
    const seen = await resultOfChild(async ({ GreenThread, stats, terminateAll }) => {
      const { once } = require('node:events');
      const source = 'function spin() { postMessage(0); for (;;); } function ask() { return env.ask(); }';
      let answer;
      const asked = new Promise((resolve) => (answer = resolve));
      const threads = Array.from({ length: 6 }, () => new GreenThread(source, { env: { ask: () => asked } }));
      const bystanders = threads.map((thread) => thread.call('ask'));
      const controller = new AbortController();
      const spinning = threads.map((thread) => thread.call('spin', [], { signal: controller.signal }).catch((error) => error.name));
      await Promise.all(threads.map((thread) => once(thread, 'message')));
      const { parked } = stats().guests;
      controller.abort();
      answer('answered');
      const results = [await Promise.all(spinning), await Promise.all(bystanders)].map((list) => [...new Set(list)]);
      await terminateAll();
      return { wereParked: parked > 0, results };
    }, { env: { NODE_GREEN_THREADS_POOL_SIZE: '1' } });
    assert.deepEqual(seen, { wereParked: true, results: [['AbortError'], ['answered']] });
  });

  it('that spins after an await spares the calls that only wait', async () => {
    const rig = setUp();
    const finish = await startBystanders(rig);
    const controller = new AbortController();
    const { result } = await rig.enter('spinLater', [], { signal: controller.signal });
    const queued = rig.thread.call('echo', ['after']);
    controller.abort();
    await assert.rejects(result, { name: 'AbortError' });
    assert.equal(await queued, 'after');
    assert.deepEqual(await finish(), UNHARMED);
  });

  it('that spins after an await leaves no call hanging whose continuation is lost', async () => {
    const { thread, answer } = setUp(`
      let open, shared;
      const gate = new Promise((resolve) => (open = resolve));
      const lost = async () => void (await gate);
      var ways = { lost, lostAndBusy: () => Promise.all([lost(), env.hold('other')]), sharing: () => (shared ??= env.hold('shared')) };
      function run(way) { return ways[way](); }
      async function openAndSpin() { await null; open(); for (;;); }`);
    const calls = ['lost', 'lostAndBusy', 'sharing', 'sharing'].map((way) => thread.call('run', [way]).catch((error) => error.code));
    await assert.rejects(thread.call('openAndSpin', [], { maxCpuTimeMs: 20 }), coded('CPU_LIMIT'));
    await thread.evaluate('0');
    await answer('other');
    await answer('shared', 'answered');
    assert.deepEqual(await Promise.all(calls), [coded('INTERRUPTED').code, coded('INTERRUPTED').code, 'answered', 'answered']);
  });

  it('does not let the microtasks that it leaves interrupt the next call', async () => {
    const { thread, enter } = setUp('function trap() { queueMicrotask(() => { for (;;); }); spin(); }');
    const controller = new AbortController();
    await enter('trap', [], { signal: controller.signal });
    const next = thread.evaluate('env.echo(7)');
    controller.abort();
    assert.equal(await next, 7);
  });

  it('skips finally in running code, and clears its timers', async () => {
    const { thread } = setUp(`function run() {
      setTimeout(echo, 1, 'timeout'); setInterval(echo, 1, 'interval');
      try { spin(); } finally { echo('finally'); }
    }`);
    await assert.rejects(thread.call('run', [], { maxCpuTimeMs: 20 }), coded('CPU_LIMIT'));
    assert.deepEqual(await thread.evaluate('delay(20).then(() => log)'), []);
  });

  it('takes no value from a channel, and puts none', async () => {
    const { enter } = setUp();
    const [empty, full] = [new Channel(), new Channel()];
    const controller = new AbortController();
    await enter('onTake', [empty], { signal: controller.signal });
    await enter('onPut', [full, 'lost'], { signal: controller.signal });
    controller.abort();
    empty.put('kept');
    full.put('mine');
    assert.deepEqual([(await empty.take()).value, (await full.take()).value], ['kept', 'mine']);
  });

  it('still answers a request to the host that another call shares', async () => {
    const { thread, enter, answer } = setUp(`let config; function load() { postMessage(0); return (config ??= env.hold('config')); }`);
    const controller = new AbortController();
    await enter('load', [], { signal: controller.signal });
    const { result } = await enter('load');
    controller.abort();
    await answer('config', 42);
    assert.deepEqual([await result, await thread.call('load')], [42, 42]);
  });

  it('lets it unwind, but start nothing and fail nothing', async () => {
    const { thread, enter, answer, held } = setUp(`async function run() {
      onHost('first').then(() => { throw new Error('unhandled'); });
      try { await env.hold('second'); await env.echo(); } catch (error) { echo(error.code); }
    }`);
    const controller = new AbortController();
    await enter('run', [], { signal: controller.signal });
    await until(() => held.has('second'));
    await thread.evaluate('0');
    controller.abort();
    await answer('first');
    await answer('second');
    await sleep(0);
    assert.deepEqual(await thread.evaluate('log'), [coded('INTERRUPTED').code]);
  });

  it('holds, however many calls come before the host answers it', async () => {
    const { thread, enter, answer } = setUp(`async function run() { await onHost('slow'); for (;;); }`);
    const controller = new AbortController();
    await enter('run', [], { signal: controller.signal });
    controller.abort();
    await Promise.all(Array.from({ length: 2000 }, () => thread.evaluate('0', { maxCpuTimeMs: 1000 })));
    await answer('slow');
    await sleep(0);
    assert.equal(await thread.evaluate('"alive"'), 'alive');
  });

  it('holds for thousands of calls at once', async () => {
    const { thread } = setUp('function run(channel) { channel.take().then(); return new Promise(() => {}); }');
    const channel = new Channel();
    const controller = new AbortController();
    const calls = Array.from({ length: 3000 }, () => rejection(thread.call('run', [channel], { signal: controller.signal })));
    await thread.evaluate('0');
    assert.equal(getEventListeners(controller.signal, 'abort').length, 1);
    controller.abort();
    await Promise.all(calls);
    assert.equal(await thread.evaluate('delay(5).then(() => "alive")'), 'alive');
  });

  it("never gives a sync() function's late answer to the next call, or loses that one's", async () => {
    const { thread, enter, answer, held } = setUp();
    for (let i = 0; i < 50; i++) {
      const controller = new AbortController();
      await enter('onSyncHost', [`old ${i}`], { signal: controller.signal });
      await until(() => held.has(`old ${i}`));
      controller.abort();
      const next = thread.call('onSyncHost', [`new ${i}`]);
      await until(() => held.has(`new ${i}`));
      for (const age of i % 2 ? ['new', 'old'] : ['old', 'new']) answer(`${age} ${i}`, age);
      assert.equal(await next, 'new');
    }
  });

  it('with a signal that has aborted sends nothing', async () => {
    const { thread } = setUp();
    const buffer = new ArrayBuffer(8);
    await assert.rejects(thread.call('echo', [buffer], { signal: AbortSignal.abort(), transfer: [buffer] }), { name: 'AbortError' });
    assert.deepEqual([buffer.byteLength, await thread.evaluate('log')], [8, []]);
  });

  it('while it evaluates a module ends the guest', async () => {
    const thread = spawnModule('export const load = () => import("./spin.js")', { modules: { '/spin.js': 'for (;;);' } });
    const failure = new Promise((resolve) => thread.on('error', resolve));
    await assert.rejects(thread.call('load', [], { maxCpuTimeMs: 50 }), coded('CPU_LIMIT'));
    assert.equal((await failure).code, coded('INTERRUPTED').code);
  });

  it('10,000 times on one guest leaks nothing', async function () {
    this.timeout(120_000);
    const env = { never: () => new Promise(() => {}), neverSync: sync(() => new Promise(() => {})) };
    // The loop makes a call that cannot be inlined, where V8 always takes interrupts. One that makes none
    // can go a second or more without, while its function is being optimised (docs/limits.md).
    const thread = spawn(`
      const steps = [() => 1, () => 2];
      const ways = [
        () => { for (let i = 0; ; i ^= 1) steps[i](); },
        () => new Promise((resolve) => setTimeout(resolve, 1e6)),
        () => env.never(),
        (channel) => channel.take(),
        (channel) => new Channel().put(channel),
        () => env.neverSync(),
      ];
      function run(way, channel, callback) {
        const ballast = new Array(500).fill(callback);
        postMessage(0);
        return Promise.resolve(ways[way](channel)).then(() => ballast);
      }`, { env, resourceLimits: { maxMemoryMb: 128 } });
    const channel = new Channel();
    // Twelve calls wait, one holds the guest up, and seven are queued behind it.
    async function cancel(count) {
      for (let round = 0; round < count / 20; round++) {
        const ways = [...Array(3).fill([1, 2, 3, 4]).flat(), round % 2 ? 0 : 5, ...Array(7).fill(0)];
        const controller = new AbortController();
        // The cancellation finds the guest at a different step each time.
        const there = messages(thread, 1 + (round % 13));
        const options = { signal: controller.signal, timeoutMs: 1e6 };
        const calls = ways.map((way) => rejection(thread.call('run', [way, channel, () => {}], options)));
        await there;
        controller.abort();
        for (const error of await Promise.all(calls)) assert.equal(error.name, 'AbortError');
        await thread.evaluate('0');
      }
    }
    async function atRest() {
      const baseline = { guest: { exports: 0, imports: 2, signals: 0, calls: 0 }, host: { exports: 2, imports: 0, signals: 0, calls: 0 } };
      let sizes;
      await until(async () => {
        await collectGarbage(thread);
        sizes = await tableSizes(thread);
        return JSON.stringify(sizes) === JSON.stringify(baseline);
      }).catch(() => assert.deepEqual(sizes, baseline));
      await collectGarbage(thread);
      await thread.evaluate('for (const end = Date.now() + 3; Date.now() < end; );');
      return { guest: thread.usage().memoryBytes, host: process.memoryUsage().heapUsed };
    }
    await cancel(520);
    const before = await atRest();
    await cancel(10_000);
    const after = await atRest();
    // Each call holds 4 kB in the guest.
    for (const side of ['guest', 'host']) assert.ok(after[side] - before[side] < 1e6, `${side}: ${before[side]} grew to ${after[side]}`);
    assert.equal(await thread.close(), 0);
  });
});

describe("a call's limits", () => {
  for (const name of ['spin', 'spinLater', 'poll', 'tick']) {
    it(`stop ${name}() at maxCpuTimeMs, and the next call works`, async () => {
      const { thread } = setUp();
      await assert.rejects(thread.call(name, [], { maxCpuTimeMs: 30 }), coded('CPU_LIMIT'));
      // A helper's report may come a moment later.
      await until(() => thread.usage().cpuTimeMs >= 30 - cpuClockStepMs);
      assert.equal(await thread.call('echo', [1]), 1);
    });
  }

  it('stop a loop over await without interrupting other calls', async () => {
    const rig = setUp('async function steps() { for (;;) { await env.echo(); for (let i = 0; i < 2e4; i++) Math.random(); } }');
    const finish = await startBystanders(rig);
    for (let i = 0; i < 10; i++) await assert.rejects(rig.thread.call('steps', [], { maxCpuTimeMs: 10 }), coded('CPU_LIMIT'));
    assert.deepEqual(await finish(), UNHARMED);
  });

  it('charge it neither for waiting nor for other calls', async () => {
    const { thread, enter, answer } = setUp();
    const { result } = await enter('onHost', ['thrifty'], { maxCpuTimeMs: 30 });
    await assert.rejects(thread.call('spin', [], { maxCpuTimeMs: 100 }), coded('CPU_LIMIT'));
    await answer('thrifty', 'done');
    assert.equal(await result, 'done');
  });

  it('go on binding what it leaves behind once it has returned', async () => {
    const { thread } = setUp('function run() { setTimeout(spin, 1); return "returned"; }');
    const there = nextMessage(thread);
    assert.equal(await thread.call('run', [], { maxCpuTimeMs: 30 }), 'returned');
    await there;
    assert.equal(await thread.call('echo', [1]), 1);
  });

  it("do not lift the guest's own", async () => {
    const { thread } = setUp('', { resourceLimits: { maxTaskCpuTimeMs: 50 } });
    const error = await rejection(thread.call('spin', [], { maxCpuTimeMs: 5000 }));
    assert.deepEqual([error.code, error.cause.code], [coded('EXITED').code, coded('CPU_LIMIT').code]);
  });

  it('may be further off than a timer can be set', async () => {
    assert.equal(await setUp().thread.evaluate('delay(20).then(() => 1)', { timeoutMs: 2 ** 40 }), 1);
  });

  it('leave no listener on a signal', async () => {
    const { signal } = new AbortController();
    const { thread } = setUp();
    await thread.call('echo', [1], { signal });
    thread.callSync('echo', [1], { signal });
    assert.equal(getEventListeners(signal, 'abort').length, 0);
  });
});
