'use strict';
const assert = require('node:assert/strict');
const { once } = require('node:events');
const { spawn } = require('../support/spawn');

/** Runs in a guest. Numbers whose hashes in V8 end in eleven zero bits. */
function colliding(count) {
  const found = [];
  for (let key = 0; found.length < count; key++) {
    let hash = Math.imul(key, 32767) - 1;
    hash = Math.imul(hash ^ (hash >>> 12), 5);
    hash = Math.imul(hash ^ (hash >>> 4), 2057);
    if (((hash ^ (hash >>> 16)) & 0x7ff) === 0) found.push(key);
  }
  return found;
}

const PRELUDE = `${colliding}
  const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
  const long = (i) => 'x'.repeat(16384) + (1000 + i);`;

describe('a value that is slow to read', () => {
  const COSTLY = {
    'a Set of colliding integers': 'new Set(colliding(9000))',
    'a Map of BigInts that differ only above 64 bits': 'new Map(many(4000, (i) => [BigInt(i) << 64n, i]))',
    'many smaller such Sets': 'many(40, () => new Set(many(600, (i) => BigInt(i) << 64n)))',
    'a Set of long strings that start alike': 'new Set(many(400, long))',
    'long property names that start alike': 'many(400, (i) => ({ [long(i)]: 1 }))',
    'regular expressions with properties of strings': String.raw`many(100, () => /\p{RGI_Emoji}/v)`,
    'regular expressions with many properties': String.raw`many(2000, () => /\p{L}/u)`,
    'a regular expression with many groups and references': String.raw`new RegExp('(a)'.repeat(3000) + '\\1'.repeat(9000))`,
  };
  for (const [name, value] of Object.entries(COSTLY)) {
    it(`is refused: ${name}`, async () => {
      await assert.rejects(spawn(PRELUDE).evaluate(value), { code: 'ERR_GREEN_THREAD_QUEUE_FULL', message: /too long to read/ });
    });
  }

  it('is not mistaken for ordinary data', async () => {
    const sizes = await spawn(PRELUDE).evaluate(String.raw`[
      new Set(many(1e5, (i) => i * 4096)), new Set(many(1e5, (i) => 1.7e12 + i * 1000)), new Map(many(1e5, (i) => [BigInt(i) << 20n, 0])),
      new Set(many(400, (i) => 1000 + i + long(0))), new Set(many(1e4, (i) => new RegExp('^(a|[b-z]+)\\d' + i))), new Set(many(100, () => /\p{L}+/iu)),
    ]`);
    assert.deepEqual(sizes.map(({ size }) => size), [1e5, 1e5, 1e5, 400, 1e4, 100]);
  });

  it('crosses under a larger maxQueuedMb', async () => {
    const thread = spawn(PRELUDE, { resourceLimits: { maxQueuedMb: 256 } });
    assert.equal((await thread.evaluate(COSTLY['regular expressions with many properties'])).length, 2000);
  });

  it('is cut down in a console call', async () => {
    const lines = [];
    await spawn(PRELUDE, { console: { log: (...args) => lines.push(args) } }).evaluate(`
      console.log(${COSTLY['a Map of BigInts that differ only above 64 bits']});
      console.log('%%'.repeat(6000), 1);
      console.log({ [long(0)]: 1 });
      console.group();
      console.log('\\n'.repeat(60000));`);
    assert.deepEqual(lines, [['[Too costly to print]'], ['%s', '%%'.repeat(6000), 1], [{ ['x'.repeat(10000)]: 1 }], [`  ${'\n'.repeat(60000)}`]]);
  });
});

describe('signals that abort while the queue is full', () => {
  it('all abort, and their reasons do not pile up', async () => {
    const signals = [];
    const thread = spawn(`const all = Array.from({ length: 1000 }, () => new AbortController());
      const lend = () => env.keep(all.map(({ signal }) => signal));
      function abort() { for (const each of all) each.abort('x'.repeat(7000)); }`,
    { env: { keep: (list) => void signals.push(...list) }, resourceLimits: { maxQueuedMb: 1 } });
    await thread.evaluate('lend()');
    thread.callSync('abort');
    assert.ok(thread.usage().queuedBytes < 2 * 2 ** 20);
    await once(signals.at(-1), 'abort');
    assert.ok(signals.every(({ aborted }) => aborted));
  });
});
