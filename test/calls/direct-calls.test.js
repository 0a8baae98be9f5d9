'use strict';
// The engine's shortcut (src/engine/direct_calls.h) must answer as lib/rpc/peer.js does. It takes
// only short argument lists, so a call with many unused arguments goes the long way.
const assert = require('node:assert/strict');
const { connectionOf } = require('../../lib/green-thread');
const { GuestService } = require('../../lib/rpc/protocol');
const { spawn, spawnModule } = require('../support/spawn');

const PADDING = Array(64).fill(0);

const RESULTS = [
  '1', 'undefined', '"text"', '2n ** 80n', '({ a: [1, new Map([[2, 3]])] })', 'new Uint8Array([1, 2])', 'Promise.resolve(1)',
  'Promise.reject(new RangeError("late"))', '({ then: (resolve) => resolve(2) })', '({ then: 1 })', '({ get then() { throw new Error("then") } })',
  '() => 1', '({ inner() {} })', 'Symbol()', 'new (class extends RpcTarget { method() {} })()', 'new (class { toJSON() { return 3 } })()',
  'new (class { #hidden })()', 'new DOMException("why", "AbortError")', 'null.missing', '(() => { throw 4 })()',
];

const shape = (value) => (typeof value === 'function' ? 'a function' : value?.method ? 'a stub' : value instanceof DOMException ? `${value}` : value);
const outcomeOf = (promise) => promise.then(
  (value) => ({ value: shape(value) }),
  (error) => ({ error: error instanceof Error ? [error.name, error.code, error.message] : error }),
);

/** @param {(padding: unknown[]) => Promise<unknown>} call */
async function bothWays(call, what) {
  const short = await outcomeOf(call([]));
  assert.deepEqual(await outcomeOf(call(PADDING)), short, what);
  return short;
}

describe("the engine's shortcut for calls", () => {
  it('is taken by short calls only', async () => {
    const thread = spawn('Error.prepareStackTrace = (_, sites) => sites.length; function depth() { return new Error().stack }');
    assert.equal(await thread.call('depth'), 1);
    assert.ok((await thread.call('depth', PADDING)) > 1);
  });

  it('gives the same outcome for a name, a stub and evaluate()', async () => {
    const thread = spawnModule(RESULTS.map((result, i) => `export const f${i} = () => ${result};`).join('\n'));
    const stubs = await thread.exports;
    for (const [i, result] of RESULTS.entries()) {
      await bothWays((padding) => thread.call(`f${i}`, padding), `call: ${result}`);
      await bothWays((padding) => stubs[`f${i}`](...padding), `stub: ${result}`);
      await bothWays((padding) => connectionOf(thread).call(0, GuestService.EVALUATE, [result, 'a.js', ...padding]), `evaluate: ${result}`);
    }
  });

  it('finds the same function, and gives it the same `this`', async () => {
    const script = spawn(`function own() { 'use strict'; return typeof this }
      var number = 1;
      Object.defineProperty(globalThis, 'getter', { get() { throw new Error('getter') } });`);
    assert.deepEqual(await bothWays((padding) => script.call('own', padding)), { value: 'undefined' });
    for (const name of ['number', 'getter', 'missing', 'toString', '__proto__']) {
      assert.ok((await bothWays((padding) => script.call(name, padding), name)).error, name);
    }
    const { keys } = await spawnModule('export function keys() { return Object.keys(this) }').exports;
    assert.deepEqual(await bothWays((padding) => keys(...padding)), { value: ['keys'] });
  });

  it('lists the same exports', async () => {
    const connection = connectionOf(spawnModule('export const a = { b: 1 }, f = () => 1;'));
    // The first item is the next free id.
    const list = async (padding) => (await connection.call(0, GuestService.EXPORTS, padding)).slice(1);
    assert.deepEqual(await bothWays(list), { value: ['a', -1, { b: 1 }, 'f', 0, undefined] });
  });
});
