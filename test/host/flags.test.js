'use strict';
// The host's V8 flags and its lack of resources, which must not change what a guest may do.
const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const { promisify } = require('node:util');
const { programOf, resultOfChild, runChild } = require('../support/child');
const { childTimeoutMs } = require('../support/system');

/** As `resultOfChild`, for a `main` that leaves its guests running. */
const resultOf = (main, options) => resultOfChild(`(library, input) => (${main})(library, input).finally(library.terminateAll)`, options);

describe("the host's heap flags", () => {
  async function hoard({ GreenThread }, { mb, resourceLimits }) {
    const guest = new GreenThread('var kept = []', { resourceLimits }).on('error', () => {});
    const source = `for (let i = 0; i < ${mb} * 13; i++) kept.push(new Array(10000).fill(0.5)); 'kept'`;
    return guest.evaluate(source).catch((error) => error.cause.code);
  }

  for (const options of [
    { flags: ['--max-old-space-size=4096'] },
    { env: { NODE_OPTIONS: '--max-old-space-size=4096 --max-semi-space-size=64' } },
    { flags: ['--max-heap-size=2000'] },
    { flags: ['--initial-old-space-size=512'] },
  ]) {
    it(`do not raise a guest's limit: ${JSON.stringify(options)}`, async () => {
      const input = { mb: 200, resourceLimits: { maxOldGenerationSizeMb: 32 } };
      assert.equal(await resultOf(hoard, { input, ...options }), 'ERR_GREEN_THREAD_OUT_OF_MEMORY');
    });
  }

  it('do not lower it', async () => {
    assert.equal(await resultOf(hoard, { input: { mb: 150 }, flags: ['--max-old-space-size=32'] }), 'kept');
  });

  it("do not let a small guest's garbage end it", async () => {
    const churn = ({ GreenThread }) => new GreenThread('', { resourceLimits: { maxMemoryMb: 16 } })
      .evaluate('const ring = []; for (let i = 0; i < 2e6; i++) ring[i % 5e4] = { i, list: [i] }; ring.length');
    assert.equal(await resultOf(churn, { flags: ['--max-semi-space-size=256'] }), 5e4);
  });

  it('let setWarmPoolSize settle though V8 runs out of memory as it builds', async () => {
    const main = async ({ setWarmPoolSize, stats }) => {
      stats();
      require('node:v8').setFlagsFromString('--max-old-space-size=1');
      console.log(await setWarmPoolSize(2).then(() => stats().warmIsolates, (error) => error.code));
    };
    // Some versions of V8 fit in the least heap that they allow.
    assert.match((await runChild(main)).stdout, /^(ERR_GREEN_THREAD_OUT_OF_MEMORY|2)\n$/);
  });
});

describe("the host's powers", () => {
  for (const gc of ['--expose-gc', '--expose-gc-as=collect']) {
    it(`from ${gc} and its like stay with the host`, async () => {
      const main = async ({ GreenThread }) => {
        const names = ['gc', 'collect', 'externalizeString', 'isOneByteString', 'getV8Statistics', 'triggerCheckFalse'];
        const count = `${JSON.stringify(names)}.filter((name) => globalThis[name]).length`;
        return [require('node:vm').runInThisContext(count), await new GreenThread('').evaluate(count)];
      };
      const flags = [gc, '--expose-externalize-string', '--expose-statistics', '--expose-trigger-failure'];
      assert.deepEqual(await resultOf(main, { flags }), [5, 0]);
    });
  }

  it('from --allow-natives-syntax stay with the host, and % means what it did', async () => {
    const main = async ({ GreenThread }) => {
      const guest = new GreenThread('var f = (n) => n');
      const module = new GreenThread('export default %IsSmi(1)', { type: 'module' });
      const failed = new Promise((resolve) => module.on('error', resolve));
      const sources = ['%IsSmi(1)', '1&%/**/IsSmi(1)', '1%%IsSmi(1)', `() => %IsSmi(1);${' '.repeat(5000)}`, 'eval("\\x25IsSmi(1)")', 'Function("return \\x25IsSmi(1)")()',
        '7 %f(4)', '/%+[!-%&]/.exec("a%%&")[0] + `%f(${9 % 5})`', 'eval("7 % f(5)")'];
      const outcomes = await Promise.all(sources.map((source) => guest.evaluate(source).catch((error) => error.name)));
      return [require('node:vm').runInThisContext('%IsSmi(1)'), (await failed).name, ...outcomes];
    };
    assert.deepEqual(await resultOf(main, { flags: ['--allow-natives-syntax'] }),
      [true, ...Array(5).fill('SyntaxError'), 'EvalError', 'EvalError', 3, '%%&%f(4)', 2]);
  });
});

(process.platform === 'linux' ? describe : describe.skip)('a first use with few descriptors', () => {
  async function main({ GreenThread, terminateAll }, spare) {
    const { closeSync, openSync } = require('node:fs');
    const ask = async () => new GreenThread('', { isolation: 'isolate' }).evaluate('6 * 7');
    const held = [];
    try {
      for (;;) held.push(openSync('/dev/null', 'r'));
    } catch {
      held.splice(0, spare).forEach((fd) => closeSync(fd));
    }
    const first = await ask().catch((error) => error.code);
    held.forEach((fd) => closeSync(fd));
    console.log(first, await ask());
    await terminateAll();
  }

  for (const [spare, expected] of ['EMFILE 42\n', '42 42\n'].entries()) {
    it(`gives ${expected.split(' ')[0]} with ${spare} free, and the next use works`, async () => {
      const args = ['-c', 'ulimit -n 128 && exec "$0" -e "$1"', process.execPath, programOf(main, spare)];
      assert.equal((await promisify(execFile)('sh', args, { timeout: childTimeoutMs })).stdout, expected);
    });
  }
});
