'use strict';
// With one slot, so that a guest which held on to it would block every other.
const assert = require('node:assert/strict');
const { resultOfChild } = require('../support/child');
const { hasHelpers } = require('../support/system');

const env = { NODE_GREEN_THREADS_POOL_SIZE: '1' };

const SPIN = 'function spin() { Atomics.store(env.entered, 0, 1); for (;;); }';
const asModule = (source, modules) => ({ source, options: { type: 'module', modules } });
const AWAITS = { '/awaits.js': 'await 0; export default 1;' };

const PLACES = {
  'a script': { source: 'spin()' },
  "a module's evaluation": asModule('spin()'),
  'a module after its top-level await': asModule('await 0; spin()'),
  'a module that imports one with a top-level await': asModule('import "./awaits.js"; spin()', AWAITS),
  'a module between two others, the last with a top-level await': asModule('import "./middle.js"', {
    ...AWAITS,
    '/middle.js': `import "./awaits.js"; ${SPIN} spin() // and no line break`,
  }),
  'a cycle of modules, one with a top-level await': asModule('import "./a.js"', {
    '/a.js': 'import "./b.js"; await 0;',
    '/b.js': `import "./a.js"; import "./awaits.js"; ${SPIN} spin()`,
    ...AWAITS,
  }),
  'an import() of a module whose import has a top-level await': {
    source: 'import("/late.js")',
    options: { modules: { ...AWAITS, '/late.js': `import "./awaits.js"; ${SPIN} spin()` } },
  },
  'a microtask': { source: 'Promise.resolve().then(spin)' },
  'a timer': { source: 'setTimeout(spin)' },
  "a getter that the serializer calls": { source: 'postMessage({ get value() { spin(); } })' },
  "a getter of a thrown value": { source: 'throw { get message() { spin(); } }' },
  'a finalizer': {
    source: `
      const registry = new FinalizationRegistry(spin);
      setInterval(() => registry.register(new Array(2e6).fill(0), 0), 1)`,
  },
  'the reaction to Atomics.waitAsync': { source: 'Atomics.waitAsync(env.entered, 0, 0, 1).value.then(spin)' },
  onclose: { source: 'globalThis.onclose = spin', closes: true },
};

async function spinBesideSibling({ GreenThread, stats }, { source, options, closes, ending }) {
  const entered = new Int32Array(new SharedArrayBuffer(4));
  const pause = () => new Promise((resolve) => setTimeout(resolve, 2));
  const guest = new GreenThread(source, { ...options, env: { entered } });
  if (closes) guest.close({ timeoutMs: 1e6 });
  while (!Atomics.load(entered, 0)) await pause();
  const sibling = new GreenThread('');
  const answer = await sibling.evaluate('new Promise((resolve) => setTimeout(resolve, 1, 42))');
  await sibling.terminate();
  if (ending === 'teardown') return [answer, guest.unref().exitCode === undefined];
  return [answer, await guest.terminate(), stats().abandonedIsolates];
}

describe('a guest that spins', () => {
  for (const [name, place] of Object.entries(PLACES)) {
    it(`in ${name} blocks no other, and terminate() and teardown reach it`, async () => {
      const source = `${SPIN} ${place.source}`;
      const run = (ending) => resultOfChild(spinBesideSibling, { input: { ...place, source, ending }, env });
      assert.deepEqual(await Promise.all([run('terminate'), run('teardown')]), [[42, 1, 0], [42, true]]);
    });
  }

  it('in a built-in that takes no interrupts loses its slot all the same', async () => {
    const source = 'Atomics.store(env.entered, 0, 1); Array.prototype.includes.call({ length: 2 ** 50 }, 1)';
    assert.deepEqual(await resultOfChild(spinBesideSibling, { input: { source, ending: 'teardown' }, env }), [42, true]);
  });
});

/** The guest is stopped inside a built-in that takes no interrupts, just before a module that awaits is started. */
async function terminateBeforeAsyncModule({ GreenThread, setUnresponsiveTimeouts, stats }, { source, modules, gracePeriodMs = 20_000 }) {
  setUnresponsiveTimeouts({ gracePeriodMs });
  const entered = new Int32Array(new SharedArrayBuffer(4));
  const guest = new GreenThread(source, { type: 'module', modules, env: { entered } });
  while (!Atomics.load(entered, 0)) await new Promise(setImmediate);
  return [await guest.terminate(), stats().abandonedIsolates];
}

describe('a guest that is terminated as V8 starts an async module', () => {
  const FILL = 'const big = new Float64Array(3e7); Atomics.store(env.entered, 0, 1); big.fill(1);';
  const CASES = {
    'after a plain import': { '/first.js': FILL },
    'after an import that ends with a call': { '/first.js': `${FILL} (() => {})()` },
    'after an import that awaits': { '/first.js': `await 0; ${FILL}` },
  };
  for (const [name, modules] of Object.entries(CASES)) {
    it(`${name} leaves no isolate behind`, async () => {
      const input = { source: 'import "./first.js"; await 0; for (;;);', modules };
      assert.deepEqual(await resultOfChild(terminateBeforeAsyncModule, { input, env }), [1, 0]);
    });
  }

  it('is stopped in BigInt arithmetic too', async () => {
    const source = 'let power = 300000000n; Atomics.store(env.entered, 0, 1); `${7n ** power}`; await 0';
    assert.deepEqual(await resultOfChild(terminateBeforeAsyncModule, { input: { source, gracePeriodMs: 4000 }, env }), [1, 0]);
  });
});

/** More guests than a stall policy has threads for are all in one task, which ends only once the others have answered. */
async function askPastCrowd({ GreenThread, SharedProcess, sync, terminateAll }, { task, inHelper }) {
  const isolation = inHelper ? new SharedProcess() : 'isolate';
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const env = { sleep: sync(() => released) };
  const start = () => new GreenThread(`function hold() { postMessage(0); ${task} }`, { env, isolation });
  const old = start();
  const crowd = Array.from({ length: 150 }, start);
  await Promise.all([old, ...crowd].map((guest) => guest.evaluate('0')));
  const entered = crowd.map((guest) => require('node:events').once(guest, 'message'));
  const results = crowd.map((guest) => guest.call('hold').catch((error) => error.code));
  await Promise.all(entered);
  const answers = [await old.evaluate('6 * 7'), await start().evaluate('6 * 7')];
  const ended = crowd.filter((guest) => guest.exitCode !== undefined).length;
  release('woken');
  const outcomes = task.includes('sleep') ? [...new Set(await Promise.all(results))] : [];
  await terminateAll();
  return { answers, ended, outcomes };
}

describe('a quiet guest, old or new, answers', function () {
  this.timeout(90_000);
  const CROWDS = { spin: ['for (;;);', []], 'sleep in a sync() function': ['return env.sleep()', ['woken']] };
  for (const [name, [task, outcomes]] of Object.entries(CROWDS)) {
    for (const inHelper of hasHelpers ? [false, true] : [false]) {
      it(`while 150 others ${name}${inHelper ? ' in its helper' : ''}`, async () => {
        const result = await resultOfChild(askPastCrowd, { input: { task, inHelper }, env, timeoutMs: 80_000 });
        assert.deepEqual(result, { answers: [42, 42], ended: 0, outcomes });
      });
    }
  }
});

/** Fills the slot and all 128 spare threads with spinners, then asks one more guest a question. */
async function stallPool({ GreenThread, setStallPolicy, stats, terminateAll }, { policy, reaction }) {
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const log = [];
  const guests = Array.from({ length: 130 }, () => new GreenThread('onmessage = () => { for (;;); }'));
  await Promise.all(guests.map((guest) => guest.on('error', ({ code }) => log.push(code)).evaluate('0')));
  const quiet = guests.pop();
  for (const guest of guests) guest.postMessage(0);
  while (stats().guests.running + stats().guests.parked < guests.length) await sleep(5);

  const listener = (name) => (stall) => {
    log.push(`${name} ${stall.reason} ${guests.includes(stall.greenThread)} ${stall.runningMs >= policy.timeoutMs}`);
    if (reaction === 'terminate') stall.terminate();
    if (reaction === 'extend') stall.extend(1e6);
  };
  if (reaction === 'terminate') for (const guest of guests) guest.on('stall', listener('event'));
  setStallPolicy(policy ? { ...policy, onstall: reaction && listener('onstall') } : undefined);
  let answer;
  quiet.evaluate('6 * 7').then((value) => (answer = value), () => {});
  const goesOnStalling = policy?.fallbackAction === 'none' || reaction === 'extend';
  while (goesOnStalling ? reaction && !log.length : !answer) await sleep(5);
  if (goesOnStalling) await sleep(100 + 2 * (policy?.timeoutMs ?? 0));
  const outcome = { answer, log: [...new Set(log)] };
  await terminateAll();
  return outcome;
}

describe('setStallPolicy, with every thread taken', function () {
  this.timeout(90_000);
  const STALLED = 'ERR_GREEN_THREAD_STALLED';
  const CASES = {
    'is off by default': [{}, { answer: 42, log: [] }],
    'adds threads first': [{ policy: { timeoutMs: 20, extraThreads: 1 } }, { answer: 42, log: [] }],
    'terminates a guest when nobody listens': [{ policy: { timeoutMs: 20 } }, { answer: 42, log: [STALLED] }],
    "prefers the guest's listeners to onstall": [
      { policy: { timeoutMs: 200 }, reaction: 'terminate' },
      { answer: 42, log: ['event pool true true', STALLED] },
    ],
    'falls back when onstall does nothing': [
      { policy: { timeoutMs: 20 }, reaction: 'ignore' },
      { answer: 42, log: ['onstall pool true true', STALLED] },
    ],
    'spares a guest that is given more time': [{ policy: { timeoutMs: 500 }, reaction: 'extend' }, { log: ['onstall pool true true'] }],
    "only reports with 'none'": [{ policy: { timeoutMs: 20, fallbackAction: 'none' }, reaction: 'ignore' }, { log: ['onstall pool true true'] }],
  };
  for (const [name, [input, expected]] of Object.entries(CASES)) {
    it(name, async () => assert.deepEqual(await resultOfChild(stallPool, { input, env, timeoutMs: 80_000 }), expected));
  }
});
