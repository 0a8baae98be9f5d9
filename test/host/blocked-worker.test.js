'use strict';
const assert = require('node:assert/strict');
const { programOf, resultOfChild } = require('../support/child');

describe('a Worker that is blocked in callSync', () => {
  it("can be terminated, and the main thread's guests go on", async () => {
    const block = ({ GreenThread }) => {
      const begun = () => require('node:worker_threads').parentPort.postMessage('');
      new GreenThread('async function spin() { await env.begun(); for (;;); }', { env: { begun } }).callSync('spin', [], { timeoutMs: 0 });
    };
    const main = async ({ GreenThread }, source) => {
      const bystander = new GreenThread('');
      const worker = new (require('node:worker_threads').Worker)(source, { eval: true });
      await require('node:events').once(worker, 'message');
      await require('node:timers/promises').setTimeout(100);
      return [await worker.terminate(), await bystander.evaluate('6 * 7'), await bystander.close()];
    };
    assert.deepEqual(await resultOfChild(main, { input: programOf(block) }), [1, 42, 0]);
  });
});
