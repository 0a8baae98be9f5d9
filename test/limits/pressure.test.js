'use strict';
// What one side drops must not fill the other, though neither has reason of its own to collect.
const assert = require('node:assert/strict');
const { receiveMessageOnPort } = require('node:worker_threads');
const { RpcTarget, sync } = require('../..');
const { resultOfChild } = require('../support/child');
const { nextMessage, until } = require('../support/events');
const { spawn, spawnModule } = require('../support/spawn');
const { collectGarbage, hostTableSizes, tableSizes } = require('../support/tables');

async function repeat(count, step) {
  for (let at = 0; at < count; at++) await step(at);
}

describe('what a guest drops', function () {
  this.timeout(60_000);

  const DROPS = {
    'channels with values': 'await new Channel(1).put(page);',
    'ports with messages': 'new MessageChannel().port1.postMessage(page);',
  };
  for (const [name, step] of Object.entries(DROPS)) {
    it(`does not fill its queue: ${name}`, async () => {
      const guest = spawn(`const page = 'x'.repeat(50_000); async function drop() { ${step} }`, { resourceLimits: { maxQueuedMb: 2 } });
      await repeat(200, () => guest.call('drop'));
    });
  }

  it('does not fill its host: stubs of large objects', async () => {
    const most = await resultOfChild(async ({ GreenThread, RpcTarget: Target }) => {
      const { hostTableSizes: sizes } = require('./test/support/tables');
      const open = () => Object.assign(new Target(), { rows: Buffer.alloc(2e6) });
      const guest = new GreenThread('async function drop() { await env.open(); }', { env: { open } });
      let exports = 0;
      for (let at = 0; at < 400; at++) exports = Math.max(exports, (await guest.call('drop'), sizes(guest).exports));
      await guest.terminate();
      return exports;
    });
    assert.ok(most < 200, `${most} objects were held`);
  });

  it('does not keep its host\'s streams open: unread bodies', async () => {
    let open = 0;
    const get = () => (open++, new Response(new ReadableStream({ cancel: () => void open-- })));
    const guest = spawn('async function drop() { await env.get(); }', { env: { get }, resourceLimits: { maxMemoryMb: 512 } });
    let most = 0;
    await repeat(300, async () => (await guest.call('drop'), (most = Math.max(most, open))));
    assert.ok(most < 200, `${most} were open`);
  });

  it('is released by the sender too: signals', async () => {
    const guest = spawn('function drop() {}', { resourceLimits: { maxMemoryMb: 64 } });
    const kept = Array.from({ length: 20 }, () => new AbortController().signal);
    await guest.call('drop', [kept, kept]);
    await guest.call('drop', [kept]);
    assert.equal(hostTableSizes(guest).signals, kept.length);
    await until(async () => (await collectGarbage(guest), hostTableSizes(guest).signals === 0));
    assert.equal((await tableSizes(guest)).guest.signals, 0);
  });

  it('is kept if it is a signal that something would hear', async () => {
    const guest = spawn(`
      var heard = [];
      function listen(signals) {
        signals[0].addEventListener('abort', () => heard.push('listener'));
        signals[1].onabort = () => heard.push('handler');
        AbortSignal.any([signals[2]]).onabort = () => heard.push('dependent');
        globalThis.polled = signals[3];
        signals[4].onabort = () => heard.push('removed');
        signals[4].onabort = null;
      }`, { resourceLimits: { maxMemoryMb: 64 } });
    const controllers = Array.from({ length: 5 }, () => new AbortController());
    await guest.call('listen', [controllers.map(({ signal }) => signal)]);
    await until(async () => (await collectGarbage(guest), hostTableSizes(guest).signals === 4));
    for (const controller of controllers) controller.abort();
    assert.deepEqual(await guest.evaluate('[...heard, polled.aborted]'), ['listener', 'handler', 'dependent', true]);
  });
});

describe('what a host drops', function () {
  this.timeout(60_000);

  const GIFTS = {
    'stubs of large objects': 'const rows = new Array(25_000).fill(0.5); return () => rows;',
    'signals that are listened to': 'const rows = new Array(25_000).fill(0.5); signal.onabort = () => rows;',
    'channels with values': 'const channel = new Channel(1); await channel.put("x".repeat(100_000)); return channel;',
  };
  for (const [name, input] of Object.entries(GIFTS)) {
    it(`does not fill its guest: ${name}`, async () => {
      const calls = await resultOfChild(async ({ GreenThread }, body) => {
        const guest = new GreenThread(`async function give(signal) { ${body} }`, { resourceLimits: { maxMemoryMb: 64, maxQueuedMb: 32 } });
        let done = 0;
        for (; done < 800; done++) await guest.call('give', body.includes('signal') ? [new AbortController().signal] : []);
        await guest.terminate();
        return done;
      }, { input, timeoutMs: 50_000 });
      assert.equal(calls, 800);
    });
  }

  it('pauses it for a tenth of its time at most, however its guest asks', async () => {
    const share = await resultOfChild(() => {
      const binding = require('./lib/host/native/binding');
      const { Pressure } = require('./lib/host/calls/pressure');
      let [now, paused] = [0, 0];
      process.uptime = () => now / 1000;
      binding.collect = (atOnce) => void (atOnce && ((now += 5), (paused += 5)));
      binding.usage = () => [0, now % 2 ? 95 : 50, 0, 0];
      const connection = { stubs: { importWeight: 0 }, signals: { sentCount: 0 } };
      const pressure = new Pressure(connection, { memory: [100, 0], queued: 100 });
      for (; now < 60_000; now++) pressure.noteBorrowed(0);
      return paused / now;
    });
    assert.ok(share > 0.05 && share < 0.105, `a share of ${share}`);
  });

  it('does not fill its own queue: channels with values', async () => {
    const most = await resultOfChild(async ({ Channel }) => {
      const { usage } = require('./lib/host/native/binding');
      const { ownLink } = require('./lib/rpc/realm');
      const page = 'x'.repeat(1e6);
      let queued = 0;
      for (let at = 0; at < 400; at++) {
        await new Channel(1).put(page);
        await new Promise((resolve) => setTimeout(resolve, 1));
        queued = Math.max(queued, usage(ownLink)[3]);
      }
      return queued;
    });
    assert.ok(most < 300e6, `${most} bytes were queued`);
  });

  it('ends the call of a response that it never read', async () => {
    const source = 'export default { fetch: () => new Response(new ReadableStream({ pull: (c) => c.enqueue(new Uint8Array(1)) })) }';
    const guest = spawnModule(source, { resourceLimits: { maxMemoryMb: 64 } });
    const kept = await guest.fetch('http://localhost/');
    await repeat(5, async () => void (await guest.fetch('http://localhost/')));
    await until(async () => (await collectGarbage(guest), hostTableSizes(guest).calls === 1));
    assert.equal((await kept.body.getReader().read()).value.length, 1);
  });
});

describe('a host that stays out of its event loop', () => {
  it('frees the stubs that its guest disposes of', () => {
    const guest = spawn('function use(row) { row[Symbol.dispose](); }');
    for (let at = 0; at < 50; at++) guest.callSync('use', [new RpcTarget()]);
    assert.equal(hostTableSizes(guest).exports, 0);
  });

  it('frees none that an unread result still names', async () => {
    const guest = spawn('var kept; var echo = (row) => (kept = row); function free() { kept[Symbol.dispose](); }');
    const row = new RpcTarget();
    const echoed = guest.call('echo', [row]);
    guest.callSync('free');
    assert.equal(await echoed, row);
  });
});

describe('a reader that is not a listener', function () {
  this.timeout(60_000);

  it('can poll a port for ever, beside one that is never read', async () => {
    const guest = spawn(`
      const pairs = [new MessageChannel(), new MessageChannel()], ports = pairs.map(({ port2 }) => port2);
      postMessage(ports, ports);
      var send = (at) => pairs[at].port1.postMessage(new Uint8Array(4e6));`);
    const ports = await nextMessage(guest);
    const poll = async () => (await guest.call('send', [0]), until(() => receiveMessageOnPort(ports[0])));
    try {
      await repeat(10, poll);
      await repeat(9, () => guest.call('send', [1]));
      await repeat(3, poll);
    } finally {
      for (const port of ports) port.close();
    }
  });

  it('misses broadcasts alone while it is stuck, and is told of the gap', async () => {
    let unstick;
    const stuck = new Promise((resolve) => (unstick = resolve));
    const options = { broadcastScopes: ['news'], resourceLimits: { maxQueuedMb: 1, maxMemoryMb: 64 } };
    const source = `
      var seen = [], news = new BroadcastChannel('news');
      news.onmessage = ({ data }) => { seen.push(data.at); if (seen.length === 1) env.wait?.(); };
      news.onmessageerror = () => seen.push('gap');
      var publish = (at) => news.postMessage({ at, page: 'x'.repeat(100_000) });`;
    const [slow, healthy, publisher] = [{ wait: sync(() => stuck) }, {}, {}].map((env) => spawn(source, { ...options, env }));
    await Promise.all([slow.evaluate('1'), healthy.evaluate('1')]);
    const hasSeen = (guest, at) => until(() => guest.evaluate(`seen.includes(${JSON.stringify(at)})`));
    await repeat(30, async (at) => (await publisher.call('publish', [at]), hasSeen(healthy, at)));
    unstick();
    await hasSeen(slow, 'gap');
    await publisher.call('publish', [30]);
    await hasSeen(slow, 30);
    assert.match((await slow.evaluate('seen')).join(), /^0,1,2,3,4,5,6,7,8,9,(10,)?gap,30$/);
  });
});
