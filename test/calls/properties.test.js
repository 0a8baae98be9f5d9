'use strict';

const assert = require('node:assert/strict');
const { isDeepStrictEqual } = require('node:util');
const fc = require('fast-check');
const { Channel } = require('../..');
const { nextMessage, until } = require('../support/events');
const { ECHO } = require('../support/guest-source');
const { skipOn, spawn, spawnModule } = require('../support/spawn');
const { tableSizes } = require('../support/tables');

const leaf = fc.oneof(
  fc.constantFrom(undefined, null, true, -0, NaN, '', '\ud800', /a.b/giu),
  fc.double(),
  fc.integer(),
  fc.bigInt(),
  fc.string({ unit: 'binary' }),
  fc.string(),
  fc.date({ noInvalidDate: true }),
  fc.uint8Array().map((bytes) => bytes.buffer),
  fc.uint8Array({ minLength: 2 }).map((bytes) => new DataView(bytes.buffer, 1)),
  fc.string().map((message) => new RangeError(message)),
);

const tree = fc.anything({
  values: [leaf],
  key: fc.oneof(fc.string(), fc.constantFrom('__proto__', 'constructor', 'length', '0')),
  maxDepth: 4,
  withBoxedValues: false,
  withMap: true,
  withNullPrototype: true,
  withSet: true,
  withSparseArray: true,
  withTypedArray: true,
});

const graph = fc.tuple(tree, tree).map(([shared, other]) => {
  const root = { first: shared, list: [other, shared] };
  root.list.push(root);
  return root;
});

describe('values arrive as structuredClone gives them', function () {
  this.timeout(60_000);

  const routes = {
    'in messages': () => {
      const thread = spawn(ECHO);
      return (value) => (thread.postMessage(value), nextMessage(thread));
    },
    'in calls': async () => (await spawnModule('export default (value) => value').exports).default,
    "over a guest's ports": async () => {
      const source = `const { port1, port2 } = new MessageChannel();
        onmessage = ({ data }) => port1.postMessage(data);
        port2.onmessage = ({ data }) => postMessage(data);`;
      const thread = spawn(source);
      return (value) => (thread.postMessage(value), nextMessage(thread));
    },
    'over channels': () => {
      const env = { there: new Channel(), back: new Channel(1) };
      spawn('(async () => { for (;;) await env.back.put((await env.there.take()).value); })()', { env });
      return async (value) => (await env.there.put(value), (await env.back.take()).value);
    },
  };

  for (const [route, connect] of Object.entries(routes)) {
    it(route, async () => {
      const roundTrip = await connect();
      const property = fc.asyncProperty(fc.oneof(leaf, tree, graph), async (value) => {
        assert.deepEqual(await roundTrip(value), structuredClone(value));
      });
      await fc.assert(property, { numRuns: 300 });
    });
  }
});

describe('with deep stubs', function () {
  this.timeout(60_000);

  const key = fc.oneof(fc.string(), fc.constantFrom('__proto__', 'constructor', 'prototype', 'call', 'length', '0')).filter((name) => name !== 'then');
  const { plan } = fc.letrec((tie) => {
    const fields = fc.uniqueArray(fc.tuple(key, tie('plan')), { maxLength: 3, selector: ([name]) => name });
    const holders = fc.oneof(
      fc.tuple(fc.constant('object'), fields),
      // A guest's function that has one of these is refused.
      fc.tuple(fc.constant('function'), fields.map((all) => all.filter(([name]) => !['call', 'apply', 'bind'].includes(name)))),
      fc.tuple(fc.constantFrom('array', 'generator'), fc.array(tie('plan'), { maxLength: 3 })),
      fc.tuple(fc.constantFrom('promise', 'result'), tie('plan')),
    );
    return { plan: fc.oneof({ maxDepth: 4 }, fc.tuple(fc.constant('data'), fc.oneof(fc.integer(), fc.string(), fc.date({ noInvalidDate: true }))), holders, holders) };
  });

  // These two run on either side.
  function build([kind, inside]) {
    const fill = (object) => {
      for (const [name, part] of inside) Object.defineProperty(object, name, { value: build(part), enumerable: true });
      return object;
    };
    if (kind === 'object') return fill({});
    // A function also gets what no stub may show.
    if (kind === 'function') return Object.defineProperty(Object.setPrototypeOf(fill(() => 'called'), { inherited: 1 }), 'a getter', { enumerable: true, get: () => 1 });
    if (kind === 'array') return inside.map(build);
    if (kind === 'generator') return (function* () { for (const part of inside) yield [build(part)]; })();
    if (kind === 'promise') return Promise.resolve([build(inside)]);
    return kind === 'result' ? () => [build(inside)] : inside;
  }

  /** Gives the plan of a value, and disposes of its stubs. */
  async function explore(value) {
    const fields = async () => {
      const found = [];
      for (const name of Object.keys(value)) found.push([name, await explore(value[name])]);
      return found;
    };
    if (typeof value === 'function') {
      if ('inherited' in value || 'a getter' in value || 'prototype' in value || value.constructor !== Function) throw new Error('A stub shows too much');
      const result = await value();
      const found = result === 'called' ? ['function', await fields()] : ['result', await explore(result[0])];
      value[Symbol.dispose]();
      return found;
    }
    if (typeof value !== 'object' || value instanceof Date) return ['data', value];
    if (value instanceof Promise) return ['promise', await explore((await value)[0])];
    const items = [];
    if (Array.isArray(value)) for (const item of value) items.push(await explore(item));
    else if (value[Symbol.asyncIterator]) for await (const [item] of value) items.push(await explore(item));
    else return ['object', await fields()];
    return [Array.isArray(value) ? 'array' : 'generator', items];
  }

  function expected([kind, inside]) {
    if (kind === 'data') return [kind, inside];
    if (kind === 'promise' || kind === 'result') return [kind, expected(inside)];
    if (kind === 'array' || kind === 'generator') return [kind, inside.map(expected)];
    const kept = inside.filter(([name]) => kind === 'object' || !['__proto__', 'constructor', 'prototype'].includes(name));
    // A function has its `length` and `name` from the start, so those come before its other names.
    const holder = kind === 'object' ? {} : () => {};
    for (const [name, part] of kept) Object.defineProperty(holder, name, { value: expected(part), enumerable: true });
    return [kind, Object.entries(holder)];
  }

  const directions = {
    'to a guest': (thread, chosen) => thread.call('explore', [build(chosen)]),
    'to the host': async (thread, chosen) => explore((await thread.call('give', [chosen]))[0]),
  };

  for (const [direction, cross] of Object.entries(directions)) {
    it(`all that a value holds works when it goes ${direction}, nothing else is reached, and nothing is left`, async () => {
      const thread = spawn(`${build} ${explore} const give = globalThis.give = (plan) => [build(plan)];`, { stubs: 'deep' });
      const baseline = await tableSizes(thread);
      const property = fc.asyncProperty(plan, async (chosen) => {
        assert.deepEqual(await cross(thread, chosen), expected(chosen));
      });
      await fc.assert(property, { numRuns: 150 });
      await until(async () => isDeepStrictEqual(await tableSizes(thread), baseline));
    });
  }
});

describe('a channel whose receivers are terminated at random', function () {
  before(function () {
    // The receivers keep their records in a SharedArrayBuffer.
    skipOn(this, 'process');
  });
  this.timeout(60_000);

  // A receiver can be stopped between getting a value and recording it, and such a value counts as
  // received. So that the check is exact all the same, a victim is stopped only while it holds a
  // gate shut, in a task of its own: values are then on their way to it, but none is half handled.
  const RECEIVER = `
    const { channel, idle, counts, useSelect } = env;
    onmessage = ({ data: gate }) => { Atomics.store(gate, 0, 1); Atomics.notify(gate, 0); for (;;); };
    for (let loop = 0; loop < 3; loop++) (async () => {
      for (;;) {
        const { done, value } = await (useSelect ? select([idle, channel]) : channel.take());
        if (done) return;
        Atomics.add(counts, value, 1);
      }
    })();`;

  const plan = fc.record({
    capacity: fc.integer({ min: 0, max: 4 }),
    receivers: fc.integer({ min: 1, max: 3 }),
    useSelect: fc.boolean(),
    steps: fc.array(fc.record({ before: fc.nat(20), during: fc.nat(8), victim: fc.nat(2) }), {
      minLength: 1,
      maxLength: 5,
    }),
  });

  async function countDeliveries({ capacity, receivers, useSelect, steps }, stop) {
    const total = steps.reduce((sum, step) => sum + step.before + step.during, 0);
    const counts = new Int32Array(new SharedArrayBuffer(4 * total));
    const env = { channel: new Channel(capacity), idle: new Channel(), counts, useSelect };
    const threads = Array.from({ length: receivers }, () => spawn(RECEIVER, { env }));
    const puts = [];
    const put = (count) => {
      while (count-- > 0) puts.push(env.channel.put(puts.length));
    };
    for (const { before, during, victim } of steps) {
      put(before);
      await Promise.all(puts);
      await stop(threads[victim % receivers], () => put(during));
      threads[victim % receivers] = spawn(RECEIVER, { env });
    }
    await Promise.all(puts);
    env.channel.close();
    for await (const value of env.channel) Atomics.add(counts, value, 1);
    await Promise.all(threads.map((thread) => thread.close()));
    return [...counts];
  }

  it('loses and repeats nothing', async () => {
    const stopBetweenTasks = (thread, putMore) => {
      const gate = new Int32Array(new SharedArrayBuffer(4));
      thread.postMessage(gate);
      assert.notEqual(Atomics.wait(gate, 0, 0, 10_000), 'timed-out');
      putMore();
      return thread.terminate();
    };
    const property = fc.asyncProperty(plan, async (chosen) => {
      const counts = await countDeliveries(chosen, stopBetweenTasks);
      assert.deepEqual(counts, Array(counts.length).fill(1));
    });
    await fc.assert(property, { numRuns: 25 });
  });

  it('repeats nothing when stopped anywhere, and loses only what was being handled', async () => {
    const stopAnywhere = (thread, putMore) => (putMore(), thread.terminate());
    const property = fc.asyncProperty(plan, async (chosen) => {
      const counts = await countDeliveries(chosen, stopAnywhere);
      assert.ok(counts.every((count) => count <= 1));
      assert.ok(counts.filter((count) => count === 0).length <= 3 * chosen.steps.length);
    });
    await fc.assert(property, { numRuns: 25 });
  });
});
