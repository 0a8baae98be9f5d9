'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { resultOfChild, runChild } = require('../support/child');
const { attach, pauseAfter } = require('../support/debugger');
const { coded, rejection, sleep } = require('../support/events');
const { spawn, withTier } = require('../support/spawn');

const SOURCE = `
  function stop() { debugger; return 'resumed'; }
  function stopAndSpin() { debugger; for (;;); }
  function burn(ms) { for (const end = Date.now() + ms; Date.now() < end;); }`;

/** A guest that is paused in a call. */
async function paused({ name = 'stop', callOptions, ...options } = {}) {
  const thread = spawn(SOURCE, { inspect: true, ...options });
  const session = thread.inspectorSession();
  await session.post('Debugger.enable');
  let result;
  const { callFrames } = await pauseAfter(session, () => void (result = thread.call(name, [], callOptions)).catch(() => {}));
  const evaluate = (expression) => session.post('Debugger.evaluateOnCallFrame', { callFrameId: callFrames[0].callFrameId, expression });
  return { thread, session, result, evaluate };
}

describe('a paused guest', () => {
  it('uses up no deadline and no CPU limit', async () => {
    const { thread, session, result, evaluate } = await paused({
      resourceLimits: { maxTaskCpuTimeMs: 100, maxCpuTimeMs: 150 },
      callOptions: { timeoutMs: 400, maxCpuTimeMs: 100 },
    });
    const queued = thread.evaluate('1', { timeoutMs: 400 });
    await evaluate('burn(600)');
    await session.post('Debugger.resume');
    assert.deepEqual(await Promise.all([result, queued]), ['resumed', 1]);
  });

  it('has its limits again once it is resumed', async () => {
    const late = await paused({ name: 'stopAndSpin', callOptions: { timeoutMs: 300 } });
    const costly = await paused({ name: 'stopAndSpin', resourceLimits: { maxTaskCpuTimeMs: 50 } });
    await Promise.all([late, costly].map(({ session }) => session.post('Debugger.resume')));
    await assert.rejects(late.result, coded('TIMEOUT'));
    assert.equal((await rejection(costly.result)).cause.code, 'ERR_GREEN_THREAD_CPU_LIMIT');
  });

  it('is not charged for the steps', async () => {
    // V8 describes each frame at each step.
    const source = 'function count(depth = 25) { if (depth) count(depth - 1); debugger; for (let i = 0; ; i++); }';
    const thread = spawn(source, { inspect: true, resourceLimits: { maxTaskCpuTimeMs: 20 } });
    const session = thread.inspectorSession();
    await session.post('Debugger.enable');
    await pauseAfter(session, () => void thread.call('count').catch(() => {}));
    const exit = once(thread, 'exit');
    for (let i = 0; i < 150 && thread.exitCode === undefined; i++) await Promise.race([exit, pauseAfter(session, () => session.post('Debugger.stepOver'))]);
    assert.equal(thread.exitCode, undefined);
  });

  it('is waited for by close()', async () => {
    const { thread, session, result } = await paused();
    const closed = thread.close({ timeoutMs: 300 });
    await sleep(400);
    await session.post('Debugger.resume');
    assert.deepEqual(await Promise.all([result, closed]), ['resumed', 0]);
  });

  it('ends on terminate(), even in what the debugger evaluates', async () => {
    const idle = await paused({ name: 'stopAndSpin' });
    assert.equal(await idle.thread.terminate(), 1);
    await assert.rejects(idle.session.post('Debugger.resume'), { code: 'ERR_INSPECTOR_NOT_CONNECTED' });

    const { thread, evaluate } = await paused();
    const warnings = [];
    const onWarning = (warning) => warnings.push(warning.message);
    process.on('warning', onWarning);
    const reply = assert.rejects(evaluate('postMessage(0); for (;;);'), { code: 'ERR_INSPECTOR_CLOSED' });
    await once(thread, 'message');
    await Promise.all([thread.terminate(), reply]);
    await sleep(0);
    process.off('warning', onWarning);
    assert.deepEqual(warnings, []);
  });

  it('stays paused when its call is aborted, and lives on', async () => {
    const controller = new AbortController();
    const { thread, session, result, evaluate } = await paused({ name: 'stopAndSpin', callOptions: { signal: controller.signal } });
    controller.abort();
    await assert.rejects(result, { name: 'AbortError' });
    assert.equal((await evaluate('burn(50), 1')).result.value, 1);
    await session.post('Debugger.resume');
    assert.equal(await thread.evaluate('2'), 2);
  });

  it('goes on once its last debugger has gone', async () => {
    const { thread, session, result, evaluate } = await paused();
    const client = await attach();
    await client.close();
    assert.equal((await evaluate('1')).result.value, 1);
    const second = await attach();
    session.disconnect();
    await second.close();
    assert.equal(await result, 'resumed');
    assert.equal(await thread.call('stop'), 'resumed');
  });

  it('goes on if its debugger leaves in the middle of a command', async () => {
    const thread = spawn(SOURCE, { inspect: true });
    const session = thread.inspectorSession();
    await session.post('Debugger.enable');
    let reply;
    await pauseAfter(session, () => void (reply = session.post('Runtime.evaluate', { expression: 'postMessage(stop())' })));
    session.disconnect();
    await assert.rejects(reply, { code: 'ERR_INSPECTOR_CLOSED' });
    assert.deepEqual(await once(thread, 'message'), ['resumed']);
  });

  it('goes on if its debugger leaves behind a command that never ends', async () => {
    const { thread, session, result, evaluate } = await paused();
    const reply = assert.rejects(evaluate('postMessage(0); for (;;);'), { code: 'ERR_INSPECTOR_CLOSED' });
    await once(thread, 'message');
    session.disconnect();
    await reply;
    assert.equal(await result, 'resumed');
    assert.equal(await thread.evaluate('1'), 1);
  });

  it('is shown as paused to a debugger that comes later', async () => {
    const { thread, result } = await paused();
    const later = thread.inspectorSession();
    const events = [];
    later.on('Debugger.paused', ({ params }) => events.push(params.callFrames[0].functionName));
    await later.post('Debugger.enable');
    assert.deepEqual(events, ['stop']);
    await later.post('Debugger.resume');
    assert.equal(await result, 'resumed');
  });

  it('never blocks its host for good', async () => {
    const { thread, session, result } = await paused();
    const refusal = { ...coded('WOULD_DEADLOCK'), message: /waits for a debugger/ };
    assert.throws(() => thread.evaluateSync('1'), refusal);
    assert.throws(() => spawn('', { inspect: 'wait' }).evaluateSync('1'), refusal);
    await session.post('Debugger.resume');
    await result;

    const events = [];
    await session.post('Runtime.getIsolateId');
    session.on('inspectorNotification', ({ method }) => events.push(method));
    assert.equal(thread.callSync('stop'), 'resumed');
    await session.post('Runtime.getIsolateId');
    assert.deepEqual(events, []);
  });

  it('leaves its slot to others, and is never abandoned', async () => {
    const main = async ({ GreenThread, setUnresponsiveTimeouts, stats }, options) => {
      setUnresponsiveTimeouts({ gracePeriodMs: 100 });
      const threads = Array.from({ length: 3 }, () => new GreenThread('', options));
      for (const thread of threads) {
        const session = thread.inspectorSession();
        await session.post('Debugger.enable');
        thread.evaluate('debugger', { maxCpuTimeMs: 50 }).catch(() => {});
        await require('node:events').once(session, 'Debugger.paused');
      }
      const other = new GreenThread('', options).unref();
      const answer = await other.evaluate('6 * 7');
      await require('node:timers/promises').setTimeout(250);
      const { abandonedIsolates } = stats();
      return { answer, abandonedIsolates, codes: await Promise.all(threads.map((thread) => thread.terminate())) };
    };
    const input = { inspect: true, ...(withTier({}).isolation === 'process' && { isolation: 'process' }) };
    const seen = await resultOfChild(main, { input, env: { NODE_GREEN_THREADS_POOL_SIZE: '1' } });
    assert.deepEqual(seen, { answer: 42, abandonedIsolates: 0, codes: [1, 1, 1] });
  });

  it('lets its process exit', async () => {
    const ending = await runChild(async ({ GreenThread, openInspector }) => {
      await openInspector();
      const thread = new GreenThread('', { inspect: true });
      const session = thread.inspectorSession();
      await session.post('Debugger.enable');
      session.on('Debugger.paused', () => thread.unref());
      await thread.evaluate('void setTimeout(() => { debugger; })');
    });
    assert.deepEqual(ending, { code: 0, signal: null, stdout: '', stderr: '' });
  });
});

describe('thread.inspectorSession()', () => {
  it('needs the option inspect', () => {
    assert.throws(() => spawn().inspectorSession(), { code: 'ERR_INSPECTOR_NOT_ACTIVE' });
    assert.throws(() => spawn('', { inspect: false }).inspectorSession(), { code: 'ERR_INSPECTOR_NOT_ACTIVE' });
    assert.throws(() => spawn('', { inspect: 'yes' }), { code: 'ERR_INVALID_ARG_VALUE' });
  });

  it("rejects a command that fails, as Node's does", async () => {
    const session = spawn('', { inspect: true }).inspectorSession();
    await assert.rejects(session.post('NodeWorker.enable'), { code: 'ERR_INSPECTOR_COMMAND', message: /-32601/ });
    await assert.rejects(session.post('Runtime.terminateExecution'), { code: 'ERR_INSPECTOR_COMMAND' });
    await assert.rejects(session.post('Runtime.evaluate', { expression: "'x'.repeat(33 << 20)" }), { message: /too large/ });
    await assert.rejects(session.post(1), { code: 'ERR_INVALID_ARG_TYPE' });
    session.disconnect();
    await assert.rejects(session.post('Runtime.enable'), { code: 'ERR_INSPECTOR_NOT_CONNECTED' });
    session.connect();
    assert.equal((await session.post('Runtime.evaluate', { expression: 'typeof process + typeof require' })).result.value, 'undefinedundefined');
  });

  it("evaluates only once the guest's script has run", async () => {
    const session = spawn('for (let i = 0; i < 2e5; i++); var answer = 42;', { inspect: true }).inspectorSession();
    assert.equal((await session.post('Runtime.evaluate', { expression: 'answer' })).result.value, 42);
  });

  it('holds what it evaluates to the CPU limits of a guest that is not paused', async () => {
    const thread = spawn('', { inspect: true, resourceLimits: { maxTaskCpuTimeMs: 50 } });
    const failure = once(thread, 'error');
    await assert.rejects(thread.inspectorSession().post('Runtime.evaluate', { expression: 'for (;;);' }), { code: 'ERR_INSPECTOR_CLOSED' });
    assert.equal((await failure)[0].code, 'ERR_GREEN_THREAD_CPU_LIMIT');
  });

  it("holds the guest's getters to its CPU limits, when a command runs them", async () => {
    const source = "var holder = { error: Object.defineProperty(new Error(), 'stack', { get() { for (;;); } }) };";
    const thread = spawn(source, { inspect: true, resourceLimits: { maxTaskCpuTimeMs: 100 } });
    const session = thread.inspectorSession();
    const { objectId } = (await session.post('Runtime.evaluate', { expression: 'holder' })).result;
    const failure = once(thread, 'error');
    // Not every V8 calls the getter.
    const outcome = await session.post('Runtime.getProperties', { objectId }).then(() => 'answered', async () => (await failure)[0].code);
    assert.match(outcome, /^(answered|ERR_GREEN_THREAD_CPU_LIMIT)$/);
  });

  it('ends if V8 cannot read a command, and so cannot say which it refuses', async () => {
    const deep = Array.from({ length: 1200 }).reduce((inner) => [inner], 0);
    await assert.rejects(spawn('', { inspect: true }).inspectorSession().post('Runtime.enable', { deep }), { code: 'ERR_INSPECTOR_CLOSED' });
  });

  it('refuses commands while too many, or too large ones, are unanswered', async () => {
    const session = spawn('', { inspect: true }).inspectorSession();
    const refusals = async (count, params) => {
      const replies = await Promise.allSettled(Array.from({ length: count }, () => session.post('No.such', params)));
      return replies.filter(({ reason }) => /unanswered/.test(reason.message)).length;
    };
    assert.equal(await refusals(3, { text: 'x'.repeat(11 << 20) }), 1);
    assert.equal(await refusals(4100), 4);
    assert.equal(await refusals(1), 0);
  });

  it("starts a guest that has 'wait' as it leaves", async () => {
    const thread = spawn('', { inspect: 'wait' });
    thread.inspectorSession().disconnect();
    assert.equal(await thread.evaluate('1'), 1);
  });
});
