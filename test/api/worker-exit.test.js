'use strict';
// The end of a process in which only Workers use the library, and a guest cannot be stopped.
const assert = require('node:assert/strict');
const { programOf, runNode } = require('../support/child');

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
