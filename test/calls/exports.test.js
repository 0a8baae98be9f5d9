'use strict';

// The engine calls exports itself, and the runtime is loaded only once a call needs it.
// So each guest here starts with no `env`, unless the test is about one that has.

const assert = require('node:assert/strict');
const { requestExports } = require('../../lib/host/calls/exports');
const { COMPUTED_EXPORTS } = require('../../lib/rpc/protocol');
const { spawn, spawnModule } = require('../support/spawn');
const { tableSizes } = require('../support/tables');

const withAndWithoutEnv = (title, test) => {
  it(title, () => test({}));
  it(`${title}, in a guest that has stubs already`, () => test({ env: { unused() {} } }));
};

describe("a module's exports", () => {
  withAndWithoutEnv('keep their identity both ways', async (options) => {
    const exports = await spawnModule(`
      export function first() { return first; }
      export const isFirst = (other) => other === first;
      export { first as alias };`, options).exports;
    assert.equal(exports.alias, exports.first);
    assert.equal(await exports.isFirst(exports.first), true);
    assert.equal(await exports.isFirst(exports.isFirst), false);
    assert.equal(await exports.first(), exports.first);
  });

  it('reject with whatever a getter throws, though it has the name of a refusal', async () => {
    const thread = spawnModule("export const a = { get b() { throw { name: 'DataCloneError', message: { toString: null } }; } };");
    await assert.rejects(thread.exports, { name: 'DataCloneError', message: { toString: null } });
  });

  withAndWithoutEnv('are released when disposed of, however often they were sent', async (options) => {
    const thread = spawnModule('export function first() { return first; } export { first as alias };', options);
    const { first } = await thread.exports;
    await first();
    assert.equal((await tableSizes(thread)).guest.exports, 1);
    first[Symbol.dispose]();
    assert.equal((await tableSizes(thread)).guest.exports, 0);
    await assert.rejects(first(), { code: 'ERR_GREEN_THREAD_RPC_DISPOSED' });
  });

  withAndWithoutEnv('may mix functions with other values, in their own order', async (options) => {
    const exports = await spawnModule(`
      export const a = 1n, b = { c: 3, inner() { return this.c; } }, d = null, e = undefined;
      export function c() { return this.a; }`, options).exports;
    assert.deepEqual(Object.keys(exports), ['a', 'b', 'c', 'd', 'e']);
    assert.deepEqual([exports.a, await exports.b.inner(), await exports.c(), exports.d, exports.e], [1n, 3, 1n, null, undefined]);
  });

  it('follow functions that the module sent while it loaded', async () => {
    let early;
    const exports = await spawnModule(`
      export function sent() { return 'sent'; }
      export function later() { return 'later'; }
      await env.keep([() => 'unnamed'][0], sent);`, { env: { keep: (...functions) => void (early = functions) } }).exports;
    assert.deepEqual(await Promise.all([...early, exports.sent, exports.later].map((each) => each())), ['unnamed', 'sent', 'sent', 'later']);
  });

  it('keep their ids if reading one loads the runtime', async () => {
    const exports = await spawnModule(`
      const found = { make: () => () => 'made', get loads() { return structuredClone(new DOMException()).name; } };
      export { found as '${COMPUTED_EXPORTS}' };`).exports;
    assert.equal(await (await exports.make())(), 'made');
  });

  it("give back the host's own function", async () => {
    const own = () => {};
    assert.equal((await spawnModule('export const { own } = env;', { env: { own } }).exports).own, own);
  });

  it('may be thousands of functions', async () => {
    const numbers = Array.from({ length: 2000 }, (_, number) => number);
    const functions = numbers.map((number) => `export function f${number}() { return this.zero + ${number}; }`);
    const exports = await spawnModule(`export const zero = 0; ${functions.join('\n')}`).exports;
    assert.deepEqual(await Promise.all(numbers.map((number) => exports[`f${number}`]())), numbers);
  });

  for (const list of [undefined, ['1'], [1, 2, -1, 0], [1, 'then', 0], [1, 'a', 0.5], [1, 'a', 2 ** 31], Object.assign([1], { length: 2 ** 32 - 1 })]) {
    it(`are refused if a helper lists them as ${list?.slice(0, 4)}`, async () => {
      const connection = { stubs: { import: assert.fail }, startCall: (_target, _method, _args, pending) => pending.resolve(list) };
      await assert.rejects(requestExports(connection, () => {}), { name: 'DataCloneError' });
    });
  }
});

const ROADS = {
  'a stub': async (thread, name, ...args) => (await thread.exports)[name](...args),
  'call()': (thread, name, ...args) => thread.call(name, args),
  'callSync()': async (thread, name, ...args) => thread.callSync(name, args),
};

for (const [road, call] of Object.entries(ROADS)) {
  describe(`a first call by ${road}`, () => {
    const run = (body, args = [], options = undefined) => call(spawnModule(`export function run(...args) { ${body} }`, options), 'run', ...args);

    it('takes any number of arguments, and transfers a large one', async () => {
      for (const length of [0, 7, 8, 9, 100]) {
        const numbers = Array.from({ length }, (_, index) => index);
        assert.deepEqual(await run('return args', numbers), numbers);
      }
      const args = [new Uint8Array(1 << 17).fill(7), 'x'.repeat(300), 1, 2, 3, 4, 5, 6];
      assert.deepEqual(await run('return args', args), args);
    });

    it('reads a result once, though it holds a reference', async () => {
      const result = await run('let reads = 0; return { get reads() { return ++reads; }, target: new (class extends RpcTarget { read() { return reads; } })() }');
      assert.deepEqual([result.reads, await result.target.read()], [1, 1]);
    });

    it('gives a function as a stub, and waits for a thenable', async () => {
      assert.equal(await (await run('return () => 5'))(), 5);
      assert.equal(await run('return { then: (resolve) => resolve(6) }'), 6);
      assert.deepEqual(await run('return { then: 7 }'), { then: 7 });
    });

    it('rejects with whatever is thrown, by the function or by its result', async () => {
      await assert.rejects(run('throw undefined'), (error) => error === undefined);
      await assert.rejects(run('return { get then() { throw new RangeError("then"); } }'), { name: 'RangeError', message: 'then' });
      await assert.rejects(run('return { get part() { throw new RangeError("part"); } }'), { name: 'RangeError', message: 'part' });
      await assert.rejects(run('return Symbol()'), { name: 'DataCloneError' });
      await assert.rejects(run('return run()'), { name: 'RangeError' });
    });

    it('exports nothing from a result that does not fit the queue', async () => {
      const source = 'export const run = () => [new RpcTarget(), "x".repeat(1.5 * 2 ** 20)];';
      const thread = spawnModule(source, { resourceLimits: { maxQueuedMb: 1 } });
      await thread.exports;
      await assert.rejects(call(thread, 'run'), { code: 'ERR_GREEN_THREAD_QUEUE_FULL' });
      assert.equal((await tableSizes(thread)).guest.exports, 1);
    });

    it('gives a stream that is inside a result', async () => {
      const { stream } = await run('return { stream: new Blob(["text"]).stream() }');
      assert.equal(await new Response(stream).text(), 'text');
    });
  });
}

describe('a call by name', () => {
  it("follows a module's live binding", async () => {
    const thread = spawnModule('export let step = () => { step = () => 2; return 1; };');
    await thread.exports;
    assert.deepEqual([await thread.call('step'), await thread.call('step')], [1, 2]);
  });

  it("finds a script's own globals, and nothing inherited", async () => {
    const thread = spawn('function own() { return 1; } var number = 1;');
    assert.equal(await thread.call('own'), 1);
    for (const name of ['toString', 'number', 'absent', '__proto__']) {
      await assert.rejects(thread.call(name), { code: 'ERR_GREEN_THREAD_RPC_UNKNOWN_EXPORT' });
    }
  });
});
