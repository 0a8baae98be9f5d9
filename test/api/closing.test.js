'use strict';
// That close() loses nothing that the guest was given or had promised.

const assert = require('node:assert/strict');
const { BroadcastChannel, MessageChannel } = require('node:worker_threads');
const { Channel } = require('../..');
const { nextMessage, outcome, sleep } = require('../support/events');
const { spawn, spawnModule } = require('../support/spawn');

const range = (length) => Array.from({ length }, (_, i) => i);

async function filled(count) {
  const jobs = new Channel(count);
  for (const job of range(count)) await jobs.put(job);
  return jobs;
}

async function rest(jobs) {
  jobs.close();
  const left = [];
  for await (const job of jobs) left.push(job);
  return left;
}

describe('close(), with messages on their way', () => {
  const LISTEN = 'function listen(port) { port.onmessage = ({ data }) => postMessage(data); }';

  it('delivers those on a port of the host', async () => {
    const thread = spawn(LISTEN);
    const { port1, port2 } = new MessageChannel();
    thread.call('listen', [port2], { transfer: [port2] });
    for (const row of range(3000)) port1.postMessage(row);
    thread.close();
    assert.deepEqual(await outcome(thread), { messages: range(3000), errors: [], code: 0 });
  });

  it('delivers broadcasts', async () => {
    const thread = spawn('new BroadcastChannel("rows").onmessage = ({ data }) => postMessage(data);', { broadcastScopes: ['rows'] });
    await thread.evaluate('0');
    const sender = new BroadcastChannel('rows');
    for (const row of range(50)) sender.postMessage(row);
    sender.close();
    thread.close();
    assert.deepEqual(await outcome(thread), { messages: range(50), errors: [], code: 0 });
  });

  it('delivers those from another guest, and does not wait for later ones', async () => {
    const thread = spawn(`function listen(port) { port.onmessage = ({ data }) => { if (data !== 'more') postMessage(data); port.postMessage(0); }; }`);
    const sender = spawn(`const { port1, port2 } = new MessageChannel();
      for (let row = 0; row < 50; row++) port1.postMessage(row);
      port1.onmessage = () => port1.postMessage('more');
      postMessage(port2, [port2]);`);
    const port = await nextMessage(sender);
    thread.call('listen', [port], { transfer: [port] });
    thread.close();
    assert.deepEqual(await outcome(thread), { messages: range(50), errors: [], code: 0 });
  });
});

describe('close(), of a worker on a channel', () => {
  const LOOPS = {
    'for await': 'for await (const job of env.jobs) postMessage(await env.work(job));',
    'take()': 'for (;;) postMessage(await env.work((await env.jobs.take()).value));',
    'select()': 'for (;;) postMessage(await env.work((await select([new Channel(), env.jobs])).value));',
  };
  for (const [name, loop] of Object.entries(LOOPS)) {
    it(`that loops over ${name} finishes its job, and leaves the rest`, async () => {
      const jobs = await filled(1000);
      const thread = spawnModule(loop, { env: { jobs, work: (job) => sleep(10, job) } });
      const ended = outcome(thread);
      await nextMessage(thread);
      thread.close({ timeoutMs: 2000 });
      const { messages, code } = await ended;
      assert.deepEqual({ code, jobs: [...messages, ...(await rest(jobs))] }, { code: 0, jobs: range(1000) });
    });
  }

  it('lets the job in hand take from other channels', async () => {
    const env = { jobs: await filled(5), tokens: await filled(5), work: () => void thread.close() };
    const thread = spawnModule('for await (const job of env.jobs) { await env.work(); postMessage([job, (await env.tokens.take()).value]); }', { env });
    assert.deepEqual(await outcome(thread), { messages: [[0, 0]], errors: [], code: 0 });
  });

  it('lets it empty a channel that is closed', async () => {
    const jobs = await filled(20);
    jobs.close();
    const thread = spawnModule(LOOPS['for await'], { env: { jobs, work: (job) => job } });
    thread.close();
    assert.deepEqual(await outcome(thread), { messages: range(20), errors: [], code: 0 });
  });

  it('lets an earlier call read on', async () => {
    const thread = spawn('async function sum(jobs) { let sum = 0; for await (const job of jobs) if ((sum += await env.work(job)) > 9) return sum; }', { env: { work: (job) => job } });
    const sum = thread.call('sum', [await filled(10)]);
    assert.deepEqual([await thread.close(), await sum], [0, 10]);
  });
});

describe('close()', () => {
  it('waits until the host has read or cancelled the streams that calls returned', async () => {
    const thread = spawn('var stream = () => new Blob(["x".repeat(300_000)]).stream();');
    const [read, cancelled] = [await thread.call('stream'), await thread.call('stream')];
    const closed = thread.close();
    await sleep(20);
    assert.equal((await new Response(read).text()).length, 300_000);
    await cancelled.cancel();
    assert.equal(await closed, 0);
  });

  it('does not wait for the timer of an AbortSignal.timeout(), unless a call does', async () => {
    const thread = spawn('var far = AbortSignal.timeout(1e6);');
    const aborted = thread.evaluate('new Promise((resolve) => (AbortSignal.timeout(50).onabort = () => resolve("aborted")))');
    assert.deepEqual([await thread.close(), await aborted], [0, 'aborted']);
  });
});

describe("mail that comes during a module's top-level await", () => {
  function start(source) {
    const thread = spawnModule(source, { env: { wait: () => sleep(30) } });
    for (const job of range(3)) thread.postMessage(job);
    return thread;
  }

  it('waits for its handlers, and comes before later calls and the close', async () => {
    const thread = start(`const seen = [];
      globalThis.onclose = () => postMessage(seen);
      await env.wait();
      onmessage = ({ data }) => seen.push(data);
      export const count = () => seen.length;`);
    const count = thread.call('count');
    thread.close();
    assert.deepEqual(await outcome(thread), { messages: [range(3)], errors: [], code: 0 });
    assert.equal(await count, 3);
  });

  it('arrives once there is a handler, which the await may be waiting for', async () => {
    const thread = start(`await env.wait();
      export const seen = [];
      await new Promise((resolve) => (onmessage = ({ data }) => seen.push(data) === 3 && resolve()));
      export const isData = 'value' in Object.getOwnPropertyDescriptor(globalThis, 'onmessage');`);
    assert.deepEqual(await thread.exports, { seen: range(3), isData: true });
  });

  it('is dropped if the module finishes, or is closed, with none', async () => {
    const threads = [start('await env.wait(); export const done = true;'), start('await new Promise(() => {});')];
    assert.deepEqual(await threads[0].exports, { done: true });
    assert.deepEqual(await Promise.all(threads.map((thread) => thread.close())), [0, 0]);
  });
});
