'use strict';
const assert = require('node:assert/strict');
const { GreenThread } = require('../..');
const { resultOfChild } = require('../support/child');

const resourceLimits = { maxMemoryMb: 32 };

const PRELUDE = `
  const MB = 2 ** 20;
  const leb = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...leb(n >>> 7)]);
  const section = (id, body) => [id, ...leb(body.length)].concat(body);
  // Exports f(), and the memory if there is one and it is wanted.
  function wasm({ code = [], memory, exportsMemory } = {}) {
    const exported = exportsMemory ? [2, 1, 102, 0, 0, 1, 109, 2, 0] : [1, 1, 102, 0, 0];
    const body = [0].concat(code, 11);
    return new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0].concat(
      section(1, [1, 96, 0, 0]), section(3, [1, 0]), memory ? section(5, [1, ...memory]) : [],
      section(7, exported), section(10, [1, ...leb(body.length)].concat(body))));
  }
  const instance = (options) => new WebAssembly.Instance(new WebAssembly.Module(wasm(options)));
  const growByOneMb = [65, 16, 64, 0, 26];
  const resizable = (size = 0) => new ArrayBuffer(size, { maxByteLength: 1024 * MB });
  const once = (make) => (once.value ??= make());
  const kept = [];
`;

/** Each step takes a little more, in a task of its own. The number of steps is far past 32 MB. */
const HOARDS = {
  'new resizable buffers': ['resizable(MB)', 64],
  'resize()': ['once(resizable).resize(once.value.byteLength + MB)', 64],
  'resize() of a clone': ['once(() => structuredClone(resizable())).resize(once.value.byteLength + MB)', 64],
  'grow() of a shared buffer': ['once(() => new SharedArrayBuffer(0, { maxByteLength: 1024 * MB })).grow(once.value.byteLength + MB)', 64],
  'a constructor found through a view': ['new (new Uint8Array(1).buffer.constructor)(0, { maxByteLength: 2 ** 31 })', 1000],
  'address space that clones reserve': ['structuredClone(new Map([[0, [new Uint8Array(once(resizable))]]]))', 1000],
  'new Wasm memories': ['new WebAssembly.Memory({ initial: 0 })', 256],
  'grow() of a shared Wasm memory': ['once(() => new WebAssembly.Memory({ initial: 0, maximum: 9999, shared: true })).grow(16)', 64],
  'growth from inside Wasm': ['once(() => instance({ code: growByOneMb, memory: [0, 0] })).exports.f()', 200],
  'growth of an exported memory from inside Wasm': ['once(() => instance({ code: growByOneMb, memory: [0, 0], exportsMemory: true })).exports.f()', 200],
  'the first size of hidden memories': ['instance({ memory: [0, 64] })', 16],
  'growth of a hidden shared memory': ['once(() => instance({ code: growByOneMb, memory: [3, 0, ...leb(9999)] })).exports.f()', 64],
  'memories of instances': ['instance({ memory: [0, 0] })', 256],
  'memories that outlive their instances': ['instance({ memory: [0, 0], exportsMemory: true }).exports.m', 256],
  'Wasm modules': ['new WebAssembly.Module(once(() => wasm({ code: Array(2e5).fill(1) })))', 200],
  'Wasm modules from compile()': ['WebAssembly.compile(once(() => wasm({ code: Array(2e5).fill(1) })))', 200],
  'date formats': ['Intl.DateTimeFormat("de", { dateStyle: "full" })', 2000],
  'segments of a long text': ['once(() => new Intl.Segmenter()).segment("a".repeat(MB))', 64],
  'iterators over segments': ['once(() => new Intl.Segmenter().segment("a".repeat(MB)))[Symbol.iterator]()', 64],
};

describe('memory outside the heap', function () {
  this.timeout(60_000);
  let thread;
  const start = (options = { resourceLimits }) => (thread = new GreenThread(PRELUDE, options).on('error', () => {}));
  afterEach(() => thread?.terminate());

  for (const [name, [step, steps]] of Object.entries(HOARDS)) {
    it(`counts ${name}`, async () => {
      await start().evaluate(`async function step() { kept.push(await (${step})); }`);
      const hoard = async () => {
        for (let i = 0; i < steps; i++) await thread.call('step');
      };
      await assert.rejects(hoard, (error) => /memory limit/.test(error.message) || error.cause?.code === 'ERR_GREEN_THREAD_OUT_OF_MEMORY');
    });
  }

  for (const step of ['resizable(4 * MB)', 'resizable().resize(4 * MB)', 'new WebAssembly.Memory({ initial: 64 })', 'instance({ memory: [0, 64] })']) {
    it(`gives back the room of ${step}`, async () => {
      assert.equal(await start().evaluate(`let made = 0; for (; made < 40; made++) ${step}; made`), 40);
    });
  }

  it('lets Wasm grow a memory that is exported, or has a small maximum', async () => {
    await start().evaluate('const big = instance({ code: growByOneMb, memory: [0, 0], exportsMemory: true }).exports; big.f()');
    await thread.evaluate('instance({ code: growByOneMb, memory: [1, 0, 32] }).exports.f()');
    assert.equal(await thread.evaluate('big.m.buffer.byteLength / MB'), 1);
  });

  it('gives back the room of Intl objects, and of a buffer that shrinks or leaves', async () => {
    await start().evaluate('for (let i = 0; i < 1500; i++) new Intl.DateTimeFormat("en"); 0');
    await thread.evaluate('const one = resizable(); one.resize(20 * MB); one.resize(0); const two = resizable(20 * MB); postMessage(two, [two]);');
    assert.equal(await thread.evaluate('resizable(20 * MB).byteLength / MB'), 20);
  });

  it('refuses growth with a RangeError, and leaves the buffer as it was', async () => {
    const outcome = await start().evaluate(`
      const buffer = resizable(8), memory = new WebAssembly.Memory({ initial: 1 });
      const errorOf = (grow) => { try { grow(); } catch (error) { return error.name; } };
      [errorOf(() => buffer.resize({ valueOf: () => 40 * MB })), buffer.byteLength, errorOf(() => memory.grow('640')), memory.buffer.byteLength]`);
    assert.deepEqual(outcome, ['RangeError', 8, 'RangeError', 65536]);
  });

  const RECEIVED = {
    "a memory's grow()": 'received.memory.grow(640)',
    "a memory's constructor": 'new received.memory.constructor({ initial: 640 })',
    "a module's constructor": 'for (let i = 0; i < 2000; i++) kept.push(new received.module.constructor(wasm()))',
  };
  for (const [name, hoard] of Object.entries(RECEIVED)) {
    it(`guards ${name} in a guest that was sent one, and never names WebAssembly`, async () => {
      const received = name.includes('module')
        ? { module: new WebAssembly.Module(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0)) }
        : { memory: new WebAssembly.Memory({ initial: 1, maximum: 9999, shared: true }) };
      await start().evaluate(`function hoard(received) { ${hoard}; }`);
      await assert.rejects(thread.call('hoard', [received]), { name: 'RangeError', message: /memory limit/ });
    });
  }

  for (const compile of ['eval', '(0, eval)', 'Function', '(async () => {}).constructor']) {
    it(`ends a guest that gives ${compile} a huge source, and frees it`, async () => {
      const outcome = await resultOfChild(
        async ({ GreenThread, stats }, source) => {
          const guest = new GreenThread(source, { resourceLimits: { maxMemoryMb: 32 } });
          const [{ code }] = await require('node:events').once(guest, 'error');
          return [code, stats().abandonedIsolates];
        },
        { input: `try { ${compile}('x=[x,x];'.repeat(1e6)); } catch {}` },
      );
      assert.deepEqual(outcome, ['ERR_GREEN_THREAD_OUT_OF_MEMORY', 0]);
    });
  }

  it('still honours codeGeneration', async () => {
    start({ resourceLimits, codeGeneration: { strings: false, wasm: false } });
    await assert.rejects(thread.evaluate('eval("1")'), EvalError);
    await assert.rejects(thread.evaluate('WebAssembly.compile(wasm())'), { name: 'CompileError' });
  });

  it('meters the start function of an asynchronous instantiation', async () => {
    start({ resourceLimits: { maxCpuTimeMs: 200 } });
    const spinsAtStart = `WebAssembly.instantiate(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0].concat(
      section(1, [1, 96, 0, 0]), section(3, [1, 0]), section(8, [0]), section(10, [1, 7, 0, 3, 64, 12, 0, 11, 11]))))`;
    await assert.rejects(thread.evaluate(spinsAtStart), (error) => error.cause.code === 'ERR_GREEN_THREAD_CPU_LIMIT');
  });

  describe('is guarded without a change to', () => {
    const PROGRAMS = {
      'names, lengths and attributes': `
        const shape = (owner) => Reflect.ownKeys(owner).map((key) => {
          const { value, get, set, ...attributes } = Object.getOwnPropertyDescriptor(owner, key);
          return [String(key), attributes, typeof value === 'function' && [value.name, value.length, /native code/.test(value), 'prototype' in value]];
        });
        const classes = [ArrayBuffer, SharedArrayBuffer, WebAssembly.Memory, WebAssembly.Module, WebAssembly.Instance, Intl.Locale, Intl.Segmenter];
        [shape(Intl), shape(WebAssembly).filter(([key]) => !key.endsWith('Streaming')), classes.map((each) => [shape(each), shape(each.prototype)]),
          ['Intl', 'WebAssembly', 'ArrayBuffer'].map((name) => ({ ...Object.getOwnPropertyDescriptor(globalThis, name), value: 0 }))]`,
      'constructors and subclasses': `
        class Bytes extends ArrayBuffer {}
        class Money extends Intl.NumberFormat {}
        [new Uint8Array(1).buffer.constructor === ArrayBuffer, ArrayBuffer[Symbol.species] === ArrayBuffer, new Bytes(8, {}).slice(2) instanceof Bytes,
          new Money('en').format(1e3), Intl.Collator('de') instanceof Intl.Collator, new Intl.Locale('en').maximize().baseName,
          [...new Intl.Segmenter().segment(123)].map(({ segment }) => segment)]`,
      'errors and conversions': `
        let conversions = 0;
        const two = { valueOf: () => (conversions++, 2) };
        const memory = new WebAssembly.Memory({ initial: 0, maximum: 4 });
        [() => ArrayBuffer(1), () => new ArrayBuffer(1).resize(1), () => resizable().resize(2 ** 40), () => resizable().resize(-1),
          () => ArrayBuffer.prototype.resize.call(undefined), () => resizable().resize(two), () => resizable().resize(), () => Intl.Locale('en'),
          () => memory.grow(two), () => memory.grow(3), () => memory.grow(), () => memory.grow(-1), () => new WebAssembly.Instance(1), () => conversions,
        ].map((run) => { try { return run(); } catch (error) { return String(error).replace(/ receiver .*/, ''); } })`,
      'direct eval': '(function (local) { const object = {}; return [eval("local + 1"), eval(object) === object, Function("return 3")()]; })(1)',
      'asynchronous Wasm': `(async () => {
        const result = await WebAssembly.instantiate(wasm());
        const junk = new Uint8Array(8);
        const failures = await Promise.allSettled([WebAssembly.compile(junk), WebAssembly.instantiate(junk), WebAssembly.compile(1), WebAssembly.instantiate()]);
        return [Object.keys(result).sort(), result.module instanceof WebAssembly.Module, Object.keys((await WebAssembly.instantiate(result.module)).exports),
          failures.map(({ reason }) => [reason.name, reason.message.split(':')[0]])];
      })()`,
    };
    for (const [name, program] of Object.entries(PROGRAMS)) {
      it(name, async () => {
        const unguarded = structuredClone(await require('node:vm').runInNewContext(`${PRELUDE};${program}`));
        assert.deepEqual(await start().evaluate(program), unguarded);
      });
    }
  });
});
