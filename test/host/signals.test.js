'use strict';
// The host's signals and listeners, beside the traps that guests raise.
const assert = require('node:assert/strict');
const { programOf, runChild } = require('../support/child');

const onLinux = process.platform === 'linux' ? describe : describe.skip;

onLinux('signals', () => {
  // Some versions of V8 raise SIGTRAP for this size, after a report on stderr.
  async function meetFatalError({ GreenThread }, listens) {
    const { once } = require('node:events');
    const listen = () => new Promise((resolve) => process.on('SIGTRAP', resolve));
    let trapped = listens === 'before' && listen();
    const guest = new GreenThread('onmessage = () => "a".repeat(2 ** 28).split("")');
    if (listens === 'after') trapped = listen();
    if (trapped) process.kill(process.pid, 'SIGTRAP');
    const signal = await trapped;
    guest.postMessage(0);
    const [error] = await once(guest, 'error');
    console.log(signal, /OUT_OF_MEMORY$|^RangeError$/.test(error.code ?? error.name));
  }

  it('of a fatal error in V8 end that guest alone, with no memory limit', async () => {
    const { code, stdout } = await runChild(meetFatalError);
    assert.deepEqual([code, stdout], [0, 'false true\n']);
  });

  for (const input of ['before', 'after']) {
    it(`reach a listener that was added ${input} the library started, and V8's are still caught`, async () => {
      const { code, stdout } = await runChild(meetFatalError, { input });
      assert.deepEqual([code, stdout], [0, 'SIGTRAP true\n']);
    });
  }

  for (const signal of ['SIGTRAP', 'SIGILL', 'SIGABRT']) {
    it(`with no handler still end the process: ${signal}`, async () => {
      const main = ({ GreenThread }, name) => new GreenThread('postMessage(0); for (;;);').on('message', () => process.kill(process.pid, name));
      assert.equal((await runChild(main, { input: signal })).signal, signal);
    });
  }

  it("leave the host's own fatal error as it was", async () => {
    const crash = async ({ GreenThread }, withGuest) => {
      if (withGuest) await require('node:events').once(new GreenThread('postMessage(0); for (;;);'), 'message');
      'a'.repeat(2 ** 28).split('');
    };
    const [alone, beside] = await Promise.all([false, true].map((input) => runChild(crash, { input })));
    assert.match(alone.stderr, /fatal/i);
    assert.notEqual(alone.signal, null);
    assert.deepEqual([beside.code, beside.signal], [alone.code, alone.signal]);
  });

  // Each fault is raised by a busy guest just after the host's listeners have changed.
  async function faultAfter({ GreenThread }, { before, after }) {
    const listener = () => console.log('heard');
    const change = (methods) => {
      for (const method of methods) for (const signal of ['SIGTRAP', 'SIGILL', 'SIGSEGV']) process[method](signal, listener);
    };
    change(before);
    const go = new Int32Array(new SharedArrayBuffer(4));
    const guest = new GreenThread(`
      const bytes = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 127, 3, 2, 1, 0, 5, 3, 1, 0, 0, 7, 5, 1, 1, 102, 0, 0, 10, 9, 1, 7, 0, 65, 0, 40, 2, 0, 11];
      const outOfBounds = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes))).exports.f;
      postMessage(0);
      while (!Atomics.load(env.go, 0));
      try { outOfBounds(); } catch (error) { postMessage(error.name); }
      'a'.repeat(2 ** 28).split('');`, { env: { go }, isolation: 'isolate' });
    guest.on('error', (error) => console.log(/OUT_OF_MEMORY$/.test(error.code))).on('message', (message) => {
      if (message) return console.log(message);
      change(after);
      return Atomics.store(go, 0, 1);
    });
  }

  for (const [before, after] of [[[], ['on']], [[], ['on', 'off']], [['on'], []], [['on'], ['off']], [['on'], ['removeAllListeners', 'on']]]) {
    it(`of a guest are caught after listeners' [${before}] before first use, and [${after}] since`, async () => {
      const { code, stdout } = await runChild(faultAfter, { input: { before, after } });
      assert.deepEqual([code, stdout], [0, 'RuntimeError\ntrue\n']);
    });
  }

  it("of a Worker's guest are caught after the main thread's listener has gone", async () => {
    const inWorker = async ({ GreenThread }) => {
      const { parentPort } = require('node:worker_threads');
      const guest = new GreenThread('function crash() { "a".repeat(2 ** 28).split(""); }').on('error', () => {});
      await guest.evaluate('1');
      parentPort.once('message', () => guest.call('crash').catch(() => parentPort.postMessage('contained'))).postMessage('ready');
    };
    const main = (_, source) => {
      const worker = new (require('node:worker_threads').Worker)(source, { eval: true }).on('message', (message) => {
        console.log(message);
        for (const signal of ['SIGTRAP', 'SIGILL']) process.on(signal, () => {}).removeAllListeners(signal);
        worker.postMessage(0);
      });
    };
    const { code, stdout } = await runChild(main, { input: programOf(inWorker) });
    assert.deepEqual([code, stdout], [0, 'ready\ncontained\n']);
  });

  it('end the process again once their listener has gone', async () => {
    const main = async ({ GreenThread }) => {
      process.on('SIGTRAP', () => {});
      await new GreenThread('').evaluate('1');
      process.removeAllListeners('SIGTRAP').kill(process.pid, 'SIGTRAP');
    };
    assert.equal((await runChild(main)).signal, 'SIGTRAP');
  });

  describe('that a host sends to itself', () => {
    async function abandonThen({ GreenThread, setUnresponsiveTimeouts }, ending) {
      setUnresponsiveTimeouts({ gracePeriodMs: 10 });
      const stuck = new GreenThread('Array.prototype.includes.call({ length: 2 ** 50 }, 1)', { resourceLimits: { maxCpuTimeMs: 50 } });
      await new Promise((resolve) => stuck.on('error', () => {}).on('exit', resolve));
      require('node:vm').runInThisContext(ending);
    }
    const ENDINGS = {
      'process.kill(process.pid, "SIGTERM")': [null, 'SIGTERM'],
      'process.on("exit", () => process.kill(process.pid, "SIGINT"))': [null, 'SIGINT'],
      'process.kill(process.pid, "SIGWINCH"); process.exit(4)': [4, null],
      'process.kill(process.pid, "SIGCONT"); process.exitCode = 3': [3, null],
    };
    for (const [input, expected] of Object.entries(ENDINGS)) {
      it(`give the status of \`${input}\` after an abandonment`, async () => {
        const { code, signal } = await runChild(abandonThen, { input });
        assert.deepEqual([code, signal], expected);
      });
    }

    async function signalAndGoOn({ GreenThread, terminateAll }) {
      const old = new GreenThread('var n = 40');
      for (const signal of ['SIGWINCH', 'SIGCONT']) {
        await old.evaluate('n++');
        process.kill(process.pid, signal);
      }
      console.log(await old.evaluate('n'), await new GreenThread('').evaluate('6 * 7'));
      await terminateAll();
    }
    const inWorker = (_, source) => new (require('node:worker_threads').Worker)(source, { eval: true });
    for (const [where, main] of Object.entries({ 'the main thread': signalAndGoOn, 'a Worker': inWorker })) {
      it(`leave guests working if they are harmless, on ${where}`, async () => {
        const { code, stdout } = await runChild(main, { input: programOf(signalAndGoOn) });
        assert.deepEqual([code, stdout], [0, '42 42\n']);
      });
    }
  });
});
