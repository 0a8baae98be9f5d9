'use strict';
const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { promisify } = require('node:util');
const { childTimeoutMs } = require('../support/system');

const PRELOAD = ['--require', 'green-threads/affinity'];

// The child is confined to two CPUs, so that every machine gives the same answers.
const [, first] = process.platform === 'linux'
  ? /^Cpus_allowed_list:.*?(\d+)-/m.exec(readFileSync('/proc/self/status', 'utf8')) ?? []
  : [];
const second = String(Number(first) + 1);
const both = `${first}-${second}`;

async function place({ own, main, flags = [], args = [] }) {
  const env = { ...process.env, GREEN_THREADS_AFFINITY: own, NODE_MAIN_THREAD_AFFINITY: main, NODE_GREEN_THREADS_POOL_SIZE: undefined };
  const { stdout } = await promisify(execFile)(
    'taskset', ['-c', both, process.execPath, ...flags, join(__dirname, '../fixtures/report-placement.js'), ...args],
    { env, cwd: join(__dirname, '../..'), timeout: childTimeoutMs });
  return JSON.parse(stdout);
}

(first ? describe : describe.skip)('CPU placement', () => {
  const unpinned = { main: both, ours: both, others: both };
  const apart = { cpus: { main: first, ours: second, others: both }, slots: 1, warnings: [] };

  it('pins nothing unless asked', async () => {
    assert.deepEqual(await place({ own: '', flags: PRELOAD }), { cpus: unpinned, slots: 2, warnings: [] });
  });

  it('pins only our threads for GREEN_THREADS_AFFINITY', async () => {
    assert.deepEqual(await place({ own: ` ${second} , ${second} ` }), { ...apart, cpus: { ...unpinned, ours: second } });
  });

  it('keeps our threads off a pinned main thread, and its pin from Workers and libuv', async () => {
    assert.deepEqual(await place({ main: first }), apart);
  });

  it('pins both under the preload, whoever loads the library first', async () => {
    assert.deepEqual(await place({ main: first, own: second, flags: PRELOAD }), apart);
    assert.deepEqual(await place({ main: first, own: second, flags: PRELOAD, args: ['worker-loads-first'] }), apart);
  });

  for (const [fault, request, message] of [
    ['a malformed list', { main: first, own: '1;2' }, /GREEN_THREADS_AFFINITY must be a list .* "1;2"/],
    ['an unavailable CPU', { main: '8000', own: second }, /NODE_MAIN_THREAD_AFFINITY names CPU 8000/],
    ['overlapping lists', { main: first, own: first }, /overlap/],
    ['a pin with no headroom', { own: both }, /no headroom/],
  ]) {
    it(`warns once and pins nothing for ${fault}`, async () => {
      const { cpus, slots, warnings } = await place({ ...request, flags: PRELOAD });
      assert.deepEqual({ cpus, slots }, { cpus: unpinned, slots: 2 });
      assert.deepEqual(warnings.map(({ name, code }) => [name, code]), [['GreenThreadWarning', 'GREEN_THREADS_AFFINITY']]);
      assert.match(warnings[0].message, message);
    });
  }
});
