'use strict';
// Costs that should stay flat.

const { once } = require('node:events');
const { Worker, parentPort, workerData } = require('node:worker_threads');
const { THROUGHPUT, check, drive, startMany, throughput, variantsOf } = require('../measure');

/** One host's share of `callFromHosts`. It does as many calls as each message says. */
async function serveAsHost() {
  const guests = await startMany(require('../contenders/green-threads').load(), 16);
  const call = async (index, lane) => check(await guests[lane].call('increment', index), index + 1);
  parentPort.on('message', async (count) => parentPort.postMessage(await drive(count, guests.length, call)));
}

async function callFromHosts(_, { size, hosts }) {
  const workers = Array.from({ length: hosts }, () => new Worker(__filename, { workerData: 'host' }));
  const call = async (total) => {
    const counts = await Promise.all(workers.map(async (worker) => {
      worker.postMessage(Math.ceil(total / hosts));
      return (await once(worker, 'message'))[0];
    }));
    return counts.reduce((sum, count) => sum + count);
  };
  await call(size(40000));
  return throughput(() => call(size(400000)));
}

async function postInBursts(contender, { size, queued }) {
  const echo = contender.startEcho();
  const length = size(queued);
  let received = 0;
  let drained;
  echo.on('message', (number) => {
    check(number, received % length + 1);
    if (++received % length === 0) drained();
  });
  const burst = () => new Promise((resolve) => {
    drained = resolve;
    for (let index = 0; index < length; index++) echo.postMessage(index);
  });
  await drive(100000 / queued, 1, burst);
  return throughput(async () => await drive(500000 / queued, 1, burst) * length);
}

const hostsAndSlots = (count) => ({ params: { hosts: count }, env: { NODE_GREEN_THREADS_POOL_SIZE: String(count) } });

module.exports = [
  {
    name: 'scaling-hosts',
    title: 'Calls from two hosts and from one',
    entrants: variantsOf({ '2 hosts, 2 slots': hostsAndSlots(2), '1 host, 1 slot': hostsAndSlots(1) }),
    run: callFromHosts,
  },
  {
    name: 'scaling-queue',
    title: 'Messages in long bursts and in short',
    entrants: variantsOf({
      '100,000 queued': { params: { queued: 100000 } },
      '1,000 queued': { params: { queued: 1000 } },
    }),
    run: postInBursts,
  },
].map((scenario) => ({ metrics: THROUGHPUT, ...scenario }));

if (workerData === 'host') serveAsHost();
