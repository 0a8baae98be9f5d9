'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { root, runNode } = require('../support/child');

async function linesOf(example) {
  const { stdout, ...ending } = await runNode([path.join('examples', example, 'index.js')], { timeoutMs: 110_000 });
  assert.deepEqual(ending, { code: 0, signal: null, stderr: '' });
  return stdout.trimEnd().split('\n');
}

describe('examples', function () {
  this.timeout(120_000);

  it('plugin-host prints the six outcomes, and a bill for each call', async () => {
    const lines = await linesOf('plugin-host');
    const bills = lines.filter((line) => line.includes('billed'));
    assert.equal(bills.length, 13);
    assert.ok(bills.some((line) => /\[spin] billed ([2-9]\d\d)\./.test(line)), bills.join('\n'));
    // A timer's error may come at any point before the plugin is unloaded.
    assert.deepEqual(lines.filter((line) => line.includes('[careless]') && !bills.includes(line)), [
      '  [careless] lives on after: The cache could not be flushed',
      '  [careless] unloaded',
    ]);
    assert.deepEqual(lines.filter((line) => !line.includes('[careless]') && !bills.includes(line)), [
      '  [upper] got 3 words',
      'Upper: HELLO GREEN THREADS!',
      '  [reverse] got 3 words',
      'Reverse: threads green hello',
      'Careless: hello green threads',
      'spin failed: ERR_GREEN_THREAD_CPU_LIMIT',
      'hog failed: RangeError: Array buffer allocation failed',
      'fail failed: ERR_PLUGIN_UNSUPPORTED',
    ]);
  });

  it('plugin-host is under 50 lines', () => {
    const source = fs.readFileSync(path.join(root, 'examples', 'plugin-host', 'index.js'), 'utf8');
    assert.ok(source.split('\n').length < 50);
  });

  it('rules loses only the row whose formula never ends', async () => {
    assert.deepEqual(await linesOf('rules'), [
      'total: 100000 rows, sum 10099966',
      'row 4242: stopped at shipping.js:2 (ERR_GREEN_THREAD_CPU_LIMIT)',
      'shipping: 99999 rows, sum 216679',
    ]);
  });

  it("workflow-steps keeps steps apart, and names the user's own line", async () => {
    assert.deepEqual(await linesOf('workflow-steps'), [
      'total: 5',
      'due: 2025-03-02',
      'vandal: 0',
      'unharmed: 5',
      'typo: TypeError at line 2: return first.nmae.toUpperCase();',
      'endless: ERR_GREEN_THREAD_CPU_LIMIT at line 2: while (page > 0) page++;',
    ]);
  });

  it('work-queue does every job once, and never runs far ahead', async () => {
    const [total, backlog] = await linesOf('work-queue');
    assert.equal(total, '40 jobs found 78498 primes below 1000000');
    // Four in the queue, one with each of three workers, and one result being handed over.
    assert.ok(Number(/at most (\d+) jobs/.exec(backlog)[1]) <= 8, backlog);
  });
});
