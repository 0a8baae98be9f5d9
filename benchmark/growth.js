'use strict';
// The CPU time of each public operation, at a usual size and at ten times that. A ratio near 10 is linear.
// Usage: node benchmark/growth.js [pattern of names]
// What a run of size 1 takes, such as a guest's start, is taken off both. Exits with 1 if a ratio is over 25, with 20 ms to spare.
const { terminateAll } = require('..');
const operations = require('./growth-operations');

const WORST_RATIO = 25;
const SLACK_MS = 20;
/** Less than this is lost in the noise of the fixed cost. */
const LEAST_MS = 4;

/** Of the whole process, so the host's and the guests' together. */
async function cpuMs(run, size) {
  const before = process.cpuUsage();
  await run(size);
  const { user, system } = process.cpuUsage(before);
  await terminateAll();
  return (user + system) / 1000;
}

async function main(pattern) {
  console.log(`${'operation'.padEnd(40)}${'size'.padStart(8)}${'ms'.padStart(8)}${'ms at 10x'.padStart(11)}${'ratio'.padStart(7)}`);
  for (const [name, [size, run]] of Object.entries(operations)) {
    if (!pattern.test(name)) continue;
    // The first run also pays for loading and compiling.
    const fixed = Math.min(await cpuMs(run, 1), await cpuMs(run, 1));
    const small = Math.max((await cpuMs(run, size)) - fixed, LEAST_MS);
    const large = (await cpuMs(run, 10 * size)) - fixed;
    const isSteep = large > WORST_RATIO * small + SLACK_MS;
    if (isSteep) process.exitCode = 1;
    const figures = `${size}`.padStart(8) + small.toFixed(1).padStart(8) + large.toFixed(1).padStart(11) + (large / small).toFixed(1).padStart(7);
    console.log(name.padEnd(40) + figures + (isSteep ? '  too steep' : ''));
  }
}

main(new RegExp(process.argv[2] ?? ''));
