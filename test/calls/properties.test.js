'use strict';

const assert = require('node:assert/strict');
const fc = require('fast-check');
const { Channel } = require('../..');
const { nextMessage } = require('../support/events');
const { ECHO } = require('../support/guest-source');
const { skipOn, spawn, spawnModule } = require('../support/spawn');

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
