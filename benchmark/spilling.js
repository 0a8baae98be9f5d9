'use strict';
// Takes one process past its room for isolates, and prints what it and its helpers hold. Linux only.
//
//   node benchmark/spilling.js crashes [heldMb]   150 fatal errors, each beside a new guest that stays
//   node benchmark/spilling.js guests [count]     that many idle guests
const assert = require('node:assert/strict');
const { once } = require('node:events');
const { readFileSync, readdirSync } = require('node:fs');
const { GreenThread, stats, terminateAll } = require('..');

const CRASHES = 150;

/** @param {string} path */
function readOrNothing(path) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return ''; // The thread or process has just ended.
  }
}

function measure() {
  const helpers = readdirSync('/proc/self/task').flatMap((id) => readOrNothing(`/proc/self/task/${id}/children`).match(/\d+/g) ?? []);
  const sizes = ['self', ...helpers].map((pid) => Number(/^RssAnon:\s*(\d+)/m.exec(readOrNothing(`/proc/${pid}/status`))?.[1] ?? 0));
  return { helpers: helpers.length, hostMb: Math.round(sizes[0] / 1024), totalMb: Math.round(sizes.reduce((sum, size) => sum + size) / 1024) };
}

/** @param {GreenThread[]} guests */
async function checkAnswers(guests) {
  for (const answer of await Promise.all(guests.map((guest) => guest.evaluate('6 * 7')))) assert.equal(answer, 42);
}

async function crashes(heldMb = 0) {
  const guests = [];
  let peakMb = 0;
  for (let i = 0; i < CRASHES; i++) {
    guests.push(new GreenThread(''));
    const source = `var held${i} = new Uint8Array(${heldMb} * 2 ** 20).fill(1); Array.prototype.toSorted.call({ length: 2 ** 30 })`;
    const [error] = await once(new GreenThread(source), 'error');
    assert.equal(error.code, 'ERR_GREEN_THREAD_OUT_OF_MEMORY');
    peakMb = Math.max(peakMb, measure().totalMb);
  }
  await checkAnswers([...guests, new GreenThread('')]);
  return { peakMb };
}

async function idleGuests(count = 5000) {
  await checkAnswers(Array.from({ length: count }, () => new GreenThread('')));
  return {};
}

async function main() {
  const [mode, number] = process.argv.slice(2);
  const run = { crashes, guests: idleGuests }[mode];
  assert.ok(run, 'Give `crashes` or `guests`');
  const figures = await run(number === undefined ? undefined : Number(number));
  const { spilledGuests, abandonedIsolates, abandonedBytes } = stats();
  console.log({ ...figures, ...measure(), spilledGuests, abandonedIsolates, abandonedMb: Math.round(abandonedBytes / 2 ** 20) });
  await terminateAll();
}

main();
