'use strict';
// Work that must grow no faster than its job, seen by counts. benchmark/growth.js has the times.
const assert = require('node:assert/strict');
const { getEventListeners } = require('node:events');
const { Channel } = require('../..');
const { resultOfChild } = require('../support/child');
const { spawn } = require('../support/spawn');

/** Runs a file of the guest's runtime in this process, and counts how often its blocks run at each size. */
function stepsAt(sizes, file, prepare) {
  return resultOfChild(async (_, input) => {
    const session = new (require('node:inspector/promises').Session)();
    session.connect();
    await session.post('Profiler.enable');
    await session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
    // The loader and the natives exist only in a guest.
    const Module = require('node:module');
    const load = Module._load;
    const fakes = {};
    Module._load = (name, ...rest) => fakes[name.split('/').at(-1)] ?? load(name, ...rest);
    const run = require('node:vm').runInThisContext(input.prepare)(fakes, () => require(`./lib/guest/${input.file}`));
    const steps = [];
    for (const size of input.sizes) {
      await run(size);
      const { result } = await session.post('Profiler.takePreciseCoverage');
      const ranges = result.find(({ url }) => url.endsWith(input.file)).functions.flatMap((each) => each.ranges);
      steps.push(ranges.reduce((sum, { count }) => sum + count, 0));
    }
    return steps;
  }, { input: { sizes, file, prepare: `(${prepare})` } });
}

function assertLinear([small, large]) {
  assert.ok(large > 5 * small && large < 15 * small, `${small} steps, then ${large} for ten times the size`);
}

describe('the cost of', () => {
  it('listeners is linear: added, removed and fired once', async () => {
    assertLinear(await stepsAt([100, 1000], 'web/events.js', (fakes, load) => {
      Object.assign(fakes, { services: { now: () => 0 }, uncaught: {} });
      const { Event, EventTarget } = load();
      return (length) => {
        const target = new EventTarget();
        const listeners = Array.from({ length }, () => () => {});
        for (const listener of listeners) target.addEventListener('a', listener, { once: true });
        for (const listener of listeners.slice(length / 2)) target.removeEventListener('a', listener);
        target.dispatchEvent(new Event('a'));
      };
    }));
  });

  it('imports is linear: many at once, and a long chain', async () => {
    assertLinear(await stepsAt([40, 400], 'modules/graph.js', (fakes, load) => {
      const answer = ([name, referrer]) => [true, referrer.startsWith('/') ? name : { url: name, source: name, format: 'module' }];
      fakes.host = { host: { startCall: (_target, _service, [questions], { resolve }) => setImmediate(resolve, questions.map(answer)) } };
      fakes.native = {
        swapInvocation: () => 0,
        linkModule: () => false,
        evaluateModule: () => [Promise.resolve(), {}],
        // Each imports the one whose number is one less.
        compileModule: (name) => (name.endsWith('/0') ? [0] : [0, name.replace(/\d+$/, (at) => at - 1), {}]),
      };
      const { importDynamically } = load();
      return (length) => Promise.all(Array.from({ length }, (_, at) => importDynamically(`/${length}/${at}/${at ? 2 : length}`, '/', {})));
    }));
  });

  it('performance marks is linear: measured from and cleared by name', async () => {
    assertLinear(await stepsAt([100, 1000], 'web/performance.js', (fakes, load) => {
      Object.assign(fakes, { services: { now: () => 0 }, 'structured-clone': {}, 'dom-exception': {}, native: {}, uncaught: {} });
      const { performance } = load();
      return (length) => {
        const names = Array.from({ length }, (_, at) => `${at}`);
        for (const name of names) performance.mark(name);
        for (const name of names) performance.measure(name, name);
        for (const name of names) performance.clearMarks(name);
        performance.clearMeasures();
      };
    }));
  });

  it('a signal is one listener, for all the waits, calls and guests that share it', async () => {
    const controller = new AbortController();
    const { signal } = controller;
    const channel = new Channel();
    const guests = [1, 2].map(() => spawn('var hang = (signal) => new Promise(() => (globalThis.kept = signal));'));
    const waits = [
      ...Array.from({ length: 20 }, () => channel.take({ signal })),
      ...guests.map((guest) => guest.call('hang', [signal], { signal })),
    ];
    assert.equal(getEventListeners(signal, 'abort').length, 1);
    controller.abort();
    for (const { reason } of await Promise.allSettled(waits)) assert.equal(reason.name, 'AbortError');
    assert.equal(getEventListeners(signal, 'abort').length, 0);
  });

  it('a value whose parts point back at it is a few looks at each', async () => {
    let looks = 0;
    // A walk asks each instance for its toJSON. This one has none, in a way that can be counted.
    const counter = new Proxy({}, { get: (_, key) => void (looks += key === 'toJSON') });
    const owner = Object.create(Object.create(counter));
    Object.assign(owner, { parts: Array.from({ length: 1000 }, () => ({ owner })), hash: Buffer.from('ab') });
    assert.equal(await spawn('var count = ({ parts }) => parts.length').call('count', [owner]), 1000);
    assert.ok(looks > 0 && looks <= 3, `${looks} looks`);
  });
});
