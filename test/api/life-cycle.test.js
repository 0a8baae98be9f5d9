'use strict';

const assert = require('node:assert/strict');
const { terminateAll } = require('../..');
const { runChild } = require('../support/child');
const { coded, nextMessage, outcome, rejection, sleep } = require('../support/events');
const { ECHO, SPIN } = require('../support/guest-source');
const { skipOn, evaluate, spawn, spawnModule } = require('../support/spawn');

describe('a script', () => {
  it('runs in sloppy mode', async () => {
    assert.equal(await nextMessage(spawn('leaked = 1; with ({}) postMessage(leaked)')), 1);
  });

  it('is named green-thread.js, or as the filename option says', async () => {
    const source = 'postMessage(new Error().stack)';
    assert.match(await nextMessage(spawn(source)), /at green-thread\.js:1/);
    assert.match(await nextMessage(spawn(source, { filename: 'mine.js' })), /at mine\.js:1/);
  });

  it('has no exports', () => {
    assert.equal(spawn().exports, undefined);
  });

  it('stays alive while idle', async () => {
    const thread = spawn();
    await thread.evaluate('0');
    await sleep(50);
    assert.equal(thread.exitCode, undefined);
    assert.equal(await thread.evaluate('1'), 1);
  });

  it('shares nothing with another guest', async () => {
    await evaluate('globalThis.mark = Object.prototype.mark = 1');
    assert.equal(await evaluate('typeof mark'), 'undefined');
  });
});

describe('an uncaught error', () => {
  for (const [where, source] of [
    ['the script', 'throw new Error("boom")'],
    ['a timer', 'setTimeout(() => { throw new Error("boom"); })'],
    ['a microtask', 'queueMicrotask(() => { throw new Error("boom"); })'],
    ['onmessage', 'onmessage = () => { throw new Error("boom"); }'],
    ['an async onmessage', 'onmessage = async () => { await 0; throw new Error("boom"); }'],
    ['a promise that nobody handles', 'Promise.reject(new Error("boom"))'],
  ]) {
    it(`in ${where} gives 'error', then exit 1`, async () => {
      const thread = spawn(source);
      thread.postMessage(0);
      const { errors, code } = await outcome(thread);
      assert.deepEqual([errors.map((error) => error.message), code], [['boom'], 1]);
    });
  }

  it('says where a syntax error is', async () => {
    const { errors, code } = await outcome(spawn('\n\nlet = = 1', { filename: 'bad.js' }));
    assert.ok(errors[0] instanceof SyntaxError);
    assert.match(errors[0].stack, /bad\.js:3/);
    assert.equal(code, 1);
  });

  it("is not a rejection that the task's microtasks handle", async () => {
    const thread = spawn(`const failed = Promise.reject(1);
      Promise.resolve().then(() => {}).then(() => failed.catch(() => {}));`);
    assert.equal(await thread.evaluate('"alive"'), 'alive');
  });

  it('is a rejection that only a later task handles', async () => {
    const source = 'const failed = Promise.reject(7); setTimeout(() => failed.catch(() => {}))';
    assert.deepEqual(await outcome(spawn(source)), { messages: [], errors: [7], code: 1 });
  });

  for (const [where, source] of [
    ['a task', 'queueMicrotask(() => postMessage("late")); throw 1'],
    ['a microtask', 'queueMicrotask(() => { throw 1; }); queueMicrotask(() => postMessage("late"))'],
  ]) {
    it(`in ${where} lets no further microtask run`, async () => {
      assert.deepEqual(await outcome(spawn(source)), { messages: [], errors: [1], code: 1 });
    });
  }

  it('with no listener is the cause of each _EXITED', async () => {
    const thread = spawn('throw new Error("boom")');
    for (const error of [await rejection(thread.evaluate('1')), await rejection(thread.evaluate('2'))]) {
      assert.equal(error.code, 'ERR_GREEN_THREAD_EXITED');
      assert.equal(error.cause.message, 'boom');
    }
  });

  it('with no listener and nothing pending is a warning, never a throw', async () => {
    const { code, stderr } = await runChild(({ GreenThread }) => {
      new GreenThread('throw new Error("nobody " + "listens")');
    });
    assert.equal(code, 0);
    assert.match(stderr, /GreenThreadWarning[^]*nobody listens/);
  });

  it('with no listener is no warning when a pending call reports it', async () => {
    const { code, stderr } = await runChild(({ GreenThread }) => {
      new GreenThread('throw new Error("boom")').evaluate('1').catch(() => {});
    });
    assert.deepEqual({ code, stderr }, { code: 0, stderr: '' });
  });
});

describe('terminate()', () => {
  for (const [what, source] of [
    ['a loop', SPIN],
    ['a loop that catches', 'postMessage(0); for (;;) try { for (;;); } catch {} finally { continue; }'],
    ['endless microtasks', 'postMessage(0); (async () => { for (;;) await 0; })()'],
    ['a backtracking regexp', 'postMessage(0); /(a+)+b/.test("a".repeat(99))'],
    ['an interval', 'postMessage(0); setInterval(() => {}, 1)'],
    ['an idle guest', 'postMessage(0)'],
  ]) {
    it(`stops ${what}, with exit 1 and no 'error'`, async () => {
      const thread = spawn(source);
      await nextMessage(thread);
      const ended = outcome(thread);
      assert.equal(await thread.terminate(), 1);
      assert.deepEqual(await ended, { messages: [], errors: [], code: 1 });
    });
  }

  it('stops a guest that has not started', async () => {
    assert.equal(await spawn('for (;;);').terminate(), 1);
  });

  it('may be repeated, and gives one exit', async () => {
    const thread = spawn();
    let exits = 0;
    thread.on('exit', () => exits++);
    assert.deepEqual(await Promise.all([thread.terminate(), thread.terminate()]), [1, 1]);
    assert.equal(await thread.terminate(), 1);
    assert.equal(exits, 1);
  });

  it('is what Symbol.asyncDispose does', async () => {
    const thread = spawn('for (;;);');
    await thread[Symbol.asyncDispose]();
    assert.equal(thread.exitCode, 1);
  });

  it("sets exitCode before 'exit'", async () => {
    const thread = spawn();
    assert.equal(thread.exitCode, undefined);
    const seen = new Promise((resolve) => thread.on('exit', () => resolve(thread.exitCode)));
    thread.terminate();
    assert.equal(await seen, 1);
  });
});

describe('terminateAll()', () => {
  it('stops guests in every state', async function () {
    skipOn(this, 'shared-isolate');
    const spinning = spawn(SPIN);
    await nextMessage(spinning);
    const idle = spawn();
    const closing = spawn('setInterval(() => {}, 1000)');
    const loading = spawnModule('import "/never.js"', { load: () => new Promise(() => {}) });
    await idle.evaluate('0');
    closing.close({ timeoutMs: 60_000 });
    const threads = [spinning, idle, closing, loading, spawn().unref()];
    await terminateAll();
    assert.deepEqual(threads.map((thread) => thread.exitCode), [1, 1, 1, 1, 1]);
    assert.equal(await evaluate('"new guests work"'), 'new guests work');
  });
});

describe('ref() and unref()', () => {
  it('return the thread, also after the exit', async () => {
    const thread = spawn();
    assert.equal(thread.unref(), thread);
    assert.equal(thread.ref(), thread);
    await thread.terminate();
    assert.equal(thread.unref().ref(), thread);
  });
});

describe('thread.close()', () => {
  it('ends an idle guest with exit 0, and gives the same promise each time', async () => {
    const thread = spawn();
    const closed = thread.close();
    assert.equal(thread.close(), closed);
    assert.equal(await closed, 0);
    assert.equal(thread.close(), closed);
    assert.equal(await thread.terminate(), 0);
  });

  it('delivers earlier messages, runs onclose, and drops later messages', async () => {
    const thread = spawn(`${ECHO} globalThis.onclose = () => postMessage('closing')`);
    thread.postMessage('before');
    thread.close();
    thread.postMessage('after');
    assert.deepEqual(await outcome(thread), { messages: ['before', 'closing'], errors: [], code: 0 });
  });

  it('rejects later evaluations, and finishes earlier ones', async () => {
    const thread = spawn();
    const earlier = thread.evaluate('new Promise((resolve) => setTimeout(resolve, 20, "done"))');
    const closed = thread.close();
    await assert.rejects(thread.evaluate('1'), coded('CLOSING'));
    assert.deepEqual([await earlier, await closed], ['done', 0]);
  });

  it('waits for timers', async () => {
    const thread = spawn('setTimeout(() => setTimeout(postMessage, 10, "late"), 10)');
    thread.close();
    assert.deepEqual(await outcome(thread), { messages: ['late'], errors: [], code: 0 });
  });

  it('waits for calls to the host', async () => {
    const thread = spawn('globalThis.onclose = async () => postMessage(await env.flush())', {
      env: { flush: () => sleep(20, 'flushed') },
    });
    thread.close();
    assert.deepEqual(await outcome(thread), { messages: ['flushed'], errors: [], code: 0 });
  });

  it('lets onclose clear an interval', async () => {
    const source = 'const id = setInterval(() => {}, 5); globalThis.onclose = () => clearInterval(id)';
    assert.equal(await spawn(source).close(), 0);
  });

  it('does not wait for open ports', async () => {
    const source = 'globalThis.pair = new MessageChannel(); pair.port1.onmessage = () => {}';
    assert.equal(await spawn(source).close(), 0);
  });

  for (const [what, source] of [
    ['an interval', 'setInterval(() => {}, 5)'],
    ['a spinning onclose', 'globalThis.onclose = () => { for (;;); }'],
  ]) {
    it(`gives up on ${what} after timeoutMs, with exit 1`, async () => {
      assert.equal(await spawn(source).close({ timeoutMs: 50 }), 1);
    });
  }

  it('waits for an evaluation until the timeout', async () => {
    const thread = spawn();
    const pending = assert.rejects(thread.evaluate('new Promise(() => {})'), coded('EXITED'));
    assert.equal(await thread.close({ timeoutMs: 50 }), 1);
    await pending;
  });

  it('reports a throw in onclose', async () => {
    const thread = spawn('globalThis.onclose = () => { throw 5; }');
    thread.close();
    assert.deepEqual(await outcome(thread), { messages: [], errors: [5], code: 1 });
  });

  it('gives the exit code of a guest that has already ended', async () => {
    const thread = spawn();
    await thread.terminate();
    assert.equal(await thread.close(), 1);
  });
});

describe("the guest's close()", () => {
  it('stops it after this task and its microtasks, with exit 0', async () => {
    const thread = spawn(`${ECHO} setTimeout(postMessage, 0, 'timer');
      close(); postMessage('task'); queueMicrotask(() => postMessage('microtask'));`);
    thread.postMessage('message');
    assert.deepEqual(await outcome(thread), { messages: ['task', 'microtask'], errors: [], code: 0 });
  });

  it('still answers the evaluation that called it', async () => {
    const thread = spawn();
    const ended = outcome(thread);
    assert.equal(await thread.evaluate('close(); "bye"'), 'bye');
    assert.equal((await ended).code, 0);
  });
});
