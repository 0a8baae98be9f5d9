'use strict';
// A guest's garbage collections, which share a lock and threads with the host's.
const assert = require('node:assert/strict');
const { resultOfChild } = require('../support/child');

/** V8 marks a chain of weak entries last, and slowly. Each refused buffer has it collect several times. */
const collector = (links) => `
  const chain = new WeakMap();
  const first = {};
  for (let i = 0, key = first; i < ${links}; i++) chain.set(key, (key = {}));
  function collect(times) {
    while (times--) try { new ArrayBuffer(2 ** 30); } catch {}
  }`;
const flags = ['--no-warnings', '--expose-gc'];

describe("a guest's collections", () => {
  it("do not hold up the host's", async () => {
    const { longest, total } = await resultOfChild(
      async ({ GreenThread }, source) => {
        const guest = new GreenThread(source);
        await guest.evaluate('0');
        const used = () => guest.usage().cpuTimeMs;
        const start = used();
        let isDone = false;
        guest.call('collect', [1]).then(() => (isDone = true));
        let most = 0;
        while (!isDone) {
          const before = used();
          globalThis.gc();
          most = Math.max(most, used() - before);
          await new Promise((resolve) => setTimeout(resolve, 50));
        }
        const spent = used() - start;
        await guest.close();
        return { longest: most, total: spent };
      },
      { input: collector(600000), flags },
    );
    assert.ok(longest < total / 8, `The guest used ${longest} of its ${total} ms during one of the host's`);
  });

  it('run to their end if it is abandoned in the midst of one, since others may be waiting', async () => {
    const warning = await resultOfChild(
      async ({ GreenThread, setUnresponsiveTimeouts, stats }, source) => {
        const sleep = () => new Promise((resolve) => setTimeout(resolve, 1));
        setUnresponsiveTimeouts({ gracePeriodMs: 0 });
        let warned;
        process.on('warning', ({ name }) => (warned = name));
        // One that is caught between two collections just stops.
        while (!warned) {
          const guest = new GreenThread(source);
          await guest.evaluate('0');
          const until = guest.usage().cpuTimeMs + 30;
          guest.call('collect', [Infinity]).catch(() => {});
          while (guest.usage().cpuTimeMs < until) await sleep();
          await guest.terminate();
          globalThis.gc();
          while (stats().isolates + stats().abandonedIsolates > 0) await sleep();
        }
        return warned;
      },
      { input: collector(200000), flags },
    );
    assert.equal(warning, 'GreenThreadWarning');
  });
});
