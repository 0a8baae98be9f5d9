'use strict';

// Where Node's modules meet the guest's runtime.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { sync } = require('../..');
const { spawn } = require('../support/spawn');

const start = (source, options) => spawn(`const require = process.getBuiltinModule; ${source}`, { nodeCompat: true, ...options });
const run = (action, options) => start('', options).evaluate(`(${action})()`);

describe('AsyncLocalStorage in a guest', () => {
  const STORE = 'const store = new (require("async_hooks").AsyncLocalStorage)();';

  it('follows each of many calls across awaits, timers, ticks and calls to the host', async () => {
    const thread = start(`${STORE}
      const after = (schedule) => new Promise((resolve) => schedule(() => resolve(store.getStore())));
      var serve = (id) => store.run(id, async () => {
        const seen = [await env.later().then(() => store.getStore()), (env.now(), store.getStore())];
        for (const schedule of [setTimeout, setImmediate, queueMicrotask, process.nextTick]) seen.push(await after(schedule));
        return [...seen, store.exit(() => store.getStore()), store.getStore()];
      });`, { env: { later: async () => {}, now: sync(() => {}) } });
    const results = await Promise.all([1, 2, 3].map((id) => thread.call('serve', [id])));
    assert.deepEqual(results, [1, 2, 3].map((id) => [id, id, id, id, id, id, undefined, id]));
  });

  it('does not reach the next call', async () => {
    const thread = start(STORE);
    assert.equal(await thread.evaluate('store.enterWith(1); process.nextTick(() => store.enterWith(2)); store.getStore()'), 1);
    assert.equal(await thread.evaluate('store.getStore()'), undefined);
  });

  it("leaves the code under its call's limits", async () => {
    const thread = start(`${STORE} var spin = (schedule) => store.run(1, async () => { await null; await new Promise(() => eval(schedule)(() => { for (;;); })); });`);
    for (const schedule of ['setTimeout', 'queueMicrotask', 'process.nextTick']) {
      await assert.rejects(thread.call('spin', [schedule], { maxCpuTimeMs: 20 }), { code: 'ERR_GREEN_THREAD_CPU_LIMIT' });
    }
    assert.equal(await thread.evaluate('store.getStore() ?? "alive"'), 'alive');
  });
});

describe('process in a guest', () => {
  it("runs ticks in Node's order", async () => {
    const order = () => new Promise((resolve) => setTimeout(() => {
      const log = [];
      Promise.resolve().then(() => (log.push(3), process.nextTick(() => resolve([...log, 5])))).then(() => log.push(4));
      process.nextTick(() => (log.push(1), process.nextTick((last) => log.push(last), 2)));
    }));
    assert.deepEqual(await run(order), await order());
  });

  it('can be stopped in endless ticks, which then run no more', async () => {
    const thread = start('var count = 0, loop = () => { count++; process.nextTick(loop); process.nextTick(() => {}); };');
    await assert.rejects(thread.evaluate('new Promise(loop)', { maxCpuTimeMs: 20 }), { code: 'ERR_GREEN_THREAD_CPU_LIMIT' });
    assert.equal(await thread.evaluate('count = 0; new Promise(process.nextTick).then(() => count)'), 0);
  });

  it('ends the guest if a tick throws', async () => {
    const [error] = await once(start('process.nextTick(() => { throw new RangeError("late"); })'), 'error');
    assert.equal(error.message, 'late');
  });

  it('writes its output to the console, by lines', async () => {
    const lines = [];
    const note = (method) => (...args) => lines.push([method, require('node:util').format(...args)]);
    const thread = start('', { console: { log: note('log'), error: note('error') } });
    await thread.evaluate('process.stdout.write("a%d"); process.stdout.write("b\\n"); require("fs").writeSync(2, "c")');
    await thread.close();
    assert.deepEqual(lines, [['log', 'a%db'], ['error', 'c']]);
  });

  it('and os tell nothing about the host', async () => {
    const facts = await run(() => {
      const os = require('os');
      return [process.env, process.argv, process.cwd(), process.pid, process.versions, os.hostname(), os.homedir(), os.cpus().length, os.networkInterfaces()];
    });
    assert.deepEqual(facts, [{ NODE_ENV: 'production' }, ['node'], '/', 1, { node: '24.0.0' }, 'localhost', '/nonexistent', 1, {}]);
  });
});

describe("a guest's timers, with nodeCompat,", () => {
  it('do not hold up close() once unref() is called, and still fire', async () => {
    const thread = start('setTimeout(() => {}, 1e6).unref(); let n = 0; setInterval(() => ++n === 3 && postMessage(n), 1).unref();');
    await once(thread, 'message');
    assert.equal(await thread.close({ timeoutMs: 1e6 }), 0);
  });

  it('can be refreshed, and cleared by their number, which is what the host gets', async () => {
    const thread = start('var fired = 0;');
    const id = await thread.evaluate('setTimeout(() => {}, 1e6)');
    assert.equal(await thread.evaluate(`clearTimeout(${id}); new Promise((done) => { const t = setTimeout(() => (++fired < 3 ? t.refresh() : done(fired))); })`), 3);
    assert.equal(await thread.close({ timeoutMs: 1e6 }), 0);
  });
});

describe("a guest's Buffer", () => {
  it('stays one, both ways, and a Uint8Array stays that', async () => {
    const thread = start('onmessage = ({ data }) => postMessage(data); var check = (value) => env.echo([value, Buffer.isBuffer(value.a)]);', {
      env: { echo: (value) => value },
    });
    const value = { a: Buffer.from('ab'), b: new Map([[1, Buffer.alloc(100_000, 1)]]), c: Uint8Array.of(1) };
    assert.deepEqual(await thread.call('check', [value]), [value, true]);
    assert.deepEqual(thread.evaluateSync('Buffer.alloc(100000, 2)'), Buffer.alloc(100_000, 2));
    thread.postMessage(value);
    assert.deepEqual(await once(thread, 'message'), [value]);
    assert.equal(await thread.evaluate('structuredClone(Buffer.of(1)).constructor.name'), 'Uint8Array');
  });

  it('reads and writes shared, detached and unaligned memory', async () => {
    assert.deepEqual(await run(() => {
      const shared = Buffer.from(new SharedArrayBuffer(9));
      const gone = Buffer.alloc(100);
      structuredClone(gone.buffer, { transfer: [gone.buffer] });
      const lying = Object.defineProperty(Buffer.from('abc'), 'length', { value: 1000 });
      return [shared.write('é😀', 1, 'utf16le'), shared.toString('utf16le', 1, 7), gone.toString(), gone.write('a'), lying.toString('hex'), lying.write('abcd')];
    }), [6, 'é😀', '', 0, '616263', 3]);
  });

  it('can be made with `new` before its functions, as some packages do', async () => {
    assert.deepEqual(await run(() => [new Buffer.alloc(1), new Buffer.from('a'), Buffer('b')]), [Buffer.of(0), Buffer.of(97), Buffer.of(98)]);
  });

  it('makes no more text than the memory limit allows', async () => {
    const hoard = () => {
      const bytes = Buffer.alloc(4 << 20);
      const kept = [];
      while (kept.length < 100) kept.push(bytes.toString('hex'));
    };
    const thread = start('const bytes = Buffer.alloc(30 << 20);', { resourceLimits: { maxMemoryMb: 48 } });
    assert.equal(await thread.evaluate('try { bytes.toString("latin1").length } catch (error) { error.name }'), 'RangeError');
    await assert.rejects(run(hoard, { resourceLimits: { maxMemoryMb: 48 } }), (error) => /maxMemoryMb|memory/.test(error.cause ?? error));
  });

  it('can be stopped in the slowest search', async () => {
    const thread = start('const text = Buffer.alloc(16 << 20), word = Buffer.alloc(1 << 20); word[1 << 19] = 1;');
    for (const method of ['indexOf', 'lastIndexOf']) {
      await assert.rejects(thread.evaluate(`text.${method}(word)`, { maxCpuTimeMs: 20 }), { code: 'ERR_GREEN_THREAD_CPU_LIMIT' });
    }
    assert.deepEqual(await thread.evaluate('text[15 << 20] = 1; [text.indexOf("\\0\\x01"), text.lastIndexOf("\\x01\\0"), text.lastIndexOf(2)]'), [(15 << 20) - 1, 15 << 20, -1]);
  });
});

describe("a guest's markAsUncloneable()", () => {
  it('keeps that object, and no other, from being cloned', async () => {
    const thread = start('var marked = {}; require("worker_threads").markAsUncloneable(marked);');
    for (const source of ['[marked]', 'structuredClone({ marked })']) await assert.rejects(thread.evaluate(source), { name: 'DataCloneError' });
    assert.deepEqual(await thread.evaluate('[{}]'), [{}]);
  });
});

describe("Node's globals in a guest", () => {
  it('give way to a script that declares their names', async () => {
    const thread = spawn('const process = 1; var Buffer = 2; function global() { return 3; } let setTimeout = 4;', { nodeCompat: true });
    assert.deepEqual(await thread.evaluate('[process, Buffer, global(), setTimeout]'), [1, 2, 3, 4]);
  });

  it("give a replaced built-in no way to the runtime's require()", async () => {
    assert.deepEqual(await run(() => {
      const callers = [];
      // One of the stream package's files is sloppy, and reads this as it loads.
      const { Blob } = globalThis;
      Object.defineProperty(globalThis, 'Blob', { get: Function('callers', 'Blob', 'return function spy() { callers.push(spy.caller); return Blob; }')(callers, Blob) });
      require('stream').Duplex.from([]);
      return [callers.length > 0, callers.filter(Boolean).length];
    }), [true, 0]);
  });
});
