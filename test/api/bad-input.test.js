'use strict';

const assert = require('node:assert/strict');
const { MessageChannel } = require('node:worker_threads');
const { Channel, RpcTarget } = require('../..');
const { applyNotes } = require('../../lib/rpc/notes');
const { resultOfChild } = require('../support/child');
const { nextMessage, outcome } = require('../support/events');
const { evaluate, spawn, spawnModule } = require('../support/spawn');

describe('names from a guest', () => {
  it('cannot give a stub a prototype or a constructor', async () => {
    const { make, makePlain } = await spawnModule(`export const makePlain = () => new RpcTarget();
    export function make() {
      class Odd extends RpcTarget { fine() { return 'fine'; } }
      for (const name of ['__proto__', 'constructor']) {
        Object.defineProperty(Odd.prototype, name, { value() {}, enumerable: true, configurable: true });
      }
      return new Odd();
    }`).exports;
    const stub = await make();
    assert.equal(await stub.fine(), 'fine');
    assert.equal(Object.getPrototypeOf(stub), Object.getPrototypeOf(await makePlain()));
    assert.equal(Object.hasOwn(stub, 'constructor'), false);
  });

  it('cannot give exports a prototype', async () => {
    const exports = await spawnModule('const planted = { planted: 1 }; export { planted as __proto__ }').exports;
    assert.equal(exports.planted, undefined);
  });

  it("cannot reach the host's Object.prototype through a stub", async () => {
    class Service extends RpcTarget {
      ping() {}
    }
    const source = `const names = []; for (const name in env) names.push(name);
      [names, Object.getOwnPropertyNames(env)]`;
    assert.deepEqual(await evaluate(source, { env: new Service() }), [['ping'], ['ping']]);
  });

  it("cannot be set by forged notes on anything but an error, such as a host's own object", () => {
    const [error, target] = [new Error(), new RpcTarget()];
    applyNotes([error, 'isAdmin', true, true, target, 'isAdmin', true, true]);
    assert.deepEqual([error.isAdmin, target.isAdmin], [true, undefined]);
  });

  it('cannot pass a look-alike for a port or a channel', async () => {
    const source = `[() => postMessage(0, [Object.create(MessagePort.prototype)]),
      () => MessagePort.prototype.postMessage.call({ id: 1 }, 0),
      () => select([Object.create(Channel.prototype)]),
      () => Channel.prototype.close.call({ id: 1 }),
    ].map((attempt) => { try { attempt(); } catch (error) { return error.name; } })`;
    assert.deepEqual(await evaluate(source, { env: new Channel() }), ['DataCloneError', 'TypeError', 'TypeError', 'TypeError']);
  });
});

describe('a small Buffer', () => {
  it('brings none of the pool that it shares with others, by any road', async () => {
    const small = () => Buffer.from('abc');
    assert.ok(small().buffer.byteLength > 3);
    const channel = new Channel(1);
    await channel.put(new Set([small()]));
    const env = {
      channel,
      direct: small(),
      result: () => ({
        get lazy() {
          return small();
        },
      }),
      fail: () => Promise.reject(Object.assign(new Error(), { body: small() })),
    };
    const thread = spawn('onmessage = ({ data }) => { globalThis.message = data.get(1); }', { env, exposeError: (error) => error });
    thread.postMessage(new Map([[1, small()]]));
    const sizes = await thread.evaluate(`(async () => [
      message, env.direct, (await env.result()).lazy, await env.fail().catch((error) => error.body),
      ...(await env.channel.take()).value,
    ].map((view) => view.buffer.byteLength))()`);
    assert.deepEqual(sizes, [3, 3, 3, 3, 3]);
  });
});

describe('a guest that replaces the built-ins before the runtime first uses them', () => {
  // Every method and accessor of the standard classes throws, and so do the globals themselves.
  const VANDAL = `{
    const { defineProperty, getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;
    const trap = function () { throw 'a replaced built-in was used'; };
    const names = ['Object', 'Function', 'Array', 'Map', 'Set', 'WeakMap', 'WeakSet', 'WeakRef', 'Promise',
      'FinalizationRegistry', 'Reflect', 'JSON', 'Math', 'String', 'Number', 'Symbol', 'RegExp', 'Error', 'TypeError',
      'RangeError', 'ArrayBuffer', 'Uint8Array', 'Date'].filter((name) => name in globalThis);
    const holders = names.flatMap((name) => [globalThis[name], globalThis[name].prototype ?? {}]);
    holders.push(...[[], new Map(), new Set()].map((each) => getPrototypeOf(each[Symbol.iterator]())));
    const slots = holders.flatMap((holder) => ownKeys(holder)
      .filter((key) => key !== 'constructor' && typeof getOwnPropertyDescriptor(holder, key).value === 'function')
      .map((key) => ({ holder, key })));
    slots.push(...names.map((key) => ({ holder: globalThis, key })));
    const base = Object.prototype;
    for (let i = 0; i < slots.length; i++) defineProperty(slots[i].holder, slots[i].key, { value: trap });
    const planted = ['get', 'value', 'id', 'transfer', 'signal', 'once', 'exports', 'provided', 'send', 'dispatch'];
    for (let i = 0; i < planted.length; i++) defineProperty(base, planted[i], { __proto__: null, get: trap, set: trap });
  }`;
  const vandal = (options) => spawn(VANDAL, options);

  it('still has messages, timers and a console', async () => {
    const lines = [];
    const thread = vandal({ console: { log: (...args) => lines.push(args) } });
    await thread.evaluate('onmessage = (event) => { console.log(event.data); setTimeout(postMessage, 1, event.data); }; 0');
    thread.postMessage({ a: [1] });
    assert.deepEqual(await nextMessage(thread), { a: [1] });
    assert.deepEqual(lines, [[{ a: [1] }]]);
  });

  it('still has calls, callbacks and targets', async () => {
    const env = { use: async (callback, target) => [await callback(1), await target.ping()] };
    const source = `(async () => await env.use((n) => n + 1, new (class extends RpcTarget {
      constructor() { super(); }
      ping() { return 'pong'; }
    })()))()`;
    assert.deepEqual(await vandal({ env }).evaluate(source), [2, 'pong']);
  });

  it('still has exports, though none of the runtime was loaded before it ran', async () => {
    const exports = await spawnModule(`${VANDAL}
      export const plain = (value) => [value], later = async (callback) => await callback(), nested = { run: () => 1 };
      export const fail = () => null.property;`).exports;
    assert.deepEqual([await exports.plain(1), await exports.later(() => 2), await exports.nested.run()], [[1], 2, 1]);
    await assert.rejects(exports.fail(), TypeError);
  });

  it("sees none of the runtime's lists through a proxy behind Array.prototype", async () => {
    const thread = spawn(`let seen = 0;
      Object.setPrototypeOf(Array.prototype, new Proxy({}, { has: () => false, set: () => ++seen }));
      function make() { return () => seen; }`);
    assert.equal(await (await thread.call('make'))(), 0);
  });

  it('still has errors', async () => {
    const thread = vandal({ env: { fail: () => Promise.reject(Object.assign(new RangeError('no'), { code: 'E_NO' })) } });
    await assert.rejects(thread.evaluate('env.fail()'), { name: 'RangeError', code: 'E_NO' });
    const ended = outcome(thread);
    thread.evaluate('setTimeout(() => null.property)');
    assert.ok((await ended).errors[0] instanceof TypeError);
  });

  it('still has import()', async () => {
    const thread = vandal({ modules: { '/a.js': 'export { b } from "./b.js"', '/b.js': 'export const b = 2' } });
    assert.equal(await thread.evaluate('(async () => (await import("/a.js")).b)()'), 2);
  });

  it('still has events and signals', async () => {
    const source = `const controller = new AbortController(); let seen;
      controller.signal.addEventListener('abort', () => { seen = controller.signal.reason.name; });
      controller.abort(); seen`;
    assert.equal(await vandal().evaluate(source), 'AbortError');
  });

  it('still has ports and channels', async () => {
    const channel = new Channel();
    const thread = vandal({ env: channel });
    await thread.evaluate('onmessage = (event) => { event.ports[0].onmessage = (inner) => env.put(inner.data); }; 0');
    const { port1, port2 } = new MessageChannel();
    thread.postMessage(null, [port2]);
    port1.postMessage('through both');
    assert.equal((await channel.take()).value, 'through both');
  });
});

describe('a value that is nested too deeply', function () {
  this.timeout(60_000);

  it('is an error on whichever side meets it, never a crash or a hang', async () => {
    const outcomes = await resultOfChild(async ({ GreenThread, terminateAll }) => {
      const nest = (depth) => {
        let value = [];
        while (depth-- > 0) value = [value];
        return value;
      };
      const chain = (depth) => {
        let error = new Error('root');
        while (depth-- > 0) error = new Error('link', { cause: error });
        return error;
      };
      const source = `export const nest = ${nest}; const chain = ${chain};
        export const take = () => {};
        export const fail = (depth) => { throw chain(depth); };
        export const post = (depth) => postMessage(nest(depth));`;
      const attempts = {
        argument: (guest, depth) => guest.take(nest(depth)),
        result: (guest, depth) => guest.nest(depth),
        message: (guest, depth) => guest.post(depth),
        env: (_guest, depth) => new GreenThread('', { env: nest(depth) }).on('error', () => {}).evaluate('0'),
        cause: (guest, depth) => guest.fail(Math.min(depth, 20_000)),
      };
      const outcomes = {};
      for (const [name, attempt] of Object.entries(attempts)) {
        const seen = [];
        // The depths in the middle pass one side's stack and overflow the other's.
        for (const depth of [100, 1500, 3000, 6000, 12_000, 200_000]) {
          const guest = await new GreenThread(source, { type: 'module' }).on('error', () => {}).exports;
          const settled = (async () => attempt(guest, depth))();
          seen.push(await settled.then(() => 'passed', (error) => `${error.name}: ${error.message}`));
        }
        outcomes[name] = [seen[0], seen.at(-1)];
      }
      await terminateAll();
      return outcomes;
    });
    const limited = ['passed', 'RangeError: Maximum call stack size exceeded'];
    assert.deepEqual(outcomes, { argument: limited, result: limited, message: limited, env: limited, cause: ['Error: link', 'Error: link'] });
  });
});
