'use strict';
// Clocks, counters and load, for the scenarios.

const { readFileSync } = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');

const MB = 1024 * 1024;

/** What `throughput` reports. */
const THROUGHPUT = {
  rate: { unit: 'per second', better: 'higher' },
  cpu: { unit: 'CPU µs each', better: 'lower' },
};

/** Cheaper than `assert`, since it runs inside timed loops. */
function check(actual, expected) {
  if (actual !== expected) throw new Error(`Wrong answer: ${actual}, and not ${expected}`);
}

/** @param {number[]} values @param {number} fraction */
function percentile(values, fraction) {
  return values.toSorted((a, b) => a - b)[Math.max(Math.ceil(values.length * fraction) - 1, 0)];
}

/** @param {number[]} values */
function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The time of all this process's threads. */
function cpuMicros() {
  const { user, system } = process.cpuUsage();
  return user + system;
}

/** @param {() => number | Promise<number>} work Gives the number of things that it did. */
async function throughput(work) {
  const cpuBefore = cpuMicros();
  const startedAt = performance.now();
  const count = await work();
  return { rate: count / (performance.now() - startedAt) * 1000, cpu: (cpuMicros() - cpuBefore) / count };
}

/**
 * Keeps `width` steps in flight while `goesOn`, and gives how many there were.
 * @param {number} width
 * @param {(index: number) => boolean} goesOn
 * @param {(index: number, lane: number) => Promise<unknown>} step
 */
async function driveWhile(width, goesOn, step) {
  let next = 0;
  await Promise.all(Array.from({ length: width }, async (_, lane) => {
    while (goesOn(next)) await step(next++, lane);
  }));
  return next;
}

/** Runs `count` steps, `width` at a time. */
const drive = (count, width, step) => driveWhile(width, (index) => index < count, step);

/** The throughput of `drive`, after a tenth as many steps to warm the compilers. */
async function warmThroughput(count, width, step) {
  await drive(Math.ceil(count / 10), width, step);
  return throughput(() => drive(count, width, step));
}

/** Starts `count` guests, a few at a time, and sees that each answers. */
async function startMany(contender, count, options) {
  const guests = [];
  await drive(count, 4, async (index) => {
    guests[index] = await contender.start(options);
    check(await guests[index].call('increment', index), index + 1);
  });
  return guests;
}

/** Waits for green-threads' small snapshot, whose cost is paid once. Three isolates must have started. */
async function snapshotMade(contender) {
  while (contender.library?.stats().snapshot === 'pending') await sleep(5);
}

/** Resident bytes, once the host's own garbage is gone. */
async function settledMemory() {
  globalThis.gc();
  await sleep(200);
  return process.memoryUsage.rss();
}

/** @returns {number[]} The CPUs that this process may use; none where Linux does not tell. */
function allowedCpus() {
  if (process.platform !== 'linux') return [];
  const [, list] = /^Cpus_allowed_list:\s*(\S+)/m.exec(readFileSync('/proc/self/status', 'utf8'));
  return list.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
}

/** @param {string[]} contenders @param {object} [shared] What else each entrant has. */
const entrantsOf = (contenders, shared) => contenders.map((contender) => ({ contender, ...shared }));

/** Entrants that are green-threads unless they say otherwise, from their labels and what sets each apart. */
const variantsOf = (variants) =>
  Object.entries(variants).map(([label, variant]) => ({ contender: 'green-threads', label, ...variant }));

const GUEST_WITH_ENV = {
  contender: 'green-threads', label: 'green-threads, with a function in env', params: { options: { withEnv: true } }, aside: true,
};

module.exports = {
  GUEST_WITH_ENV, MB, THROUGHPUT, allowedCpus, check, cpuMicros, drive, driveWhile, entrantsOf,
  median, percentile, settledMemory, snapshotMade, startMany, throughput, variantsOf, warmThroughput,
};
