'use strict';

const assert = require('node:assert/strict');
const { Channel, sync } = require('../..');
const { resultOfChild } = require('../support/child');
const { coded, nextMessage, outcome, sleep } = require('../support/events');
const { spawn, spawnModule } = require('../support/spawn');

const DEADLOCK = coded('WOULD_DEADLOCK').code;

describe('callSync and evaluateSync', () => {
  it('give the result, or throw the error, from the moment a guest is made', () => {
    const thread = spawnModule('import { n } from "./n.js"; export const add = (a) => a + n; export function fail() { throw new RangeError("no"); }', {
      modules: { '/n.js': 'export const n = await 2;' },
    });
    assert.equal(thread.callSync('add', [1]), 3);
    assert.throws(() => thread.callSync('fail'), { name: 'RangeError', message: 'no' });
    assert.throws(() => thread.callSync('absent'), coded('RPC_UNKNOWN_EXPORT'));
    assert.throws(() => thread.evaluateSync('throw undefined'), (thrown) => thrown === undefined);
  });

  it("wait for the guest's timers, and for V8's own threads", () => {
    const thread = spawn();
    assert.equal(thread.evaluateSync('new Promise((resolve) => setTimeout(resolve, 30, "rang"))'), 'rang');
    // 100,000 functions that do nothing take a while to compile.
    const compiled = thread.evaluateSync(`{
      const leb = (n) => [(n & 127) | 128, ((n >> 7) & 127) | 128, n >> 14];
      const section = (id, item) => [id, ...leb(3 + 1e5 * item.length), ...leb(1e5), ...Array(1e5).fill(item).flat()];
      const bytes = [0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, ...section(3, [0]), ...section(10, [2, 0, 11])];
      WebAssembly.compile(new Uint8Array(bytes)).then((module) => module instanceof WebAssembly.Module);
    }`);
    assert.equal(compiled, true);
  });

  it('serve console output and env calls meanwhile, and leave events to the event loop', async () => {
    const seen = [];
    const thread = spawn('', { env: { note: (text) => seen.push(text) }, console: { log: (text) => seen.push(text) } });
    const message = nextMessage(thread).then((text) => seen.push(text));
    seen.push(thread.evaluateSync('postMessage("message"); console.log("log"); env.note("env").then(() => "result")'));
    await message;
    assert.deepEqual(seen, ['log', 'env', 'result', 'message']);
  });

  it('nest', () => {
    const thread = spawn('async function down(n) { return n ? 1 + await env.again(n - 1) : 0; }', {
      env: { again: (n) => thread.callSync('down', [n]) },
    });
    assert.equal(thread.callSync('down', [20]), 20);
  });

  it('take the options of a call', () => {
    const controller = new AbortController();
    const thread = spawn('var n = 0; function spin() { n++; for (;;); }', { env: { abort: () => controller.abort() } });
    const buffer = new ArrayBuffer(8);
    assert.equal(thread.callSync('String', [buffer], { transfer: [buffer] }), '[object ArrayBuffer]');
    assert.equal(buffer.byteLength, 0);
    assert.throws(() => thread.callSync('spin', [], { maxCpuTimeMs: 10 }), coded('CPU_LIMIT'));
    assert.throws(() => thread.evaluateSync('for (;;);', { timeoutMs: 20 }), coded('TIMEOUT'));
    assert.throws(() => thread.evaluateSync('for (;;) console.log', { timeoutMs: 0.5 }), coded('TIMEOUT'));
    assert.throws(() => thread.evaluateSync('env.abort(); for (;;);', { signal: controller.signal }), { name: 'AbortError' });
    assert.equal(thread.evaluateSync('n'), 1);
  });

  it('time out while the guest floods the host', () => {
    const thread = spawn('', { console: { log() {} } });
    assert.throws(() => thread.evaluateSync('for (;;) console.log(1);', { timeoutMs: 30 }), coded('TIMEOUT'));
    assert.equal(thread.evaluateSync('1'), 1);
  });

  it('throw when the guest ends, whose events still follow', async () => {
    const thread = spawn('function spin() { for (;;); }', { filename: 'rule.js', resourceLimits: { maxTaskCpuTimeMs: 50 } });
    const ending = outcome(thread);
    let cause;
    for (let i = 0; i < 2; i++) {
      assert.throws(() => thread.callSync('spin'), (error) => ({ cause } = error) && error.code === coded('EXITED').code);
    }
    assert.match(cause.stack, /at spin \(rule\.js:1:/);
    assert.deepEqual(await ending, { messages: [], errors: [cause], code: 1 });
  });
});

describe('sync(fn)', () => {
  it('gives the guest a value or an exception, from an async function too', async () => {
    const env = {
      double: sync((n) => n * 2),
      later: sync((n) => sleep(5, n)),
      fail: sync(async () => Promise.reject(new RangeError('no'))),
    };
    const result = await spawn('', { env }).evaluate('try { env.fail(); } catch (error) { [env.double(2), env.later(3), error.name]; }');
    assert.deepEqual(result, [4, 3, 'RangeError']);
  });

  it('works under callSync if it gives no promise', () => {
    assert.equal(spawn('', { env: { double: sync((n) => n * 2) } }).evaluateSync('env.double(env.double(1))'), 4);
  });

  it('gives its result though messages have filled the queue to the guest', async () => {
    const fill = sync(() => {
      for (const message of ['x'.repeat(2 ** 14), 0]) {
        assert.throws(() => {
          for (;;) thread.postMessage(message);
        }, coded('QUEUE_FULL'));
      }
      return 'a result that is larger than the last message';
    });
    const thread = spawn('', { env: { fill }, resourceLimits: { maxQueuedMb: 1 } });
    assert.match(await thread.evaluate('env.fill()'), /^a result/);
  });

  it('gives up the slot while it waits', async () => {
    const result = await resultOfChild(({ GreenThread, sync, terminateAll }) => {
      const other = new GreenThread('');
      return new GreenThread('', { env: { ask: sync(() => other.evaluate('6 * 7')) } }).evaluate('env.ask()').finally(terminateAll);
    }, { env: { NODE_GREEN_THREADS_POOL_SIZE: '1' } });
    assert.equal(result, 42);
  });

  it('makes calls from elsewhere wait their turn', async () => {
    let release;
    const thread = spawn('', { env: { hold: sync(() => new Promise((resolve) => (release = resolve))) } });
    const first = thread.evaluate('globalThis.value = env.hold()');
    while (!release) await sleep(1);
    const second = thread.evaluate('value + 1');
    release(1);
    assert.deepEqual([await first, await second], [1, 2]);
  });

  it('can be terminated', async () => {
    const thread = spawn('env.hold()', { env: { hold: sync(() => new Promise(() => void thread.terminate())) } });
    assert.deepEqual(await outcome(thread), { messages: [], errors: [], code: 1 });
  });
});

describe('a deadlock', () => {
  // Each gives a function to run, and the guest that must still work afterwards.
  const cases = {
    'an env function gives a promise under callSync': ({ GreenThread }) => {
      const thread = new GreenThread('', { env: { later: async () => { throw new Error('unseen'); } } });
      return [thread, () => thread.evaluateSync('env.later()')];
    },
    'a sync() function gives a promise under callSync': ({ GreenThread, sync }) => {
      const thread = new GreenThread('', { env: { later: sync(async () => 1) } });
      return [thread, () => thread.evaluateSync('env.later()')];
    },
    'callSync waits on an earlier request to the host': async ({ GreenThread }) => {
      const thread = new GreenThread('var earlier = env.never();', { env: { never: () => new Promise(() => {}) } });
      await thread.evaluate('0');
      return [thread, () => thread.evaluateSync('earlier')];
    },
    'callSync waits on a message': ({ GreenThread }) => {
      const thread = new GreenThread('');
      return [thread, () => thread.evaluateSync('new Promise((resolve) => (onmessage = resolve))')];
    },
    'callSync waits on a channel that only the host has': ({ GreenThread, Channel }) => {
      const thread = new GreenThread('', { env: { channel: new Channel() } });
      return [thread, () => thread.evaluateSync('env.channel.take()')];
    },
    'callSync waits on a guest that waits on the host': ({ GreenThread, Channel }) => {
      const env = { channel: new Channel(), get: () => 1 };
      const thread = new GreenThread('', { env });
      new GreenThread('env.get().then((value) => env.channel.put(value))', { env });
      return [thread, () => thread.evaluateSync('env.channel.take()')];
    },
    'callSync waits on an async module hook': ({ GreenThread }) => {
      const thread = new GreenThread('', { load: async () => ({ source: '' }) });
      return [thread, () => thread.evaluateSync('import("/late.js")')];
    },
    'callSync finds the guest asleep in a sync() function': async ({ GreenThread, sync }) => {
      let thread;
      const release = await new Promise((asleep) => {
        thread = new GreenThread('env.hold()', { env: { hold: sync(() => new Promise(asleep)) } });
      });
      setImmediate(release);
      return [thread, () => thread.evaluateSync('0')];
    },
    'a sync() function calls its guest synchronously': ({ GreenThread, sync }) => {
      const thread = new GreenThread('', { env: { back: sync(() => thread.evaluateSync('0')) } });
      return [thread, () => thread.evaluate('env.back()')];
    },
    'a sync() function awaits its guest, later on': ({ GreenThread, sync }) => {
      const back = sync(() => new Promise(setImmediate).then(() => thread.evaluate('0')));
      const thread = new GreenThread('', { env: { back } });
      return [thread, () => thread.evaluate('env.back()')];
    },
    'a sync() function calls a stub of its guest': ({ GreenThread, sync }) => {
      const thread = new GreenThread('', { env: { run: sync((callback) => callback()) } });
      return [thread, () => thread.evaluate('env.run(() => 0)')];
    },
    'a sync() function reaches its guest through another': ({ GreenThread, sync }) => {
      const other = new GreenThread('', { env: { back: () => thread.evaluate('0') } });
      const thread = new GreenThread('', { env: { out: sync(() => other.evaluate('env.back()')) } });
      return [thread, () => thread.evaluate('env.out()')];
    },
    "two guests' sync() functions call each other's guest": ({ GreenThread, sync }) => {
      let asleep = 0;
      let go;
      const both = new Promise((resolve) => (go = resolve));
      const threads = [1, 0].map((other) => {
        const cross = sync(() => (++asleep === 2 && go(), both.then(() => threads[other].evaluate('0'))));
        return new GreenThread('', { env: { cross } });
      });
      return [threads[0], () => Promise.all(threads.map((thread) => thread.evaluate('env.cross()')))];
    },
  };
  for (const [name, setUp] of Object.entries(cases)) {
    it(`is a coded error when ${name}`, async () => {
      const main = `async (library) => {
        const [thread, run] = await (${setUp})(library);
        const code = await (async () => run())().catch((error) => error.code);
        return thread.evaluate('"alive"').then((state) => [code, state]).finally(library.terminateAll);
      }`;
      assert.deepEqual(await resultOfChild(main), [DEADLOCK, 'alive']);
    });
  }

  it('does not arise when callSync is queued behind a call that only its timeout stops', async () => {
    const seen = await resultOfChild(async ({ GreenThread, terminateAll }) => {
      const thread = new GreenThread('');
      const spinning = thread.evaluate('for (;;);', { timeoutMs: 50 }).catch((error) => error.code);
      return Promise.all([thread.evaluateSync('1'), spinning]).finally(terminateAll);
    });
    assert.deepEqual(seen, [1, coded('TIMEOUT').code]);
  });

  it('is not reported while another guest may still put on the channel', () => {
    const env = { channel: new Channel() };
    spawn('setTimeout(() => env.channel.put("late"), 60)', { env });
    assert.equal(spawn('', { env }).evaluateSync('env.channel.take()').value, 'late');
  });

  it('is not reported once the call that slept has been cancelled', async () => {
    const controller = new AbortController();
    let result;
    const back = sync(() => (controller.abort(), (result = thread.evaluate('"awake"'))));
    const thread = spawn('', { env: { back } });
    await assert.rejects(thread.evaluate('env.back()', { signal: controller.signal }), { name: 'AbortError' });
    assert.equal(await result, 'awake');
  });
});
