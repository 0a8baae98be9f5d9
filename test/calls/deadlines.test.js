'use strict';
// Deadlines and budgets beside a busy host, and beside what a call shares or leaves behind.

const assert = require('node:assert/strict');
const { Channel } = require('../..');
const { resultOfChild } = require('../support/child');
const { coded, collect, nextMessage, rejection, sleep, until } = require('../support/events');
const { spawn } = require('../support/spawn');

const TOOLS = `
  const delay = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const burn = (ms) => { for (const end = Date.now() + ms; Date.now() < end; ); };`;

/** Keeps the event loop from turning, until a condition holds and for a while after. */
function stayBusy(condition, extraMs) {
  const cell = new Int32Array(new SharedArrayBuffer(4));
  for (let i = 0; i < 1600 && !condition(); i++) Atomics.wait(cell, 0, 0, 5);
  assert.ok(condition(), `Still false: ${condition}`);
  Atomics.wait(cell, 0, 0, extraMs);
}

describe('a deadline, while the host is busy', () => {
  it('spares a call that was answered in time, and what that call left running', async () => {
    const thread = spawn('function run() { setTimeout(postMessage, 1200, "later"); return "answer"; }');
    await thread.evaluate('setTimeout; postMessage; 0');
    const later = nextMessage(thread);
    const answer = thread.call('run', [], { timeoutMs: 1000 });
    stayBusy(() => true, 1100);
    assert.deepEqual([await answer, await later], ['answer', 'later']);
  });

  it('spares a synchronous call whose answer came while an env function ran', async () => {
    const thread = spawn('function run(wait) { env.log(wait); return "answer"; }', { env: { log: (wait) => stayBusy(() => true, wait) } });
    await thread.call('run', [0]);
    assert.equal(thread.callSync('run', [1100], { timeoutMs: 1000 }), 'answer');
  });

  it("spares the channel waits of a call that was answered in time", async () => {
    const thread = spawn('function start(jobs) { jobs.take().then(({ value }) => postMessage(value)); }');
    await thread.call('start', [new Channel()]);
    const jobs = new Channel(1);
    const started = thread.call('start', [jobs], { timeoutMs: 1000 });
    stayBusy(() => true, 1100);
    const job = nextMessage(thread);
    await Promise.all([started, jobs.put('job')]);
    assert.equal(await job, 'job');
  });

  it("is not held up by the guest's flood of messages", async () => {
    const thread = spawn('function flood() { for (let i = 0; i < 5000; i++) postMessage(i); for (;;) Math.random(); }');
    let read = 0;
    await thread.on('message', () => read++).evaluate('0');
    const { tasks } = thread.usage();
    const stopped = rejection(thread.call('flood', [], { timeoutMs: 1000 }));
    // These run once the flood has been stopped. Two, since the task above may not have been counted yet.
    for (const source of ['1', '2']) thread.evaluate(source).catch(() => {});
    stayBusy(() => thread.usage().tasks > tasks + 2, 0);
    assert.deepEqual([(await stopped).code, read], [coded('TIMEOUT').code, 0]);
  });

  it('stops a call that was not', async () => {
    const thread = spawn('function spin() { for (;;) Math.random(); } function put(channel) { return channel.put(1); }');
    await thread.evaluate('0');
    const stopped = rejection(thread.call('spin', [], { timeoutMs: 50 }));
    thread.call('put', [new Channel(1)]);
    const { tasks } = thread.usage();
    stayBusy(() => thread.usage().tasks > tasks + 1, 0);
    assert.equal((await stopped).code, coded('TIMEOUT').code);
  });
});

describe('a synchronous call with no timeoutMs', function () {
  this.timeout(60_000);

  it('gives up after ten seconds and names the option, while one with Infinity goes on', async () => {
    const run = (input) => resultOfChild(async ({ GreenThread }, options) => {
      const thread = new GreenThread('').unref();
      try {
        return thread.evaluateSync('new Promise((resolve) => setTimeout(resolve, 11000, "late"))', options.unlimited && { timeoutMs: Infinity });
      } catch ({ code, message }) {
        return `${code} ${message}`;
      }
    }, { input, timeoutMs: 50_000 });
    const [limited, unlimited] = await Promise.all([run({}), run({ unlimited: true })]);
    assert.match(limited, /^ERR_GREEN_THREAD_TIMEOUT .*10000 ms.*timeoutMs/);
    assert.equal(unlimited, 'late');
  });
});

describe('what a call leaves running', () => {
  it('has the whole budget in each task', async () => {
    const thread = spawn(`${TOOLS} function start() { setInterval(burn, 1, 20); }`);
    await thread.call('start', [], { maxCpuTimeMs: 100 });
    await until(() => thread.usage().cpuTimeMs > 300);
  });

  for (const [where, code] of Object.entries({ timer: 'setTimeout(spin, 1)', reaction: 'env.wait().then(spin)' })) {
    it(`is stopped in a ${where} that passes the budget, with an 'error' that says where`, async () => {
      const thread = spawn(`function spin() { for (;;); } function start() { ${code}; return "started"; }`, { env: { wait() {} } });
      const errors = collect(thread, 'error', 1);
      assert.equal(await thread.call('start', [], { maxCpuTimeMs: 50 }), 'started');
      const [error] = await errors;
      assert.equal(error.code, coded('CPU_LIMIT').code);
      assert.match(error.stack, /at spin/);
      assert.equal(await thread.evaluate('"alive"'), 'alive');
    });
  }

  it("is a warning when it is stopped with no 'error' listener", async () => {
    const warning = await resultOfChild(async ({ GreenThread }) => {
      const thread = new GreenThread('function start() { setTimeout(() => { for (;;); }); }');
      await thread.call('start', [], { maxCpuTimeMs: 50 });
      const [{ name, cause }] = await require('node:events').once(process, 'warning');
      await thread.terminate();
      return [name, cause.code];
    }, { flags: ['--no-warnings'] });
    assert.deepEqual(warning, ['GreenThreadWarning', coded('CPU_LIMIT').code]);
  });
});

describe('a promise that a cancelled call shares', () => {
  /** Starts `init` in a call that is cancelled once `load` has posted a message. */
  async function cancelFirstUse(load, meanwhile = () => {}) {
    const thread = spawn(`${TOOLS} let init; ${load} async function use() { return await (init ??= load()); }`, { env: { fetch() {} } });
    const controller = new AbortController();
    const first = rejection(thread.call('use', [], { signal: controller.signal }));
    await nextMessage(thread);
    const other = meanwhile(thread);
    await thread.evaluate('0', { timeoutMs: 100 }).catch(() => {});
    controller.abort();
    await first;
    return { thread, other };
  }
  const SLEEPER = 'async function load() { postMessage(0); await delay(200); burn(30); await delay(1); return "loaded"; }';

  it('is settled by its timers for a call that was waiting already', async () => {
    const { other } = await cancelFirstUse(SLEEPER, (thread) => thread.call('use'));
    assert.equal(await other, 'loaded');
  });

  it('is settled for a call that comes after they were due, and not for one that waits for something else', async () => {
    const { thread } = await cancelFirstUse('var fired; function load() { postMessage(0); return delay(300).then(() => (fired = "loaded")); }');
    thread.evaluate('new Promise(() => {})').catch(() => {});
    assert.equal(await thread.evaluate('delay(400).then(() => fired)'), undefined);
    assert.equal(thread.callSync('use'), 'loaded');
  });

  const LOST = {
    'was cut off after an await': 'async function load() { await env.fetch(); postMessage(0); for (;;); }',
    'was cut off in a timer': 'const load = () => new Promise(() => setTimeout(() => { postMessage(0); for (;;); }));',
    'waited on an interval': 'const load = () => new Promise((resolve) => { setInterval(resolve, 1e6); postMessage(0); });',
  };
  for (const [how, load] of Object.entries(LOST)) {
    it(`rejects later calls if its code ${how}, and spares one that waits for something else`, async () => {
      const { thread } = await cancelFirstUse(`setInterval(() => {}, 100); var wake; var poll = () => new Promise((resolve) => (wake = resolve)); ${load}`);
      const polling = thread.call('poll');
      const errors = await Promise.all([rejection(thread.call('use')), rejection(thread.evaluate('init'))]);
      assert.deepEqual(errors.map(({ code }) => code), Array(2).fill(coded('INTERRUPTED').code));
      await thread.evaluate('wake("woken")');
      assert.equal(await polling, 'woken');
    });
  }

  it('does not let a loop over timers run on for ever', async () => {
    const load = 'var turns = 0; async function load() { postMessage(0); for (;; turns++) await delay(1); }';
    const { thread } = await cancelFirstUse(load);
    thread.call('use').catch(() => {});
    const atFirst = await thread.evaluate('turns');
    await until(async () => (await thread.evaluate('turns')) > atFirst + 10);
    await sleep(300);
    assert.ok((await thread.evaluate('turns')) <= atFirst + 16);
  });
});
