'use strict';

// One bounded queue feeds several guests. When they fall behind, the producer waits.

const { readFileSync } = require('node:fs');
const path = require('node:path');
const { Channel, GreenThread } = require('green-threads');

const LIMIT = 1_000_000;
const JOB_SIZE = 25_000;
const WORKER_COUNT = 3;

const jobs = new Channel(4);
const results = new Channel();
const tally = { queued: 0, finished: 0, primes: 0, longestBacklog: 0 };

async function produce() {
  for (let from = 0; from < LIMIT; from += JOB_SIZE) {
    await jobs.put({ from, to: from + JOB_SIZE });
    tally.queued++;
    tally.longestBacklog = Math.max(tally.longestBacklog, tally.queued - tally.finished);
  }
  jobs.close();
}

async function work() {
  const source = readFileSync(path.join(__dirname, 'worker.mjs'), 'utf8');
  const workers = Array.from(
    { length: WORKER_COUNT },
    () => new GreenThread(source, { type: 'module', env: { jobs, results } }),
  );
  // `exports` settles after a module's top-level await, so when its loop has ended.
  await Promise.all(workers.map((worker) => worker.exports));
  await Promise.all(workers.map((worker) => worker.close()));
  results.close();
}

async function consume() {
  for await (const primes of results) {
    tally.finished++;
    tally.primes += primes;
  }
}

Promise.all([produce(), work(), consume()]).then(() => {
  console.log(`${tally.finished} jobs found ${tally.primes} primes below ${LIMIT}`);
  console.log(`The producer was at most ${tally.longestBacklog} jobs ahead`);
});
