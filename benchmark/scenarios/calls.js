'use strict';
// One small question at a time.

const { THROUGHPUT, check, entrantsOf, throughput, variantsOf, warmThroughput } = require('../measure');

const ALL = ['green-threads', 'worker', 'piscina', 'isolated-vm'];

async function callInSequence(contender, { size, options }) {
  const guest = await contender.start(options);
  return warmThroughput(size(100000), 1, async (index) => check(await guest.call('increment', index), index + 1));
}

function postInSequence(contender, params) {
  // A call is the only round trip that Piscina and isolated-vm have.
  if (!contender.startEcho) return callInSequence(contender, params);
  const echo = contender.startEcho();
  let answered;
  echo.on('message', (number) => answered(number));
  const ask = (number) => new Promise((resolve) => {
    answered = resolve;
    echo.postMessage(number);
  });
  return warmThroughput(params.size(100000), 1, async (index) => check(await ask(index), index + 1));
}

async function callSynchronously(contender, { size }) {
  const guest = await contender.start();
  const repeat = (count) => {
    for (let index = 0; index < count; index++) check(guest.callSync('increment', index, 1000), index + 1);
    return count;
  };
  repeat(size(10000));
  return throughput(() => repeat(size(100000)));
}

const resourceLimits = { maxMemoryMb: 64, maxTaskCpuTimeMs: 1000, maxCpuTimeMs: 600000 };
const callLimits = { timeoutMs: 10000, maxCpuTimeMs: 1000 };

module.exports = [
  { name: 'round-trip-message', title: 'Sequential message round trips', entrants: entrantsOf(ALL), run: postInSequence },
  { name: 'round-trip-call', title: 'Sequential calls of an export', entrants: entrantsOf(ALL), run: callInSequence },
  {
    name: 'round-trip-one-core',
    title: 'Sequential calls on one core',
    entrants: entrantsOf(ALL, { oneCore: true }),
    run: callInSequence,
  },
  {
    name: 'call-sync',
    title: 'Synchronous calls with a timeout',
    entrants: entrantsOf(['green-threads', 'isolated-vm']),
    run: callSynchronously,
  },
  {
    name: 'cost-of-limits',
    title: 'Sequential calls with limits on and off',
    entrants: variantsOf({
      'memory and CPU limits': { params: { options: { resourceLimits } } },
      'no limits': {},
    }),
    run: callInSequence,
  },
  {
    name: 'cost-of-call-limits',
    title: "Sequential calls of an export, with and without the guest's callLimits",
    entrants: variantsOf({
      'a deadline and a budget': { params: { options: { callLimits } } },
      'neither': {},
    }),
    run: callInSequence,
  },
  {
    name: 'cost-of-call-options',
    title: 'Sequential calls by name, with and without options',
    entrants: variantsOf({
      'a deadline and a budget': { params: { options: { byName: true, callOptions: callLimits } } },
      'no options': { params: { options: { byName: true } } },
      'onusage too': { aside: true, params: { options: { byName: true, callOptions: { ...callLimits, onusage() {} } } } },
    }),
    run: callInSequence,
  },
].map((scenario) => ({ metrics: THROUGHPUT, ...scenario }));
