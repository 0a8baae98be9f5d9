'use strict';
// What a snapshot can hold, and that all else replays and gives the same answer.

const assert = require('node:assert/strict');
const { packages } = require('../..');
const { resultOfChild, root } = require('../support/child');
const { spawn } = require('../support/spawn');
const { canSnapshot, closeTemplates, createTemplate } = require('../support/templates');

const WASM = 'new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])';
const ASM = `function Module() { "use asm"; function one() { return 1; } return { one: one }; }`;

/** A top level, and an expression for afterwards. */
const SAVED = {
  'collections and proxies': ['const key = {}, weak = new WeakMap([[key, 1]]), map = new Map([["a", 2]]), proxy = new Proxy({}, { get: () => 3 }), ref = new WeakRef(key);', '[weak.get(ref.deref()), map.get("a"), proxy.x]'],
  'generators and promises': ['function* count() { yield 1; yield 2; } const steps = count(); steps.next(); let go; const later = new Promise((resolve) => (go = resolve)).then((n) => n + 1);', 'go(steps.next().value), later'],
  errors: ['const error = new RangeError("kept"), plain = {}; Error.captureStackTrace(plain); const failed = Promise.reject(new Error("late")); failed.catch(() => {});', 'failed.catch(({ stack }) => [stack, error.stack, plain.stack])'],
  'the lines of code that has run': ['function where() {\n  return new Error().stack;\n}\nwhere();', 'where().split("\\n")[1]'],
  'every other kind of object': [`const never = new Promise(() => {}), tag = (parts) => parts, long = 'ab'.repeat(50);
    const all = [(async () => await never)(), (async function* () { yield await never; })(), Promise.all([never]), Promise.any([never]), never.finally(tag), new Map([[1, 2]]).keys(),
      new Set([1]).values(), 'aa'.matchAll(/a/g), 'ab'[Symbol.iterator](), /(?<a>b)/d.exec('b'), (function (a) { return arguments; })(1), tag.bind(1, 2), tag\`a\`, 2n ** 200n, Object(1n),
      Object(Symbol('s')), Symbol.for('t'), new Date(0), new WeakSet([tag]), long.slice(3), long + long, Object.assign([], { 1e6: 1 }), eval('() => 1'), new Function('with ({}) return () => 1')(),
      new (class { static #a = 1; #b() {} c = 2; })(), Proxy.revocable(tag, {}), new AggregateError([1]), Object.freeze([0.5]), new BigInt64Array(2), new Uint8Array(new ArrayBuffer(99), 9)];
    all[1].next(); structuredClone(all.at(-1).buffer, { transfer: [all.at(-1).buffer] });`, 'all.map((each) => Object.prototype.toString.call(each))'],
  patterns: ['const parts = ["a,b".split(/,/), /a/gv.flags, /a/u.unicodeSets, "aa".replaceAll(/a/g, "b")];', '[parts, /a/v.unicodeSets]'],
  'hot code': ['let sum = 0; const add = (n) => n + /a(b+)/.exec("abb")[1].length; for (let i = 0; i < 1e5; i++) sum = add(sum);', 'add(sum)'],
  'a long list': ['let head; for (let i = 0; i < 1e5; i++) head = { i, head };', 'head.head.i'],
  'a chain of objects that V8 saves depth first': ['class Link extends RpcTarget {} let head; for (let i = 0; i < 3900; i++) head = Object.assign(new Link(), { i, head });', 'head.head.i'],
  buffers: ['const moved = new ArrayBuffer(8), copy = structuredClone(moved, { transfer: [moved] }), view = new DataView(copy); view.setInt8(1, 5);', '[moved.byteLength, view.getInt8(1)]'],
  'web objects': [`const url = new URL('https://a.example/?b=1'), headers = new Headers({ c: '2' }), blob = new Blob(['3']), decoder = new TextDecoder(), { signal } = new AbortController();
    const stream = new Response('4').body, digest = crypto.subtle.digest('SHA-1', new Uint8Array(1)); decoder.decode(new Uint8Array([0xc3]), { stream: true });`,
  'Promise.all([url.search, headers.get("c"), blob.text(), decoder.decode(new Uint8Array([0xa9])), signal.aborted, new Response(stream).text(), digest])'],
  'a test for SharedArrayBuffer': ['const Shared = typeof SharedArrayBuffer === "function" && SharedArrayBuffer;', '[Shared === SharedArrayBuffer, new Shared(2).byteLength]'],
  'a test with `in`': ['const has = ["WebAssembly", "Float16Array", "Temporal", "Iterator", "Intl"].map((name) => name in globalThis);', 'has'],
  'text in a locale': ['const text = [(1234.5).toLocaleString("de"), new Date(0).toLocaleDateString("fr", { timeZone: "UTC" }), "a".localeCompare("b")];', 'text'],
  'names that the runtime uses': ['let Error = 1, Object = 2; globalThis.onmessage = () => {}; delete globalThis.SharedArrayBuffer;', '[Error, Object, typeof SharedArrayBuffer]'],
};

const REPLAYED = {
  'an Intl object': ['const format = new Intl.NumberFormat("de");', 'format.format(1234.5)', /Intl/],
  'asm.js': [`${ASM} const { one } = Module();`, 'one()', /asm\.js/],
  'asm.js from a string': [`const { one } = (0, eval)('(${ASM})')();`, 'one()', /asm\.js/],
  'a Wasm module': [`const module = new WebAssembly.Module(${WASM});`, 'typeof new WebAssembly.Instance(module)', /WebAssembly/],
  'a test for WebAssembly': ['const kind = typeof WebAssembly;', 'kind', /WebAssembly/],
  'a descriptor of WebAssembly': ['const { value } = Object.getOwnPropertyDescriptor(globalThis, "WebAssembly");', 'typeof value', /WebAssembly/],
  'a replaced WebAssembly': ['globalThis.WebAssembly = 1;', 'WebAssembly', /WebAssembly/],
  'a deleted Intl': ['delete globalThis.Intl;', 'typeof Intl', /Intl/],
  'a replaced Math': ['globalThis.Math = 1;', 'Math', /Math/],
  'a getter for Symbol': ['Object.defineProperty(globalThis, "Symbol", { get() { for (;;); } });', '1', /Symbol/],
  'a frozen Error': ['Object.freeze(Error);', 'Object.isFrozen(Error)', /Error/],
  'a shared buffer': ['const cells = new Int32Array(new SharedArrayBuffer(8));', '++cells[0]', /SharedArrayBuffer/],
  'a resizable buffer': ['const buffer = new ArrayBuffer(1, { maxByteLength: 9 });', 'buffer.resize(9), buffer.byteLength', /resizable/],
  'a registry': ['const registry = new FinalizationRegistry(() => {}); registry.register({}, 1);', 'typeof registry', /FinalizationRegistry/],
  'a signal that follows another': ['const first = new AbortController(), any = AbortSignal.any([first.signal]);', 'first.abort(), any.aborted', /outside the heap/],
  'Atomics.waitAsync': ['const { async } = Atomics.waitAsync(new Int32Array(new SharedArrayBuffer(4)), 0, 0);', 'async', /waitAsync/],
  'a channel': ['const jobs = new Channel(1);', 'typeof jobs', /channel/],
  'call sites': ['Error.prepareStackTrace = (_, sites) => sites; const sites = new Error().stack;', 'sites[0].getLineNumber()', /call sites/],
  'a huge heap': ['const big = new Uint8Array(7e7);', 'big.length', /too much/],
  'too long a chain': ['class Link extends RpcTarget {} let head; for (let i = 0; i < 1e5; i++) { const link = new Link(); link.head = head; head = link; }', 'typeof head', /too many/],
};

/** By snapshot or by replay, as this Node has it. */
const EITHER = {
  'tests for new built-ins': [`const kinds = [globalThis.Float16Array, globalThis.Temporal, globalThis.DisposableStack, Math.f16round, Promise.try, RegExp.escape,
    new Set().union, [].values().map, Array.fromAsync, Error.isError, Symbol.dispose].map((value) => typeof value);`, 'kinds'],
  polyfills: ['Set.prototype.union = Math.f16round = Promise.try = globalThis.Float16Array = globalThis.Temporal = 1;', '[new Set().union, Math.f16round, Promise.try, Float16Array, Temporal]'],
  'frozen built-ins': ['for (const each of [Math, Object, Promise, Set.prototype, Date.prototype, DataView.prototype, Atomics]) Object.freeze(each);', 'Object.isFrozen(Math)'],
  'a chain of typed arrays': ['class Link extends Uint8Array { constructor(head) { super(1); this.head = head; } } let head; for (let i = 0; i < 5e4; i++) head = new Link(head);', 'head.head.length'],
  'using declarations': [`let caught; try { (0, eval)('{ using a = { [Symbol.dispose]() { throw 1; } }; throw 2; }'); } catch (error) { caught = error.name; }`, 'caught'],
};

describe("a template's snapshot", () => {
  before(function () {
    if (!canSnapshot) this.skip();
  });
  afterEach(closeTemplates);

  async function compare(source, expression) {
    const template = await createTemplate(source);
    const expected = await spawn(source).evaluate(expression);
    assert.deepEqual([await template.evaluate(expression), await template.evaluate(expression)], [expected, expected]);
    return template;
  }

  for (const [name, [source, expression]] of Object.entries(SAVED)) {
    it(`holds ${name}`, async () => assert.equal((await compare(source, expression)).replayReason, undefined));
  }
  for (const [name, [source, expression, reason]] of Object.entries(REPLAYED)) {
    it(`is not made of ${name}`, async () => assert.match(`${(await compare(source, expression)).replayReason}`, reason));
  }
  for (const [name, [source, expression]] of Object.entries(EITHER)) {
    it(`gives the right answer after ${name}`, async () => assert.doesNotMatch(`${(await compare(source, expression)).replayReason}`, /failed/));
  }

  for (const draw of ['Math.random()', 'crypto.randomUUID()', 'new Uint8Array(await crypto.subtle.exportKey("raw", await crypto.subtle.generateKey({ name: "AES-GCM", length: 128 }, true, ["encrypt"]))).join()']) {
    it(`gives no two guests the same ${draw.slice(0, 30)}`, async () => {
      const template = await createTemplate(`globalThis.secret = ${draw};`, { type: 'module' });
      assert.match(template.replayReason, /random/);
      assert.notEqual(await template.evaluate('secret'), await template.evaluate('secret'));
    });
  }

  it('holds the usual libraries, imported with no bundler', async () => {
    const template = await createTemplate(`
      import _ from 'lodash'; import { DateTime } from 'luxon'; import { z } from 'zod';
      import dayjs from 'dayjs'; import Ajv from 'ajv'; import Handlebars from 'handlebars';
      export const use = () => [
        _.sumBy([{ n: 1 }, { n: 2 }], 'n'), DateTime.utc(2024, 2, 29).toFormat('d LLLL', { locale: 'fr' }), z.string().safeParse(1).success,
        dayjs('2024-01-31').add(1, 'month').format('MM-DD'), new Ajv().validate({ type: 'number' }, 1), Handlebars.compile('{{a}}!')({ a: '<' }),
      ];
      export const draw = () => _.random(1, true);`, { type: 'module', filename: `${root}/step.mjs`, ...packages({ root }) });
    assert.equal(template.replayReason, undefined);
    assert.deepEqual(await template.call('use'), [3, '29 février', false, '02-29', true, '&lt;!']);
    assert.notEqual(await template.call('draw'), await template.call('draw'));
  });

  it("holds Node's modules, but no unfinished hash", async () => {
    const names = 'assert async_hooks buffer crypto events os path perf_hooks process querystring stream string_decoder timers url util zlib'.split(' ');
    const create = (rest) => createTemplate(`${names.map((name) => `import ${name} from 'node:${name}';`).join('')} ${rest}`, { type: 'module', nodeCompat: true });
    const whole = await create(`const packed = zlib.gzipSync(crypto.createHash('md5').update('a').digest('hex')), store = new async_hooks.AsyncLocalStorage();
      export const use = () => store.run(1, async () => [Buffer.from(await zlib.gunzipSync(packed)).toString(), store.getStore(), util.format('%o', [1].length)]);`);
    assert.deepEqual([whole.replayReason, await whole.call('use')], [undefined, ['0cc175b9c0f1b6a831c399e269772661', 1, '1']]);
    const unfinished = await create('const hash = crypto.createHash("md5").update("a"); export const use = () => hash.digest("hex");');
    assert.match(unfinished.replayReason, /unfinished/);
    assert.equal(await unfinished.call('use'), '0cc175b9c0f1b6a831c399e269772661');
  });

  it("holds Node's inspect(), which then shows what it would have", async () => {
    const show = `util.inspect([new Map([[1, new Set([2])]]), Object.setPrototypeOf(new RangeError('a'), null), /a/v, new Uint8Array(1), Promise.resolve(1), new Date(0), [1].values()],
      { showHidden: true }).split('\\n').filter((line) => !/ at /.test(line)).sort()`;
    const source = `import util from 'node:util'; import assert from 'node:assert';
      export const early = util.format('%o', { a: [1] }, new Error('b').message); assert.deepStrictEqual([early], [early]);
      export const use = () => [early, ${show}];`;
    const options = { type: 'module', nodeCompat: true };
    const template = await createTemplate(source, options);
    assert.deepEqual([template.replayReason, await template.call('use')], [undefined, await spawn(source, options).call('use')]);
    assert.match((await createTemplate(`${source} Atomics.waitAsync;`, options)).replayReason, /waitAsync/);
  });

  it('is not made of a WebAssembly module that is imported, though the source would catch an error', async () => {
    const modules = { '/a.wasm': { source: new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]), format: 'wasm' } };
    const template = await createTemplate('globalThis.kind = await import("/a.wasm").then((module) => typeof module, String);', { type: 'module', modules });
    assert.equal(await template.evaluate('kind'), 'object');
    assert.match(template.replayReason, /WebAssembly/);
  });

  it('is made by a helper for itself', async () => {
    const { SharedProcess } = require('../..');
    const template = await createTemplate('const madeAt = Date.now();', { isolation: new SharedProcess() });
    const createdAt = Date.now();
    assert.equal(template.replayReason, undefined);
    assert.ok(await template.evaluate('madeAt') <= createdAt);
    // Another helper replays until it has one of its own.
    const isolation = new SharedProcess();
    for (let last, now = 0; now !== last; ) [last, now] = [now, await template.evaluate('madeAt', { isolation })];
  });

  it('fails alone where V8 gives up on it', async () => {
    // Node 22 cannot save an error's frames, and nothing can reach these.
    const answer = await resultOfChild(async ({ Template }) => {
      const template = await Template.create('const error = new Error("kept"); delete error.stack;');
      return template.evaluate('error.message');
    });
    assert.equal(answer, 'kept');
  });

  it("keeps the host's gc() from guests, and follows its time zone", async () => {
    const result = await resultOfChild(async ({ Template }) => {
      process.env.TZ = 'UTC';
      const template = await Template.create('const date = new Date(0); date.getHours(); function own() {}');
      const before = await template.evaluate('[typeof gc, typeof own, date.getHours()]');
      require('node:v8').setFlagsFromString('--expose-gc-as=collect');
      const after = await template.evaluate('typeof collect');
      process.env.TZ = 'Asia/Tokyo';
      return [template.mode, before, after, await template.evaluate('date.getHours()')];
    }, { flags: ['--expose-gc'] });
    assert.deepEqual(result, ['snapshot', ['undefined', 'function', 0], 'undefined', 9]);
  });
});
