'use strict';
// What guests cost while they do nothing.

const { setTimeout: sleep } = require('node:timers/promises');
const { GUEST_WITH_ENV, MB, check, cpuMicros, drive, entrantsOf, settledMemory, snapshotMade, startMany } = require('../measure');

const IDLE = {
  memory: { unit: 'MB each', better: 'lower' },
  cpu: { unit: 'CPU ms a second, all together', better: 'lower' },
};

async function idle(contender, { size, options }) {
  // Costs that are paid once stay out of the figure.
  const first = await startMany(contender, 4, options);
  await snapshotMade(contender);
  const before = await settledMemory();
  const guests = await startMany(contender, size(200), options);
  const memory = (await settledMemory() - before) / guests.length / MB;
  const quietMs = size(2000);
  const cpuBefore = cpuMicros();
  await sleep(quietMs);
  const cpu = (cpuMicros() - cpuBefore) / quietMs;
  for (const guest of [...first, ...guests]) check(await guest.call('increment', 1), 2);
  return { memory, cpu };
}

async function restAfterWork(contender, { size }) {
  const guests = await startMany(contender, size(20));
  const before = await settledMemory();
  const growth = async () => (await settledMemory() - before) / guests.length / MB;
  await drive(guests.length, 2, async (index) => check(await guests[index].call('makeGarbage', 300000), 300000));
  const busy = await growth();
  await sleep(size(15000));
  const rested = await growth();
  for (const guest of guests) check(await guest.call('increment', 1), 2);
  return { rested, busy };
}

module.exports = [
  {
    name: 'memory-idle',
    title: 'Idle module guests',
    metrics: IDLE,
    entrants: [
      ...entrantsOf(['green-threads', 'worker', 'isolated-vm']),
      { contender: 'bare', aside: true, flags: ['--no-node-snapshot'] },
      GUEST_WITH_ENV,
    ],
    run: idle,
  },
  {
    name: 'memory-after-work',
    title: 'Growth of a guest that made 300,000 objects and dropped them',
    metrics: {
      rested: { unit: 'MB after 15 s', better: 'lower' },
      busy: { unit: 'MB at once', better: 'lower' },
    },
    entrants: entrantsOf(['green-threads', 'worker', 'isolated-vm']),
    run: restAfterWork,
  },
];
