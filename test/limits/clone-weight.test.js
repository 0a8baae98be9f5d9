'use strict';
const assert = require('node:assert/strict');
const fc = require('fast-check');
const { GreenThread } = require('../..');
const { resultOfChild, runChild } = require('../support/child');
require('../support/seed');

const PRELUDE = `
  const many = (count, make) => Array.from({ length: count }, make);
  // These take a few bytes in the guest, and as a clone.
  function sparse(length = 3e7) { const array = []; array[4e9] = 1; array.length = length; return array; }
  function gapped() { const object = { 4e9: 1 }; object[1000] = 1; delete object[4e9]; return object; }
  const bomb = () => many(40, () => sparse());
`;

async function codeOfSending({ GreenThread }, source) {
  const guest = new GreenThread('', { resourceLimits: { maxMemoryMb: 256 }, env: { take() {} } }).on('message', () => {});
  const code = await guest.evaluate(source).then(() => 'sent', (error) => error.code);
  await guest.terminate();
  return code;
}

describe('a value that is small as a clone and huge in the host', function () {
  this.timeout(90_000);
  const flags = ['--max-old-space-size=200'];

  const SENDS = {
    'a message': 'postMessage(bomb())',
    'a result': 'bomb()',
    'an argument': 'env.take(bomb())',
    'a port message': 'new MessageChannel().port1.postMessage(bomb())',
    'the inside of other values': 'postMessage(new Map([[/x/g, new Set([new Error("", { cause: { deep: [sparse(), sparse()] } })])]]))',
    'many objects with a gap before an index': 'postMessage(many(30000, gapped))',
    'buffers that reserve address space': 'postMessage(many(1000, () => new ArrayBuffer(0, { maxByteLength: 2 ** 31 })))',
  };
  for (const [name, send] of Object.entries(SENDS)) {
    it(`is refused as ${name}`, async () => {
      assert.equal(await resultOfChild(codeOfSending, { input: PRELUDE + send, flags }), 'ERR_GREEN_THREAD_QUEUE_FULL');
    });
  }

  for (const source of ['throw bomb()', 'throw Object.assign(new Error(), { bomb: bomb() })', 'console.log(bomb()); throw 1']) {
    it(`does no harm in \`${source}\``, async () => {
      const exitCodeOf = ({ GreenThread }, input) =>
        new Promise((resolve) => {
          const resourceLimits = { maxMemoryMb: 64, maxCpuTimeMs: 200 };
          new GreenThread(input, { console: false, resourceLimits }).on('error', () => {}).on('exit', resolve);
        });
      assert.equal(await resultOfChild(exitCodeOf, { input: PRELUDE + source, flags: [...flags, '--no-warnings'] }), 1);
    });
  }

  const LOGS = ['"%d", pairs', '"%j", pairs', '"%s", { toString: 1, pairs }', '"%d", sparse(4e9)', '1n << 100_000_000n', 'wide'];
  for (const args of LOGS) {
    it(`is cut short in console.log(${args})`, async () => {
      const input = `${PRELUDE}
        let pairs = [1], wide = 1;
        for (let i = 0; i < 40; i++) pairs = [pairs, pairs];
        for (let i = 0; i < 4; i++) wide = Object.fromEntries(many(3000, (_, key) => ['k' + key, wide]));
        console.log(${args}); console.dir(pairs, { depth: null }); close();`;
      const { code, stdout } = await runChild(({ GreenThread }, source) => new GreenThread(source), { input, flags, timeoutMs: 80_000 });
      assert.equal(code, 0);
      assert.match(stdout, /too large to print/);
      assert.ok(stdout.length < 20_000);
    });
  }
});

/** Makes invalid dates equal, which they are not to the assert of older Nodes. Changes `value`. */
function comparable(value) {
  if (value instanceof Date && Number.isNaN(value.getTime())) Object.assign(value, { wasInvalid: true }).setTime(0);
  else if (value instanceof Map || value instanceof Set) [...value].forEach(comparable);
  else if (typeof value === 'object' && value !== null) Object.values(value).forEach(comparable);
  return value;
}

describe('weighing a clone', () => {
  let guest;
  before(() => (guest = new GreenThread('function echo(value) { return value; }')));
  after(() => guest.terminate());

  it('refuses no ordinary value', async () => {
    const anything = fc.anything({
      withBigInt: true, withBoxedValues: true, withDate: true, withMap: true, withSet: true,
      withSparseArray: true, withTypedArray: true, withUnicodeString: true,
    });
    const isEchoed = async (value) => assert.deepEqual(comparable(await guest.call('echo', [[value]])), comparable(structuredClone([value])));
    await fc.assert(fc.asyncProperty(anything, isEchoed), { numRuns: 500, examples: [[new Map([[new Date(NaN), [new Date(NaN)]]])]] });
  });

  it('knows every other kind of value', async () => {
    const kinds = await guest.evaluate(`
      const buffer = new ArrayBuffer(8, { maxByteLength: 16 }), shared = new SharedArrayBuffer(8, { maxByteLength: 16 }), long = [];
      long[4e9] = 1;
      [buffer, new DataView(buffer), new Uint16Array(shared, 2), /a/gu, Object(1n), new TypeError('\\u20ac', { cause: new Error('b') }), long,
        Object.assign([1, , 3], { key: 1 }), new WebAssembly.Memory({ initial: 1, maximum: 117, shared: true }),
        new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true }), new WebAssembly.Module(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])),
        new Int32Array(new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true }).buffer)]`);
    assert.deepEqual(
      kinds.map((value) => value.constructor.name),
      ['ArrayBuffer', 'DataView', 'Uint16Array', 'RegExp', 'BigInt', 'TypeError', 'Array', 'Array', 'Memory', 'Memory', 'Module', 'Int32Array'],
    );
  });
});

describe("a shared Wasm memory's buffers", () => {
  it('cross in each form, and beside values whose tags look like their marks', async () => {
    const thread = new GreenThread('', { isolation: 'isolate' });
    const sizes = await thread.evaluate(`
      const memory = new WebAssembly.Memory({ initial: 1, maximum: 2, shared: true }), fixed = memory.buffer;
      const resizable = memory.toResizableBuffer?.() ?? fixed;
      [memory, new Uint8Array(resizable), fixed, new Error(), new SharedArrayBuffer(1), new Error()]`);
    assert.deepEqual(sizes.map(({ byteLength }) => byteLength), [undefined, 65536, 65536, undefined, 1, undefined]);
    assert.equal((await thread.evaluate('[memory, new Error("a")]'))[1].message, 'a');
    // The core lets the buffer pass alone too, though Node.js 26 cannot read it, even in structuredClone().
    await thread.evaluate('[resizable]').catch((error) => assert.match(error.message, /Unable to deserialize/));
    await thread.terminate();
  });
});
