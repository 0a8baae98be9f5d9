'use strict';

const assert = require('node:assert/strict');
const { resultOfChild, runChild } = require('../support/child');
const { hasHelpers } = require('../support/system');

const SMALL = Number.parseInt(process.versions.node, 10) >= 22 ? 'small' : 'node';
const inMode = (mode, options) => ({ ...options, env: { NODE_GREEN_THREADS_SNAPSHOT: mode } });

/** Runs in a guest: every property that can be reached from the global, with its kind and attributes. */
function describeGlobals() {
  const lines = [];
  const seen = new Set();
  const queue = [['globalThis', globalThis]];
  for (const [path, object] of queue) {
    if (Object(object) !== object || seen.has(object)) continue;
    seen.add(object);
    queue.push([`${path}.__proto__`, Object.getPrototypeOf(object)]);
    for (const key of Reflect.ownKeys(object).sort((a, b) => (String(a) < String(b) ? -1 : 1))) {
      const { value, get, writable, enumerable, configurable } = Object.getOwnPropertyDescriptor(object, key);
      // A guard is a proxy or a bound function, whose text has no name.
      const text = typeof value === 'function' ? Function.prototype.toString.call(value).slice(0, 40) : typeof value;
      lines.push([path, String(key), text, typeof get, writable, enumerable, configurable].join(' '));
      queue.push([`${path}.${String(key)}`, value]);
    }
  }
  return [...lines, Error.stackTraceLimit];
}

async function evaluateInEachTier({ GreenThread, SharedIsolate, stats, terminateAll }, [source, withHelper]) {
  const tiers = ['isolate', new SharedIsolate(), ...(withHelper ? ['process'] : [])];
  const results = await Promise.all(tiers.map((isolation) => new GreenThread('', { isolation }).evaluate(source)));
  await terminateAll();
  return { results, snapshot: stats().snapshot };
}

describe('the small snapshot', () => {
  it("gives a guest the same globals and guards as Node's does", async () => {
    const options = { input: [`(${describeGlobals})()`, hasHelpers], flags: ['--expose-gc'] };
    const [small, plain] = await Promise.all(['always', 'off'].map((mode) => resultOfChild(evaluateInEachTier, inMode(mode, options))));
    assert.deepEqual([small.snapshot, plain.snapshot], [SMALL, 'node']);
    assert.ok(plain.results[0].length > 1000);
    assert.deepEqual(small.results, plain.results);
  });

  it('gives each guest its own state, random numbers and time origin', async () => {
    const seen = await resultOfChild(async ({ GreenThread, SharedIsolate, terminateAll }) => {
      const shared = new SharedIsolate();
      const list = [];
      for (const isolation of ['isolate', 'isolate', shared, shared]) {
        const startedAt = Date.now();
        list.push(await new GreenThread('', { isolation, env: { startedAt: () => startedAt } }).evaluate(`(async () => ({
          random: Math.random(),
          visits: Array.prototype.visits = ([].visits ?? 0) + 1,
          isNew: performance.timeOrigin >= await env.startedAt(),
        }))()`));
      }
      await terminateAll();
      return list;
    }, inMode('always'));
    assert.equal(new Set(seen.map(({ random }) => random)).size, 4);
    assert.deepEqual(seen.map(({ visits, isNew }) => [visits, isNew]), Array(4).fill([1, true]));
  });

  it('comes into use by itself once a process has made a few guests, which go on working', async () => {
    const outcome = await resultOfChild(async ({ GreenThread, stats, terminateAll }) => {
      // Long enough for the code cache, which guests of both snapshots use.
      const source = `export const half = (n) => n / 2; // ${'.'.repeat(300)}`;
      const start = () => new GreenThread(source, { type: 'module' }).exports;
      const guests = [await start(), await start(), await start()];
      while (stats().snapshot === 'pending') await require('node:timers/promises').setTimeout(5);
      guests.push(await start(), await start());
      const answers = await Promise.all(guests.map(({ half }) => half(84)));
      await terminateAll();
      return [stats().snapshot, answers];
    }, inMode(''));
    assert.deepEqual(outcome, [SMALL, Array(5).fill(42)]);
  });

  for (const ending of ['naturally', 'by process.exit()']) {
    it(`lets the process end ${ending} while it is being made`, async () => {
      const result = await runChild(async ({ GreenThread, terminateAll }, exits) => {
        await Promise.all([1, 2, 3].map(() => new GreenThread('').evaluate('1')));
        process.exitCode = 7;
        if (exits) process.exit();
        await terminateAll();
      }, inMode('', { input: ending !== 'naturally' }));
      assert.deepEqual(result, { code: 7, signal: null, stdout: '', stderr: '' });
    });
  }

  it('is not made under the flags of a native profiler', async () => {
    const snapshot = await resultOfChild(async ({ GreenThread, stats }) => {
      await new GreenThread('').close();
      return stats().snapshot;
    }, inMode('always', { flags: ['--interpreted-frames-native-stack'] }));
    assert.equal(snapshot, 'node');
  });

  it('names NODE_GREEN_THREADS_SNAPSHOT when its value is unknown', async () => {
    const { stderr } = await runChild(({ stats }) => stats(), inMode('no'));
    assert.match(stderr, /NODE_GREEN_THREADS_SNAPSHOT must be auto, always or off, not 'no'/);
  });
});
