'use strict';

const assert = require('node:assert/strict');
const { MessageChannel } = require('node:worker_threads');
const { nextMessage, outcome } = require('../support/events');
const { ECHO, THROWN } = require('../support/guest-source');
const { skipOn, spawn } = require('../support/spawn');

const MB = 2 ** 20;

describe('an ArrayBuffer', () => {
  it('is copied unless it is listed', async () => {
    const thread = spawn(ECHO);
    const bytes = Uint8Array.of(1, 2);
    thread.postMessage(bytes);
    assert.deepEqual(await nextMessage(thread), Uint8Array.of(1, 2));
    assert.equal(bytes.length, 2);
  });

  it("is the receiver's own copy when it is large, as a message, an argument and a result", async () => {
    const thread = spawn(`${ECHO}; function stamp(view, value) { return (globalThis.kept = view.fill(value)); }`);
    const view = new Uint16Array(new ArrayBuffer(MB), 2, 3).fill(1);
    const expected = structuredClone(view);
    thread.postMessage(view);
    const stamped = thread.call('stamp', [view, 7]);
    view.fill(2);
    const echoed = await nextMessage(thread);
    assert.deepEqual([echoed.byteOffset, echoed, echoed.buffer], [2, expected, expected.buffer]);
    assert.deepEqual(await stamped, Uint16Array.of(7, 7, 7));
    (await stamped).fill(3);
    assert.deepEqual([view[0], await thread.evaluate('kept[0]')], [2, 7]);
  });

  it('is cloned as it was when the serializer met it, and stays resizable', async () => {
    const thread = spawn('function first(view) { return [view[0], view.buffer.resizable]; }');
    const view = new Uint8Array(MB);
    assert.deepEqual(await thread.call('first', [view, { get late() { return view.fill(1).length; } }]), [0, false]);
    assert.deepEqual(await thread.call('first', [new Uint8Array(new ArrayBuffer(MB, { maxByteLength: 2 * MB }))]), [0, true]);
  });

  for (const [form, wrap] of [
    ['an array', (list) => list],
    ['{ transfer }', (transfer) => ({ transfer })],
  ]) {
    it(`is detached by ${form}, in both directions`, async () => {
      const thread = spawn(`onmessage = ({ data }) => {
        globalThis.view = data.fill(7); postMessage(data, (${wrap})([data.buffer]));
      }`);
      const view = new Uint8Array(new ArrayBuffer(4), 1, 2);
      thread.postMessage(view, wrap([view.buffer]));
      assert.equal(view.buffer.byteLength, 0);
      const back = await nextMessage(thread);
      assert.deepEqual([back.byteOffset, ...new Uint8Array(back.buffer)], [1, 0, 7, 7, 0]);
      assert.equal(await thread.evaluate('view.buffer.byteLength'), 0);
    });
  }

  it('outlives the guest that made it', async () => {
    const thread = spawn('const bytes = new Uint8Array(2 ** 20).fill(9); postMessage(bytes, [bytes.buffer])');
    const bytes = await nextMessage(thread);
    await thread.terminate();
    assert.ok(bytes.length === MB && bytes.every((byte) => byte === 9));
  });

  it('stops counting against the guest that gave it away', async () => {
    const thread = spawn('', { resourceLimits: { maxMemoryMb: 32 } });
    const held = [];
    thread.on('message', (buffer) => held.push(buffer));
    for (let round = 0; round < 8; round++) {
      await thread.evaluate(`{ const buffer = new ArrayBuffer(${16 * MB}); postMessage(buffer, [buffer]); }`);
    }
    assert.deepEqual(held.map((buffer) => buffer.byteLength), Array(8).fill(16 * MB));
  });

  it('counts against the guest that holds it', async () => {
    const thread = spawn('onmessage = ({ data }) => { globalThis.held = data; }', {
      resourceLimits: { maxMemoryMb: 32 },
    });
    const buffer = new ArrayBuffer(16 * MB);
    thread.postMessage(buffer, [buffer]);
    const allocate = `new ArrayBuffer(${16 * MB}).byteLength`;
    await assert.rejects(thread.evaluate(allocate), RangeError);
    await thread.evaluate('held = null');
    assert.equal(await thread.evaluate(allocate), 16 * MB);
  });

  it('is an uncaught RangeError in a guest with no room for it', async () => {
    const thread = spawn('onmessage = () => postMessage("received")', { resourceLimits: { maxMemoryMb: 32 } });
    const buffer = new ArrayBuffer(40 * MB);
    thread.postMessage(buffer, [buffer]);
    const { messages, errors, code } = await outcome(thread);
    assert.deepEqual([messages, errors[0].name, code], [[], 'RangeError', 1]);
  });
});

describe('a SharedArrayBuffer', () => {
  it('is shared by the host and several guests', async function () {
    skipOn(this, 'process');
    const counter = new Int32Array(new SharedArrayBuffer(4));
    const count = 'for (let i = 0; i < 1e4; i++) Atomics.add(env.counter, 0, 1)';
    await Promise.all([1, 2, 3].map(() => spawn('', { env: { counter } }).evaluate(count)));
    assert.equal(counter[0], 30_000);
  });

  it('can come from a guest', async function () {
    skipOn(this, 'process');
    const thread = spawn('const shared = new Int32Array(new SharedArrayBuffer(4)); postMessage(shared)');
    (await nextMessage(thread))[0] = 5;
    assert.equal(await thread.evaluate('shared[0]'), 5);
  });
});

describe('a bad transfer list', () => {
  // Each case runs on both sides. `good` is listed first, and must stay attached.
  const cases = {
    'a duplicate': (send, good) => send(0, [good, good]),
    'a detached buffer': (send, good) => {
      const gone = new ArrayBuffer(1);
      send(0, [gone]);
      send(0, [good, gone]);
    },
    'a shared buffer': (send, good) => send(0, [good, new SharedArrayBuffer(1)]),
    'a view': (send, good) => send(0, [good, new Uint8Array(1)]),
    'a plain object': (send, good) => send(0, [good, {}]),
    "a Wasm memory's buffer": (send, good) => send(0, [good, new WebAssembly.Memory({ initial: 1 }).buffer]),
    'a duplicate port': (send, good, port) => send(0, [good, port, port]),
    'a port in the value but not in the list': (send, good, port) => send({ port }, [good]),
    'an uncloneable value': (send, good, port) => send([good, Symbol()], [good, port]),
  };

  for (const [title, attempt] of Object.entries(cases)) {
    it(`with ${title} detaches nothing on the host`, async () => {
      const thread = spawn();
      const good = new ArrayBuffer(8);
      const { port1, port2 } = new MessageChannel();
      assert.throws(() => attempt((...args) => thread.postMessage(...args), good, port1), { name: 'DataCloneError' });
      assert.equal(good.byteLength, 8);
      port1.postMessage('still mine');
      assert.equal(await nextMessage(port2), 'still mine');
      port1.close();
    });

    it(`with ${title} detaches nothing in a guest`, async () => {
      const seen = await spawn(THROWN).evaluate(`const good = new ArrayBuffer(8);
        const { port1, port2 } = new MessageChannel();
        const name = thrown(() => (${attempt})(postMessage, good, port1));
        port1.postMessage('still mine');
        new Promise((resolve) => { port2.onmessage = ({ data }) => resolve([name, good.byteLength, data]); })`);
      assert.deepEqual(seen, ['DataCloneError', 8, 'still mine']);
    });
  }

  it('includes the sending port itself', async () => {
    const source = 'const { port1 } = new MessageChannel(); thrown(() => port1.postMessage(0, [port1]))';
    assert.equal(await spawn(THROWN).evaluate(source), 'DataCloneError');
  });

  it('includes a buffer that a getter detaches during the send', async () => {
    const source = `const [good, gone] = [new ArrayBuffer(8), new ArrayBuffer(8)];
      const value = { get trap() { postMessage(0, [gone]); } };
      [thrown(() => postMessage(value, [good, gone])), good.byteLength]`;
    assert.deepEqual(await spawn(THROWN).evaluate(source), ['DataCloneError', 8]);
  });
});
