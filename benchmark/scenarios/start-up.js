'use strict';
// From nothing to a guest whose exports can be called.

const { availableParallelism } = require('node:os');
const { GUEST_WITH_ENV, THROUGHPUT, check, drive, entrantsOf, snapshotMade, throughput } = require('../measure');

async function start(contender, { size, warm, options }) {
  const count = size(200);
  // The first starts also load the contender's own code.
  await drive(Math.max(size(20), 3), 1, () => contender.start(options));
  await snapshotMade(contender);
  if (warm) await contender.warm(count);
  const guests = [];
  const figures = await throughput(() => drive(count, availableParallelism(), async (index) => {
    guests[index] = await contender.start(options);
  }));
  await drive(count, 1, async (index) => check(await guests[index].call('increment', index), index + 1));
  return figures;
}

module.exports = [
  {
    name: 'start-cold',
    title: 'Cold starts',
    entrants: [...entrantsOf(['green-threads', 'worker', 'isolated-vm']), { contender: 'vm', aside: true }, GUEST_WITH_ENV],
  },
  {
    name: 'start-warm',
    title: 'Starts from a warm pool, beside cold peers',
    entrants: [
      { contender: 'green-threads', params: { warm: true } },
      ...entrantsOf(['worker', 'isolated-vm']),
      { contender: 'isolated-vm', label: 'isolated-vm, from contexts made earlier', params: { warm: true }, aside: true },
    ],
  },
].map((scenario) => ({ metrics: THROUGHPUT, run: start, ...scenario }));
