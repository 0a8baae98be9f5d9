'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { messages } = require('../support/events');
const { evaluate, spawn, spawnModule } = require('../support/spawn');

/** The messages that a guest sends, then the message of the error that ends it. */
async function lastWords(thread) {
  const seen = [];
  thread.on('message', (value) => seen.push(value));
  const [error] = await once(thread, 'error');
  return [...seen, error.message];
}

describe("a guest's global as an EventTarget", () => {
  it('is one, and keeps its tag', async () => {
    const source = `const seen = [String(self)];
      addEventListener('ping', function (event) { seen.push(this === self, event.target === self, event.detail); });
      dispatchEvent(new CustomEvent('ping', { detail: 1 }));
      [...seen, self instanceof EventTarget, String(self)]`;
    assert.deepEqual(await evaluate(source), ['[object Object]', true, true, 1, true, '[object Object]']);
  });

  it('gives messages to onmessage and to listeners', async () => {
    const thread = spawn(`onmessage = ({ data }) => postMessage(['handler', data]);
      addEventListener('message', (event) => postMessage([String(event), event.data]), { once: true });`);
    thread.postMessage(1);
    thread.postMessage(2);
    assert.deepEqual(await messages(thread, 3), [['handler', 1], ['[object MessageEvent]', 1], ['handler', 2]]);
  });

  it('holds messages until a module that awaits adds its listener', async () => {
    const thread = spawnModule(`await new Promise((resolve) => setTimeout(resolve, 20));
      await new Promise(() => addEventListener('message', ({ data }) => postMessage(data)));`);
    for (const value of [1, 2, 3]) thread.postMessage(value);
    assert.deepEqual(await messages(thread, 3), [1, 2, 3]);
  });

  for (const [place, source] of Object.entries({
    'the top of a script': 'fail()',
    'a timer': 'setTimeout(fail)',
    'a microtask': 'queueMicrotask(fail)',
    'a listener': "addEventListener('x', fail), dispatchEvent(new Event('x'))",
    'reportError': 'try { fail(); } catch (error) { reportError(error); }',
  })) {
    const start = (cure) => spawn(`function fail() { throw new Error('oops'); }
      addEventListener('error', (event) => { postMessage([event.error.message, event.filename, event.lineno]); ${cure} });
      ${source}`, { filename: 'a.js' });

    it(`lives through an error in ${place} only if a listener cancels it`, async () => {
      const thread = start("event.preventDefault(); queueMicrotask(() => postMessage('next'));");
      assert.deepEqual(await messages(thread, 2), [['oops', 'a.js', 1], 'next']);
      assert.equal(await thread.evaluate('1 + 1'), 2);
      assert.deepEqual(await lastWords(start('')), [['oops', 'a.js', 1], 'oops']);
    });
  }

  it('calls onerror with the parts of the event, and takes true to cancel it', async () => {
    const thread = spawn(`'use strict'; onerror = (message, file, line, column, error) => (postMessage([message, error]), error === 1);
      setTimeout(() => { throw 1; }); setTimeout(() => { throw new Error('two'); });`);
    assert.deepEqual(await lastWords(thread), [['Uncaught 1', 1], ['Uncaught Error: two', new Error('two')], 'two']);
  });

  it('ends if an error listener throws, or if its main module fails', async () => {
    const cancel = "addEventListener('error', (event) => { event.preventDefault(); postMessage('heard');";
    assert.deepEqual(await lastWords(spawn(`${cancel} throw new Error('again'); }); reportError(1);`)), ['heard', 'again']);
    assert.deepEqual(await lastWords(spawnModule(`${cancel} }); throw new Error('load');`)), ['heard', 'load']);
  });

  it('runs the other listeners before the error of one ends it', async () => {
    const thread = spawn(`addEventListener('x', () => { throw new Error('first'); });
      addEventListener('x', () => postMessage('second'));
      dispatchEvent(new Event('x'));`);
    assert.deepEqual(await lastWords(thread), ['second', 'first']);
  });

  it('hears of each unhandled rejection, and of a handler that comes late', async () => {
    const thread = spawn(`const promises = [1, 2, 3, 4].map((reason) => Promise.reject(reason));
      onunhandledrejection = (event) => {
        event.preventDefault();
        postMessage(event.reason);
        if (event.reason === 1) promises[1].catch(() => {});
        if (event.reason === 3) event.promise.catch(() => {});
        if (event.reason === 4) setTimeout(() => promises.forEach((promise) => promise.catch(() => {})));
      };
      addEventListener('rejectionhandled', ({ reason }) => {
        postMessage(-reason);
        onunhandledrejection = () => postMessage('not cancelled');
        if (reason === 4) queueMicrotask(() => Promise.reject(new Error('last')));
      });`);
    assert.deepEqual(await lastWords(thread), [1, 3, 4, -1, -4, 'not cancelled', 'last']);
  });

  it('stops a listener that rejects for ever at the CPU limit', async () => {
    const source = 'onunhandledrejection = (event) => { event.preventDefault(); Promise.reject(); }; Promise.reject();';
    const [error] = await once(spawn(source, { resourceLimits: { maxCpuTimeMs: 50 } }), 'error');
    assert.equal(error.code, 'ERR_GREEN_THREAD_CPU_LIMIT');
  });
});
