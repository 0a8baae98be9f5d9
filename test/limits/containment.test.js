'use strict';
// Times and memory growth for the same cases are in benchmark/containment.js.
const assert = require('node:assert/strict');
const cases = require('../fixtures/runaway-guests.json');
const { V8_REPORT, runNode } = require('../support/child');

const runner = require.resolve('../fixtures/run-runaway.js');
const limits = { maxMemoryMb: 64, maxCpuTimeMs: Number(process.env.RUNAWAY_CPU_MS ?? 500) };

const CPU = 'ERR_GREEN_THREAD_CPU_LIMIT';
const MEMORY = 'ERR_GREEN_THREAD_OUT_OF_MEMORY';

/** The errors that may end a case. Which limit a greedy guest meets first depends on the machine. */
function endingsOf({ name, kind }) {
  if (name === 'atomics-wait') return ['TypeError'];
  if (name.startsWith('arraybuffer-')) return ['RangeError'];
  if (kind.startsWith('cpu-')) return [CPU];
  // V8 refuses some sizes outright, and so do the guards on memory outside the heap.
  return kind === 'heap-growth' || kind === 'stack' ? [CPU, MEMORY] : [CPU, MEMORY, 'RangeError'];
}

describe('a runaway guest ends alone', function () {
  this.timeout(120_000);

  // Many cases spend their time in the grace period, so the next ones start meanwhile.
  const runs = new Map();
  const start = (index) => {
    if (index >= cases.length || runs.has(index)) return;
    runs.set(index, runNode([runner, cases[index].source, JSON.stringify(limits)], { timeoutMs: 100_000 }));
  };
  after(() => Promise.all(runs.values()));

  cases.forEach((runaway, index) => {
    it(`${runaway.kind}: ${runaway.name}`, async () => {
      for (let ahead = 0; ahead < 3; ahead++) start(index + ahead);
      const { stdout, stderr, ...ending } = await runs.get(index);
      assert.deepEqual(ending, { code: 7, signal: null }, stderr);
      const { exitCode, error, siblingAnswer, newcomerAnswer, warnings } = JSON.parse(stdout);
      assert.equal(warnings.length ? stderr.replace(V8_REPORT, '') : stderr, '');
      assert.deepEqual({ exitCode, siblingAnswer, newcomerAnswer }, { exitCode: 1, siblingAnswer: 42, newcomerAnswer: 42 });
      assert.ok(endingsOf(runaway).includes(error), `it ended with ${error}`);
    });
  });
});
