'use strict';
// The life cycle of tenants. listener.test.js has what a client sees.
const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { join, posix, win32 } = require('node:path');
const fc = require('fast-check');
const { SharedIsolate, Template, Tenants, packages } = require('../..');
const { resultOfChild } = require('../support/child');
const { coded, rejection, sleep, until } = require('../support/events');
const { makeFolder } = require('../support/folder');
const { skipOn } = require('../support/spawn');
const { makeTenants } = require('../support/tenants');

const COUNTER = `
  let count = 0;
  export const next = () => ++count;
  export const wait = () => env.wait();
  export const work = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ); };
  export const spin = () => { for (;;); };
  export const quit = () => close();
  export default { fetch: () => new Response(String(++count)) };`;

/** What guests wait for in `env.wait()`. */
function makeGate() {
  const gate = { waiting: 0 };
  const opened = new Promise((resolve) => (gate.open = resolve));
  gate.env = { wait: () => (gate.waiting++, opened) };
  return gate;
}

const stops = (seen) => seen.stop.map(({ id, reason }) => `${id} ${reason}`);

describe('Tenants', () => {
  describe('loading', () => {
    it('takes a source, a file or a template', async () => {
      const source = 'export const who = () => env.name';
      const folder = makeFolder({ 'index.mjs': 'export { who } from "./who.mjs"', 'who.mjs': source });
      const template = await Template.create(source, { type: 'module' });
      const { tenants } = makeTenants({
        source: { source },
        script: { source: 'var who = () => env.name', type: 'script', env: { name: 'script' } },
        file: { file: join(folder, 'index.mjs'), env: { name: 'file' } },
        template: { template, env: { name: 'template' } },
      }, { env: { name: 'default' } });
      const names = await Promise.all(['source', 'script', 'file', 'template'].map((id) => tenants.call(id, 'who')));
      assert.deepEqual(names, ['default', 'script', 'file', 'template']);
      await template.close();
    });

    it('loads once for many first requests, and serves them in order', async () => {
      const { tenants, loads, seen } = makeTenants(() => sleep(5, COUNTER));
      const counts = await Promise.all(Array.from({ length: 50 }, () => tenants.call('a', 'next')));
      assert.deepEqual(counts, Array.from({ length: 50 }, (_, i) => i + 1));
      assert.deepEqual([loads, seen.start.map(({ id }) => id)], [['a'], ['a']]);
    });

    it('knows no tenant for which load gives nothing or a missing file, and keeps nothing of it', async () => {
      const folder = makeFolder({ plain: '' });
      const { tenants } = makeTenants({ nil: null, gone: { file: join(folder, 'gone/index.mjs') }, plain: { file: join(folder, 'plain/index.mjs') } });
      for (const id of ['absent', 'nil', 'gone', 'plain']) {
        for (let i = 0; i < 5; i++) await assert.rejects(tenants.call(id, 'next'), coded('NO_SUCH_TENANT'));
        assert.equal(tenants.usage(id), undefined);
      }
    });

    it('asks load about no id that could leave a folder, as a path or as a URL', async () => {
      const { tenants, loads } = makeTenants({});
      const pieces = fc.constantFrom('a', 'é', '.', '..', '/', '\\', '%2e', '%2f', ':', 'file:', ' ', '\t', '\n', '\0', '?', '#', '@s/', '-');
      await fc.assert(fc.asyncProperty(fc.array(pieces, { maxLength: 5 }), (parts) =>
        assert.rejects(tenants.call(parts.join(''), 'next'), coded('NO_SUCH_TENANT'))), { numRuns: 1000 });
      assert.ok(loads.length > 10);
      for (const id of loads) {
        for (const paths of [posix, win32]) assert.match(paths.join('/srv', id, 'index.mjs').replaceAll('\\', '/'), /^\/srv\/(@s\/)?[^/.][^/]*\/index\.mjs$/);
        assert.equal(decodeURI(new URL(`./${id}/index.mjs`, 'file:///srv/').pathname), `/srv/${id}/index.mjs`);
      }
      const usual = ['shop', 'shop.example.com', 'localhost:8080', '@acme/plugin', 'Büro 2', '42', '__proto__', 'a'.repeat(255)];
      loads.length = 0;
      for (const id of [...usual, 'a'.repeat(256)]) await rejection(tenants.call(id, 'next'));
      assert.deepEqual(loads, usual);
    });

    it('refuses bad options at once, and a bad description as the tenant starts', async () => {
      const load = () => {};
      assert.throws(() => new Tenants(), { code: 'ERR_INVALID_ARG_TYPE' });
      assert.throws(() => new Tenants({ load, maxRuning: 1 }), /"maxRunning"/);
      assert.throws(() => new Tenants({ load, maxInFlight: 1.5 }), { code: 'ERR_OUT_OF_RANGE' });
      assert.throws(() => new Tenants({ load, callLimits: { timeoutMs: -1 } }), { code: 'ERR_OUT_OF_RANGE' });
      assert.throws(() => new Tenants({ load, ...packages({ root: makeFolder({}) }) }), /Spread packages/);
      const { tenants } = makeTenants({ none: {}, two: { source: '', file: '' }, typo: { source: '', maxInflight: 1 }, fake: { template: {} } });
      for (const id of ['none', 'two']) await assert.rejects(tenants.call(id, 'f'), { code: 'ERR_INVALID_RETURN_VALUE' });
      await assert.rejects(tenants.call('typo', 'f'), /"maxInFlight"/);
      await assert.rejects(tenants.call('fake', 'f'), /a Template/);
      for (const act of [() => tenants.call(1, 'f'), () => tenants.call('a', 'f', 1), () => tenants.fetch('a', 1), () => tenants.listener()]) {
        assert.throws(act, { code: 'ERR_INVALID_ARG_TYPE' });
      }
    });

    it('ends a start that takes too long, in load or in the guest', async () => {
      const { tenants } = makeTenants({ load: new Promise(() => {}), spin: 'for (;;);', wait: 'await new Promise(() => {})' }, { startTimeoutMs: 100 });
      await Promise.all(['load', 'spin', 'wait'].map((id) => assert.rejects(tenants.call(id, 'f'), { ...coded('TIMEOUT'), message: /startTimeoutMs/ })));
      await tenants.close({ timeoutMs: Infinity });
    });

    it('lets a caller stop waiting for a start, which goes on', async () => {
      const gate = makeGate();
      const { tenants, loads } = makeTenants(() => gate.env.wait().then(() => COUNTER));
      const controller = new AbortController();
      const aborted = [tenants.call('a', 'next', [], { signal: controller.signal }), tenants.fetch('a', new Request('http://a/', { signal: controller.signal }))];
      controller.abort();
      await Promise.all(aborted.map((each) => assert.rejects(each, { name: 'AbortError' })));
      await assert.rejects(tenants.call('a', 'next', [], { timeoutMs: 1 }), coded('TIMEOUT'));
      gate.open();
      assert.deepEqual([await tenants.call('a', 'next'), loads, tenants.usage('a').inFlight], [1, ['a'], 0]);
    });

    it("runs load and the top level in no caller's async context, and each call in its own", async () => {
      const storage = new AsyncLocalStorage();
      const stores = [];
      const note = () => void stores.push(storage.getStore());
      const { tenants } = makeTenants(() => (note(), 'await env.note(); export const f = () => env.note()'), { env: { note } });
      await Promise.all([1, 2].map((user) => storage.run(user, () => tenants.call('a', 'f'))));
      assert.deepEqual(stores, [undefined, undefined, 1, 2]);
    });

    it('backs off from a tenant that keeps failing to start, until a reload or the time is up', async () => {
      const sources = { a: 'export default {', b: 'throw new RangeError()' };
      const { tenants, loads } = makeTenants(sources);
      for (const [id, name] of [['a', 'SyntaxError'], ['b', 'RangeError']]) {
        for (let i = 0; i < 3; i++) await assert.rejects(tenants.call(id, 'next'), { name });
        await assert.rejects(tenants.call(id, 'next'), coded('BACKING_OFF'));
      }
      assert.equal(loads.length, 6);
      sources.a = sources.b = COUNTER;
      await tenants.reload('b');
      assert.equal(await tenants.call('b', 'next'), 1);
      await until(() => tenants.call('a', 'next').catch((error) => assert.equal(error.code, 'ERR_GREEN_THREAD_BACKING_OFF')));
    });

    it('keeps its memory, and its tenants, under a flood of unknown ids', async () => {
      const { grownMb, count, calls } = await resultOfChild(async ({ Tenants: Class }) => {
        function load(id) {
          if (id.startsWith('throws')) throw new Error('The database is away');
          return id.startsWith('real') ? { source: 'let n = 0; export const next = () => ++n' } : undefined;
        }
        const tenants = new Class({ load, maxRunning: 1 });
        for (const id of ['real-stopped', 'real']) await tenants.call(id, 'next');
        const heap = () => (globalThis.gc(), process.memoryUsage().heapUsed);
        const before = heap();
        for (let i = 0; i < 24_000; i++) {
          const host = `${i % 3 ? 'throws' : 'unknown'}-tenant-${i}.${'x'.repeat(4000)}`;
          await tenants.call(host.split('.')[0], 'next').catch(() => {});
        }
        const result = { grownMb: (heap() - before) / 2 ** 20, count: await tenants.call('real', 'next'), calls: tenants.usage('real-stopped').calls };
        await tenants.close();
        return result;
      }, { flags: ['--expose-gc'] });
      assert.deepEqual([count, calls], [2, 1]);
      assert.ok(grownMb < 6, `${grownMb} MB`);
    });

    it('has a bound on starts at once', async () => {
      const { tenants, loads } = makeTenants(() => new Promise(() => {}));
      const waiting = Array.from({ length: 1024 }, (_, i) => rejection(tenants.call(`t${i}`, 'f')));
      await assert.rejects(tenants.call('more', 'f'), coded('CAPACITY'));
      await tenants.close({ timeoutMs: 0 });
      assert.deepEqual([loads.length, (await waiting[0]).code], [1024, 'ERR_GREEN_THREAD_CLOSING']);
    });
  });

  describe('call and fetch', () => {
    it('send the arguments as they were, though the tenant starts later', async () => {
      const { tenants } = makeTenants({ a: 'export const echo = (value) => value' });
      const make = () => {
        const value = { list: [{ n: 1 }], map: new Map([[1, {}]]), set: new Set([1]), date: new Date(0), ...JSON.parse('{"__proto__":1}') };
        return Object.assign(value, { self: value });
      };
      const value = make();
      const result = tenants.call('a', 'echo', [value]);
      value.list[0].n = value.map.get(1).n = value.more = value.date.setTime(2);
      value.set.clear();
      assert.deepEqual(await result, make());
    });

    it("reach a default export's handlers with env and ctx, and named exports without", async () => {
      const { tenants } = makeTenants({
        a: `export const both = (...args) => args;
            class App { name = 'app'; both() {} scheduled(event, env, ctx) { return [this.name, event, env.region, typeof ctx.waitUntil]; } }
            export default new App();`,
      }, { env: { region: 'eu' } });
      assert.deepEqual(await tenants.call('a', 'scheduled', [{ cron: '* * * * *' }]), ['app', { cron: '* * * * *' }, 'eu', 'function']);
      assert.deepEqual(await tenants.call('a', 'scheduled'), ['app', undefined, 'eu', 'function']);
      assert.deepEqual(await tenants.call('a', 'both', [1]), [1]);
      await assert.rejects(tenants.call('a', 'scheduled', [1, { key: Symbol() }]), { name: 'DataCloneError', message: /args\[1\]\.key/ });
      for (const name of ['queue', 'name', 'toString', 'constructor']) await assert.rejects(tenants.call('a', name), coded('RPC_UNKNOWN_EXPORT'));
    });

    it("answer ahead of a handler's waitUntil, which stays in flight under the call's limits", async () => {
      const gate = makeGate();
      const source = `export default { scheduled(event, env, ctx) {
        ctx.waitUntil(env.wait().then(() => { while (event === 'spin'); }));
        if (event === 'throw') throw new RangeError();
        return event;
      } }`;
      const { tenants, seen } = makeTenants(() => source, { env: gate.env });
      assert.equal(await tenants.call('a', 'scheduled', ['spin'], { maxCpuTimeMs: 100 }), 'spin');
      await assert.rejects(tenants.call('b', 'scheduled', ['throw']), RangeError);
      assert.deepEqual([tenants.usage('a').inFlight, tenants.usage('b').inFlight], [1, 1]);
      gate.open();
      await tenants.close();
      assert.deepEqual(seen.failure.map(({ id, error, status }) => [id, error.code, status]), [['b', undefined, 500], ['a', 'ERR_GREEN_THREAD_CPU_LIMIT', undefined]]);
    });

    it("refuse a handler's early result that would keep its caller waiting past the deadline", async () => {
      const { tenants } = makeTenants({
        a: `export default { scheduled(event, env, ctx) {
          ctx.waitUntil(new Promise((resolve) => setTimeout(resolve, 1)));
          let reads = 0;
          return { get then() { return reads++ ? () => {} : undefined; } };
        } }`,
      }, { stubs: 'deep' });
      await assert.rejects(tenants.call('a', 'scheduled'), { name: 'DataCloneError', message: /then\(\)/ });
    });

    it('keep nothing in flight, and report their usage once, if they fail before they are sent', async () => {
      const { tenants, seen } = makeTenants({ a: COUNTER });
      const usages = [];
      const options = { onusage: (usage) => usages.push(usage) };
      const request = new Request('http://a/', { method: 'POST', body: 'once' });
      const [first, second] = await Promise.allSettled([tenants.fetch('a', request, options), tenants.fetch('a', request, options)]);
      assert.deepEqual([first.status, second.status, usages.length], ['fulfilled', 'rejected', 2]);
      seen.start[0].thread.close();
      await assert.rejects(tenants.call('a', 'next', [], options), coded('CLOSING'));
      await until(() => seen.stop.length === 1);
      assert.deepEqual([tenants.usage('a').inFlight, usages.length], [0, 3]);
    });

    it('count a fetch as in flight until its body ends, however that is', async () => {
      const source = `export default { fetch({ url }) {
        if (url.endsWith('/throw')) throw new RangeError();
        return new Response(new ReadableStream({ pull: (body) => body.enqueue(new Uint8Array(9999)) }), { status: 201 });
      } }`;
      const { tenants, seen } = makeTenants({ a: source });
      const usages = [];
      const response = await tenants.fetch('a', 'http://a/', { onusage: (usage) => usages.push(usage) });
      assert.deepEqual([response.status, tenants.usage('a').inFlight, seen.request], [201, 1, []]);
      await response.body.cancel();
      await until(() => tenants.usage('a').inFlight === 0);
      await assert.rejects(tenants.fetch('a', 'http://a/throw'), RangeError);
      await assert.rejects(tenants.fetch('a', new Request('http://a/', { signal: AbortSignal.abort() })), { name: 'AbortError' });
      await assert.rejects(tenants.fetch('a', 'http://a/', { signal: AbortSignal.abort() }), { name: 'AbortError' });
      await until(() => tenants.usage('a').inFlight === 0);
      assert.deepEqual([seen.request.map(({ status }) => status), seen.failure.length, usages.length], [[201, 500, 499, 499], 1, 1]);
    });
  });

  describe('limits', () => {
    const ALLOCATE = 'export const allocate = (mb) => new ArrayBuffer(mb * 2 ** 20).byteLength > 0; export const spin = () => { for (;;); }';

    it('are safe with no options', async function () {
      skipOn(this, 'shared-isolate');
      const { tenants, seen } = makeTenants({ a: `${ALLOCATE}; setTimeout(() => { throw new URIError(); });` }, { resourceLimits: { maxQueuedMb: 8 } });
      assert.equal(await tenants.call('a', 'allocate', [64]), true);
      await assert.rejects(tenants.call('a', 'allocate', [200]), RangeError);
      await assert.rejects(tenants.call('a', 'spin'), coded('CPU_LIMIT'));
      assert.deepEqual([seen.stop, seen.failure.filter(({ status }) => !status).map(({ error }) => error.name)], [[], ['URIError']]);
    });

    it("are the tenant's own, else the defaults, else its template's, one by one", async function () {
      skipOn(this, 'shared-isolate');
      const template = await Template.create(ALLOCATE, { type: 'module', resourceLimits: { maxMemoryMb: 32 }, callLimits: { timeoutMs: 1 } });
      const { tenants } = makeTenants({
        large: { source: ALLOCATE, resourceLimits: { maxMemoryMb: 400 }, callLimits: { maxCpuTimeMs: undefined } },
        generation: { source: ALLOCATE, resourceLimits: { maxOldGenerationSizeMb: 300 } },
        shared: { source: ALLOCATE, isolation: new SharedIsolate() },
        template: { template },
      }, { callLimits: { maxCpuTimeMs: 100, timeoutMs: 800 } });
      for (const id of ['large', 'generation', 'shared', 'template']) await tenants.reload(id);
      for (const id of ['large', 'generation', 'shared']) assert.equal(await tenants.call(id, 'allocate', [200], { timeoutMs: 0 }), true);
      await assert.rejects(tenants.call('template', 'allocate', [64]), RangeError);
      await assert.rejects(tenants.call('large', 'spin', [], { timeoutMs: 0 }), coded('CPU_LIMIT'));
      assert.ok(tenants.usage('large').cpuTimeMs < 900);
      await template.close();
    });

    it("refuse what is past a tenant's maxInFlight, as it starts and as it runs", async () => {
      const gate = makeGate();
      const { tenants } = makeTenants({ a: COUNTER, b: { source: COUNTER, maxInFlight: 1 } }, { env: gate.env, maxInFlight: 2 });
      const held = ['a', 'a', 'b'].map((id) => tenants.call(id, 'wait'));
      await Promise.all(['a', 'b'].map((id) => assert.rejects(tenants.call(id, 'next'), coded('QUEUE_FULL'))));
      await until(() => gate.waiting === 3);
      await assert.rejects(tenants.call('a', 'next'), coded('QUEUE_FULL'));
      gate.open();
      await Promise.all(held);
      assert.equal(await tenants.call('a', 'next'), 1);
    });

    it('evict the least recently used idle tenant past maxRunning, and none for an unknown id', async () => {
      const gate = makeGate();
      const { tenants, seen } = makeTenants((id) => (id.length === 1 ? COUNTER : undefined), { env: gate.env, maxRunning: 3 });
      const held = [tenants.call('a', 'wait')];
      for (const id of ['b', 'c', 'b', 'unknown', 'd']) await tenants.call(id, 'next').catch(() => {});
      assert.deepEqual([...'abcd'].map((id) => tenants.usage(id).running), [true, true, false, true]);
      held.push(tenants.call('b', 'wait'), tenants.call('d', 'wait'));
      await assert.rejects(tenants.call('e', 'next'), coded('CAPACITY'));
      gate.open();
      await Promise.all(held);
      await until(() => seen.stop.length > 0);
      assert.deepEqual(stops(seen), ['c capacity']);
    });

    it('stop an idle tenant after idleMs, though it has an interval, and cut no call off', async () => {
      const gate = makeGate();
      const sources = { busy: COUNTER, stub: `${COUNTER}; export const lend = () => wait`, idle: `${COUNTER}; setInterval(() => {}, 50)` };
      const { tenants, seen } = makeTenants(sources, { env: gate.env, idleMs: 20 });
      const held = [tenants.call('busy', 'wait'), (await tenants.call('stub', 'lend'))()];
      await tenants.call('idle', 'next');
      await until(() => seen.stop.length > 0);
      assert.deepEqual([stops(seen), await tenants.call('idle', 'next')], [['idle idle'], 1]);
      gate.open('done');
      assert.deepEqual(await Promise.all(held), ['done', 'done']);
      await until(() => stops(seen).includes('busy idle'));
    });

    it('move a tenant that keeps costing an isolate to a helper process, or else back off', async function () {
      this.timeout(60_000);
      const outcome = await resultOfChild(async ({ Tenants: Class, setUnresponsiveTimeouts, stats }) => {
        setUnresponsiveTimeouts({ gracePeriodMs: 20 });
        const source = 'export const hang = () => Array.prototype.includes.call({ length: 2 ** 50 }, 1), one = () => 1';
        const tenants = new Class({ load: (id) => ({ source, isolation: id === 'pinned' ? 'isolate' : undefined }) });
        const places = { free: [], pinned: [] };
        tenants.on('start', ({ id, thread }) => places[id].push(thread.isolation)).on('failure', () => {});
        const last = [];
        for (const id of ['free', 'pinned']) {
          for (let i = 0; i < 3; i++) {
            const stopped = require('node:events').once(tenants, 'stop');
            await tenants.call(id, 'hang', [], { maxCpuTimeMs: 20 }).catch(() => {});
            await stopped;
          }
          last.push(await tenants.call(id, 'one').catch((error) => error.code));
        }
        await tenants.close();
        return { places, last, abandoned: stats().abandonedIsolates };
      }, { flags: ['--no-warnings'] });
      assert.deepEqual(outcome, {
        places: { free: ['isolate', 'isolate', 'process', 'process'], pinned: ['isolate', 'isolate', 'isolate'] },
        last: [1, 'ERR_GREEN_THREAD_BACKING_OFF'],
        abandoned: 5,
      });
    });
  });

  describe('reload', () => {
    const version = (name, top = '') => `${top}; export const version = () => '${name}', wait = () => env.wait().then(version)`;

    it('switches once the new code is ready, and lets the old finish', async () => {
      const [calls, top] = [makeGate(), makeGate()];
      const sources = { a: version('old') };
      const { tenants, seen } = makeTenants(sources, { env: { ...calls.env, top: top.env.wait }, maxRunning: 1 });
      const held = tenants.call('a', 'wait');
      sources.a = version('new', 'await env.top()');
      await until(() => calls.waiting);
      const reloaded = tenants.reload('a');
      await until(() => top.waiting);
      assert.equal(await tenants.call('a', 'version'), 'old');
      top.open();
      await reloaded;
      assert.deepEqual([await tenants.call('a', 'version'), seen.stop], ['new', []]);
      calls.open();
      assert.equal(await held, 'old');
      await until(() => seen.stop.length);
      assert.deepEqual(stops(seen), ['a reload']);
    });

    it('rejects if the new code fails, and the old stays', async () => {
      const sources = { a: COUNTER };
      const { tenants, seen } = makeTenants(sources);
      await tenants.call('a', 'next');
      for (const [source, error] of [['(', SyntaxError], ['await 0; throw new URIError()', URIError], ['close()', coded('EXITED')], [undefined, coded('NO_SUCH_TENANT')]]) {
        sources.a = source;
        await assert.rejects(tenants.reload('a'), error);
      }
      assert.deepEqual([await tenants.call('a', 'next'), seen.start.length, seen.stop], [2, 1, []]);
    });

    it('ends with the code that was asked for last, whichever is ready first', async () => {
      const gate = makeGate();
      const sources = { a: version('slow', 'await env.wait()') };
      const { tenants, seen } = makeTenants(sources, { env: gate.env });
      const [first, reloaded] = [tenants.call('a', 'version'), tenants.reload('a')];
      sources.a = version('last');
      await tenants.reload('a');
      gate.open();
      await reloaded;
      assert.deepEqual([await first, await tenants.call('a', 'version')], ['slow', 'last']);
      await until(() => seen.stop.length === 2);
    });
  });

  describe('evict, usage and close', () => {
    it('evict lets requests finish, also those that wait for a start, and the next loads afresh', async () => {
      const gate = makeGate();
      const { tenants, seen } = makeTenants({ a: COUNTER }, { env: gate.env });
      const held = tenants.call('a', 'wait');
      const evicted = tenants.evict('a');
      assert.equal(await tenants.call('a', 'next'), 1);
      gate.open('done');
      await evicted;
      assert.deepEqual([await held, stops(seen), await tenants.call('a', 'next')], ['done', ['a evict'], 2]);
      await tenants.evict('absent');
    });

    it('evict cuts requests off after timeoutMs', async () => {
      const gate = makeGate();
      const { tenants } = makeTenants({ a: COUNTER }, { env: gate.env });
      const held = rejection(tenants.call('a', 'wait'));
      await until(() => gate.waiting);
      await tenants.evict('a', { timeoutMs: 5 });
      assert.equal((await held).code, 'ERR_GREEN_THREAD_EXITED');
    });

    it('usage adds up over evictions and exits', async () => {
      const { tenants, seen } = makeTenants({ a: COUNTER });
      await tenants.call('a', 'work', [10]);
      await tenants.evict('a');
      await tenants.call('a', 'quit').catch(() => {});
      await until(() => seen.stop.length === 2);
      const { cpuTimeMs, memoryBytes, running } = tenants.usage('a');
      assert.deepEqual([cpuTimeMs, memoryBytes, running], [seen.stop[0].usage.cpuTimeMs + seen.stop[1].usage.cpuTimeMs, 0, false]);
      assert.equal(await (await tenants.fetch('a', 'http://a/')).text(), '1');
      const later = tenants.usage('a');
      assert.ok(cpuTimeMs > 0 && later.cpuTimeMs >= cpuTimeMs);
      assert.deepEqual([later.starts, later.calls, later.requests, later.running, stops(seen)], [3, 2, 1, true, ['a evict', 'a exit']]);
    });

    it('close finishes what was asked before it, and refuses the rest', async () => {
      const { tenants, seen } = makeTenants({ running: COUNTER, starting: COUNTER });
      await tenants.call('running', 'next');
      const asked = ['running', 'starting'].map((id) => tenants.call(id, 'next'));
      const closed = tenants.close();
      await Promise.all([tenants.call('running', 'next'), tenants.reload('running')].map((late) => assert.rejects(late, coded('CLOSING'))));
      await closed;
      assert.deepEqual([await Promise.all(asked), stops(seen).sort()], [[2, 1], ['running close', 'starting close']]);
    });

    it('lose no call and leave no guest, in any order of calls, reloads and evictions', async () => {
      const step = fc.tuple(fc.constantFrom('call', 'call', 'reload', 'evict', 'pause'), fc.constantFrom('a', 'b'));
      await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 8 }), async (steps) => {
        const { tenants, seen } = makeTenants(() => COUNTER, { maxRunning: 2, idleMs: 1 });
        const pending = [];
        for (const [act, id] of steps) {
          if (act === 'pause') await Promise.race([sleep(3), ...pending.slice(-1)]);
          else pending.push(act === 'call' ? tenants.call(id, 'next') : tenants[act](id));
        }
        await Promise.all([...pending, tenants.close()]);
        assert.deepEqual([seen.failure, seen.start.filter(({ thread }) => thread.exitCode === undefined)], [[], []]);
      }), { numRuns: process.env.GREEN_THREADS_TEST_ISOLATION === 'process' ? 3 : 15 });
    });

    it("survive a listener that throws, and warn of failures that nobody hears of", async () => {
      const outcome = await resultOfChild(async ({ Tenants: Class }) => {
        const tenants = new Class({ load: () => ({ source: 'export const f = () => 1; for (const n of [1, 2]) setTimeout(() => { throw `a\\n\\x1b${n}`; })' }) });
        const [uncaught, warnings] = [[], []];
        process.on('uncaughtException', (error) => uncaught.push(error.message)).on('warning', ({ message }) => warnings.push(message));
        tenants.on('start', () => { throw new Error('listener'); });
        const result = await tenants.call('a', 'f');
        await tenants.close();
        return { result, uncaught, warnings, failures: tenants.usage('a').failures };
      }, { flags: ['--no-warnings'] });
      const warnings = ["The tenant 'a' failed, with no 'failure' listener: a\n   1"];
      assert.deepEqual(outcome, { result: 1, uncaught: ['listener'], warnings, failures: 2 });
    });
  });
});
