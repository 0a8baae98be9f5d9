'use strict';

const assert = require('node:assert/strict');
const { EventEmitter } = require('node:events');
const { coded, messages, nextMessage, outcome, rejection } = require('../support/events');
const { ECHO, THROWN } = require('../support/guest-source');
const { skipOn, evaluate, spawn } = require('../support/spawn');

describe('messages', () => {
  it('come as events of an EventEmitter', async () => {
    const thread = spawn('postMessage("hello")');
    assert.ok(thread instanceof EventEmitter);
    assert.equal(await nextMessage(thread), 'hello');
  });

  it('are structured clones, taken when they are sent', async () => {
    const make = () => {
      const value = { map: new Map([[1n, new Set([/a/gi])]]), at: new Date(5), zero: -0 };
      value.self = value;
      return value;
    };
    const thread = spawn(ECHO);
    const sent = make();
    thread.postMessage(sent);
    sent.zero = 1;
    const received = await nextMessage(thread);
    assert.deepEqual(received, make());
    assert.equal(received.self, received);
  });

  it('carry a Buffer as a Uint8Array', async () => {
    const thread = spawn(ECHO);
    thread.postMessage(Buffer.from('abc'));
    assert.deepEqual(await nextMessage(thread), new Uint8Array([97, 98, 99]));
  });

  it('carry a DOMException at any depth', async () => {
    const thread = spawn(ECHO);
    thread.postMessage({ list: [new DOMException('gone', 'NotFoundError')] });
    const [error] = (await nextMessage(thread)).list;
    assert.ok(error instanceof DOMException);
    assert.deepEqual([error.name, error.message], ['NotFoundError', 'gone']);
  });

  it('keep their order', async () => {
    const thread = spawn(ECHO);
    const sent = Array.from({ length: 5000 }, (_, index) => index);
    for (const value of sent) thread.postMessage(value);
    assert.deepEqual(await messages(thread, sent.length), sent);
  });

  it('throw a DataCloneError on either side for what cannot be cloned', async () => {
    const thread = spawn(THROWN);
    for (const value of [() => {}, Symbol('s'), { inner: new WeakMap() }, Promise.resolve()]) {
      assert.throws(() => thread.postMessage(value), { name: 'DataCloneError' });
    }
    const names = await thread.evaluate(
      '[() => {}, Symbol(), new WeakMap()].map((value) => thrown(() => postMessage(value)))',
    );
    assert.deepEqual(names, Array(3).fill('DataCloneError'));
  });

  it('pass on what a getter throws', () => {
    const value = {
      get broken() {
        throw new SyntaxError('from the getter');
      },
    };
    assert.throws(() => spawn().postMessage(value), SyntaxError);
  });

  it('can be sent from a getter of a message being sent', async () => {
    const thread = spawn('postMessage({ get outer() { postMessage("inner"); return 1; } })');
    assert.deepEqual(await messages(thread, 2), ['inner', { outer: 1 }]);
  });

  it('reach onmessage as { data, ports }', async () => {
    const thread = spawn('onmessage = (event) => postMessage([event.data, event.ports])');
    thread.postMessage(7);
    assert.deepEqual(await nextMessage(thread), [7, []]);
  });

  it('go to the onmessage of the moment, and are dropped when there is none', async () => {
    const thread = spawn();
    thread.postMessage('dropped');
    thread.evaluate(`onmessage = ({ data }) => {
      postMessage('first ' + data);
      onmessage = ({ data }) => postMessage('second ' + data);
    }; 0`);
    thread.postMessage('a');
    thread.postMessage('b');
    assert.deepEqual(await messages(thread, 2), ['first a', 'second b']);
  });

  it('are ignored after the exit', async () => {
    const thread = spawn(ECHO);
    await thread.terminate();
    assert.equal(thread.postMessage('late'), undefined);
  });

  it('wait for a handler that a script sets at its end', async () => {
    const thread = spawn(`for (let i = 0; i < 1e6; i++); ${ECHO}`);
    thread.postMessage('early');
    assert.equal(await nextMessage(thread), 'early');
  });
});

describe('the order of events', () => {
  it('is the order in which the guest made them', async () => {
    const seen = [];
    const thread = spawn('', { console: { log: (text) => seen.push(text) } });
    thread.on('message', (text) => seen.push(text));
    thread.on('error', (error) => seen.push(error.message));
    thread.evaluate('postMessage("1"); console.log("2"); "3"').then((text) => seen.push(text));
    thread.evaluate(`setTimeout(() => { console.log('4'); postMessage('5'); throw Error('6'); })`);
    await outcome(thread);
    assert.deepEqual(seen, ['1', '2', '3', '4', '5', '6']);
  });

  it("lets the host's microtasks run between any two", async () => {
    const seen = [];
    const thread = spawn('postMessage(1); postMessage(2); throw 3');
    const record = async (value) => {
      seen.push(value);
      for (let hop = 0; hop < 5; hop++) await null;
      seen.push('microtask');
    };
    thread.on('message', record).on('error', record);
    thread.on('exit', () => seen.push('exit'));
    await outcome(thread);
    assert.deepEqual(seen, [1, 'microtask', 2, 'microtask', 3, 'microtask', 'exit']);
  });

  it('loses nothing that was sent before a stop', async function () {
    skipOn(this, 'process');
    const sent = new Int32Array(new SharedArrayBuffer(4));
    const thread = spawn(
      `for (let i = 0; i < 100; i++) postMessage(i);
      Atomics.store(env.sent, 0, 1); Atomics.notify(env.sent, 0);
      for (;;);`,
      { env: { sent } },
    );
    const ended = outcome(thread);
    Atomics.wait(sent, 0, 0, 5000);
    thread.terminate();
    assert.equal((await ended).messages.length, 100);
  });
});

describe('evaluate()', () => {
  it('gives a clone of the completion value', async () => {
    assert.deepEqual(await evaluate('if (true) { new Map([[1, [2]]]) }'), new Map([[1, [2]]]));
  });

  it('awaits a promise', async () => {
    assert.equal(await evaluate('new Promise((resolve) => setTimeout(resolve, 1, 42))'), 42);
  });

  it("shares the script's global scope", async () => {
    const thread = spawn('let count = 1; var other = 2;');
    await thread.evaluate('const third = ++count + other');
    assert.equal(await thread.evaluate('third'), 4);
  });

  for (const [what, source, expected] of [
    ['a throw', 'throw new RangeError("no")', { name: 'RangeError', message: 'no' }],
    ['a rejection', 'Promise.reject(new TypeError("no"))', { name: 'TypeError', message: 'no' }],
    ['a syntax error', 'let let', { name: 'SyntaxError' }],
    ['a symbol as the result', 'Symbol()', { name: 'DataCloneError' }],
    ['a function as the result', '() => {}', { name: 'DataCloneError' }],
    ['a stack overflow', '(function dive() { dive(); })()', { name: 'RangeError' }],
  ]) {
    it(`rejects for ${what}, and the guest lives`, async () => {
      const thread = spawn();
      await assert.rejects(thread.evaluate(source), expected);
      assert.equal(await thread.evaluate('1 + 1'), 2);
    });
  }

  it('names the given file in stacks', async () => {
    const error = await rejection(spawn().evaluate('\nthrow Error()', { filename: 'probe.js' }));
    assert.match(error.stack, /probe\.js:2/);
  });

  it('settles each evaluation when it is ready', async () => {
    const thread = spawn();
    const slow = thread.evaluate('new Promise((resolve) => { globalThis.finish = resolve; })');
    assert.equal(await thread.evaluate('"quick"'), 'quick');
    thread.evaluate('finish("slow")');
    assert.equal(await slow, 'slow');
  });

  it('rejects at the exit, and after it', async () => {
    const thread = spawn();
    const pending = assert.rejects(thread.evaluate('new Promise(() => {})'), coded('EXITED'));
    await thread.terminate();
    await pending;
    await assert.rejects(thread.evaluate('1'), coded('EXITED'));
  });
});

describe('a message that is being read', () => {
  it('leaves its room in the queue to the next', async () => {
    const thread = spawn('onmessage = () => { postMessage(0); for (;;); }', { resourceLimits: { maxQueuedMb: 1 } });
    const text = 'x'.repeat(700_000);
    thread.postMessage(text);
    await nextMessage(thread);
    thread.postMessage(text);
    assert.throws(() => thread.postMessage(text), { code: 'ERR_GREEN_THREAD_QUEUE_FULL' });
    await thread.terminate();
  });
});
