'use strict';
// What guests that never yield cost the others.

const assert = require('node:assert');
const path = require('node:path');
const { monitorEventLoopDelay } = require('node:perf_hooks');
const { setTimeout: sleep } = require('node:timers/promises');
const { allowedCpus, check, entrantsOf, median, percentile, startMany, variantsOf } = require('../measure');

const SPINNERS = 16;
const LIMIT_MS = 50;
const STOPPABLE = ['green-threads', 'worker', 'isolated-vm'];
const milliseconds = (what) => ({ unit: `${what}, ms`, better: 'lower' });

async function stopAtLimit(contender, { size }) {
  const overshoots = [];
  while (overshoots.length < size(40)) {
    const [guest] = await startMany(contender, 1, { timeLimitMs: LIMIT_MS });
    const startedAt = performance.now();
    await assert.rejects(guest.call('spin'));
    overshoots.push(performance.now() - startedAt - LIMIT_MS);
  }
  assert.ok(Math.min(...overshoots) > -LIMIT_MS / 2, 'Something other than the limit ended a call');
  return { typical: median(overshoots), worst: Math.max(...overshoots) };
}

/** Calls `observe` once all the spinners are under way, with the time when they will stop. */
async function whileSpinning(contender, durationMs, observe) {
  const spinners = await startMany(contender, SPINNERS);
  // Has the loop compiled, so that its rounds all cost the same.
  for (const guest of spinners) await guest.call('spinBetween', [0, Date.now() + 30]);
  const from = Date.now() + 500;
  const until = from + durationMs;
  const rounds = Promise.all(spinners.map((guest) => guest.call('spinBetween', [from, until])));
  await sleep(from - Date.now());
  return { ...await observe(until), rounds: await rounds };
}

async function quietTenant(contender, { size }) {
  const [quiet] = await startMany(contender, 1);
  const { latencies, rounds } = await whileSpinning(contender, Math.max(size(6000), 1000), async (until) => {
    const latencies = [];
    while (Date.now() < until) {
      const startedAt = performance.now();
      check(await quiet.call('increment', latencies.length), latencies.length + 1);
      latencies.push(performance.now() - startedAt);
      await sleep(2);
    }
    return { latencies };
  });
  const spread = (Math.max(...rounds) / Math.min(...rounds) - 1) * 100;
  return { p99: percentile(latencies, 0.99), p50: median(latencies), spread };
}

function eventLoopDelay(contender, { size }) {
  const intervalMs = 1;
  return whileSpinning(contender, size(5000), async (until) => {
    const histogram = monitorEventLoopDelay({ resolution: intervalMs });
    histogram.enable();
    await sleep(until - Date.now());
    histogram.disable();
    const late = (nanoseconds) => nanoseconds / 1e6 - intervalMs;
    return { p99: late(histogram.percentile(99)), p50: late(histogram.percentile(50)), worst: late(histogram.max) };
  });
}

const [mainCpu, ...otherCpus] = allowedCpus();

module.exports = [
  {
    name: 'limit-overshoot',
    title: `Time past a ${LIMIT_MS} ms limit until the host hears that a loop has stopped`,
    metrics: { typical: milliseconds('median'), worst: milliseconds('worst') },
    entrants: entrantsOf(STOPPABLE),
    run: stopAtLimit,
  },
  {
    name: 'quiet-tenant',
    title: `A quiet tenant's latency beside ${SPINNERS} spinning ones`,
    metrics: {
      p99: milliseconds('p99'),
      p50: milliseconds('p50'),
      spread: { unit: 'largest share over smallest, %', better: 'lower' },
    },
    entrants: entrantsOf(STOPPABLE),
    run: quietTenant,
  },
  {
    name: 'event-loop-delay',
    title: `The host's event-loop delay beside ${SPINNERS} spinning guests`,
    metrics: { p99: milliseconds('p99'), p50: milliseconds('p50'), worst: milliseconds('worst') },
    entrants: variantsOf({
      'pinned selectively': {
        selectivePin: true,
        flags: ['--require', path.join(__dirname, '../../lib/affinity.js')],
        env: { NODE_MAIN_THREAD_AFFINITY: String(mainCpu), GREEN_THREADS_AFFINITY: String(otherCpus) },
      },
      'unpinned': {},
      'whole process on one core': { oneCore: true },
    }),
    run: eventLoopDelay,
  },
];
