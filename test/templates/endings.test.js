'use strict';
// What ends the making of a template, or its host, half way.

const assert = require('node:assert/strict');
const { resultOfChild, root, runChild, runNode } = require('../support/child');
const { canSnapshot } = require('../support/templates');

describe('a template that is cut short', () => {
  /** Makes one in a process whose timers and running time leap a minute once the guest of that run is idle. */
  async function waitInVain(source, run) {
    const { stdout, stderr, code } = await runNode(['-e', `
      const timers = require('node:timers'), due = [];
      timers.setTimeout = (callback) => (due.push(callback), setTimeout(() => {}, 1));
      const binding = require('./lib/host/native/binding'), { Template, stats } = require('.');
      const { runningTimeMs } = binding;
      let leap = 0;
      binding.runningTimeMs = () => runningTimeMs() + leap;
      const watch = setInterval(() => {
        if (due.length < ${run} || !stats().guests.idle) return;
        leap += 61000;
        due.pop()();
        clearInterval(watch);
      }, 5);
      Template.create(${JSON.stringify(source)}, { type: 'module' }).then(({ replayReason }) => replayReason, ({ code }) => code).then(console.log);`]);
    assert.deepEqual([code, stderr], [0, '']);
    return stdout;
  }

  const WAIT = 'await new Promise((resolve) => setTimeout(resolve, 1e9));';

  it('is refused if its top level waits for ever', async () => {
    assert.match(await waitInVain(WAIT, 1), /TEMPLATE_NOT_IDLE/);
  });

  it('replays if it waits for ever only while it is saved', async function () {
    if (!canSnapshot) this.skip();
    assert.match(await waitInVain(`if (!String(Math.random).includes('random')) ${WAIT}`, 2), /did not finish/);
  });

  it('lets its process exit at any step', async () => {
    const endings = await Promise.all([2, 3].map((input) => runChild(({ Template, stats }, count) => {
      Template.create('globalThis.all = Array.from({ length: 1e5 }, (_, i) => ({ i }));').then((template) => template.setWarmPoolSize(4)).then(() => process.exit(7));
      const { connections } = require('./lib/host/native/runtime');
      const seen = new Set();
      setInterval(() => {
        for (const id of connections.keys()) seen.add(id);
        if (seen.size >= count && stats().guests.running) process.exit(7);
      }, 1);
    }, { input })));
    assert.deepEqual(endings.map(({ code, stderr }) => [code, stderr]), [[7, ''], [7, '']]);
  });

  it('leaves nothing behind when its Worker ends', async () => {
    const left = await resultOfChild(async ({ GreenThread, stats }, library) => {
      const { once } = require('node:events');
      const { Worker } = require('node:worker_threads');
      await new GreenThread('').terminate();
      for (const steps of [0, 1, 2]) {
        const worker = new Worker(`(async () => {
          const step = (n) => n === ${steps} && require('node:worker_threads').parentPort.postMessage(0);
          const making = require(${JSON.stringify(library)}).Template.create('console.log(); globalThis.all = Array.from({ length: 1e4 }, (_, i) => ({ i }));', { console: { log: () => step(0) } });
          const filling = (await making).setWarmPoolSize(3);
          step(1);
          await filling;
          step(2);
          setInterval(() => {}, 1000);
        })()`, { eval: true });
        await once(worker, 'message');
        await worker.terminate();
      }
      while (stats().isolates) await new Promise((resolve) => setTimeout(resolve, 5));
      return stats().abandonedIsolates;
    }, { input: root });
    assert.equal(left, 0);
  });
});
