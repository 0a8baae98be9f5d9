'use strict';
// What holds whichever way a template's guests start.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const path = require('node:path');
const { SharedIsolate, SharedProcess, Template } = require('../..');
const { makeFolder } = require('../support/folder');
const { skipOn, spawn } = require('../support/spawn');
const { canSnapshot, closeTemplates, createTemplate, templateFromFile } = require('../support/templates');

const MODULE = { type: 'module', filename: '/app/main.mjs' };

describe('making a template', () => {
  afterEach(closeTemplates);

  it("rejects as the source's own error", async () => {
    await assert.rejects(createTemplate('\nthrow new RangeError("no")', { filename: 'a.js' }), (error) => error instanceof RangeError && /a\.js:2/.test(error.stack));
    await assert.rejects(createTemplate('await null; throw new TypeError("late")', MODULE), { name: 'TypeError', message: 'late' });
    await assert.rejects(createTemplate('let let'), { name: 'SyntaxError' });
    await assert.rejects(createTemplate('import "./absent.mjs"', MODULE), { code: 'ERR_MODULE_NOT_FOUND' });
    await assert.rejects(createTemplate('close()'), { code: 'ERR_GREEN_THREAD_EXITED' });
  });

  for (const [source, message] of [
    ['setTimeout(() => {}, 1e6)', /timer/],
    ['setInterval(() => {}, 0)', /timer/],
    ['(function again() { setTimeout(again) })()', /timer/],
    ['globalThis.pair = new MessageChannel()', /MessagePort/],
    ['new MessageChannel().port1.onmessage = () => {}', /MessagePort/],
    ['await new Promise(() => {})', /nothing can settle/],
  ]) {
    it(`is not idle after ${source}`, () => assert.rejects(createTemplate(source, MODULE), { code: 'ERR_GREEN_THREAD_TEMPLATE_NOT_IDLE', message }));
  }

  it('is idle once its timers are cleared and its ports closed', async () => {
    const template = await createTemplate(`
      clearInterval(setInterval(() => {}, 1000));
      const { port1, port2 } = new MessageChannel();
      port1.postMessage(7);
      globalThis.got = (await new Promise((resolve) => (port2.onmessage = resolve))).data;
      port1.close();`, MODULE);
    assert.equal(await template.evaluate('got'), 7);
  });

  it('cannot fetch', async () => {
    const fetch = () => assert.fail('The host was asked');
    const template = await createTemplate('export const early = await fetch("https://a.example/").catch((error) => `${error.cause ?? error}`);', { ...MODULE, fetch });
    assert.match((await template.start().exports).early, /top level of a template/);
  });

  it('cannot fetch in a replay, whatever it asks for', async () => {
    const fetch = () => new Response('');
    const template = await createTemplate('globalThis.early = await fetch(`https://a.example/${Math.random()}`).catch(({ code }) => code);', { ...MODULE, fetch });
    assert.equal(await template.evaluate('early'), 'ERR_ACCESS_DENIED');
  });

  it('runs under the limits', async () => {
    await assert.rejects(createTemplate('for (;;);', { resourceLimits: { maxCpuTimeMs: 30 } }), { code: 'ERR_GREEN_THREAD_CPU_LIMIT' });
    const hoard = 'for (const all = []; ; ) all.push(new Array(1e4).fill(0.5))';
    await assert.rejects(createTemplate(hoard, { resourceLimits: { maxMemoryMb: 16 } }), { code: 'ERR_GREEN_THREAD_OUT_OF_MEMORY' });
  });

  it('checks its arguments', async () => {
    await assert.rejects(Template.create(1), { code: 'ERR_INVALID_ARG_TYPE' });
    await assert.rejects(Template.create('', { timeout: 1 }), { code: 'ERR_INVALID_ARG_VALUE' });
    assert.throws(() => new Template(''), { code: 'ERR_ILLEGAL_CONSTRUCTOR' });
    const template = await createTemplate('');
    assert.throws(() => template.start({ type: 'module' }), { code: 'ERR_INVALID_ARG_VALUE' });
    assert.throws(() => template.start({ resourceLimits: { memory: 1 } }), { code: 'ERR_INVALID_ARG_VALUE' });
    assert.throws(() => template.setWarmPoolSize(-1), { code: 'ERR_OUT_OF_RANGE' });
    await assert.rejects(template.call('f', [], { bindings: {} }), { code: 'ERR_INVALID_ARG_VALUE' });
  });
});

for (const mode of ['snapshot', 'replay']) {
  describe(`a template, by ${mode}`, () => {
    const tail = mode === 'replay' ? '\n;Math.random();' : '';
    async function create(source, options) {
      const template = await createTemplate(source + tail, options);
      assert.equal(template.mode, mode, template.replayReason);
      assert.equal(typeof template.replayReason, mode === 'replay' ? 'string' : 'undefined');
      return template;
    }

    before(function () {
      if (mode === 'snapshot' && !canSnapshot) this.skip();
    });
    afterEach(closeTemplates);

    it('gives each guest the state that the source left, and shares none', async () => {
      const template = await create('let n = 10; const bytes = new Uint8Array(100); function bump() { Object.prototype.mark = 1; return [++n, ++bytes[99]]; }');
      const thread = template.start();
      assert.deepEqual([await thread.call('bump'), thread.callSync('bump')], [[11, 1], [12, 2]]);
      assert.deepEqual(await Promise.all([template.call('bump'), template.call('bump')]), [[11, 1], [11, 1]]);
      assert.equal(await template.evaluate('({}).mark'), undefined);
      assert.equal(await template.evaluate('return n + more', { bindings: { more: 5 } }), 15);
    });

    it('has finished its top-level await and its imports before anything reaches a guest', async () => {
      const template = await create(`
        import data from './data.json' with { type: 'json' };
        import { add } from './add.cjs';
        await new Promise((resolve) => setTimeout(resolve, 5));
        export const sum = add(data.a, 2);
        export let late;
        export const getLate = () => late;
        import('./late.mjs').then((module) => (late = module.default));
        onmessage = ({ data }) => postMessage([data, late]);`, {
        ...MODULE,
        modules: {
          '/app/data.json': { source: '{"a":1}', format: 'json' },
          '/app/add.cjs': { source: 'exports.add = require(["./plus", "cjs"].join("."));', format: 'commonjs' },
          '/app/plus.cjs': { source: 'module.exports = (a, b) => a + b', format: 'commonjs' },
          '/app/late.mjs': 'export default "late"',
        },
      });
      const thread = template.start();
      thread.postMessage('first');
      assert.deepEqual(await once(thread, 'message'), [['first', 'late']]);
      const { sum, getLate } = await thread.exports;
      assert.deepEqual([sum, await getLate(), template.start().callSync('getLate')], [3, 'late', 'late']);
    });

    it('asks the host for its modules once, and can still import others', async () => {
      const asked = [];
      const load = async (url) => {
        asked.push(path.basename(url));
        // Answers come out of order.
        await new Promise((resolve) => setTimeout(resolve, url.includes('/a.') ? 10 : 0));
        return { source: `export default ${JSON.stringify(path.basename(url))}; export const self = import.meta.url;` };
      };
      const template = await create('export const all = await Promise.all([import("./a.mjs"), import("./b.mjs").then(() => import("./c.mjs"))]);', { ...MODULE, load });
      assert.equal(await template.evaluate('import("/app/a.mjs").then((module) => module.default)'), 'a.mjs');
      assert.deepEqual(asked, ['a.mjs', 'b.mjs', 'c.mjs']);
      assert.equal(await template.evaluate('import("/app/d.mjs").then((module) => module.self)'), 'file:///app/d.mjs');
    });

    it("prints the top level's output once, and drops its messages", async () => {
      const lines = [];
      const template = await create('console.log("top"); postMessage("top");', { console: { log: (line) => lines.push(line) } });
      const thread = template.start();
      const message = once(thread, 'message');
      await thread.evaluate('console.log("own"); postMessage("own")');
      await template.evaluate('console.log("other")', { console: { log: (line) => lines.push(`(${line})`) } });
      assert.deepEqual([lines, await message], [['top', 'own', '(other)'], ['own']]);
    });

    it('gives env and broadcasts to guests, and not to the top level', async () => {
      const template = await create('const saw = typeof env; const ask = async () => [saw, await env.who()];', { env: { who: () => 'default' } });
      assert.deepEqual(await template.evaluate('ask()'), ['undefined', 'default']);
      assert.deepEqual(await template.evaluate('ask()', { env: { who: () => 'own' } }), ['undefined', 'own']);
      assert.equal(await template.evaluate('new BroadcastChannel("news").name', { broadcastScopes: ['news'] }), 'news');
      await assert.rejects(template.evaluate('new BroadcastChannel("news")'), { code: 'ERR_GREEN_THREAD_BROADCAST_SCOPE' });
    });

    it("lets the top level keep fetch, which is each guest's own", async () => {
      const template = await create('const kept = fetch; var get = async () => (await kept("https://a.example/")).text();', { fetch: () => new Response('default') });
      assert.deepEqual([await template.call('get'), await template.call('get', [], { fetch: () => new Response('own') })], ['default', 'own']);
    });

    it('gives each guest its own random numbers, clock and timers', async () => {
      const template = await create(`
        const { random } = Math, began = performance.now(), stale = setTimeout(() => {}, 1e6);
        clearTimeout(stale);
        const draw = () => [random(), Math.random(), crypto.randomUUID()];`);
      const drawn = await Promise.all([1, 2, 3].map(() => template.evaluate('draw()')));
      assert.equal(new Set(drawn.flat()).size, 9);
      const before = await template.evaluate('performance.now() - began');
      await new Promise((resolve) => setTimeout(resolve, 30));
      const startedAt = Date.now();
      const [elapsed, now] = await template.evaluate('[performance.now() - began, performance.timeOrigin + performance.now()]');
      assert.ok(elapsed >= 0 && elapsed - before <= Date.now() - startedAt + 2 && now >= startedAt - 2, `${elapsed}, ${now - startedAt}`);
      assert.equal(await template.evaluate('new Promise((resolve) => { setTimeout(resolve, 1, "fired"); clearTimeout(stale); })', { timeoutMs: 5000 }), 'fired');
    });

    it('has the globals of any guest', async () => {
      const list = `[...[globalThis, Math, Object, Error, Set.prototype, Atomics, Intl, WebAssembly].map((owner) => Object.getOwnPropertyNames(owner).sort()),
        Error.stackTraceLimit, Math.random.name, Math.random.length, new SharedArrayBuffer(1).constructor === SharedArrayBuffer]`;
      const template = await create('');
      assert.deepEqual(await template.evaluate(list), await spawn().evaluate(list));
    });

    it("keeps the source's own stacks, settings and source maps", async () => {
      const map = Buffer.from(JSON.stringify({ version: 3, sources: ['own.ts'], mappings: 'AAIA' })).toString('base64');
      const template = await create('import { fail } from "./fail.mjs"; Error.stackTraceLimit = 30; export { fail }; export const early = new Error().stack;', {
        ...MODULE,
        modules: { '/app/fail.mjs': `export function fail() { throw new Error(); }\n//# sourceMappingURL=data:application/json;base64,${map}` },
      });
      await assert.rejects(template.call('fail'), ({ stack }) => /own\.ts:5:1/.test(stack));
      assert.match((await template.start().exports).early, /main\.mjs:1:/);
      assert.equal(await template.evaluate('Error.stackTraceLimit'), 30);
    });

    it('keeps codeGeneration', async () => {
      const template = await create('', { codeGeneration: { strings: false, wasm: false } });
      await assert.rejects(template.evaluate('eval("1")'), { name: 'EvalError' });
      await assert.rejects(template.evaluate('new WebAssembly.Module(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]))'), /disallowed/);
    });

    it("charges the top level to no limit of a guest's", async () => {
      const template = await create('for (const end = Date.now() + 60; Date.now() < end; );');
      assert.equal(await template.evaluate('1', { resourceLimits: { maxCpuTimeMs: 20, maxTaskCpuTimeMs: 20 }, maxCpuTimeMs: 20 }), 1);
    });

    it("holds guests to the template's limits, or their own", async function () {
      skipOn(this, 'shared-isolate');
      const template = await create('', { resourceLimits: { maxMemoryMb: 32, maxCpuTimeMs: 200 } });
      const endOf = (source, options) => template.evaluate(source, options).then(String, (error) => error.cause?.code ?? error.code ?? error.name);
      const endings = await Promise.all([
        endOf('for (;;);'),
        endOf('for (;;);', { timeoutMs: 10 }),
        endOf('new ArrayBuffer(4e7).byteLength'),
        endOf('new ArrayBuffer(4e7).byteLength', { resourceLimits: { maxMemoryMb: 64 } }),
        endOf('new WebAssembly.Memory({ initial: 1000 })'),
        endOf('new SharedArrayBuffer(1, { maxByteLength: 2 ** 30 }).grow(2 ** 29)'),
        endOf('for (const all = []; ; ) all.push(new Intl.DateTimeFormat())', { resourceLimits: { maxMemoryMb: 16, maxCpuTimeMs: Infinity } }),
      ]);
      assert.deepEqual(endings, ['ERR_GREEN_THREAD_CPU_LIMIT', 'ERR_GREEN_THREAD_TIMEOUT', 'RangeError', '40000000', 'RangeError', 'RangeError', 'RangeError']);
    });

    it('ends a guest that has no room for what the source left', async function () {
      skipOn(this, 'shared-isolate');
      const template = await create('const big = Array.from({ length: 150 }, () => new Array(1e4).fill(0.5));');
      await assert.rejects(template.evaluate('1', { resourceLimits: { maxMemoryMb: 8 } }), ({ cause }) => cause.code === 'ERR_GREEN_THREAD_OUT_OF_MEMORY');
      assert.equal(await template.evaluate('big.length'), 150);
    });

    it('lets a stream in a result be read', async () => {
      const template = await create('function answer() { return new Response("streamed").body; }');
      assert.equal(await new Response(await template.call('answer')).text(), 'streamed');
    });

    it('keeps guests warm, and uses none twice', async () => {
      const template = await create('let n = 0; async function next() { return [++n, await env.id()]; }');
      await template.setWarmPoolSize(2);
      const results = await Promise.all([0, 1, 2, 3].map((id) => template.call('next', [], { env: { id: () => id } })));
      assert.deepEqual(results, [[1, 0], [1, 1], [1, 2], [1, 3]]);
      await template.setWarmPoolSize(1);
      // Only a guest that has run before it is started can have used CPU time by then.
      assert.ok(template.start().usage().cpuTimeMs > 0);
    });

    it('says that its pool has filled, though guests are taken all the while', async () => {
      const template = await create('');
      let isFilled = false;
      const filling = template.setWarmPoolSize(2).then(() => (isFilled = true));
      for (let i = 0; i < 3; i++) {
        template.start().terminate();
        await new Promise(setImmediate);
      }
      assert.ok(isFilled);
      await filling;
    });

    it('starts guests on any tier', async function () {
      skipOn(this, 'shared-isolate', 'process');
      const template = await create('import n from "./n.mjs"; export const get = () => n;', { ...MODULE, modules: { '/app/n.mjs': 'export default 4' }, resourceLimits: { maxMemoryMb: 64 } });
      const threads = ['isolate', 'process', new SharedIsolate(), new SharedProcess()].map((isolation) => template.start({ isolation }));
      assert.deepEqual(await Promise.all(threads.map((thread) => thread.call('get'))), [4, 4, 4, 4]);
      assert.deepEqual(threads.map((thread) => thread.isolation), ['isolate', 'process', 'shared-isolate', 'shared-process']);
    });

    it('is made from a file', async () => {
      const folder = makeFolder({ 'index.mjs': `import n from './n.mjs'; export const get = () => n;${tail}`, 'n.mjs': 'export default 9' });
      const template = await templateFromFile(path.join(folder, 'index.mjs'));
      assert.deepEqual([template.mode, await template.call('get')], [mode, 9]);
    });

    it('starts no guest once it is closed, and lets those that it has go on', async () => {
      const template = await create('const n = 3;');
      const thread = template.start();
      const filling = template.setWarmPoolSize(2);
      await template[Symbol.asyncDispose]();
      await filling;
      assert.throws(() => template.start(), { code: 'ERR_GREEN_THREAD_TEMPLATE_CLOSED' });
      await assert.rejects(template.evaluate('n'), { code: 'ERR_GREEN_THREAD_TEMPLATE_CLOSED' });
      assert.equal(await thread.evaluate('n'), 3);
    });
  });
}
