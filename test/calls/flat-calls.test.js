'use strict';
// Arguments in the flat form (lib/host/native/flat-calls.js) must arrive as V8's clones of them would.
const assert = require('node:assert/strict');
const fc = require('fast-check');
const binding = require('../../lib/host/native/binding');
const { spawn, spawnModule } = require('../support/spawn');

// The engine calls `show` itself, and the runtime calls the method.
const SOURCE = `
  const describe = (value) => (Object(value) === value ? [Object.getPrototypeOf(value) === Object.prototype, Object.entries(Object.getOwnPropertyDescriptors(value))] : value);
  export const show = (...args) => args.map(describe);
  export const target = () => new (class extends RpcTarget { show(...args) { return show(...args); } })();
  export const areSame = (a, b) => a === b;`;

const text = fc.oneof(fc.string({ unit: 'binary', maxLength: 3 }), fc.string(), fc.constantFrom('é', 'é'.repeat(40), `${'x'.repeat(40)}€`, 'x'.repeat(255), 'x'.repeat(256)));
const primitive = fc.oneof(fc.double(), fc.integer(), text, fc.constantFrom(-0, true, false, null, undefined, 1n));
const key = fc.oneof({ weight: 9, arbitrary: fc.constantFrom('a', 'b', 'é', '', '__proto__', 'then', 'toString') }, fc.constantFrom('0', '7', '-1', '1a'), text);
const record = fc.array(fc.tuple(key, primitive), { maxLength: 3 }).map(Object.fromEntries);

const fields = (count, value = 0, prefix = 'f') => Object.fromEntries(Array.from({ length: count }, (_, i) => [`${prefix}${i}`, value]));

async function isFlat(call) {
  const { sendFlatCall } = binding;
  let wasTaken = false;
  binding.sendFlatCall = (...args) => ((wasTaken = true), sendFlatCall(...args));
  const answer = call();
  binding.sendFlatCall = sendFlatCall;
  await answer;
  return wasTaken;
}

/** A BigInt does not fit the form. */
async function assertAsCloned(show, args) {
  assert.deepEqual([...await show(...args), 0n], await show(...args, 0n));
}

describe('a call with small plain objects', () => {
  it('takes the flat form up to its limits, and arrives whole on both sides of each', async () => {
    const { show } = await spawnModule(SOURCE).exports;
    const long = 'x'.repeat(255);
    for (const [args, fits] of [
      [[1, 'a', { id: 1, name: 'b' }, { id: 2 }], true],
      [[fields(16)], true], [[fields(17)], false],
      [Array(8).fill(1), true], [Array(9).fill(1), false],
      [[{ [long.slice(1)]: 1 }], true], [[{ [long]: 1 }], false], [[fields(2, 1, long.slice(0, 127))], false],
      [[fields(11, long)], true], [[fields(16, long), fields(16, long)], false],
      [[{ a: {} }], false], [[{ 0: 1 }], false], [[[1]], false], [[new Proxy({ a: 1 }, {})], false],
      ...[new Map([[1, 2]]), new Date(0), []].map((exotic) => [[Object.setPrototypeOf(Object.assign(exotic, { a: 1 }), Object.prototype)], false]),
    ]) {
      assert.equal(await isFlat(() => show(...args)), fits, JSON.stringify(args));
      await assertAsCloned(show, args);
    }
  });

  it('gives what a clone gives, to an export and to a method', async () => {
    const start = () => spawnModule(SOURCE).exports;
    // A guest knows only its first few shapes, so each run has a new one.
    await fc.assert(fc.asyncProperty(fc.array(fc.array(fc.oneof(primitive, record), { maxLength: 4 }), { minLength: 30, maxLength: 30 }), async (calls) => {
      const { show, target } = await start();
      const { show: method } = await target();
      for (const args of calls) await Promise.all([assertAsCloned(show, args), assertAsCloned(method, args)]);
    }), { numRuns: 8 });
  });

  it('arrives whole after many other shapes', async () => {
    const { show } = await spawnModule(SOURCE).exports;
    for (let i = 0; i < 80; i++) await assertAsCloned(show, [fields(2, i, `shape${i % 40}_`)]);
  });

  it('runs a getter once, and keeps an object that is passed twice as one', async () => {
    const { areSame, show } = await spawnModule(SOURCE).exports;
    let reads = 0;
    await show({ get a() { return ++reads; }, b: {} });
    const twice = { a: 1 };
    assert.deepEqual([reads, await areSame(twice, twice), await areSame(twice, { a: 1 })], [1, true, false]);
  });

  it('gives each object its own fields, whatever the guest has done with that shape', async () => {
    const thread = spawn(`const kept = [];
      Object.defineProperty(Object.prototype, 'a', { set() { throw new Error('The setter ran'); } });
      function keep(item, change) { kept.push(item); eval(change); return JSON.stringify(kept); }`);
    const expected = [];
    for (const [a, change] of [[1, ''], [2, 'item.a += 0.5'], [3, ''], [4.5, 'item.a++'], [4.5, ''], ['five', 'delete item.b'], [6, 'Object.freeze(item)'], [null, 'item.b = {}'], [7, '']]) {
      const item = { a, b: 0.25 };
      const answer = await thread.call('keep', [item, change]);
      new Function('item', change)(item);
      expected.push(item);
      assert.equal(answer, JSON.stringify(expected));
    }
  });

  it('still sends an iterable by reference with deep stubs', async () => {
    const thread = spawn('async function first(list) { for await (const item of list) return item; }', { stubs: 'deep' });
    assert.equal(await thread.call('first', [{ name: 'list', async *[Symbol.asyncIterator]() { yield 1; } }]), 1);
  });
});
