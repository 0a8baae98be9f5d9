'use strict';
const assert = require('node:assert/strict');
const { resultOfChild, runNode } = require('../support/child');
const { seed } = require('../support/seed');

const lifeCycles = Number(process.env.SOAK_LIFE_CYCLES ?? 300);

describe('a soak from two hosts', () => {
  it(`leaves nothing behind after ${lifeCycles} random life cycles`, async function () {
    const timeoutMs = 120_000 + 100 * lifeCycles;
    this.timeout(timeoutMs + 5000);
    const args = ['--expose-gc', require.resolve('../fixtures/soak.js'), `${lifeCycles}`, `${seed}`];
    const { stdout, ...ending } = await runNode(args, { timeoutMs });
    assert.deepEqual(ending, { code: 0, signal: null, stderr: '' });
    const last = JSON.parse(stdout.trim().split('\n').at(-1));
    assert.ok(last.lifeCycles >= lifeCycles);
    for (const outcome of ['answered', 'exit 0', 'exit 1', 'CPU_LIMIT', 'TIMEOUT', 'EXITED']) assert.ok(last.outcomes[outcome] > 0, outcome);
  });
});

describe('a guest that has exited', () => {
  it('is collected, though it kept its own stubs', async () => {
    const isGone = await resultOfChild(async ({ GreenThread }) => {
      const reference = await (async () => {
        const thread = new GreenThread('export const one = () => 1', { type: 'module' });
        await (await thread.exports).one();
        await thread.terminate();
        return new WeakRef(thread);
      })();
      for (let round = 0; round < 5; round++) {
        await new Promise((resolve) => setImmediate(resolve));
        globalThis.gc();
      }
      return reference.deref() === undefined;
    }, { flags: ['--expose-gc'] });
    assert.equal(isGone, true);
  });
});
