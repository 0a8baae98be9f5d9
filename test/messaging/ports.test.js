'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { BroadcastChannel, MessageChannel, MessagePort, Worker } = require('node:worker_threads');
const { resultOfChild } = require('../support/child');
const { coded, messages, nextMessage } = require('../support/events');
const { THROWN } = require('../support/guest-source');
const { skipOn, evaluate, spawn } = require('../support/spawn');

/** Echoes on the port that it is sent, and reports the port's other events. */
const PORT_ECHO = `onmessage = ({ ports: [port] }) => {
  globalThis.port = port;
  port.onmessage = ({ data, ports }) => port.postMessage(data, ports);
  for (const type of ['close', 'messageerror']) port.addEventListener(type, () => postMessage(type));
};`;

const MAKE_PORT = `const { port1: port, port2 } = new MessageChannel(); postMessage(port2, [port2]);`;

function connectedEcho() {
  const thread = spawn(PORT_ECHO);
  const { port1, port2 } = new MessageChannel();
  thread.postMessage(null, [port2]);
  return { thread, port: port1 };
}

describe('ports within a guest', () => {
  it('carry clones in order, as MessageEvents', async () => {
    const source = `const { port1, port2 } = new MessageChannel();
      const sent = { n: 1 }; const seen = [];
      port1.postMessage(sent); sent.n = 2; port1.postMessage(sent);
      new Promise((resolve) => { port2.onmessage = (event) => {
        if (seen.push([event.data.n, event instanceof MessageEvent]) === 2) resolve(seen);
      }; })`;
    assert.deepEqual(await evaluate(source), [[1, true], [2, true]]);
  });

  for (const [how, start] of [
    ['onmessage', 'port2.onmessage = listener'],
    ['a listener', 'port2.addEventListener("message", listener)'],
    ['start()', 'port2.addEventListener("message", listener); port2.start()'],
  ]) {
    it(`hold messages until started by ${how}`, async () => {
      const source = `const { port1, port2 } = new MessageChannel();
        port1.postMessage('held');
        new Promise((resolve) => setTimeout(() => { const listener = ({ data }) => resolve(data); ${start}; }, 10))`;
      assert.equal(await evaluate(source), 'held');
    });
  }

  it("give both ends 'close', after the messages", async () => {
    const thread = spawn(`const { port1, port2 } = new MessageChannel();
      port2.onmessage = ({ data }) => postMessage(data);
      port1.addEventListener('close', () => postMessage('near'));
      port2.addEventListener('close', () => postMessage('far'));
      port1.postMessage('last'); port1.close(); port1.postMessage('dropped');`);
    const seen = await messages(thread, 3);
    assert.deepEqual(seen.filter((event) => event !== 'near'), ['last', 'far']);
  });

  it('carry no stubs', async () => {
    const source = `const { port1 } = new MessageChannel();
      [env.fn, () => {}].map((value) => thrown(() => port1.postMessage(value)))`;
    const names = await spawn(THROWN, { env: { fn() {} } }).evaluate(source);
    assert.deepEqual(names, ['DataCloneError', 'DataCloneError']);
  });
});

describe('ports between a guest and the host', () => {
  it("take the host's port, with what it had queued", async () => {
    const { port1, port2 } = new MessageChannel();
    port1.postMessage('queued');
    spawn(PORT_ECHO).postMessage(null, [port2]);
    port1.postMessage('later');
    assert.deepEqual(await messages(port1, 2), ['queued', 'later']);
  });

  it('show the same port in data and in ports', async () => {
    const thread = spawn(`onmessage = ({ data, ports }) =>
      postMessage(data.port === ports[0] && data.port instanceof MessagePort)`);
    const { port2 } = new MessageChannel();
    thread.postMessage({ port: port2 }, [port2]);
    assert.equal(await nextMessage(thread), true);
  });

  it("give a guest's port to the host as one of Node's", async () => {
    const port = await nextMessage(spawn(`${MAKE_PORT} port.onmessage = ({ data }) => port.postMessage(data + 1)`));
    assert.ok(port instanceof MessagePort);
    port.postMessage(1);
    assert.equal(await nextMessage(port), 2);
  });

  it('carry buffers and further ports', async () => {
    const { port } = connectedEcho();
    const inner = new MessageChannel();
    const bytes = Uint8Array.of(3);
    port.postMessage({ bytes, port: inner.port2 }, [bytes.buffer, inner.port2]);
    const back = await nextMessage(port);
    assert.deepEqual(back.bytes, Uint8Array.of(3));
    inner.port1.postMessage('through');
    assert.equal(await nextMessage(back.port), 'through');
    inner.port1.close();
  });

  it("tell the guest of the host's close", async () => {
    const { thread, port } = connectedEcho();
    port.close();
    assert.equal(await nextMessage(thread), 'close');
  });

  it("tell the host of the guest's close, and of its exit", async () => {
    for (const end of [(thread) => thread.evaluate('port.close()'), (thread) => thread.terminate()]) {
      const { thread, port } = connectedEcho();
      port.postMessage('open');
      assert.equal(await nextMessage(port), 'open');
      port.on('message', () => {});
      await Promise.all([once(port, 'close'), end(thread)]);
    }
  });

  it("give a DataCloneError for each object of Node's", async () => {
    const thread = spawn('onmessage = ({ data: port }) => (port.onmessage = port.onmessageerror = ({ type, data }) => postMessage(`${type} ${data.name}`));');
    const { port1, port2 } = new MessageChannel();
    thread.postMessage(port2, [port2]);
    for (const value of [new Blob(['text']), new (require('node:net').BlockList)(), require('node:crypto').createSecretKey('key', 'utf8')]) {
      port1.postMessage({ nested: [value] });
      assert.equal(await nextMessage(thread), 'messageerror DataCloneError');
    }
  });

  it("get 'close' though nothing holds the loop once their guest has gone", async () => {
    const closes = await resultOfChild(async ({ GreenThread }) => {
      const { once } = require('node:events');
      let count = 0;
      for (; count < 20; count++) {
        const { port1, port2 } = new MessageChannel();
        const thread = new GreenThread('onmessage = ({ data }) => { data.start(); postMessage(0); };');
        thread.postMessage(port2, [port2]);
        thread.once('message', () => thread.close());
        await once(port1, 'close');
      }
      return count;
    });
    assert.equal(closes, 20);
  });

  it("give 'messageerror' for what a guest cannot receive, and go on", async () => {
    const { thread, port } = connectedEcho();
    port.postMessage(require('node:crypto').createSecretKey(Buffer.alloc(8)));
    port.postMessage('next');
    assert.deepEqual(await Promise.all([nextMessage(thread), nextMessage(port)]), ['messageerror', 'next']);
  });

  it('join a guest with a Worker', async () => {
    const { port } = connectedEcho();
    const worker = new Worker(
      `const { parentPort, workerData: port } = require('node:worker_threads');
      port.once('message', (value) => parentPort.postMessage(value)).postMessage('from the Worker');`,
      { eval: true, workerData: port, transferList: [port] },
    );
    assert.equal(await nextMessage(worker), 'from the Worker');
    await worker.terminate();
  });
});

describe('ports between guests', () => {
  it("join two guests by the host's channel", async () => {
    const { port } = connectedEcho();
    const asker = spawn(`onmessage = ({ ports: [port] }) => {
      port.onmessage = ({ data }) => postMessage(data); port.postMessage('ping');
    }`);
    asker.postMessage(null, [port]);
    assert.equal(await nextMessage(asker), 'ping');
  });

  it("work while the host's event loop is blocked, if a guest made them", async function () {
    skipOn(this, 'process');
    const flags = new Int32Array(new SharedArrayBuffer(8));
    const maker = spawn(
      `${MAKE_PORT}
      port.onmessage = ({ data }) => {
        if (data < 100) return port.postMessage(data + 1);
        Atomics.store(env.flags, 1, data); Atomics.notify(env.flags, 1);
      };
      const poll = setInterval(() => {
        if (Atomics.load(env.flags, 0)) { clearInterval(poll); port.postMessage(0); }
      }, 1);`,
      { env: { flags } },
    );
    const port = await nextMessage(maker);
    const echo = spawn(PORT_ECHO);
    echo.postMessage(null, [port]);
    await echo.evaluate('0');
    Atomics.store(flags, 0, 1);
    Atomics.wait(flags, 1, 0, 5000);
    assert.equal(Atomics.load(flags, 1), 100);
  });

  it('keep the order of messages across a move', async () => {
    const maker = spawn(`const { port1: port, port2 } = new MessageChannel();
      port.postMessage(1); postMessage(port2, [port2]); port.postMessage(2);`);
    const port = await nextMessage(maker);
    await maker.evaluate('port.postMessage(3)');
    const reader = spawn('onmessage = ({ ports }) => { ports[0].onmessage = ({ data }) => postMessage(data); }');
    const seen = messages(reader, 4);
    reader.postMessage(null, [port]);
    await maker.evaluate('port.postMessage(4)');
    assert.deepEqual(await seen, [1, 2, 3, 4]);
  });

  it('close when the other guest exits', async () => {
    const maker = spawn(MAKE_PORT);
    const port = await nextMessage(maker);
    const echo = spawn(PORT_ECHO);
    echo.postMessage(null, [port]);
    const event = nextMessage(echo);
    await maker.terminate();
    assert.equal(await event, 'close');
  });

  it('close when they were on the way to a guest that exits', async () => {
    const maker = spawn(`${MAKE_PORT} port.onmessage = () => {}; port.addEventListener('close', () => postMessage('close'))`);
    const port = await nextMessage(maker);
    const busy = spawn('for (;;);');
    busy.postMessage(null, [port]);
    const event = nextMessage(maker);
    await busy.terminate();
    assert.equal(await event, 'close');
  });
});

describe('BroadcastChannel', () => {
  const LISTEN = `globalThis.channel = new BroadcastChannel('news');
    channel.onmessage = ({ data }) => postMessage(data);`;

  async function listener(source = LISTEN) {
    const thread = spawn(source, { broadcastScopes: ['news', 'other'] });
    await thread.evaluate('0');
    return thread;
  }

  it('is refused outside broadcastScopes, which is empty by default', async () => {
    await assert.rejects(evaluate('new BroadcastChannel("news")'), coded('BROADCAST_SCOPE'));
    await assert.rejects((await listener()).evaluate('new BroadcastChannel("new")'), coded('BROADCAST_SCOPE'));
  });

  it("reaches every other channel of its name once, Node's included", async () => {
    const [sender, first, second] = [await listener(), await listener(), await listener()];
    const host = new BroadcastChannel('news');
    const heard = [];
    const hostHeard = new Promise((resolve) => {
      host.onmessage = ({ data }) => heard.push(data) === 2 && resolve();
    });
    try {
      const guestsHeard = Promise.all([messages(first, 3), messages(second, 3), nextMessage(sender)]);
      await sender.evaluate('channel.postMessage("a"); channel.postMessage("b")');
      await hostHeard;
      host.postMessage('c');
      assert.deepEqual(await guestsHeard, [['a', 'b', 'c'], ['a', 'b', 'c'], 'c']);
      assert.deepEqual(heard, ['a', 'b']);
    } finally {
      host.close();
    }
  });

  it('reaches a second channel in the same guest, but no other name and no closed channel', async () => {
    const thread = await listener(`${LISTEN}
      const [other, closed] = [new BroadcastChannel('other'), new BroadcastChannel('news')];
      other.onmessage = closed.onmessage = () => postMessage('wrong');
      closed.close();`);
    const seen = messages(thread, 2);
    thread.evaluate('const sender = new BroadcastChannel("news"); sender.postMessage(1); sender.postMessage(2)');
    assert.deepEqual(await seen, [1, 2]);
  });

  it('reaches a Worker', async () => {
    const thread = await listener();
    const worker = new Worker(
      `const channel = new BroadcastChannel('news');
      channel.onmessage = ({ data }) => channel.postMessage(data + ' and back');
      require('node:worker_threads').parentPort.postMessage('ready');`,
      { eval: true },
    );
    try {
      await nextMessage(worker);
      thread.evaluate('channel.postMessage("there")');
      assert.equal(await nextMessage(thread), 'there and back');
    } finally {
      await worker.terminate();
    }
  });

  it('has a name, and refuses to send once closed', async () => {
    const thread = await listener(LISTEN + THROWN);
    const source = 'channel.close(); [channel.name, thrown(() => channel.postMessage(1))]';
    assert.deepEqual(await thread.evaluate(source), ['news', 'InvalidStateError']);
  });
});
