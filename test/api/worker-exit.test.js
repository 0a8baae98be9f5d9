'use strict';
// The end of a Worker that uses the library, and of a process in which only Workers do.
const assert = require('node:assert/strict');
const { programOf, resultOfChild, runNode } = require('../support/child');

const GUESTS = {
  'was abandoned': async ({ GreenThread, setUnresponsiveTimeouts, stats }) => {
    setUnresponsiveTimeouts({ gracePeriodMs: 20 });
    const guest = new GreenThread('Array.prototype.includes.call({ length: 2 ** 50 }, 1)', { resourceLimits: { maxCpuTimeMs: 50 } });
    await new Promise((resolve) => guest.on('error', () => {}).on('exit', resolve));
    require('node:worker_threads').parentPort.postMessage(stats().abandonedIsolates === 1);
  },
  'is stuck': ({ GreenThread }) => {
    const guest = new GreenThread('Array.prototype.includes.call({ length: 2 ** 50 }, 1)');
    const timer = setInterval(() => {
      if (guest.usage().cpuTimeMs < 100) return;
      clearInterval(timer);
      require('node:worker_threads').parentPort.postMessage(true);
    }, 5);
  },
};

const ENDINGS = {
  'a natural end': ['', 0],
  'process.exitCode': ['process.exitCode = 3', 3],
  "an 'exit' listener's exitCode": ['process.on("exit", () => { process.exitCode = 4; })', 4],
  'process.exit()': ['process.exit(5)', 5],
  'an uncaught exception': ['throw new Error("uncaught")', 1],
  'a natural end after a signal that ends nothing': ['process.kill(process.pid, "SIGWINCH"); process.exitCode = 6', 6],
};

describe('a process that uses the library only in a Worker', () => {
  before(function () {
    if (process.platform !== 'linux') this.skip();
  });

  for (const [state, inWorker] of Object.entries(GUESTS)) {
    for (const [ending, [statement, code]] of Object.entries(ENDINGS)) {
      it(`has the status of ${ending}, when a guest ${state}`, async () => {
        const program = `
          const worker = new (require('node:worker_threads').Worker)(${JSON.stringify(programOf(inWorker))}, { eval: true });
          worker.once('message', (isInState) => {
            console.log(isInState);
            worker.unref();
            ${statement}
          });`;
        const { stderr, ...result } = await runNode(['--no-warnings', '-e', program]);
        assert.deepEqual(result, { code, signal: null, stdout: 'true\n' }, stderr);
      });
    }
  }
});

describe('a Worker that is terminated in the midst of a call to the addon', () => {
  const STEPS = {
    'stats()': ({ stats }) => stats(),
    'usage()': (_, guest) => guest.usage(),
    'a start': ({ GreenThread }) => new GreenThread('').terminate(),
    'a start in a new SharedIsolate': ({ GreenThread, SharedIsolate }) => new GreenThread('', { isolation: new SharedIsolate() }).terminate(),
    'ref()': (_, guest) => guest.unref().ref(),
    'evaluateSync()': (_, guest) => guest.evaluateSync('env.get()', { timeoutMs: Infinity }),
  };
  for (const [name, step] of Object.entries(STEPS)) {
    it(`ends alone, and leaves no isolate: ${name}`, async () => {
      const input = programOf(`(library) => {
        const guest = new library.GreenThread('', { env: { get: () => [{}] } });
        const step = () => (${step})(library, guest);
        step();
        require('node:worker_threads').parentPort.postMessage(0);
        for (;;) step();
      }`);
      const abandoned = await resultOfChild(async ({ stats }, program) => {
        for (let round = 0; round < 4; round++) {
          const worker = new (require('node:worker_threads').Worker)(program, { eval: true });
          await require('node:events').once(worker, 'message');
          await worker.terminate();
        }
        while (stats().isolates) await new Promise((resolve) => setTimeout(resolve, 5));
        return stats().abandonedIsolates;
      }, { input });
      assert.equal(abandoned, 0);
    });
  }

  // Node first has N-API fail, and only then stops the JavaScript. Code that enters no function gets between the two.
  it('is given a status, and not undefined, for what can no longer be made', async () => {
    const program = `const { newTemplate } = require(${JSON.stringify(require.resolve('../../lib/host/native/binding'))});
      const seen = require('node:worker_threads').workerData;
      process.reallyExit(0);
      seen[0] = typeof newTemplate() === 'number' ? 1 : 2;`;
    assert.equal(await resultOfChild(async ({ GreenThread }, source) => {
      await new GreenThread('').terminate();
      const workerData = new Int32Array(new SharedArrayBuffer(4));
      await require('node:events').once(new (require('node:worker_threads').Worker)(source, { eval: true, workerData }), 'exit');
      return workerData[0];
    }, { input: program }), 1);
  });
});
