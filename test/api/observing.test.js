'use strict';

const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { sync } = require('../..');
const { resultOfChild, runChild } = require('../support/child');
const { coded, nextMessage, sleep, until } = require('../support/events');
const { SPIN } = require('../support/guest-source');
const { spawn, spawnModule } = require('../support/spawn');
const { cpuClockStepMs } = require('../support/system');

describe('AsyncLocalStorage', () => {
  const storage = new AsyncLocalStorage();
  after(() => storage.disable());

  function setUp() {
    const logged = [];
    const who = () => storage.getStore();
    const env = { who, whoSync: sync(who), whoLater: () => sleep(1).then(who) };
    const thread = storage.run('maker', () => spawnModule(`
      export async function visit(name, ms) {
        const seen = [env.whoSync(), await env.who()];
        await new Promise((resolve) => setTimeout(resolve, ms));
        console.log(name);
        return [...seen, env.whoSync(), await env.who()];
      }
      export const later = () => env.whoLater();
      export const trail = (name) => void setTimeout(console.log, 5, name);
      console.log('main');`, { env, console: { log: (name) => logged.push([name, who()]) } }));
    return { thread, logged };
  }

  it("is each call's own in env functions and console output, across awaits and timers", async () => {
    const { thread, logged } = setUp();
    const { visit } = await thread.exports;
    const results = await Promise.all([
      storage.run('a', () => thread.call('visit', ['a', 20])),
      storage.run('b', () => visit('b', 1)),
      storage.run('c', () => thread.callSync('visit', ['c', 5])),
    ]);
    assert.deepEqual(results, ['a', 'b', 'c'].map((name) => Array(4).fill(name)));
    assert.deepEqual(logged.sort(), [['a', 'a'], ['b', 'b'], ['c', 'c'], ['main', 'maker']]);
    assert.equal(await storage.run('d', () => thread.call('later')), 'd');
  });

  it('stays with what a call leaves behind', async () => {
    const { thread, logged } = setUp();
    await storage.run('a', () => thread.call('trail', ['a']));
    await until(() => logged.length === 2);
    assert.deepEqual(logged[1], ['a', 'a']);
  });
});

describe('usage()', () => {
  it('follows a guest that spins, and what queues up behind it', async () => {
    const thread = spawn(SPIN);
    await nextMessage(thread);
    const before = thread.usage();
    thread.postMessage('x'.repeat(100_000));
    await until(() => thread.usage().cpuTimeMs > before.cpuTimeMs + 20);
    assert.ok(thread.usage().queuedBytes >= 100_000);
  });

  it('counts tasks and memory, but not waiting', async () => {
    const thread = spawn();
    await thread.evaluate('setTimeout; 0');
    const before = thread.usage();
    await thread.evaluate('new Promise((resolve) => setTimeout(resolve, 300))');
    assert.ok(thread.usage().cpuTimeMs - before.cpuTimeMs < 150);
    await thread.evaluate('var kept = [new ArrayBuffer(8e6), new Array(1e6).fill(0.5)]');
    await until(() => thread.usage().memoryBytes - before.memoryBytes > 15e6 && thread.usage().tasks >= before.tasks + 3);
  });

  it('keeps the totals after the exit', async () => {
    const thread = spawn();
    await assert.rejects(thread.evaluate('for (;;);', { maxCpuTimeMs: 20 }), coded('CPU_LIMIT'));
    await thread.terminate();
    const { cpuTimeMs, memoryBytes } = thread.usage();
    assert.deepEqual([cpuTimeMs >= 20 - cpuClockStepMs, memoryBytes], [true, 0]);
  });
});

describe('stats()', () => {
  it('counts slots, guests by state, and warm isolates', async () => {
    const seen = await resultOfChild(async ({ GreenThread, setWarmPoolSize, stats, sync, terminateAll }) => {
      const when = async (condition) => {
        for (;;) {
          const now = stats();
          if (condition(now)) return now;
          await new Promise((resolve) => setTimeout(resolve, 2));
        }
      };
      new GreenThread('');
      new GreenThread('env.hold()', { env: { hold: sync(() => new Promise(() => {})) } });
      new GreenThread('for (;;);');
      await setWarmPoolSize(2);
      const busy = await when(({ guests, busySlots }) => guests.idle && guests.parked === 1 && guests.running && busySlots === 1);
      await terminateAll();
      return { busy, done: await when(({ isolates, busySlots }) => isolates === 2 && !busySlots) };
    }, { env: { NODE_GREEN_THREADS_POOL_SIZE: '3' } });
    const { carriers, snapshot, ...busy } = seen.busy;
    assert.match(snapshot, /^(small|pending|node)$/);
    assert.ok(carriers >= 2);
    assert.deepEqual(busy, {
      slots: 3,
      busySlots: 1,
      guests: { idle: 1, ready: 0, running: 1, parked: 1, stopping: 0 },
      isolates: 5,
      warmIsolates: 2,
      abandonedIsolates: 0,
      abandonedBytes: 0,
      spilledGuests: 0,
    });
    assert.deepEqual(Object.values(seen.done.guests), [0, 0, 0, 0, 0]);
  });
});

describe('diagnostics_channel', () => {
  async function eventsOf(main) {
    const { stdout, code } = await runChild(`async (library) => {
      for (const name of ['start', 'exit', 'limit', 'abandon']) {
        require('node:diagnostics_channel').subscribe('green-threads:' + name, ({ thread, filename, scope, code, error }) => {
          const words = [name, thread instanceof library.GreenThread && filename, scope, code, error?.code];
          console.log(words.filter((word) => word !== undefined).join(' ').replace('ERR_GREEN_THREAD_', ''));
        });
      }
      await (${main})(library);
    }`);
    assert.equal(code, 0);
    return stdout.trimEnd().split('\n');
  }

  it('tells of starts, limits and exits', async () => {
    const events = await eventsOf(async ({ GreenThread }) => {
      try {
        new GreenThread('', { env: Symbol('never starts') });
      } catch {
        await new GreenThread('', { filename: 'a.js' }).close();
      }
      const thread = new GreenThread('', { filename: 'b.js', resourceLimits: { maxTaskCpuTimeMs: 300 } });
      for (const options of [{ timeoutMs: 10 }, { maxCpuTimeMs: 10 }, { signal: AbortSignal.timeout(10) }, {}]) {
        await thread.evaluate('for (;;);', options).catch(() => {});
      }
    });
    assert.deepEqual(events, [
      'start a.js',
      'exit a.js 0',
      'start b.js',
      'limit b.js call TIMEOUT',
      'limit b.js call CPU_LIMIT',
      'limit b.js thread CPU_LIMIT',
      'exit b.js 1 CPU_LIMIT',
    ]);
  });

  it('tells of an abandoned isolate', async () => {
    const events = await eventsOf(({ GreenThread, setUnresponsiveTimeouts }) => {
      setUnresponsiveTimeouts({ gracePeriodMs: 50 });
      // V8 does not look for interrupts in this search.
      new GreenThread('Array.prototype.indexOf.call({ length: 2 ** 52 }, 1)', { filename: 'c.js', resourceLimits: { maxTaskCpuTimeMs: 50 } });
    });
    assert.deepEqual(events, ['start c.js', 'limit c.js thread CPU_LIMIT', 'abandon c.js CPU_LIMIT', 'exit c.js 1 CPU_LIMIT']);
  });
});

describe("an env function's rejection", () => {
  it('is no unhandled rejection in the host', async () => {
    const message = await resultOfChild(({ GreenThread, terminateAll }) => {
      const thread = new GreenThread('', { env: { fail: () => Promise.reject(new Error('caught')) } });
      return thread.evaluate('env.fail().catch((error) => error.message)').finally(terminateAll);
    });
    assert.equal(message, 'caught');
  });
});

describe('an idle guest', function () {
  this.timeout(60_000);
  it('gives back its garbage', async () => {
    const thread = spawn('let kept; function fill() { kept = Array.from({ length: 3e5 }, (_, index) => ({ index })); }');
    const holdsMuch = () => thread.usage().memoryBytes > 8 * 2 ** 20;
    await thread.call('fill');
    while (!holdsMuch()) await sleep(10);
    await thread.evaluate('kept = undefined');
    while (holdsMuch()) await sleep(100);
    assert.equal(await thread.evaluate('6 * 7'), 42);
  });
});
