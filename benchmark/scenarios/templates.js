'use strict';
// A user's step, in a fresh guest that has lodash, luxon and zod.

const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { check, cpuMicros, drive, entrantsOf, median } = require('../measure');

const ROOT = path.join(__dirname, '..', '..');
const LIBRARIES = `
  import _ from 'lodash'; import { DateTime } from 'luxon'; import { z } from 'zod';
  Object.assign(globalThis, { _, DateTime, z });`;
const STEP = `
  const parsed = z.array(z.object({ name: z.string(), price: z.number() })).parse(items);
  return \`\${_.sumBy(parsed, 'price')} \${DateTime.utc(2025, 1, 31).plus({ days: 30 }).toISODate()}\`;`;
const items = Array.from({ length: 10 }, (_, index) => ({ name: `item ${index}`, price: index }));
const WARMING_RUNS = 40;
const ANSWER = '45 2025-03-02';
const EMPTY_STEP = `return '${ANSWER}';`;
/** Under this limit on all guests, there is no memory to spare for a second snapshot. */
const TIGHT_TOTAL_MB = 48;

async function withTemplate({ Template, packages, setTotalMemoryLimit, stats }, { source, replays, keepsFirst, warm }) {
  if (keepsFirst) setTotalMemoryLimit(TIGHT_TOTAL_MB);
  const template = await Template.create(`${LIBRARIES}${replays ? ' Math.random();' : ''}`, {
    type: 'module', filename: path.join(ROOT, 'step.mjs'), ...packages({ root: ROOT }),
  });
  if (parseInt(process.versions.node, 10) >= 22) check(template.mode, replays ? 'replay' : 'snapshot');
  return {
    prepare: () => warm && template.setWarmPoolSize(1),
    run: () => template.evaluate(source, { bindings: { items } }),
    // Guests are disposed of after they have answered, and that is part of the cost.
    async finish() {
      while (stats().isolates > (warm ? 1 : 0)) await sleep(1);
    },
  };
}

function withSnapshot({ source }) {
  const { Isolate } = require('isolated-vm');
  const [bundle] = require('esbuild').buildSync({ stdin: { contents: LIBRARIES, resolveDir: ROOT }, bundle: true, write: false }).outputFiles;
  const snapshot = Isolate.createSnapshot([{ code: bundle.text }]);
  return {
    async run() {
      const isolate = new Isolate({ snapshot });
      try {
        const context = await isolate.createContext();
        return await context.evalClosure(`const items = $0; ${source}`, [items], { arguments: { copy: true } });
      } finally {
        isolate.dispose();
      }
    },
  };
}

async function cleanRuns(contender, { size, ...given }) {
  const params = { source: STEP, ...given };
  const { prepare, run, finish } = await (contender.library ? withTemplate(contender.library, params) : withSnapshot(params));
  const latencies = [];
  const loopTimes = [];
  async function step() {
    await prepare?.();
    const loopBefore = performance.eventLoopUtilization();
    const startedAt = performance.now();
    check(await run(), ANSWER);
    latencies.push(performance.now() - startedAt);
    loopTimes.push(performance.eventLoopUtilization(loopBefore).active);
  }
  // A template makes its second snapshot in this time. Like the first, and like the peer's, that is paid for once.
  await drive(size(WARMING_RUNS), 1, step);
  await finish?.();
  const cpuBefore = cpuMicros();
  const count = await drive(size(100), 1, step);
  await finish?.();
  return { cpu: (cpuMicros() - cpuBefore) / count / 1000, latency: median(latencies.slice(-count)), loop: median(loopTimes.slice(-count)) };
}

const cpu = { unit: 'CPU ms each', better: 'lower' };
const latency = { unit: 'ms to the answer', better: 'lower' };
const loop = { unit: "ms of the host's loop", better: 'lower' };

module.exports = [
  {
    name: 'clean-run',
    title: 'A step in a fresh guest with lodash, luxon and zod, from a snapshot',
    metrics: { cpu, latency, loop },
    entrants: [
      { contender: 'green-threads' },
      { contender: 'isolated-vm' },
      { contender: 'green-threads', label: 'green-threads, from its first snapshot', params: { keepsFirst: true }, aside: true },
      { contender: 'green-threads', label: 'green-threads, by replay', params: { replays: true }, aside: true },
    ],
  },
  {
    name: 'clean-run-empty',
    title: 'The same with a step that does nothing',
    metrics: { cpu },
    entrants: entrantsOf(['green-threads', 'isolated-vm'], { params: { source: EMPTY_STEP } }),
  },
  {
    name: 'clean-run-warm',
    title: 'The first from a warm template, beside a cold peer',
    metrics: { latency, loop, cpu },
    entrants: [{ contender: 'green-threads', params: { warm: true } }, { contender: 'isolated-vm' }],
  },
].map((scenario) => ({ run: cleanRuns, ...scenario }));
