'use strict';

const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { setTimeout: sleep } = require('node:timers/promises');
const { spawn, spawnModule } = require('../support/spawn');
const { cpuClockStepMs } = require('../support/system');

const source = `
  function work() { let x = 1; for (let i = 0; i < 1e7; i++) x = (x * 31 + i) % 1000003; return x; }
  function spin() { for (;;); }
  function fail() { work(); throw new Error('failed'); }
  async function steps() { for (let i = 0; i < 3; i++) work(await new Promise((resolve) => setTimeout(resolve))); }
  var finish, wait = () => new Promise((resolve) => (finish = resolve));`;

/** Gives the call's one bill, and the CPU time that its guest had used before. */
async function billOf(thread, makeCall) {
  await thread.evaluate('0');
  const before = thread.usage().cpuTimeMs;
  const bills = [];
  try {
    await makeCall((usage) => bills.push(usage));
  } catch (error) {
    assert.notEqual(error.code, 'ERR_ASSERTION');
  }
  assert.equal(bills.length, 1);
  return { ...bills[0], before };
}

async function untilUsed(thread, ms) {
  const goal = thread.usage().cpuTimeMs + ms;
  while (thread.usage().cpuTimeMs < goal) await sleep(2);
}

describe('usage().peakMemoryBytes', () => {
  it('outlasts the memory, and the guest', async () => {
    const size = 24 * 2 ** 20;
    const thread = spawn('', { resourceLimits: { maxMemoryMb: 48 } });
    await thread.evaluate('0');
    assert.ok(thread.usage().peakMemoryBytes < size);
    await thread.evaluate(`void new ArrayBuffer(${size})`);
    await thread.terminate();
    const { memoryBytes, peakMemoryBytes } = thread.usage();
    assert.ok(memoryBytes === 0 && peakMemoryBytes > size && peakMemoryBytes < 2 * size, `${peakMemoryBytes}`);
  });
});

describe('onusage', () => {
  const endings = {
    'returns': (thread, onusage) => thread.call('work', [], { onusage }),
    'returns to a blocked host': (thread, onusage) => thread.callSync('work', [], { onusage }),
    'throws': (thread, onusage) => thread.call('fail', [], { onusage }),
    'takes several tasks': (thread, onusage) => thread.call('steps', [], { onusage }),
    'uses up its budget': (thread, onusage) => thread.call('spin', [], { onusage, maxCpuTimeMs: 40 }),
    'times out': (thread, onusage) => thread.call('spin', [], { onusage, timeoutMs: 200 }),
    'is aborted': (thread, onusage) => {
      const abort = new AbortController();
      untilUsed(thread, 40).then(() => abort.abort());
      return thread.call('spin', [], { onusage, signal: abort.signal });
    },
    'loses its guest': (thread, onusage) => {
      untilUsed(thread, 40).then(() => thread.terminate());
      return thread.call('spin', [], { onusage });
    },
  };
  for (const [ending, makeCall] of Object.entries(endings)) {
    it(`bills a call that ${ending}`, async () => {
      const thread = spawn(source);
      const { cpuTimeMs, wallTimeMs, before } = await billOf(thread, (onusage) => makeCall(thread, onusage));
      const atOnce = thread.usage().cpuTimeMs - before;
      await thread.terminate();
      const inAll = thread.usage().cpuTimeMs - before;
      assert.ok(cpuTimeMs > inAll / 2 && cpuTimeMs <= inAll + 1 && cpuTimeMs <= wallTimeMs + 1 + cpuClockStepMs, `${cpuTimeMs} ms of ${inAll} ms in ${wallTimeMs} ms`);
      assert.ok(atOnce > inAll / 2, `usage() gave ${atOnce} ms of ${inAll} ms`);
    });
  }

  it("leaves out a neighbour's work", async () => {
    const thread = spawn(source);
    const bills = {};
    const waiting = thread.call('wait', [], { onusage: (usage) => (bills.waiting = usage) });
    await thread.evaluate('work(), finish()', { onusage: (usage) => (bills.busy = usage) });
    await waiting;
    assert.ok(bills.waiting.cpuTimeMs > 0 && bills.waiting.cpuTimeMs < bills.busy.cpuTimeMs / 4, JSON.stringify(bills));
  });

  it('bills nothing for a call that is never sent', async () => {
    const refusals = [
      (thread, onusage) => thread.call('work', [Symbol('uncloneable')], { onusage }),
      (thread, onusage) => thread.call('work', [], { onusage, signal: AbortSignal.abort() }),
      (thread, onusage) => (thread.close(), thread.call('work', [], { onusage })),
      (thread, onusage) => thread.terminate().then(() => thread.call('work', [], { onusage })),
    ];
    for (const makeCall of refusals) {
      const thread = spawn(source);
      assert.equal((await billOf(thread, (onusage) => makeCall(thread, onusage))).cpuTimeMs, 0);
    }
  });

  it("bills a failed fetch once, in the call's async context", async () => {
    const thread = spawnModule('export default { fetch() { throw new Error("failed"); } };');
    const user = new AsyncLocalStorage();
    const billed = [];
    await assert.rejects(user.run('ann', () => thread.fetch('http://guest/', { onusage: () => billed.push(user.getStore()) })), { message: 'failed' });
    await thread.close();
    user.disable();
    assert.deepEqual(billed, ['ann']);
  });
});
