'use strict';

const assert = require('node:assert/strict');
const { attach, pauseAfter } = require('../support/debugger');
const { sleep } = require('../support/events');
const { spawn } = require('../support/spawn');

const hitsOf = ({ nodes }, name) => nodes.filter((node) => node.callFrame.functionName === name).reduce((sum, node) => sum + node.hitCount, 0);

async function heapSnapshotOf(client, command = 'takeHeapSnapshot') {
  const events = [];
  client.on('event', ({ method, params }) => method.includes('HeapSnapshot') && events.push(params));
  await client.HeapProfiler[command]({ reportProgress: true });
  assert.equal(events.shift().finished, true);
  return JSON.parse(events.map(({ chunk }) => chunk).join(''));
}

describe("a debugger's profilers", () => {
  it('sample every task of a guest, whichever thread is free', async () => {
    const names = ['first', 'second', 'third'];
    const thread = spawn(names.map((name) => `function ${name}() { let sum = 0; for (let i = 0; i < 1e7; i++) sum ^= i; return sum; }`).join('\n'), { inspect: true });
    const client = await attach();
    await client.Profiler.enable();
    await client.Profiler.setSamplingInterval({ interval: 200 });
    await client.Profiler.start();
    // These take the threads that the guest would otherwise come back to.
    const others = Array.from({ length: 3 }, () => spawn('for (;;);'));
    await thread.call('first');
    await thread.call('second');
    await Promise.all(others.map((other) => other.terminate()));
    // Spare threads end meanwhile.
    await sleep(300);
    await thread.call('third');
    const { profile } = await client.Profiler.stop();
    assert.deepEqual(names.filter((name) => hitsOf(profile, name) > 0), names);
  });

  it('end with their guest', async () => {
    const thread = spawn('', { inspect: true });
    const client = await attach();
    await client.Profiler.enable();
    await client.Profiler.start();
    assert.equal(await thread.terminate(), 1);
    assert.equal(await spawn().evaluate('1'), 1);
  });

  it('take a heap snapshot, paused or not, against no limit', async () => {
    const thread = spawn('class Kept {}; var kept = new Kept();', { inspect: true, resourceLimits: { maxTaskCpuTimeMs: 25, maxMemoryMb: 16 } });
    const client = await attach();
    await thread.evaluate('0');
    assert.ok((await heapSnapshotOf(client)).strings.includes('Kept'));
    let result;
    await pauseAfter(client, () => void (result = thread.evaluate('debugger; 1')));
    assert.ok((await heapSnapshotOf(client)).strings.includes('Kept'));
    await client.Debugger.resume();
    assert.equal(await result, 1);
  });

  it('refuse an interval that would crash V8', async () => {
    const session = spawn('', { inspect: true }).inspectorSession();
    await assert.rejects(session.post('HeapProfiler.startSampling', { samplingInterval: 0.5 }), { code: 'ERR_INSPECTOR_COMMAND' });
    await session.post('HeapProfiler.startSampling');
    assert.ok((await session.post('HeapProfiler.stopSampling')).profile.head);
  });

  it('end a record of allocations with a snapshot, against no limit', async () => {
    const thread = spawn('class Kept {}; var kept = new Array(150000).fill(new Kept());', { inspect: true, resourceLimits: { maxMemoryMb: 16, maxTaskCpuTimeMs: 500 } });
    const client = await attach();
    await client.HeapProfiler.startTrackingHeapObjects();
    assert.ok((await heapSnapshotOf(client, 'stopTrackingHeapObjects')).strings.includes('Kept'));
    assert.equal(await thread.evaluate('1'), 1);
  });
});
