'use strict';
// Guests that wait for each other.

const { THROUGHPUT, check, drive, entrantsOf, settledMemory, throughput } = require('../measure');

const TAKER = `
  let waiting = 0;
  export async function take() {
    const taken = env.channel.take();
    waiting++;
    return (await taken).value;
  }
  export const countWaiting = () => waiting;`;

async function park({ library: { Channel, GreenThread } }, { size }) {
  const count = size(100000);
  const channel = new Channel();
  const { take, countWaiting } = await new GreenThread(TAKER, { type: 'module', env: { channel } }).exports;
  const before = await settledMemory();
  const takes = [];
  while (takes.length < count) {
    takes.push(take());
    // Calls that are still queued would count too.
    if (takes.length % 1000 === 0) await countWaiting();
  }
  check(await countWaiting(), count);
  const memory = (await settledMemory() - before) / count / 1024;
  await drive(count, 64, (index) => channel.put(index));
  (await Promise.all(takes)).forEach((value, index) => check(value, index));
  return { memory };
}

async function pingPong(contender, { size }) {
  const rally = await contender.startRally();
  const play = async (roundTrips) => {
    check(await rally(roundTrips * 2), roundTrips * 2);
    return roundTrips;
  };
  await play(size(10000));
  return throughput(() => play(size(100000)));
}

module.exports = [
  {
    name: 'channel-parked',
    title: '100,000 calls parked on a channel, host and guest together',
    metrics: { memory: { unit: 'KB each', better: 'lower' } },
    entrants: entrantsOf(['green-threads']),
    run: park,
  },
  {
    name: 'ping-pong',
    title: 'Round trips between two guests on a MessageChannel',
    metrics: THROUGHPUT,
    entrants: entrantsOf(['green-threads', 'worker']),
    run: pingPong,
  },
];
