'use strict';
const assert = require('node:assert/strict');
const { SharedIsolate, SharedProcess, setTotalMemoryLimit } = require('../..');
const { resultOfChild } = require('../support/child');
const { spawn } = require('../support/spawn');
const { hasHelpers } = require('../support/system');

const SOURCE = `
  const MB = 2 ** 20;
  let kept = [];
  var take = (mb) => void kept.push(new ArrayBuffer(mb * MB));
  var drop = () => void (kept = []);`;

/** The guests of a SharedIsolate end together, so on that tier each gets one of its own. */
const resourceLimits = { maxMemoryMb: 400 };

async function holding(mb, options = { resourceLimits }) {
  const guest = spawn(SOURCE, options);
  guest.failure = new Promise((resolve) => guest.on('error', resolve));
  await guest.call('take', [mb]);
  return guest;
}

async function assertEndsForTotal(guest) {
  const { code, message } = await guest.failure;
  assert.equal(code, 'ERR_GREEN_THREAD_OUT_OF_MEMORY');
  assert.match(message, /total memory limit.*setTotalMemoryLimit/);
}

async function assertAlive(...guests) {
  for (const guest of guests) assert.equal(await guest.evaluate('6 * 7'), 42);
}

describe('the memory of all guests together', function () {
  this.timeout(60_000);
  afterEach(() => setTotalMemoryLimit(Infinity));

  it('costs the largest guest its life, though each is within its own limit', async () => {
    setTotalMemoryLimit(300);
    const [small, largest, last] = [await holding(40), await holding(200), await holding(100)];
    await assertEndsForTotal(largest);
    await assertAlive(small, last);
  });

  it('ends as many idle guests as a lower limit needs, and no more', async () => {
    const guests = await Promise.all([30, 120, 60, 150].map((mb) => holding(mb)));
    setTotalMemoryLimit(150);
    await Promise.all([guests[1], guests[3]].map(assertEndsForTotal));
    await assertAlive(guests[0], guests[2]);
  });

  const HOARDS = {
    'its heap, in one task': 'for (;;) kept.push(new Array(1e5).fill(0))',
    'buffers, on a timer': 'setInterval(take, 5, 8)',
    'resizable buffers': 'setInterval(() => kept.push(new ArrayBuffer(8 * MB, { maxByteLength: 9 * MB })), 5)',
  };
  for (const [name, hoard] of Object.entries(HOARDS)) {
    it(`ends a guest with no limit of its own that fills ${name}`, async () => {
      setTotalMemoryLimit(128);
      const [bystander, hoarder] = [await holding(20), await holding(0, { resourceLimits: { maxMemoryMb: Infinity } })];
      hoarder.evaluate(hoard).catch(() => {});
      await assertEndsForTotal(hoarder);
      await assertAlive(bystander);
    });
  }

  it("ends nobody for an idle guest's garbage, or for a busy one's", async () => {
    const [largest, idle, busy] = [await holding(120), await holding(100), await holding(0)];
    await idle.call('drop');
    setTotalMemoryLimit(180);
    await busy.evaluate('for (const end = Date.now() + 500; Date.now() < end; drop()) { take(20); new Array(1e5).fill(0); }');
    await assertAlive(largest, idle, busy);
    // The limit was in force all along.
    await idle.call('take', [100]);
    await assertEndsForTotal(largest);
  });

  it('adds up every tier', async function () {
    if (!hasHelpers) this.skip();
    const helper = new SharedProcess();
    const tiers = ['isolate', 'process', new SharedIsolate(), helper];
    setTotalMemoryLimit(330);
    const largest = await holding(100, { isolation: helper });
    const others = await Promise.all(tiers.map((isolation) => holding(60, { isolation })));
    await assertEndsForTotal(largest);
    await assertAlive(...others);
  });

  it('has the room of a guest that has ended', async () => {
    setTotalMemoryLimit(200);
    for (let i = 0; i < 4; i++) {
      const guest = await holding(150);
      await assertAlive(guest);
      assert.equal(await guest.terminate(), 1);
    }
    const [kept, largest] = [await holding(60), await holding(170)];
    await assertEndsForTotal(largest);
    await assertAlive(kept);
  });

  it("is three quarters of the machine's by default", async function () {
    if (process.platform !== 'linux') this.skip();
    const [share, code] = await resultOfChild(async ({ GreenThread }) => {
      const machine = Math.min(require('node:os').totalmem(), process.constrainedMemory() || Infinity);
      // No page is touched, so this takes little real memory.
      const guest = new GreenThread('const kept = []; var take = (size) => void kept.push(new ArrayBuffer(size))', { resourceLimits: { maxMemoryMb: Infinity } });
      const failure = new Promise((resolve) => guest.on('error', resolve));
      let taken = 0;
      const takeUpTo = async (part) => {
        for (const step = Math.min(Math.floor(machine / 100), 2 ** 30); taken < machine * part; taken += step) await guest.call('take', [step]);
      };
      await takeUpTo(0.7);
      await require('node:timers/promises').setTimeout(200);
      const kept = await guest.evaluate('kept.reduce((sum, buffer) => sum + buffer.byteLength, 0)');
      await takeUpTo(0.76).catch(() => {});
      return [kept / machine, (await failure).code];
    });
    assert.ok(share >= 0.7);
    assert.equal(code, 'ERR_GREEN_THREAD_OUT_OF_MEMORY');
  });

  it('takes only a number that is not negative', () => {
    for (const mb of [undefined, '100', null]) assert.throws(() => setTotalMemoryLimit(mb), { code: 'ERR_INVALID_ARG_TYPE' });
    for (const mb of [-1, NaN]) assert.throws(() => setTotalMemoryLimit(mb), { code: 'ERR_OUT_OF_RANGE' });
  });
});
