'use strict';
// Many requests at once.

const assert = require('node:assert');
const { availableParallelism } = require('node:os');
const {
  THROUGHPUT, check, drive, driveWhile, entrantsOf, startMany, throughput, variantsOf, warmThroughput,
} = require('../measure');

const IN_FLIGHT = 64;
const FIB_27 = 196418;
const ALL = ['green-threads', 'worker', 'piscina', 'isolated-vm'];

const requestsTo = (tenants) => async (id) => {
  const answer = await tenants[id % tenants.length].call('quote', { id, quantity: id % 7, price: 3 });
  check(answer.id, id);
  check(answer.total, id % 7 * 3);
};

const numbersTo = (tenants) => async (id) => check(await tenants[id % tenants.length].call('increment', id), id + 1);

async function serveTenants(contender, { size, tenants, sendsNumbers }) {
  return warmThroughput(size(50000), IN_FLIGHT, (sendsNumbers ? numbersTo : requestsTo)(await startMany(contender, size(tenants))));
}

async function compute(contender, { size }) {
  const guests = await startMany(contender, availableParallelism());
  // Two in flight for each core, so that none waits for the host.
  return warmThroughput(size(2000), guests.length * 2, async (_, lane) => {
    check(await guests[lane % guests.length].call('fib', 27), FIB_27);
  });
}

async function serveBesideSpinner(contender, { size }) {
  const request = requestsTo(await startMany(contender, size(99)));
  const spinner = await contender.start({ timeLimitMs: size(2000) });
  await drive(size(10000), IN_FLIGHT, request);
  let spinning = true;
  assert.rejects(spinner.call('spin')).then(() => (spinning = false));
  return throughput(() => driveWhile(IN_FLIGHT, () => spinning, request));
}

module.exports = [
  {
    name: 'tenants',
    title: '1,000 tenants, 50,000 small requests, 64 in flight',
    entrants: [
      ...entrantsOf(ALL, { params: { tenants: 1000 } }),
      { contender: 'bare', params: { tenants: 1000 }, aside: true },
      { contender: 'green-threads', label: 'green-threads, with one number each way', params: { tenants: 1000, sendsNumbers: true }, aside: true },
    ],
    run: serveTenants,
  },
  { name: 'compute', title: '2,000 tasks of fib(27) on all cores', entrants: entrantsOf(ALL), run: compute },
  {
    name: 'noisy-neighbour',
    title: 'Requests to 99 tenants while one spins to its limit',
    entrants: entrantsOf(['green-threads', 'worker', 'isolated-vm']),
    run: serveBesideSpinner,
  },
  {
    name: 'scaling-guests',
    title: 'Small requests to many guests and to few',
    entrants: variantsOf({
      '3,000 guests': { params: { tenants: 3000 } },
      '100 guests': { params: { tenants: 100 } },
      '3,000 bare isolates': { contender: 'bare', params: { tenants: 3000 }, aside: true },
      '100 bare isolates': { contender: 'bare', params: { tenants: 100 }, aside: true },
    }),
    run: serveTenants,
  },
].map((scenario) => ({ metrics: THROUGHPUT, ...scenario }));
