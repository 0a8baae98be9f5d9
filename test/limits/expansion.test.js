'use strict';
const assert = require('node:assert/strict');
const { once } = require('node:events');
const fc = require('fast-check');
const { Channel } = require('../..');
const { evaluate, skipOn, spawn, spawnModule } = require('../support/spawn');

const PRELUDE = `
  const MB = 2 ** 20;
  const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  function doubled(part = {}, join = (half) => [half, half], depth = 40) { while (depth--) part = join(part); return part; }
  function holes(length) { const array = []; array[4e9] = 1; array.length = length; return array; }
`;

const REFUSAL = { code: 'ERR_GREEN_THREAD_QUEUE_FULL', message: /expands too far.*maxQueuedMb/ };

/** Never shows what crossed, which could take for ever. */
const refuses = (promise) => assert.rejects(promise.then(() => {}), REFUSAL);

describe('a value that expands', function () {
  this.timeout(60_000);

  const ROADS = {
    'a result': 'doubled()',
    'the result of a promise': 'Promise.resolve(doubled())',
    'a message': 'postMessage(doubled())',
    'an argument': 'env.take(doubled())',
    'a port message': 'new MessageChannel().port1.postMessage(doubled())',
    'a broadcast': 'new BroadcastChannel("all").postMessage(doubled())',
    'a value on a channel': 'env.channel.put(doubled())',
  };
  for (const [name, send] of Object.entries(ROADS)) {
    it(`is refused as ${name}, and the guest goes on`, async () => {
      const guest = spawn(PRELUDE, { env: { take() {}, channel: new Channel(1) }, broadcastScopes: ['all'] });
      await refuses(guest.evaluate(send));
      assert.equal(await guest.evaluate('6 * 7'), 42);
    });
  }

  it('is refused as an export', async () => {
    await refuses(spawnModule(`${PRELUDE}; export const value = doubled();`).exports);
  });

  it('is left out of an error that is thrown, or that ends the guest', async () => {
    const thrower = `${PRELUDE}; throw Object.assign(new RangeError('too wide'), { detail: doubled() })`;
    const errors = [await evaluate(thrower).catch((error) => error), ...(await once(spawn(thrower), 'error'))];
    for (const error of errors) assert.deepEqual([error.name, error.message, typeof error.detail === 'object'], ['RangeError', 'too wide', false]);
  });

  it('is not thrown whole', async () => {
    assert.equal(await evaluate(`${PRELUDE}; throw doubled()`).catch((thrown) => thrown), '[an array that is too large to send]');
  });

  const REFUSED = {
    'objects that no holder repeats': 'doubled([{}, {}], ([a, b]) => [{ a, b }, { a, b }])',
    'maps and sets': 'doubled({}, (half) => new Map([[0, half], [1, new Set([half])]]))',
    'a large string in a shared object': 'Array(1000).fill({ text: "a".repeat(MB) })',
    'a boxed string': 'Array(1000).fill(Object("a".repeat(MB)))',
    'one large view': 'Array(1000).fill(new Uint8Array(MB))',
    'many views of one buffer': '((buffer) => many(1000, () => new Uint8Array(buffer)))(new ArrayBuffer(MB))',
    'views that track a buffer': '((buffer) => many(1000, () => new Uint8Array(buffer)))(new ArrayBuffer(MB, { maxByteLength: MB }))',
    'views of a transferred buffer': '((buffer) => postMessage(many(1000, () => new Uint8Array(buffer)), [buffer]))(new ArrayBuffer(MB, { maxByteLength: MB }))',
    'holes': 'holes(2e8)',
    'repeated holes': 'Array(1000).fill(holes(1e6))',
    'parts that follow a cycle': '((root) => Object.assign(root, { root, parts: doubled() }))({})',
    'parts that end in a cycle': '((leaf) => doubled(Object.assign(leaf, { leaf })))({})',
    'parts that all lead back to the root': '((root) => Object.assign(root, { parts: doubled({}, (half) => ({ root, left: half, right: half })) }))({})',
    'parts whose only cycle is one that JSON cannot see':
      '((map) => { const top = doubled([{ map }, { map }], ([a, b]) => [{ a, b }, { a, b }]); map.set(0, top); return top; })(new Map())',
    'parts that follow every other kind of object':
      '[new Date(), /a/, Object(1), Object(true), Object(1n), Object("a"), new Error("a"), new DataView(new ArrayBuffer(1)), new Set(), doubled()]',
  };
  for (const [name, value] of Object.entries(REFUSED)) {
    it(`is refused if it does so through ${name}`, () => refuses(evaluate(`${PRELUDE}; ${value}`)));
  }

  const CROSSING = {
    'rows that share an object': ['((owner) => many(20000, (id) => ({ id, owner })))({ text: "a".repeat(4000) })', (rows) => rows[0].owner === rows[19999].owner],
    'rows that share a large map and buffer': [
      '((index, buffer) => many(3000, () => ({ index, buffer })))(new Map([[0, "a".repeat(MB)]]), new ArrayBuffer(MB))',
      (rows) => rows[0].index === rows[2999].index && rows[0].buffer === rows[2999].buffer,
    ],
    'slices of one buffer': ['((buffer) => many(8192, (i) => new Uint8Array(buffer, i * 1024, 1024)))(new ArrayBuffer(8 * MB))', (views) => views[0].buffer === views[8191].buffer],
    'a tree with parent pointers, and a list of its nodes': [
      'const all = [{ children: [] }]; for (let i = 1; i < 30000; i++) { const parent = all[i >> 2]; parent.children.push(all[i] = { parent, children: [] }); } all',
      (all) => all[29999].parent === all[29999 >> 2],
    ],
    'a doubly linked list': [
      'const all = many(500, () => ({ text: "a".repeat(20000) })); all.forEach((node, i) => Object.assign(node, { next: all[i + 1], previous: all[i - 1] })); all',
      (all) => all[499].previous.next === all[499],
    ],
    'a grid of neighbours': [
      'const all = many(225, () => ({})); all.forEach((cell, i) => (cell.near = [-15, -1, 1, 15].map((step) => all[i + step]))); all',
      (all) => all[100].near[2] === all[101],
    ],
    'a mesh of sets': ['const all = many(60, () => ({})); for (const node of all) node.near = new Set(all); all', (all) => all[59].near.has(all[0])],
    'a few doublings': ['doubled({}, undefined, 16)', (top) => top[0] === top[1]],
  };
  for (const [name, [value, keepsIdentity]] of Object.entries(CROSSING)) {
    it(`crosses as ${name}`, async () => assert.ok(keepsIdentity(await evaluate(`${PRELUDE}; ${value}`))));
  }

  it('crosses as views of a large shared buffer, unless they repeat', async function () {
    skipOn(this, 'process');
    const guest = spawn(`${PRELUDE}; const buffer = new SharedArrayBuffer(400 * MB)`);
    assert.equal((await guest.evaluate('[new Int32Array(buffer, 0, 1), new Uint8Array(buffer, 4)]'))[1].length, 400 * 2 ** 20 - 4);
    await refuses(guest.evaluate('many(100, () => new Uint8Array(buffer))'));
  });

  it('crosses under a larger maxQueuedMb', async () => {
    const top = await evaluate(`${PRELUDE}; doubled({}, undefined, 25)`, { resourceLimits: { maxQueuedMb: 1024 } });
    assert.ok(top[0] === top[1]);
  });

  it("is copied by the guest's own structuredClone, and taken from the host", async () => {
    const guest = spawn(`${PRELUDE}; var isPair = (top) => top[0] === top[1]`);
    assert.equal(await guest.evaluate('isPair(structuredClone(doubled()))'), true);
    const top = Array.from({ length: 40 }).reduce((half) => [half, half], {});
    assert.equal(await guest.call('isPair', [top]), true);
  });

  it('crosses or not by the number of its paths, however its parts are joined', async () => {
    const guest = spawn('var build = (plan) => plan.reduce((all, backs) => [...all, backs.map((back) => all.at(-1 - (back % all.length)))], [[]]).at(-1)');
    const plans = fc.array(fc.array(fc.nat(3), { minLength: 1, maxLength: 4 }), { minLength: 20, maxLength: 90, size: 'max' });
    const outcomes = new Set();
    await fc.assert(
      fc.asyncProperty(plans, async (plan) => {
        const sum = (all, backs) => backs.reduce((count, back) => count + all.at(-1 - (back % all.length)), 1);
        const objects = plan.reduce((all, backs) => [...all, sum(all, backs)], [1]).at(-1);
        // Each takes from 16 to 32 of the 256 MB allowed.
        fc.pre(objects < 2 ** 23 || objects > 2 ** 24 + 1000);
        const crosses = await guest.call('build', [plan]).then(() => true, ({ code }) => code !== REFUSAL.code && code);
        outcomes.add(crosses);
        assert.equal(crosses, objects < 2 ** 23);
      }),
      { numRuns: 200 },
    );
    assert.equal(outcomes.size, 2);
  });
});
