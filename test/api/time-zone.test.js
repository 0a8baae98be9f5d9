'use strict';
// Each test changes the zone of a process of its own.
const assert = require('node:assert/strict');
const { resultOfChild } = require('../support/child');
const { hasHelpers } = require('../support/system');

// Minutes past the hour at the epoch, by Date and by Intl: 0 in UTC, and 30 in Kolkata.
const SOURCE = `
  function byDate() { return new Date(0).getMinutes(); }
  function minutes() {
    const epoch = new Date(0);
    return [byDate(), Number(epoch.toLocaleTimeString('en-GB').slice(3, 5)), Number(new Intl.DateTimeFormat('en', { minute: 'numeric' }).format(epoch))];
  }
  function acrossSyncCall() { minutes(); env.move(); return minutes(); }
  function whileRunning() { minutes(); postMessage(0); while (byDate() === 0); return minutes(); }
  function inTimer() { minutes(); postMessage(0); return new Promise((resolve) => setInterval(() => byDate() && resolve(minutes()), 20)); }`;
const MOVED = [30, 30, 30];

async function afterChange(library, { source, tier }) {
  const { GreenThread, setWarmPoolSize, sync, terminateAll } = library;
  const isolation = library[tier] ? new library[tier]() : tier;
  const move = () => void (process.env.TZ = 'Asia/Kolkata');
  const start = () => new GreenThread(source, { isolation, env: { move: sync(move) } });
  const old = start();
  if (isolation === tier) await setWarmPoolSize(1, { isolation });
  const seen = { before: await old.call('minutes') };
  move();
  seen.old = old.callSync('minutes');
  seen.new = await start().call('minutes');
  delete process.env.TZ;
  seen.unset = (await old.evaluate('new Date(0).toString()')) === new Date(0).toString();
  process.env.TZ = 'UTC';
  seen.blocked = await old.call('acrossSyncCall');
  // A helper hears of a change with its next frame.
  old.on('message', () => (move(), /process/i.test(tier) && old.postMessage(0)));
  for (const name of ['whileRunning', 'inTimer']) {
    process.env.TZ = 'UTC';
    seen[name] = await old.call(name);
  }
  await terminateAll();
  return seen;
}

describe("a change of the host's time zone", () => {
  const helpers = hasHelpers ? ['process', 'SharedProcess'] : [];
  for (const tier of ['isolate', 'SharedIsolate', ...helpers]) {
    it(`reaches Date and Intl in every guest, with isolation ${tier}`, async () => {
      assert.deepEqual(await resultOfChild(afterChange, { input: { source: SOURCE, tier }, env: { TZ: 'UTC' } }), {
        before: [0, 0, 0],
        old: MOVED,
        new: MOVED,
        unset: true,
        blocked: MOVED,
        whileRunning: MOVED,
        inTimer: MOVED,
      });
    });
  }

  it("reaches a Worker's guests", async () => {
    const seen = await resultOfChild(
      async (_, { root, source }) => {
        const { once } = require('node:events');
        const worker = new (require('node:worker_threads').Worker)(
          `const { parentPort, workerData: { root, source } } = require('node:worker_threads');
          const guest = new (require(root).GreenThread)(source);
          parentPort.on('message', () => parentPort.postMessage(guest.callSync('minutes')));`,
          { eval: true, workerData: { root, source } },
        );
        const ask = async () => (worker.postMessage(0), (await once(worker, 'message'))[0]);
        const before = await ask();
        process.env.TZ = 'Asia/Kolkata';
        return [before, await ask(), await worker.terminate()];
      },
      { input: { root: require.resolve('../..'), source: SOURCE }, env: { TZ: 'UTC' } },
    );
    assert.deepEqual(seen, [[0, 0, 0], MOVED, 1]);
  });
});

describe('a guest in a helper process', () => {
  for (const TZ of ['America/New_York', 'JST-9', 'UTC+3']) {
    it(`has the host's locale, and its zone ${TZ}`, async function () {
      if (!hasHelpers) this.skip();
      const [host, guest] = await resultOfChild(
        async ({ GreenThread }) => {
          const source = '[(1234.5).toLocaleString(), new Date(0).toLocaleString(), new Date(0).getTimezoneOffset(), new Date(2e10).getTimezoneOffset()]';
          const guest = new GreenThread('', { isolation: 'process' });
          return [(0, eval)(source), await guest.evaluate(source), await guest.close()];
        },
        { env: { TZ, LC_ALL: 'de_DE.UTF-8' } },
      );
      assert.equal(host[0], '1.234,5');
      assert.deepEqual(guest, host);
    });
  }
});
