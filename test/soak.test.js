'use strict';
const assert = require('node:assert/strict');
const { runNode } = require('./support/child');

const lifeCycles = Number(process.env.SOAK_LIFE_CYCLES ?? 300);
const seed = process.env.SOAK_SEED ?? '1';

describe('a soak from two hosts', () => {
  it(`leaves nothing behind after ${lifeCycles} random life cycles`, async function () {
    const timeoutMs = 120_000 + 100 * lifeCycles;
    this.timeout(timeoutMs + 5000);
    const args = ['--expose-gc', require.resolve('./fixtures/soak.js'), `${lifeCycles}`, seed];
    const { stdout, ...ending } = await runNode(args, { timeoutMs });
    assert.deepEqual(ending, { code: 0, signal: null, stderr: '' });
    const last = JSON.parse(stdout.trim().split('\n').at(-1));
    assert.ok(last.lifeCycles >= lifeCycles);
    for (const outcome of ['answered', 'exit 0', 'exit 1', 'CPU_LIMIT', 'TIMEOUT', 'EXITED']) assert.ok(last.outcomes[outcome] > 0, outcome);
  });
});
