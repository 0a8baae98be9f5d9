'use strict';
// The tiers on either side of the default one.

const { setTimeout: sleep } = require('node:timers/promises');
const { MB, THROUGHPUT, check, entrantsOf, settledMemory, startMany, warmThroughput } = require('../measure');

async function idleContexts(contender, { size }) {
  const isolates = Array.from({ length: 20 }, () => new contender.library.SharedIsolate());
  let started = 0;
  const starter = { start: () => contender.start({ isolation: isolates[started++ % isolates.length] }) };
  await startMany(starter, 4);
  const before = await settledMemory();
  const guests = await startMany(starter, size(10000));
  const growth = async () => (await settledMemory() - before) / guests.length / MB;
  const fresh = await growth();
  await sleep(size(10000));
  const memory = await growth();
  for (const guest of guests) check(await guest.call('increment', 1), 2);
  return { memory, fresh };
}

async function callOtherProcess(contender, { size }) {
  const guest = await contender.start({ isolation: 'process' });
  return warmThroughput(size(30000), 1, async (index) => check(await guest.call('increment', index), index + 1));
}

module.exports = [
  {
    name: 'memory-shared-isolate',
    title: '10,000 idle module guests in 20 shared isolates',
    metrics: { memory: { unit: 'MB each after 10 s', better: 'lower' }, fresh: { unit: 'MB each at once', better: 'lower' } },
    entrants: entrantsOf(['green-threads']),
    run: idleContexts,
  },
  {
    name: 'round-trip-process',
    title: "Sequential calls into another process (CPU time is the host's alone)",
    metrics: THROUGHPUT,
    entrants: entrantsOf(['green-threads', 'fork']),
    run: callOtherProcess,
  },
];
