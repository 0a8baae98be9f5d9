'use strict';

const assert = require('node:assert/strict');
const childProcess = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { Worker } = require('node:worker_threads');
const { Channel, SharedIsolate, SharedProcess, setWarmPoolSize, stats } = require('../..');
const { Flag, Kind } = require('../../lib/rpc/protocol');
const { unpackThrown } = require('../../lib/rpc/thrown');
const { programOf, resultOfChild, runChild } = require('../support/child');
const { spawn } = require('../support/spawn');
const { hasHelpers } = require('../support/system');

const Op = /* GT_WIRE_OPS */ {
  FRAME: 0,
  SPAWN: 1,
  STOP: 2,
  ANSWER: 3,
  QUERY: 4,
  COLLECT: 5,
  READY: 6,
  REQUEST: 7,
  FETCH: 8,
  REPORT: 9,
  EXITED: 10,
  MEMORY: 11,
  REGION: 12,
  SETTINGS: 13,
  POSTPONE: 14,
  STALL: 15,
  FOOTPRINT: 16,
  STATUS: 17,
  RECORD: 18,
  SEAL_TEMPLATE: 19,
  CLOSE_TEMPLATE: 20,
  CALL_CPU: 21,
};
const HOG = 'const kept = []; for (;;) kept.push({ kept });';
const STUCK = 'Array.prototype.includes.call({ length: 2 ** 50 }, 1)';

async function until(condition) {
  while (!condition()) await sleep(10);
}

/** The code of the error that ends the guest when it runs `source`. */
const fateOf = (thread, source) => thread.evaluate(source).then(assert.fail, (error) => error.cause?.code);

describe('the isolation option', () => {
  it('rejects what is no tier', () => {
    assert.throws(() => spawn('', { isolation: 'thread' }), { code: 'ERR_INVALID_ARG_VALUE' });
    assert.throws(() => spawn('', { isolation: {} }), { code: 'ERR_INVALID_ARG_TYPE' });
    assert.throws(() => setWarmPoolSize(1, { isolation: new SharedIsolate() }), { code: 'ERR_INVALID_ARG_VALUE' });
  });
});

describe('a SharedIsolate', () => {
  it('gives its guests one isolate, and globals of their own', async () => {
    const isolation = new SharedIsolate();
    const first = spawn('Array.prototype.mark = globalThis.mark = 1', { isolation });
    const isolates = stats().isolates;
    const second = spawn('', { isolation });
    assert.ok(stats().isolates <= isolates);
    assert.deepEqual(await first.evaluate('[[].mark, globalThis.mark]'), [1, 1]);
    assert.deepEqual(await second.evaluate('[[].mark, globalThis.mark]'), [undefined, undefined]);
  });

  it('leaves siblings whole when one is terminated or runs out of CPU', async () => {
    const isolation = new SharedIsolate({ resourceLimits: { maxTaskCpuTimeMs: 50 } });
    const sibling = spawn('const gate = new Promise((open) => { globalThis.open = open; })', { isolation, resourceLimits: { maxTaskCpuTimeMs: 1e6 } });
    const waiting = sibling.evaluate('gate');
    const chain = '(function again() { Promise.resolve().then(again); })(); new Promise(() => {})';
    assert.equal(await fateOf(spawn('', { isolation }), chain), 'ERR_GREEN_THREAD_CPU_LIMIT');
    const spinner = spawn('postMessage(0); for (;;);', { isolation, resourceLimits: { maxTaskCpuTimeMs: 1e6 } });
    await once(spinner, 'message');
    assert.equal(await spinner.terminate(), 1);
    await sibling.evaluate('open(7)');
    assert.equal(await waiting, 7);
  });

  it('gets back the memory of guests that have ended', async () => {
    const isolation = new SharedIsolate({ resourceLimits: { maxMemoryMb: 48 } });
    for (let round = 0; round < 20; round++) {
      const thread = spawn('const kept = [new Array(1e6).fill(1), new Uint8Array(8e6)]', { isolation });
      assert.equal(await thread.evaluate('kept.length'), 2);
      await thread.terminate();
    }
  });

  it('ends every member when it runs out of memory, and then starts afresh', async () => {
    const isolation = new SharedIsolate({ resourceLimits: { maxMemoryMb: 32 } });
    assert.throws(() => spawn('', { isolation, resourceLimits: { maxMemoryMb: 8 } }), { code: 'ERR_INVALID_ARG_VALUE' });
    const siblingFate = fateOf(spawn('', { isolation }), 'new Promise(() => {})');
    assert.equal(await fateOf(spawn('', { isolation }), HOG), 'ERR_GREEN_THREAD_OUT_OF_MEMORY');
    assert.equal(await siblingFate, 'ERR_GREEN_THREAD_OUT_OF_MEMORY');
    assert.equal(await spawn('', { isolation }).evaluate('1 + 1'), 2);
  });

  it('lacks what would run code for no guest, but compiles WebAssembly', async () => {
    const thread = spawn('', { isolation: new SharedIsolate() });
    assert.deepEqual(await thread.evaluate('[typeof FinalizationRegistry, typeof Atomics.waitAsync]'), ['undefined', 'undefined']);
    const keys = 'WebAssembly.instantiate(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])).then((made) => Object.keys(made).sort())';
    assert.deepEqual(await thread.evaluate(keys), ['instance', 'module']);
  });
});

describe('a helper process', () => {
  const read = (path) => {
    try {
      return fs.readFileSync(path, 'utf8');
    } catch {
      return '';
    }
  };
  const threadsOf = (pid) => fs.readdirSync(`/proc/${pid}/task`);
  const childrenOf = (parent) => fs.readdirSync('/proc').filter((pid) =>
    read(`/proc/${pid}/status`).includes(`\nPPid:\t${parent}\n`) && read(`/proc/${pid}/cmdline`).includes('helper-main'));
  const isRunning = (pid) => /^State:\t[^Z]/m.test(read(`/proc/${pid}/status`));

  /** Starts a guest in a new helper, and finds that helper. */
  async function spawnWithPid(source, options) {
    const before = childrenOf(process.pid);
    const thread = spawn(source, { isolation: 'process', ...options });
    await thread.evaluate('0');
    return [thread, childrenOf(process.pid).find((pid) => !before.includes(pid))];
  }

  before(function () {
    if (!hasHelpers) this.skip();
  });

  it("has no environment, none of the host's descriptors, and a filter on every thread", async () => {
    const file = fs.openSync(__filename);
    const [, pid] = await spawnWithPid('').finally(() => fs.closeSync(file));
    assert.equal(fs.readFileSync(`/proc/${pid}/environ`, 'utf8'), '');
    const targets = fs.readdirSync(`/proc/${pid}/fd`).map((fd) => fs.readlinkSync(`/proc/${pid}/fd/${fd}`));
    assert.deepEqual([...new Set(targets.filter((target) => target.startsWith('/')))], ['/dev/null']);
    const filtersIn = (path) => Number(/^Seccomp_filters:\t(\d+)/m.exec(read(path))[1]);
    for (const id of threadsOf(pid)) assert.equal(filtersIn(`/proc/${pid}/task/${id}/status`), filtersIn('/proc/self/status') + 1);
  });

  it('is refused files, sockets, processes and signals by that filter', async () => {
    const { stdout } = await runChild(async (_, binding) => {
      const [files, net, children] = ['node:fs', 'node:net', 'node:child_process'].map(require);
      const codeOf = (act) => new Promise((resolve) => resolve(act())).then(() => 'allowed', (error) => error.code);
      const server = net.createServer();
      const { lockDown } = require(binding);
      const codes = [lockDown()];
      codes.push(await codeOf(() => files.openSync(process.execPath)));
      codes.push(await codeOf(() => require('node:events').once(server.listen(0, '127.0.0.1'), 'listening')));
      codes.push(await codeOf(() => children.spawn(process.execPath, ['-v'], { stdio: 'ignore' })));
      codes.push(await codeOf(() => process.kill(process.ppid, 0)));
      // Node can neither turn its event loop nor shut down under the filter.
      files.writeSync(1, JSON.stringify(codes));
      process.abort();
    }, { input: require.resolve('../../lib/host/native/binding') });
    assert.deepEqual(JSON.parse(stdout), [true, 'EPERM', 'EPERM', 'EPERM', 'EPERM']);
  });

  it('goes when its guest does', async () => {
    const [thread, pid] = await spawnWithPid('');
    assert.equal(await thread.close(), 0);
    await until(() => !fs.existsSync(`/proc/${pid}`));
  });

  it('dies with a host that is killed', async () => {
    const program = programOf(({ GreenThread }) => {
      new GreenThread('postMessage(0); for (;;);', { isolation: 'process' }).on('message', () => console.log('up'));
    });
    const host = childProcess.spawn(process.execPath, ['-e', program]);
    await once(host.stdout, 'data');
    const [pid] = childrenOf(host.pid);
    assert.ok(isRunning(pid));
    host.kill('SIGKILL');
    await until(() => !isRunning(pid));
  });

  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2']) {
    it(`leaves ${signal} to its host, as it starts and once it is up`, async () => {
      const before = childrenOf(process.pid);
      const own = () => childrenOf(process.pid).filter((pid) => !before.includes(pid) && isRunning(pid));
      const thread = spawn('let calls = 0; function count() { return ++calls; }', { isolation: 'process' });
      const first = thread.call('count');
      await until(() => own().length);
      process.kill(Number(own()[0]), signal);
      assert.equal(await first, 1);
      const [pid] = own();
      process.kill(Number(pid), signal);
      await until(() => /^ShdPnd:\t0+$/m.test(read(`/proc/${pid}/status`)));
      assert.equal(await thread.call('count'), 2);
    });
  }

  it('holds the host open only while its guest is referenced', async () => {
    const answer = await resultOfChild(async ({ GreenThread }) => {
      const thread = new GreenThread('', { isolation: 'process' });
      const value = await thread.evaluate('new Promise((resolve) => setTimeout(resolve, 50, 3))');
      thread.unref().postMessage(0);
      return value;
    });
    assert.equal(answer, 3);
  });

  it('reports its own death as a crash', async () => {
    const [thread, pid] = await spawnWithPid('');
    const fate = fateOf(thread, 'new Promise(() => {})');
    process.kill(Number(pid), 'SIGKILL');
    assert.equal(await fate, 'ERR_GREEN_THREAD_CRASHED');
  });

  it('is killed if it ignores terminate()', async () => {
    const [thread, pid] = await spawnWithPid('');
    process.kill(Number(pid), 'SIGSTOP');
    assert.equal(await thread.terminate(), 1);
    await until(() => !fs.existsSync(`/proc/${pid}`));
  });

  it('is replaced when one guest of a SharedProcess cannot be stopped', async () => {
    const isolation = new SharedProcess();
    const [sibling, pid] = await spawnWithPid('', { isolation });
    const siblingFate = fateOf(sibling, 'new Promise(() => {})');
    const culprit = spawn('', { isolation, resourceLimits: { maxCpuTimeMs: 50 } });
    assert.equal(await fateOf(culprit, STUCK), 'ERR_GREEN_THREAD_CPU_LIMIT');
    assert.equal(await siblingFate, 'ERR_GREEN_THREAD_CRASHED');
    assert.equal(isRunning(pid), false);
    assert.equal(await spawn('', { isolation }).evaluate('1 + 1'), 2);
  });

  it('is killed from outside when it grows past its limit', async () => {
    const isolation = new SharedProcess({ resourceLimits: { maxMemoryMb: 16 } });
    const [sibling] = await spawnWithPid('', { isolation });
    const siblingFate = fateOf(sibling, 'new Promise(() => {})');
    assert.equal(await fateOf(spawn('', { isolation }), HOG), 'ERR_GREEN_THREAD_OUT_OF_MEMORY');
    assert.equal(await siblingFate, 'ERR_GREEN_THREAD_CRASHED');
  });

  it('takes no value of a channel with it', async () => {
    const channel = new Channel(1);
    const thread = spawn('env.channel.take(); postMessage(0); for (;;);', { isolation: 'process', env: { channel } });
    await once(thread, 'message');
    await channel.put('kept');
    await thread.terminate();
    assert.deepEqual(await channel.take(), { done: false, value: 'kept' });
  });

  it('does not start a call that carries a channel and was cancelled while queued', async () => {
    const source = 'var ran = false; function mark() { ran = true; } for (const end = Date.now() + 200; Date.now() < end; );';
    const thread = spawn(source, { isolation: 'process' });
    const controller = new AbortController();
    const call = thread.call('mark', [new Channel(1)], { signal: controller.signal });
    controller.abort();
    await assert.rejects(call, { name: 'AbortError' });
    assert.equal(await thread.evaluate('ran'), false);
  });

  it('is started afresh when all that were kept ready have died', async () => {
    const before = childrenOf(process.pid);
    await setWarmPoolSize(3, { isolation: 'process' });
    try {
      const warm = childrenOf(process.pid).filter((pid) => !before.includes(pid));
      for (const pid of warm) process.kill(Number(pid), 'SIGKILL');
      await until(() => !warm.some((pid) => fs.existsSync(`/proc/${pid}`)));
      for (const isolation of ['process', new SharedProcess()]) assert.equal(await spawn('', { isolation }).evaluate('1 + 1'), 2);
    } finally {
      await setWarmPoolSize(0, { isolation: 'process' });
    }
  });

  it('cannot make a small forged error costly to read', () => {
    const errors = [];
    for (let i = 0; i < 100; i++) errors.push({ type: 'Error', name: 'Error', message: [['nested']], errors });
    const read = unpackThrown({ type: 'Error', errors }).errors;
    assert.deepEqual(read.map((error) => [error.message, error.errors]), Array(100).fill(['', undefined]));
  });

  it('copies transferred buffers, and refuses shared ones', async () => {
    const thread = spawn('function flip(bytes) { return bytes.reverse(); }', { isolation: 'process' });
    const bytes = Uint8Array.of(1, 2, 3);
    assert.deepEqual(await thread.call('flip', [bytes], { transfer: [bytes.buffer] }), Uint8Array.of(3, 2, 1));
    assert.equal(bytes.length, 0);
    assert.throws(() => thread.postMessage(new SharedArrayBuffer(8)), { name: 'DataCloneError' });
    await assert.rejects(thread.evaluate('new SharedArrayBuffer(8)'), { name: 'DataCloneError' });
  });

  it('can be kept ready', async () => {
    const before = childrenOf(process.pid);
    await setWarmPoolSize(2, { isolation: 'process' });
    const warm = childrenOf(process.pid).filter((pid) => !before.includes(pid));
    const thread = spawn('', { isolation: 'process' });
    await setWarmPoolSize(0, { isolation: 'process' });
    assert.equal(warm.length, 2);
    await until(() => warm.filter(isRunning).length === 1);
    assert.equal(await thread.evaluate('1 + 1'), 2);
  });

  it('goes with the Worker that kept it ready or shared it', async () => {
    const before = childrenOf(process.pid);
    const own = () => childrenOf(process.pid).filter((pid) => !before.includes(pid));
    const worker = new Worker(`
      const { GreenThread, SharedProcess, setWarmPoolSize } = require(${JSON.stringify(require.resolve('../..'))});
      globalThis.isolation = new SharedProcess();
      new GreenThread('setInterval(() => {}, 1000)', { isolation });
      setWarmPoolSize(2, { isolation: 'process' }).then(() => require('node:worker_threads').parentPort.postMessage(0));`, { eval: true });
    await once(worker, 'message');
    await until(() => own().length === 3);
    await worker.terminate();
    await until(() => own().length === 0);
  });

  describe('that writes its own bytes', () => {
    /** As src/core/process/wire.c lays them out, in 64-bit words. A guest of 0 stands for the real one. */
    const envelope = ({ length = 88, op, guest = 0, subject = 0 }) => [length, op, guest, 0, 0, 0, 0, subject, 0, 0, 0];
    const frame = ({ op = Op.FRAME, kind = Kind.MESSAGE, flags = 0, target = 0, ...rest } = {}) =>
      [...envelope({ length: 160, op, ...rest }), kind + flags * 2 ** 32, 0, target, 0, 0, 0, 0, 0, 0];

    /** Runs in place of the helper. It never ends by itself. */
    function forger(messages) {
      const { readSync, writeSync } = require('node:fs');
      const spawnOrder = new BigUint64Array(9);
      readSync(3, spawnOrder);
      const words = messages.flatMap((message) => message.map((word, i) => (i === 2 && !word ? spawnOrder[2] : BigInt(word))));
      writeSync(3, BigUint64Array.from(words));
      setInterval(() => {}, 1000);
    }

    /** The message goes between two good frames, in one write. So if only the first arrives, that message is why. */
    async function outcomeOf(message) {
      const folder = fs.mkdtempSync(join(tmpdir(), 'forger-'));
      const messages = [envelope({ op: Op.READY }), frame(), message, frame()];
      fs.writeFileSync(join(folder, 'forger.cjs'), `(${forger})(${JSON.stringify(messages)})`);
      fs.writeFileSync(join(folder, 'node'), `#!/bin/sh\nexec '${process.execPath}' '${folder}/forger.cjs'`, { mode: 0o700 });
      return resultOfChild(({ GreenThread }, node) => new Promise((resolve) => {
        process.execPath = node;
        let arrived = 0;
        new GreenThread('', { isolation: 'process' })
          .on('error', ({ code }) => resolve({ arrived, code }))
          .on('message', function count() {
            if (++arrived < 3) return;
            this.unref();
            resolve({ arrived });
          });
      }), { input: join(folder, 'node') }).finally(() => fs.rmSync(folder, { recursive: true }));
    }

    it('lives when it sends a good frame', async () => {
      assert.deepEqual(await outcomeOf(frame()), { arrived: 3 });
    });

    for (const [fault, message] of Object.entries({
      'an impossible length': frame({ length: 2 ** 40 }),
      'an unknown operation': frame({ op: 99 }),
      'an unknown guest': frame({ guest: 999 }),
      'an operation that only a host may send': frame({ op: Op.SPAWN }),
      'a ticket that it was never given': envelope({ op: Op.FETCH, subject: 5 }),
      'a value marked as text, which would not be weighed': frame({ flags: Flag.TEXT }),
      'a frame that would pass its quota': frame({ flags: Flag.UNBOUNDED }),
      'a field that the kind does not have': frame({ target: 1 }),
      'a stall': frame({ kind: Kind.STALL }),
    })) {
      it(`is killed when it sends ${fault}`, async () => {
        assert.deepEqual(await outcomeOf(message), { arrived: 1, code: 'ERR_GREEN_THREAD_CRASHED' });
      });
    }
  });
});
