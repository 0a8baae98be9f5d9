'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { Template } = require('../..');
const { spawn, spawnModule, withTier } = require('../support/spawn');

const TIMEOUT = { code: 'ERR_GREEN_THREAD_TIMEOUT' };
const CPU_LIMIT = { code: 'ERR_GREEN_THREAD_CPU_LIMIT' };

describe('callLimits', () => {
  const source = `
    export function spin() { for (;;); }
    export const hang = () => new Promise(() => {});
    export const nap = (ms) => new Promise((resolve) => setTimeout(resolve, ms, 'rested'));
    export const spinner = () => spin;
    export default { fetch: spin };`;

  it('give a budget to calls by every road', async () => {
    const thread = spawnModule(source, { callLimits: { maxCpuTimeMs: 20 } });
    const { spin, spinner } = await thread.exports;
    await assert.rejects(thread.call('spin'), CPU_LIMIT);
    await assert.rejects(thread.evaluate('for (;;);'), CPU_LIMIT);
    await assert.rejects(spin(), CPU_LIMIT);
    await assert.rejects((await spinner())(), CPU_LIMIT);
    await assert.rejects(thread.fetch('http://guest/'), CPU_LIMIT);
    assert.throws(() => thread.callSync('spin'), CPU_LIMIT);
  });

  it('give a deadline, which the option of a call replaces or lifts', async () => {
    const thread = spawnModule(source, { callLimits: { timeoutMs: 20 } });
    const { hang } = await thread.exports;
    await assert.rejects(hang(), { ...TIMEOUT, message: /20 ms/ });
    await assert.rejects(thread.call('hang', [], { maxCpuTimeMs: 1000 }), TIMEOUT);
    assert.throws(() => thread.callSync('nap', [5000]), { ...TIMEOUT, message: /20 ms/ });
    for (const timeoutMs of [0, Infinity, 60_000]) assert.equal(await thread.call('nap', [40], { timeoutMs }), 'rested');
  });

  it('are checked', () => {
    assert.throws(() => spawn('', { callLimits: { timeout: 1 } }), { code: 'ERR_INVALID_ARG_VALUE', message: /timeoutMs/ });
    assert.throws(() => spawn('', { callLimits: { maxCpuTimeMs: -1 } }), { code: 'ERR_OUT_OF_RANGE', message: /callLimits\.maxCpuTimeMs/ });
  });

  it("are a template's, but for each that its guest gives", async () => {
    const template = await Template.create(source, withTier({ type: 'module', callLimits: { maxCpuTimeMs: 20, timeoutMs: 1 } }));
    await assert.rejects(template.call('hang'), TIMEOUT);
    await assert.rejects(template.call('spin', [], { callLimits: { timeoutMs: 60_000 } }), CPU_LIMIT);
    await template.close();
  });
});

describe('the exports of a module that fails', () => {
  it("reject between 'error' and 'exit'", async () => {
    const thread = spawnModule('throw new RangeError("no start");');
    const order = [];
    for (const event of ['error', 'exit']) thread.on(event, () => order.push(event));
    await assert.rejects(thread.exports, RangeError);
    order.push('exports');
    await thread.terminate();
    assert.deepEqual(order, ['error', 'exports', 'exit']);
  });
});

describe("uncaught: 'report'", () => {
  const faults = {
    'a timer': 'setTimeout(() => { throw error; })',
    'a rejection': 'Promise.reject(error)',
    'a microtask': 'queueMicrotask(() => { throw error; })',
    'a listener': 'setTimeout(() => { const target = new EventTarget(); target.addEventListener("x", () => { throw error; }); target.dispatchEvent(new Event("x")); })',
  };
  for (const [name, fault] of Object.entries(faults)) {
    it(`keeps ${name} inside its call`, async () => {
      const thread = spawn(`
        const error = Object.assign(new RangeError('stray'), { code: 'E_STRAY' });
        function leaves() { ${fault}; return 'answered'; }
        function waits() { leaves(); return new Promise((resolve) => setTimeout(resolve, 60_000)); }
        var finish, neighbour = () => new Promise((resolve) => (finish = resolve));`, { uncaught: 'report' });
      const reports = [];
      thread.on('uncaught', (error) => reports.push(error.code));
      const neighbour = thread.call('neighbour');
      await assert.rejects(thread.call('waits'), { name: 'RangeError', code: 'E_STRAY' });
      assert.throws(() => thread.callSync('waits'), { code: 'E_STRAY' });
      assert.deepEqual((await Promise.all([thread.call('leaves'), once(thread, 'uncaught')]))[0], 'answered');
      await thread.call('finish', ['spared']);
      assert.equal(await neighbour, 'spared');
      assert.deepEqual(reports, ['E_STRAY']);
    });
  }

  it('reports what belongs to no call, unless the guest cancels the event', async () => {
    const thread = spawn(`
      onerror = (message) => message.includes('forgiven');
      onmessage = ({ data }) => { throw new Error(data); };`, { uncaught: 'report' });
    thread.postMessage('forgiven');
    thread.postMessage('reported');
    assert.equal((await once(thread, 'uncaught'))[0].message, 'reported');
  });

  it('reports a stopped leftover', async () => {
    const thread = spawn('function leaves() { setTimeout(() => { for (;;); }); }', { uncaught: 'report' });
    await Promise.all([thread.call('leaves', [], { maxCpuTimeMs: 20 }), once(thread, 'uncaught').then(([error]) => assert.equal(error.code, CPU_LIMIT.code))]);
  });

  it('warns once if nobody listens', async () => {
    const thread = spawn('onmessage = () => { throw new Error("unheard"); };', { uncaught: 'report' });
    const { emitWarning } = process;
    const warnings = [];
    process.emitWarning = (warning) => warnings.push(warning.cause.message);
    try {
      for (let i = 0; i < 3; i++) thread.postMessage(i);
      await thread.evaluate('0');
    } finally {
      process.emitWarning = emitWarning;
    }
    assert.deepEqual(warnings, ['unheard']);
  });

  for (const type of ['script', 'module']) {
    it(`still ends a ${type} that fails to start`, async () => {
      const thread = spawn('throw new Error("no start");', { type, uncaught: 'report' });
      await assert.rejects(thread.call('any'), (error) => error.cause.message === 'no start');
      await assert.rejects(spawn('(', { type, uncaught: 'report' }).call('any'), (error) => error.cause.name === 'SyntaxError');
    });
  }

  it('is an option of a template and of its guests', async () => {
    await assert.rejects(Template.create('Promise.reject(new Error("at the top"));', withTier({ uncaught: 'report' })), { message: 'at the top' });
    const template = await Template.create('function waits() { Promise.reject(new Error("stray")); return new Promise(() => {}); }', withTier({ uncaught: 'report' }));
    await assert.rejects(template.call('waits'), { message: 'stray' });
    await assert.rejects(template.call('waits', [], { uncaught: 'exit' }), { code: 'ERR_GREEN_THREAD_EXITED' });
    await template.close();
  });
});
