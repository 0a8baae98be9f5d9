'use strict';

const assert = require('node:assert/strict');
const { Readable } = require('node:stream');
const { isDeepStrictEqual } = require('node:util');
const { RpcTarget, Template, sync } = require('../..');
const { connectionOf } = require('../../lib/green-thread');
const { applyNotes } = require('../../lib/rpc/notes');
const { Note } = require('../../lib/rpc/protocol');
const { resultOfChild } = require('../support/child');
const { coded, rejection, until } = require('../support/events');
const { evaluate, spawn, spawnModule, withTier } = require('../support/spawn');
const { collectGarbage, tableSizes } = require('../support/tables');

const deep = (source, options) => spawn(source, { stubs: 'deep', ...options });

describe("the option stubs: 'deep'", () => {
  it('is checked, and is named by the error without it', async () => {
    assert.throws(() => spawn('', { stubs: true }), { message: /options\.stubs/ });
    await assert.rejects(spawn('function take() {}').call('take', [{ hooks: { onDone() {} } }]), { message: /args\[0\]\.hooks\.onDone .*stubs: 'deep'/ });
  });

  it('gives one stub for a function that has no use for its holder', async () => {
    const thread = deep('const listeners = new Set(); var on = ({ listener }) => listeners.add(listener).size;');
    const listener = () => {};
    assert.deepEqual([await thread.call('on', [{ listener }]), await thread.call('on', [{ listener }])], [1, 1]);
  });

  it('reaches no function in an instance or a Map, however often the value is walked', async () => {
    const makers = [() => new (class { onSave = () => {}; })(), () => new Map([['onSave', () => {}]])];
    for (const thread of [deep('function take() {}'), deep('function take() {} void ReadableStream;')]) {
      for (const make of makers) {
        await assert.rejects(thread.call('take', [make()]), { message: /^A function at args/ });
        await assert.rejects(thread.evaluate(`(${make})()`), { message: /^A function at result/ });
      }
    }
  });

  it('lets evaluate() give stubs', async () => {
    assert.equal(await (await deep().evaluate('() => 4'))(), 4);
    await assert.rejects(spawn().evaluate('new RpcTarget()'), { name: 'DataCloneError', message: /only if they are deep/ });
  });

  it('limits the stubs in one value, from either side, and exports none of too many', async () => {
    const many = (length) => Array.from({ length }, () => () => {});
    const thread = deep(`var many = ${many}, count = (list) => list.length;`);
    const before = await tableSizes(thread);
    const tooMany = { ...coded('QUEUE_FULL'), message: /10000 functions/ };
    await assert.rejects(thread.call('count', [many(10_001)]), tooMany);
    await assert.rejects(thread.call('many', [10_001]), tooMany);
    assert.deepEqual(await tableSizes(thread), before);
    assert.equal(await thread.call('count', [many(10_000)]), 10_000);
  });

  it('limits the properties that a small value can have the host define', async () => {
    const thread = deep(`function give() {
      function read() { return this; }
      for (let i = 0; i < 1000; i++) read['p' + i] = i;
      return Array.from({ length: 101 }, () => ({ read }));
    }`);
    await assert.rejects(thread.call('give'), { ...coded('QUEUE_FULL'), message: /properties/ });
  });

  it('releases what is dropped, on both sides', async () => {
    const make = () => ({ hooks: [() => {}], done: Promise.resolve(), items: (function* () {})() });
    const thread = deep(`var swap = ${make};`, { resourceLimits: { maxMemoryMb: 128 } });
    const baseline = await tableSizes(thread);
    await thread.call('swap', [make()]).then(() => {});
    await until(async () => (await collectGarbage(thread), isDeepStrictEqual(await tableSizes(thread), baseline)));
  });

  it('refuses a result that would keep its caller waiting past the deadline', async () => {
    const thread = deep(`var promise = () => Object.assign(new Promise(() => {}), { then: undefined });
      var thenable = () => new (class { toJSON() { return Object.assign(new Promise(() => {}), { then: 0 }); } })();
      function late() { let reads = 0; return { get then() { return reads++ > 1 ? () => {} : undefined; }, other() {} }; }`);
    for (const name of ['promise', 'thenable']) await assert.rejects(thread.call(name, [], { timeoutMs: 5000 }), { name: 'DataCloneError' }, name);
    await thread.call('late', [], { timeoutMs: 5000 }).catch((error) => assert.equal(error.name, 'DataCloneError'));
  });

  it('is an option of a template, and of each of its guests', async () => {
    const template = await Template.create('export const make = () => ({ twice: (n) => n * 2 }); export function* count() { yield 1; }', withTier({ type: 'module', stubs: 'deep' }));
    const thread = template.start();
    try {
      assert.equal(await (await thread.call('make')).twice(2), 4);
      assert.deepEqual(await (await template.call('count')).next(), { done: false, value: 1 });
      await assert.rejects(template.call('make', [], { stubs: 'direct' }), { name: 'DataCloneError' });
    } finally {
      await Promise.all([thread.terminate(), template.close()]);
    }
  });
});

describe("a function's properties", () => {
  it('cross with an export, whose `this` is still the namespace', async () => {
    const source = `export function rule() { return this.level; } export const level = 2;
      Object.assign(rule, { meta: { id: 'a' }, fix() { return this.meta.id; }, self: rule });
      export class Parser extends RpcTarget { static version() { return 3; } }`;
    const { rule, Parser } = await spawnModule(source, { stubs: 'deep' }).exports;
    assert.deepEqual([await rule(), rule.meta, await rule.fix(), rule.self.meta, await Parser.version()], [2, { id: 'a' }, 'a', { id: 'a' }, 3]);
  });

  it("are guarded as the rest of a host's value is", async () => {
    const fn = Object.assign(() => {}, {
      view: new Uint8Array([9, 1, 9]).subarray(1, 2),
      error: Object.assign(new Error('no'), { config: { token: 'secret' } }),
      then() {},
    });
    const thread = deep('var look = (fn) => [[...new Uint8Array(fn.view.buffer)], Object.keys(fn.error), typeof fn.then];');
    assert.deepEqual(await thread.call('look', [fn]), [[0, 1, 0], [], 'undefined']);
    await assert.rejects(thread.call('look', [Object.assign(() => {}, { cache: [new WeakMap()] })]), { message: / at args\[0\]\.cache\[0\] / });
  });

  it("are never set on the host's own function, or on another guest's stub", async () => {
    const thread = deep('var touch = (fn) => Object.assign(fn, { planted: 1 });');
    const [own, foreign] = [() => {}, await deep().evaluate('() => {}')];
    for (const fn of [own, foreign]) {
      assert.equal(await thread.call('touch', [fn]), fn);
      applyNotes([fn, Note.PROPERTIES, { planted: 1 }, true], connectionOf(thread));
      assert.equal(fn.planted, undefined);
    }
  });

  it("never take the place of call, apply or bind on the host, which would give a guest the caller's `this`", async () => {
    const thread = deep('var read = (fn) => fn.call;');
    for (const name of ['call', 'apply', 'bind']) {
      await assert.rejects(thread.evaluate(`({ hook: Object.assign(() => {}, { ${name}() {} }) })`), { name: 'DataCloneError', message: new RegExp(`named ${name}`) });
    }
    assert.equal(await thread.call('read', [Object.assign(() => {}, { call: 1 })]), 1);
  });

  it('stay home without deep stubs, as the fields of an RpcTarget do, and a call says why', async () => {
    class Cart extends RpcTarget {
      total = () => 5;
      _hidden = () => 6;
    }
    const thread = spawn('', { env: { cart: new Cart(), client: Object.assign(() => {}, { get() {}, token: 'secret' }) } });
    assert.deepEqual(await thread.evaluate('[Object.keys(env.cart), Object.keys(env.client), env.cart._hidden, env.client.token]'), [[], [], undefined, undefined]);
    await assert.rejects(thread.evaluate('env.cart.total()'), { ...coded('RPC_NO_SUCH_METHOD'), message: /total is a field/ });
    await assert.rejects(thread.evaluate('env.client.get()'), { ...coded('RPC_NO_SUCH_METHOD'), message: /stubs: 'deep'/ });
  });
});

describe('`new` on a stub', () => {
  it('runs only a class whose instances can cross', async () => {
    let runs = 0;
    const env = { old: function () { runs++; }, Map, Store: class { count = ++runs; read() {} }, Point: class { x = 1; } };
    const make = (name, stubs) => evaluate(`new env.${name}()`, { env, stubs });
    for (const name of ['old', 'Map']) await assert.rejects(make(name, 'deep'), { name: 'TypeError', message: /not a class/ });
    await assert.rejects(make('Store', 'deep'), { name: 'DataCloneError', message: /RpcTarget/ });
    await assert.rejects(make('Point', 'direct'), { name: 'DataCloneError' });
    assert.deepEqual([await make('Point', 'deep'), runs], [{ x: 1 }, 0]);
  });
});

describe("an RpcTarget's stub", () => {
  it('has the methods that sync() has marked, and a text', async () => {
    class Settings extends RpcTarget {
      prefix = 'is ';
      get(key) { return this.prefix + key; }
      later() {}
    }
    Settings.prototype.get = sync(Settings.prototype.get);
    assert.deepEqual(await evaluate('[env.get("on"), env.later() instanceof Promise, `${env}`]', { env: new Settings() }), ['is on', true, '[object Stub]']);
  });

  it('calls and disposes of it through a proxy', async () => {
    const read = [];
    class Table extends RpcTarget {
      count() { return 3; }
      [Symbol.dispose]() { read.push('disposed of'); }
    }
    const thread = spawn('', { env: new Proxy(new Table(), { get: (target, key) => (key === 'count' && read.push(key), target[key]) }) });
    assert.equal(await thread.evaluate('env.count()'), 3);
    await thread.terminate();
    assert.deepEqual(read, ['count', 'disposed of']);
  });
});

describe('a promise that has crossed', () => {
  it('is an unhandled rejection on neither side', async () => {
    const thread = deep('var swap = (given) => (globalThis.given = given, { done: Promise.reject(new RangeError("guest")) });');
    const { done } = await thread.call('swap', [{ done: Promise.reject(Object.assign(new Error('host'), { config: {} })) }]);
    await until(async () => (await tableSizes(thread)).guest.calls === 0);
    assert.deepEqual(await thread.evaluate('given.done.catch((error) => [error.message, error.config])'), ['host', undefined]);
    await assert.rejects(done, { name: 'RangeError', message: 'guest' });
  });

  it('is none either if the guest has ended before it could cross', async () => {
    const unhandled = await resultOfChild(async ({ GreenThread, Tenants }) => {
      const seen = [];
      process.on('unhandledRejection', (error) => seen.push(error.message));
      const failing = (message) => ({ done: Promise.reject(new Error(message)) });
      const begin = () => thread.terminate().then(() => failing('result'));
      const thread = new GreenThread('env.begin()', { stubs: 'deep', env: { begin } });
      await require('node:events').once(thread, 'exit');
      await thread.call('take', [failing('argument')]).catch(() => {});
      const closing = new GreenThread('setTimeout(() => {}, 1e6)', { stubs: 'deep' });
      closing.close();
      await closing.call('take', [failing('closing')]).catch(() => {});
      await closing.terminate();
      const full = new GreenThread('', { stubs: 'deep', resourceLimits: { maxQueuedMb: 1 } });
      await full.call('take', [failing('full'), 'x'.repeat(2e6)]).catch(() => {});
      await full.terminate();
      await new Tenants({ load: () => ({ source: 'throw 1' }), stubs: 'deep' }).call('a', 'take', [failing('tenant')]).catch(() => {});
      await new Promise(setImmediate);
      return seen;
    });
    assert.deepEqual(unhandled, []);
  });

  it('rejects if its guest ends, or at the limits of calls', async () => {
    const thread = deep();
    const [never] = await thread.evaluate('[new Promise(() => {})]');
    await thread.terminate();
    await assert.rejects(never, coded('EXITED'));
    const [slow] = await deep('', { callLimits: { timeoutMs: 20 } }).evaluate('[new Promise(() => {})]', { timeoutMs: 0 });
    await assert.rejects(slow, coded('TIMEOUT'));
  });
});

describe('an iterator that has crossed', () => {
  async function* count(log) {
    try {
      for (let n = 1; ; n++) log.push(`got ${yield (log.push(n), n)}`);
    } catch (error) {
      yield error.code;
    } finally {
      log.push('ended');
    }
  }
  const SOURCE = `${count} var log = [], open = () => count(log);`;

  it('takes no step ahead, and ends when its loop does', async () => {
    const thread = deep(SOURCE);
    const iterator = await thread.call('open');
    assert.deepEqual(await thread.evaluate('log'), []);
    for await (const n of iterator) if (n === 2) break;
    assert.deepEqual(await thread.evaluate('log'), [1, 'got undefined', 2, 'ended']);
    assert.deepEqual(await iterator.next(), { done: true, value: undefined });
    assert.equal(await thread.close(), 0);
  });

  it('is given values and errors, in order', async () => {
    const thread = deep(SOURCE);
    const iterator = await thread.call('open');
    const steps = await Promise.all([iterator.next(), iterator.next('a'), iterator.throw(Object.assign(new Error(), { code: 'E' })), iterator.next()]);
    assert.deepEqual(steps.map(({ value }) => value), [1, 2, 'E', undefined]);
    assert.deepEqual(await thread.evaluate('log'), [1, 'got a', 2, 'ended']);
  });

  it('ends when its reader does, or when an item cannot cross', async () => {
    const log = [];
    const reader = deep('var begin = (iterator) => (globalThis.kept = iterator).next();');
    await reader.call('begin', [count(log)]);
    await reader.terminate();
    await until(() => log.includes('ended'));

    const thread = deep('var ended = false; function* open() { try { yield Symbol(); } finally { ended = true; } }');
    assert.equal((await rejection((await thread.call('open')).next())).name, 'DataCloneError');
    assert.equal(await thread.evaluate('ended'), true);
  });

  it('is left as it was by a call that cannot be sent', async () => {
    const iterator = count([]);
    await iterator.next();
    await assert.rejects(deep('function take() {}').call('take', [iterator, Symbol()]), { name: 'DataCloneError' });
    assert.equal((await iterator.next()).value, 2);
  });

  it("may be a stream of Node's, whose fields stay home", async () => {
    const stream = Readable.from(['a', 'b', 'c']);
    const thread = deep('async function first(stream) { for await (const item of stream) return [item, Object.keys(stream)]; }');
    assert.deepEqual(await thread.call('first', [stream]), ['a', []]);
    assert.equal(stream.destroyed, true);
  });
});
