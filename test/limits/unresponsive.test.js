'use strict';
// Guests that ignore termination or make V8 give up, and what the process has left afterwards.
const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const { promisify } = require('node:util');
const { programOf, resultOfChild, runChild } = require('../support/child');
const { childTimeoutMs, hasHelpers } = require('../support/system');

const DEAF = 'postMessage(0); Array.prototype.includes.call({ length: 2 ** 50 }, 1)';
const flags = ['--no-warnings'];
const onLinux = process.platform === 'linux' ? describe : describe.skip;

describe('a guest that ignores termination', () => {
  it("gets its limit's error, a warning and exit 1, and its ports close", async () => {
    const events = await resultOfChild(
      async ({ GreenThread, setUnresponsiveTimeouts }, source) => {
        setUnresponsiveTimeouts({ gracePeriodMs: 20 });
        const { port1, port2 } = new MessageChannel();
        const guest = new GreenThread(`onmessage = () => { ${source} }`, { resourceLimits: { maxCpuTimeMs: 100 } });
        guest.postMessage(port2, [port2]);
        const next = (emitter, name) => new Promise((resolve) => emitter.once(name, resolve));
        const [error, warning, code] = await Promise.all([
          next(guest, 'error'), next(process, 'warning'), next(guest, 'exit'), next(port1.on('message', () => {}), 'close'),
        ]);
        return [error.code, warning.name, code, guest.usage().cpuTimeMs >= 100];
      },
      { input: DEAF, flags },
    );
    assert.deepEqual(events, ['ERR_GREEN_THREAD_CPU_LIMIT', 'GreenThreadWarning', 1, true]);
  });

  it('is waited for until the grace period is over', async () => {
    const waitedMs = await resultOfChild(
      async ({ GreenThread, setUnresponsiveTimeouts }, source) => {
        setUnresponsiveTimeouts({ gracePeriodMs: 1300 });
        const guest = new GreenThread(source);
        while (guest.usage().cpuTimeMs < 100) await new Promise((resolve) => setTimeout(resolve, 5));
        const start = performance.now();
        await guest.terminate();
        return performance.now() - start;
      },
      { input: DEAF, flags },
    );
    assert.ok(waitedMs >= 1300, `${waitedMs} ms`);
  });

  it('leaves the pool its size, until 64 of them stop new isolates', async function () {
    this.timeout(120_000);
    const outcome = await resultOfChild(
      async ({ GreenThread, setUnresponsiveTimeouts, stats }, [source, canSpill]) => {
        setUnresponsiveTimeouts({ gracePeriodMs: 1 });
        const sibling = new GreenThread('');
        try {
          for (let i = 0; i < 200; i++) {
            const guest = new GreenThread(source, { isolation: 'isolate', resourceLimits: { maxCpuTimeMs: 10 } });
            await new Promise((resolve) => guest.on('error', () => {}).on('exit', resolve));
          }
        } catch ({ code }) {
          const { slots, abandonedIsolates, abandonedBytes } = stats();
          let spillCause;
          require('node:diagnostics_channel').subscribe('green-threads:spill', ({ cause }) => (spillCause = cause));
          if (canSpill) require('node:assert').deepEqual([await new GreenThread('').close(), spillCause], [0, 'abandoned']);
          return [code, slots, abandonedIsolates, abandonedBytes > 0, await sibling.evaluate('6 * 7'), await sibling.close()];
        }
        return [];
      },
      { input: [DEAF, hasHelpers], flags, env: { NODE_GREEN_THREADS_POOL_SIZE: '1' }, timeoutMs: 110_000 },
    );
    assert.deepEqual(outcome, ['ERR_GREEN_THREAD_CAPACITY', 1, 64, true, 42, 0]);
  });

  it('is freed after all if its built-in returns', async () => {
    const warning = await resultOfChild(
      async ({ GreenThread, setUnresponsiveTimeouts, stats }) => {
        setUnresponsiveTimeouts({ gracePeriodMs: 0 });
        const warned = require('node:events').once(process, 'warning');
        // The search finds a zero once the host grows the buffer. It calls no getter or trap, where V8 would stop it.
        const buffer = new SharedArrayBuffer(0, { maxByteLength: 2 ** 30 });
        const source = 'Array.prototype.includes.call({ __proto__: new Uint8Array(env.buffer), length: 2 ** 50 }, 0)';
        const guest = new GreenThread(source, { env: { buffer }, resourceLimits: { maxCpuTimeMs: 50 } });
        await new Promise((resolve) => guest.on('error', () => {}).on('exit', resolve));
        buffer.grow(buffer.maxByteLength);
        while (stats().isolates + stats().abandonedIsolates > 0) await new Promise((resolve) => setTimeout(resolve, 5));
        return (await warned)[0].name;
      },
      { flags },
    );
    assert.equal(warning, 'GreenThreadWarning');
  });

  it('aborts the process after abortTimeoutMs', async () => {
    const { code, signal, stderr } = await runChild(
      ({ GreenThread, setUnresponsiveTimeouts }, source) => {
        setUnresponsiveTimeouts({ gracePeriodMs: 10, abortTimeoutMs: 100 });
        new GreenThread(source, { resourceLimits: { maxCpuTimeMs: 50 } }).on('error', () => {});
        setInterval(() => {}, 1000);
      },
      { input: DEAF, flags },
    );
    assert.ok(process.platform === 'win32' ? code : signal === 'SIGABRT', `${code} ${signal}`);
    assert.match(stderr, /abortTimeoutMs/);
  });

  const ENDINGS = {
    'process.exitCode = 3': 3,
    'process.exit(4)': 4,
    'throw new Error("on purpose")': 1,
    'process.on("exit", () => (process.exitCode = 5))': 5,
  };
  for (const [ending, code] of Object.entries(ENDINGS)) {
    for (const when of ['exit', 'message']) {
      it(`lets \`${ending}\` give its code, ${when === 'exit' ? 'once abandoned' : 'while it runs'}`, async () => {
        const main = ({ GreenThread, setUnresponsiveTimeouts }, input) => {
          setUnresponsiveTimeouts({ gracePeriodMs: 10 });
          const guest = new GreenThread(input.source, { resourceLimits: { maxCpuTimeMs: input.when === 'exit' ? 50 : 0 } });
          guest.on('error', () => {}).on(input.when, () => {
            guest.unref();
            console.log('last words');
            setTimeout(() => require('node:vm').runInThisContext(input.ending), 20);
          });
        };
        const child = await runChild(main, { input: { source: DEAF, ending, when }, flags });
        assert.deepEqual([child.code, child.signal, child.stdout], [code, null, 'last words\n']);
      });
    }
  }
});

onLinux('capacity', function () {
  this.timeout(60_000);

  async function outputInLittleSpace(main) {
    const script = 'ulimit -v 30000000 && exec "$0" -e "$1"';
    return (await promisify(execFile)('sh', ['-c', script, process.execPath, programOf(main)], { timeout: childTimeoutMs })).stdout;
  }

  it('runs out with an error before address space does, and comes back', async () => {
    const fill = async ({ GreenThread, stats }) => {
      const guests = [];
      let code;
      try {
        while (guests.length < 1000) guests.push(new GreenThread('', { isolation: 'isolate' }));
      } catch (error) {
        ({ code } = error);
      }
      const answers = await Promise.all(guests.map((guest) => guest.evaluate('1')));
      await Promise.all(guests.map((guest) => guest.terminate()));
      while (stats().isolates) await new Promise((resolve) => setTimeout(resolve, 5));
      console.log(code, answers.length > 4, await new GreenThread('close()').close());
    };
    assert.equal(await outputInLittleSpace(fill), 'ERR_GREEN_THREAD_CAPACITY true 0\n');
  });

  it('runs out in a SharedProcess for the newcomer alone', async () => {
    const fill = async ({ GreenThread, SharedProcess }) => {
      const isolation = new SharedProcess();
      const guests = [];
      let failure;
      while (!failure && guests.length < 1000) {
        const guest = new GreenThread('', { isolation });
        await guest.evaluate('1').then(() => guests.push(guest), (error) => (failure = error.cause));
      }
      const exits = await Promise.all(guests.map((guest) => guest.close()));
      console.log(failure.code, exits.length > 4, [...new Set(exits)]);
    };
    assert.equal(await outputInLittleSpace(fill), 'ERR_GREEN_THREAD_CAPACITY true [ 0 ]\n');
  });
});
