'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { Writable } = require('node:stream');
const { text } = require('node:stream/consumers');
const { setTimeout: sleep } = require('node:timers/promises');
const v8 = require('node:v8');
const { SharedIsolate, stats, sync } = require('../..');
const { runChild } = require('../support/child');
const { skipOn, spawn } = require('../support/spawn');

const EXITED = { code: 'ERR_GREEN_THREAD_EXITED' };

/** A guest that holds `count` instances of `${name}Item`, and has the functions `${name}Work` and `spin`. */
const sourceOf = (name, count = 100) => `
  class ${name}Item { constructor(i) { this.label = ['${name}', 'é€"\\n', i].join(' '); } }
  globalThis.items = Array.from({ length: ${count} }, (_, i) => new ${name}Item(i));
  function ${name}Work(rounds) { let x = 1; for (let i = 0; i < rounds; i++) x = (x * 31 + i) | 0; return x; }
  function spin() { postMessage('spinning'); for (let x = 0; ; ) x = (x + 1) | 0; }`;

async function started(name, options, count) {
  const thread = spawn(sourceOf(name, count), { filename: `${name}.js`, ...options });
  await thread.evaluate('0');
  return thread;
}

async function setSpinning(thread) {
  thread.call('spin').catch(() => {});
  await once(thread, 'message');
  return thread;
}

/** Checks what DevTools relies on. */
function readProfile(json) {
  const profile = JSON.parse(json);
  const { nodes, samples, timeDeltas, startTime, endTime } = profile;
  const ids = nodes.map((node) => node.id);
  assert.equal(nodes[0].callFrame.functionName, '(root)');
  assert.deepEqual(nodes.flatMap((node) => node.children ?? []).sort((a, b) => a - b), ids.slice(1));
  assert.equal(timeDeltas.length, samples.length);
  assert.ok(timeDeltas.every((delta) => delta > 0));
  assert.ok(timeDeltas.reduce((sum, delta) => sum + delta, startTime) <= endTime);
  for (const node of nodes) assert.equal(node.hitCount, samples.filter((id) => id === node.id).length);
  const named = (name) => nodes.filter((node) => node.callFrame.functionName === name);
  return { ...profile, named, hits: (name) => named(name).reduce((sum, node) => sum + node.hitCount, 0) };
}

/** Profiles `work` again, for longer, until `name` has had some samples. How many come is up to the system. */
async function profileUntilSeen(thread, name, work) {
  for (let rounds = 1; ; rounds *= 2) {
    const handle = await thread.startCpuProfile();
    for (let i = 0; i < rounds; i++) await work();
    const profile = readProfile(await handle.stop());
    if (profile.hits(name) >= 5) return profile;
  }
}

async function readSnapshot(stream) {
  const { snapshot, nodes, edges, strings } = JSON.parse(await text(stream));
  const { node_fields: fields, node_types: [types] } = snapshot.meta;
  assert.equal(nodes.length, snapshot.node_count * fields.length);
  assert.equal(edges.length, snapshot.edge_count * 3);
  const rows = Array.from({ length: snapshot.node_count }, (_, i) => nodes.slice(i * fields.length, (i + 1) * fields.length));
  assert.equal(rows.reduce((sum, row) => sum + row[fields.indexOf('edge_count')], 0), snapshot.edge_count);
  assert.ok(edges.every((value, i) => i % 3 !== 2 || (value % fields.length === 0 && value < nodes.length)));
  const ids = (name) => rows.filter((row) => types[row[0]] === 'object' && strings[row[1]] === name).map((row) => row[2]);
  return { strings, ids };
}

describe('profiling', () => {
  describe('startCpuProfile()', () => {
    it('finds where a spinning guest is', async () => {
      const thread = await setSpinning(await started('alpha'));
      // By then V8 has optimized the loop, and its own profiler would not name it.
      while (thread.usage().cpuTimeMs < 100) await sleep(10);
      const profile = await profileUntilSeen(thread, 'spin', () => sleep(20));
      const { callFrame } = profile.named('spin')[0];
      assert.deepEqual([callFrame.url, callFrame.lineNumber], ['alpha.js', 4]);
    });

    it('follows short tasks, while other guests take turns on the carriers', async () => {
      const [thread, ...others] = await Promise.all(['alpha', 'beta', 'beta', 'beta'].map((name) => started(name)));
      // V8 optimizes the loop before the profile begins.
      for (let i = 0; i < 20; i++) await thread.call('alphaWork', [5e4]);
      const profile = await profileUntilSeen(thread, 'alphaWork', async () => {
        await Promise.all([...others.map((other) => other.call('betaWork', [1e5])), thread.call('alphaWork', [2e5])]);
      });
      assert.deepEqual(profile.named('betaWork'), []);
    });

    it('keeps all of a long profile, and those that overlap it apart', async () => {
      const thread = await started('alpha');
      await thread.evaluate('function later(n) { let x = 1; while (n--) x = (x * 7 + n) | 0; return x; }');
      const long = await thread.startCpuProfile();
      const first = await profileUntilSeen(thread, 'alphaWork', () => thread.call('alphaWork', [1e7]));
      await sleep(600);
      const second = await profileUntilSeen(thread, 'later', () => thread.call('later', [1e7]));
      const stopping = long.stop();
      assert.equal(long.stop(), stopping);
      const whole = readProfile(await stopping);
      assert.deepEqual([first.hits('later'), second.hits('alphaWork')], [0, 0]);
      assert.ok(whole.hits('alphaWork') > 0 && whole.hits('later') > 0 && whole.hits('(idle)') > 0);
      assert.ok(whole.startTime <= first.startTime && whole.endTime >= second.endTime);
    });

    it('gives the lines that ran', async function () {
      skipOn(this, 'shared-isolate');
      const thread = await started('alpha');
      const profile = await profileUntilSeen(thread, 'alphaWork', () => thread.call('alphaWork', [1e7]));
      assert.ok(profile.named('alphaWork').flatMap((node) => node.positionTicks ?? []).some(({ line }) => line === 4));
    });

    it("keeps a function's name as text", async () => {
      const name = '"}\\\n€';
      const thread = spawn(`globalThis.odd = { ${JSON.stringify(name)}(n) { let x = 1; while (n--) x = (x * 7 + n) | 0; return x; } }`);
      await profileUntilSeen(thread, name, () => thread.evaluate('Object.values(odd)[0](1e7)'));
    });

    it('leaves an idle guest idle: it has no slot, and can be found stuck, and closed', async () => {
      const thread = await started('alpha');
      const handle = await thread.startCpuProfile();
      while (stats().busySlots) await sleep(1);
      assert.throws(() => thread.evaluateSync('new Promise(() => {})'), { code: 'ERR_GREEN_THREAD_WOULD_DEADLOCK' });
      assert.equal(await thread.close(), 0);
      await assert.rejects(handle.stop(), EXITED);
      await handle[Symbol.asyncDispose]();
    });

    it('refuses too many at once, and has room again afterwards', async () => {
      const thread = await started('alpha');
      const handles = await Promise.all(Array.from({ length: 64 }, () => thread.startCpuProfile()));
      await assert.rejects(thread.startCpuProfile(), { code: 'ERR_GREEN_THREAD_QUEUE_FULL' });
      await Promise.all(handles.map((handle) => handle[Symbol.asyncDispose]()));
      readProfile(await (await thread.startCpuProfile()).stop());
    });
  });

  describe('getHeapSnapshot()', () => {
    it("lists a guest's objects, idle or spinning, under ids that last", async () => {
      const thread = await started('alpha');
      const idle = await readSnapshot(await thread.getHeapSnapshot());
      const spinning = await readSnapshot(await (await setSpinning(thread)).getHeapSnapshot());
      assert.equal(idle.ids('alphaItem').length, 100);
      assert.deepEqual(spinning.ids('alphaItem').sort(), idle.ids('alphaItem').sort());
      assert.ok(idle.strings.some((string) => /^alpha é€". 99$/s.test(string)));
    });

    it('takes the options of a Worker, and no others', async () => {
      const thread = spawn('globalThis.kept = { figure: Number("1234567" + "89") }');
      await thread.evaluate('0');
      const hasFigure = async (options) => (await readSnapshot(await thread.getHeapSnapshot(options))).strings.includes('123456789');
      assert.deepEqual([await hasFigure(), await hasFigure({ exposeNumericValues: true, exposeInternals: true })], [false, true]);
      await assert.rejects(thread.getHeapSnapshot({ exposeInternal: true }), { code: 'ERR_INVALID_ARG_VALUE' });
      await assert.rejects(thread.getHeapSnapshot({ exposeInternals: 1 }), { code: 'ERR_INVALID_ARG_TYPE' });
    });

    it('sends little that is not read, and the guest goes on meanwhile', async () => {
      const thread = await started('alpha', {}, 5000);
      const stream = await thread.getHeapSnapshot();
      for (let i = 0; i < 20; i++) await Promise.all([thread.evaluate('0'), thread.getHeapStatistics()]);
      assert.ok(stream.readableLength <= 512 * 1024, `${stream.readableLength}`);
      assert.equal((await readSnapshot(stream)).ids('alphaItem').length, 5000);
    });

    it('counts against no limit', async () => {
      const resourceLimits = { maxMemoryMb: 12, maxQueuedMb: 0.01, maxTaskCpuTimeMs: 150, maxCpuTimeMs: 150 };
      const thread = spawn('globalThis.items = new Array(150000).fill({}); function wait(fn) { fn(); return 7; }', { resourceLimits });
      await thread.evaluate('0');
      let snapshot;
      // The guest is in the midst of a task, and waits for the host.
      const result = await thread.call('wait', [sync(async () => void (snapshot = await text(await thread.getHeapSnapshot())))]);
      assert.equal(result, 7);
      assert.ok(snapshot.endsWith('}'));
      assert.equal(await thread.evaluate('items.length'), 150000);
    });

    it('fails the stream if the guest ends, and only warns if nobody listens', async () => {
      const thread = await started('alpha', {}, 5000);
      const [read, piped, dropped] = await Promise.all([0, 1, 2].map(() => thread.getHeapSnapshot()));
      dropped.destroy();
      read.on('error', () => {});
      piped.pipe(new Writable({ write() {} }));
      const listeners = process.listeners('warning');
      process.removeAllListeners('warning');
      try {
        const [[warning]] = await Promise.all([once(process, 'warning'), thread.terminate()]);
        assert.equal(warning.cause.code, EXITED.code);
      } finally {
        for (const listener of listeners) process.on('warning', listener);
      }
      await assert.rejects(text(read), EXITED);
    });
  });

  it('gives the statistics of a spinning guest', async () => {
    const thread = await started('alpha', { resourceLimits: { maxMemoryMb: 64 } });
    const before = await thread.getHeapStatistics();
    await thread.evaluate('globalThis.large = new Array(2e6).fill(0.5), 0');
    const after = await (await setSpinning(thread)).getHeapStatistics();
    assert.deepEqual(Object.keys(after), Object.keys(v8.getHeapStatistics()).slice(0, 14));
    assert.ok(after.used_heap_size > before.used_heap_size + 12e6);
    assert.ok(after.heap_size_limit > 64 * 2 ** 20 && after.heap_size_limit < 128 * 2 ** 20);
    assert.equal(after.does_zap_garbage, false);
  });

  it('rejects what a guest leaves unanswered, and does not abandon it', async () => {
    const thread = await setSpinning(await started('alpha', {}, 20000));
    const ask = () => [thread.getHeapSnapshot().then(text), thread.getHeapStatistics(), thread.startCpuProfile()];
    const rejections = ask().map((promise) => assert.rejects(promise, EXITED));
    await thread.terminate();
    await Promise.all([...rejections, ...ask().map((promise) => assert.rejects(promise, EXITED))]);
  });

  it('keeps the process alive only while an answer is awaited', async () => {
    const { stdout } = await runChild(async ({ GreenThread }) => {
      const thread = new GreenThread('').unref();
      await thread.startCpuProfile();
      await thread.getHeapSnapshot();
      const snapshot = await require('node:stream/consumers').json(await thread.getHeapSnapshot());
      console.log(snapshot.nodes.length > 0, (await thread.getHeapStatistics()).used_heap_size > 0);
    });
    assert.equal(stdout.trim(), 'true true');
  });

  describe('in a shared isolate', () => {
    it("shows a guest none of its neighbour's data, though that spins", async () => {
      const isolation = new SharedIsolate();
      const [alpha, beta] = await Promise.all(['alpha', 'beta'].map((name) => started(name, { isolation })));
      const hide = (name) => `globalThis.map = new WeakMap([[Symbol.iterator, ['${name}', 'hidden'].join()]]); Symbol.for('${name}' + 'Key'); 0`;
      await Promise.all([alpha.evaluate(hide('alpha')), beta.evaluate(hide('beta'))]);
      await setSpinning(beta);
      for (const [thread, own, other] of [[alpha, 'alpha', 'beta'], [beta, 'beta', 'alpha']]) {
        const { strings, ids } = await readSnapshot(await thread.getHeapSnapshot());
        assert.equal(ids(`${own}Item`).length, 100);
        assert.ok(strings.includes(`${own},hidden`));
        assert.deepEqual(strings.filter((string) => string.includes(other)), []);
      }
      const handle = await alpha.startCpuProfile();
      await profileUntilSeen(beta, 'spin', () => sleep(20));
      const { nodes } = readProfile(await handle.stop());
      assert.deepEqual(nodes.map((node) => node.callFrame.functionName), ['(root)', '(idle)']);
    });

    it('shows what only a module holds', async () => {
      const source = 'class Held {} const held = [new Held(), new Held()]; export const count = () => held.length;';
      const thread = spawn(source, { type: 'module', isolation: new SharedIsolate() });
      await thread.exports;
      assert.equal((await readSnapshot(await thread.getHeapSnapshot())).ids('Held').length, 2);
    });

    it('answers for a guest that a spinning neighbour has kept from starting', async () => {
      const isolation = new SharedIsolate();
      const beta = await setSpinning(await started('beta', { isolation }));
      const alpha = spawn(sourceOf('alpha'), { isolation });
      const { strings } = await readSnapshot(await alpha.getHeapSnapshot());
      assert.deepEqual(strings.filter((string) => string.includes('beta')), []);
      const profile = profileUntilSeen(alpha, 'alphaWork', () => alpha.call('alphaWork', [1e7]));
      await beta.terminate();
      await profile;
    });
  });
});
