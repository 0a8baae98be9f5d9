'use strict';

const assert = require('node:assert/strict');
const os = require('node:os');
const library = require('../..');
const { programOf, resultOfChild, runChild, runNode } = require('../support/child');
const { coded } = require('../support/events');
const { evaluate, spawn } = require('../support/spawn');

const TWO_SLOTS = { NODE_GREEN_THREADS_POOL_SIZE: '2' };

describe('the package', () => {
  it('gives import the same objects as require', async () => {
    const imported = await import('green-threads');
    assert.equal(require('green-threads'), library);
    assert.ok('GreenThread' in library);
    for (const name of Object.keys(library)) assert.equal(imported[name], library[name], name);
  });

  it('holds no process open by being loaded', async () => {
    assert.deepEqual(await runChild(() => {}), { code: 0, signal: null, stdout: '', stderr: '' });
  });
});

describe('the end of the process', () => {
  // Each state resolves once its guests are in it.
  const states = {
    'guests that are starting': ({ GreenThread }) => Array.from({ length: 10 }, () => new GreenThread('for (;;);')),
    'idle guests with timers, ports and waiters': async ({ GreenThread, Channel }) => {
      const source = `setInterval(() => {}, 1); env.take(); new BroadcastChannel('a').onmessage = () => {};
        const { port2 } = new MessageChannel(); postMessage(port2, [port2]);`;
      const thread = new GreenThread(source, { env: new Channel(), broadcastScopes: ['a'] });
      await thread.evaluate('0');
      return [thread];
    },
    'every slot spinning, and a warm pool': async ({ GreenThread, setWarmPoolSize }) => {
      await setWarmPoolSize(6);
      const threads = Array.from({ length: 4 }, () => new GreenThread('postMessage(0); for (;;);'));
      await Promise.all(threads.map((thread) => new Promise((resolve) => thread.on('message', resolve))));
      return threads;
    },
  };

  const inWorker = (body) => `new (require('node:worker_threads').Worker)(${JSON.stringify(body)}, { eval: true })`;
  const then = (state, ending) => programOf(`async (library) => { const threads = await (${state})(library); ${ending} }`);
  const UNREF = 'for (const thread of threads) thread.unref();';
  const EXIT_WITH_WORKER = `.on('exit', (code) => { process.exitCode = code; })`;
  const READY = `require('node:worker_threads').parentPort.postMessage(0);`;

  const endings = {
    'process.exit()': [(state) => then(state, 'process.exit(7)'), 7],
    'a natural exit after unref()': [(state) => then(state, `process.exitCode = 3; ${UNREF}`), 3],
    'terminateAll()': [(state) => then(state, 'await library.terminateAll()'), 0],
    "a host Worker's natural end": [(state) => inWorker(then(state, UNREF)) + EXIT_WITH_WORKER, 0],
    "a host Worker's process.exit()": [(state) => inWorker(then(state, 'process.exit(5)')) + EXIT_WITH_WORKER, 5],
    'a terminated host Worker': [
      (state) => `${inWorker(then(state, READY))}.on('message', function () { this.terminate(); })${EXIT_WITH_WORKER}`,
      1,
    ],
    'process.exit() above a host Worker': [
      (state) => `${inWorker(then(state, READY))}.on('message', () => process.exit(6))`,
      6,
    ],
  };

  for (const [ending, [program, code]] of Object.entries(endings)) {
    for (const [title, state] of Object.entries(states)) {
      it(`is silent by ${ending}, with ${title}`, async () => {
        const result = await runNode(['-e', program(state)], { env: TWO_SLOTS });
        assert.deepEqual(result, { code, signal: null, stdout: '', stderr: '' });
      });
    }
  }

  it('is silent by process.exit() in a listener', async () => {
    const result = await runChild(({ GreenThread }) => {
      new GreenThread('postMessage(0); for (;;);').on('message', () => process.exit(4));
    });
    assert.deepEqual(result, { code: 4, signal: null, stdout: '', stderr: '' });
  });

  it("follows a listener's uncaught exception as usual", async () => {
    const { code, stderr } = await runChild(({ GreenThread }) => {
      new GreenThread('postMessage(0); for (;;);').on('message', () => {
        throw new Error(['from', 'the', 'listener'].join(' '));
      });
    });
    assert.equal(code, 1);
    assert.match(stderr, /from the listener/);
  });

  it("does not come from a listener's exception that is handled, and no event is lost", async () => {
    const { code, stdout } = await runChild(({ GreenThread }) => {
      process.on('uncaughtException', (error) => console.log(error.message));
      new GreenThread('postMessage("a"); postMessage("b"); close()').on('message', (text) => {
        throw new Error(text);
      });
    });
    assert.deepEqual({ code, stdout }, { code: 0, stdout: 'a\nb\n' });
  });

  it('waits for a referenced guest, even one that nothing points to', async () => {
    const { stdout } = await runChild(
      ({ GreenThread }) => {
        new GreenThread('setTimeout(() => { console.log("late"); close(); }, 100)').unref().ref();
        setImmediate(globalThis.gc);
      },
      { flags: ['--expose-gc'] },
    );
    assert.equal(stdout, 'late\n');
  });

  it('waits for terminate() of an unreferenced guest', async () => {
    const code = await resultOfChild(({ GreenThread }) => new GreenThread('for (;;);').unref().terminate());
    assert.equal(code, 1);
  });
});

describe('hosts that are Workers', () => {
  it('run guests side by side, and terminateAll() stops only their own', async () => {
    const inWorker = async ({ GreenThread, terminateAll }) => {
      const thread = new GreenThread('', { env: { twice: (n) => 2 * n } });
      const answer = await thread.evaluate('env.twice(21)');
      await terminateAll();
      require('node:worker_threads').parentPort.postMessage([answer, thread.exitCode]);
    };
    const seen = await resultOfChild(
      async ({ GreenThread }, program) => {
        const { once } = require('node:events');
        const { Worker } = require('node:worker_threads');
        const own = new GreenThread('');
        const answers = [1, 2, 3].map(async () => (await once(new Worker(program, { eval: true }), 'message'))[0]);
        return [...(await Promise.all(answers)), await own.evaluate('"alive"'), await own.close()];
      },
      { input: programOf(inWorker) },
    );
    assert.deepEqual(seen, [[42, 1], [42, 1], [42, 1], 'alive', 0]);
  });

  it('can load the library one after another, when the main thread never does', async () => {
    const program = programOf(({ GreenThread }) => void new GreenThread('console.log("ran"); close()'));
    const main = `(async () => {
      for (let round = 0; round < 3; round++) {
        const worker = new (require('node:worker_threads').Worker)(${JSON.stringify(program)}, { eval: true });
        await require('node:events').once(worker, 'exit');
      }
    })()`;
    assert.deepEqual(await runNode(['-e', main]), { code: 0, signal: null, stdout: 'ran\n'.repeat(3), stderr: '' });
  });
});

describe('the thread pool', function () {
  this.timeout(120_000);

  const slotsWith = (size) =>
    runChild(({ stats }) => console.log(stats().slots), { env: { NODE_GREEN_THREADS_POOL_SIZE: size } });

  it('has a slot for each CPU, or NODE_GREEN_THREADS_POOL_SIZE of them', async () => {
    assert.equal(Number((await slotsWith(undefined)).stdout), os.availableParallelism());
    for (const size of ['1', '12', '1024']) assert.equal((await slotsWith(size)).stdout, `${size}\n`);
  });

  it('names NODE_GREEN_THREADS_POOL_SIZE when it is not digits from 1 to 1024', async () => {
    for (const size of ['0', '1025', '-1', '2x', '1.5']) {
      assert.match((await slotsWith(size)).stderr, /NODE_GREEN_THREADS_POOL_SIZE/, size);
    }
  });

  it('serves a guest, and its timers, while more guests spin than there are slots', async () => {
    const answer = await resultOfChild(
      async ({ GreenThread, terminateAll }) => {
        for (let count = 0; count < 3; count++) new GreenThread('for (;;);');
        const answer = await new GreenThread('').evaluate('new Promise((resolve) => setTimeout(resolve, 5, 42))');
        await terminateAll();
        return answer;
      },
      { env: { NODE_GREEN_THREADS_POOL_SIZE: '1' } },
    );
    assert.equal(answer, 42);
  });

  it('answers for 1,000 guests on a few OS threads', async function () {
    if (process.platform !== 'linux') this.skip();
    const { sum, added } = await resultOfChild(
      async ({ GreenThread, terminateAll }) => {
        const countThreads = () => require('node:fs').readdirSync('/proc/self/task').length;
        const before = countThreads();
        const threads = Array.from({ length: 1000 }, (_, index) => new GreenThread(`const id = ${index}`));
        const ids = await Promise.all(threads.map((thread) => thread.evaluate('id')));
        const added = countThreads() - before;
        await terminateAll();
        return { sum: ids.reduce((a, b) => a + b), added };
      },
      { env: TWO_SLOTS, timeoutMs: 110_000 },
    );
    assert.equal(sum, 499_500);
    // Two carriers and the watchdog, and spares if a busy machine made a start outlast its slice.
    assert.ok(added <= 8, `${added} threads were added`);
  });
});

describe('setWarmPoolSize()', () => {
  it('keeps one pool for each set of memory limits, whatever the CPU limits', async () => {
    const counts = await resultOfChild(async ({ setWarmPoolSize, stats }) => {
      const counts = [];
      for (const [size, resourceLimits] of [
        [2, undefined],
        [3, { maxMemoryMb: 32 }],
        [4, { maxMemoryMb: 32, maxCpuTimeMs: 5 }],
        [0, undefined],
      ]) {
        await setWarmPoolSize(size, { resourceLimits });
        counts.push(stats().warmIsolates);
      }
      return counts;
    });
    assert.deepEqual(counts, [2, 5, 6, 4]);
  });

  it('refills, uses no isolate twice, and applies the limits of each guest', async () => {
    const seen = await resultOfChild(async ({ GreenThread, setWarmPoolSize, stats }) => {
      await setWarmPoolSize(1, { resourceLimits: { maxMemoryMb: 32 } });
      const seen = [];
      for (let round = 0; round < 3; round++) {
        const thread = new GreenThread('', { resourceLimits: { maxMemoryMb: 32, maxTaskCpuTimeMs: 100 } });
        seen.push(await thread.evaluate('globalThis.uses = (globalThis.uses ?? 0) + 1'));
        seen.push(await thread.evaluate('new ArrayBuffer(2 ** 26)').catch((error) => error.name));
        seen.push(await thread.evaluate('for (;;);').catch((error) => error.cause.code));
        while (stats().warmIsolates < 1) await require('node:timers/promises').setTimeout(2);
      }
      return seen;
    });
    assert.deepEqual(seen, Array(3).fill([1, 'RangeError', 'ERR_GREEN_THREAD_CPU_LIMIT']).flat());
  });

  it('refills on at most half the slots', async () => {
    const busiest = await resultOfChild(
      async ({ setWarmPoolSize, stats }) => {
        let busiest = 0;
        const sampling = setInterval(() => {
          // Read second, the count of finished ones can only make this too low.
          const building = stats().isolates - stats().warmIsolates;
          busiest = Math.max(busiest, building);
        }, 1);
        await setWarmPoolSize(40);
        clearInterval(sampling);
        return busiest;
      },
      { env: { NODE_GREEN_THREADS_POOL_SIZE: '4' } },
    );
    assert.ok(busiest === 1 || busiest === 2, `${busiest} isolates were being built on 4 slots`);
  });

  it('settles a request that a smaller one overtakes', async () => {
    const warm = await resultOfChild(async ({ setWarmPoolSize, stats }) => {
      await Promise.all([setWarmPoolSize(500), setWarmPoolSize(1)]);
      return stats().warmIsolates;
    });
    assert.equal(warm, 1);
  });
});

describe('a module that is asynchronous only through an import', () => {
  // Some versions of V8 abort the process here.
  it('can be terminated while it runs', async () => {
    const code = await resultOfChild(async ({ GreenThread }) => {
      const options = { type: 'module', modules: { '/waits.js': 'await 0' } };
      const thread = new GreenThread('import "/waits.js"; postMessage(0); for (;;);', options);
      await require('node:events').once(thread, 'message');
      return thread.terminate();
    });
    assert.equal(code, 1);
  });
});

describe('IsolateGroup', () => {
  const { IsolateGroup, setWarmPoolSize } = library;

  it("is always there as 'default'", async () => {
    assert.equal(await evaluate('1', { isolateGroup: 'default' }), 1);
  });

  it('can be made where V8 supports it, and is refused elsewhere', async () => {
    assert.equal(typeof IsolateGroup.supported, 'boolean');
    if (IsolateGroup.supported) {
      for (const isolateGroup of ['new', new IsolateGroup()]) assert.equal(await evaluate('1', { isolateGroup }), 1);
      return;
    }
    const unsupported = coded('ISOLATE_GROUPS_UNSUPPORTED');
    assert.throws(() => new IsolateGroup(), unsupported);
    assert.throws(() => spawn('', { isolateGroup: 'new' }), unsupported);
    assert.throws(() => setWarmPoolSize(1, { isolateGroup: 'new' }), unsupported);
  });
});
