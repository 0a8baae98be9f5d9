'use strict';

const assert = require('node:assert/strict');
const { runChild } = require('../support/child');
const { messages, nextMessage, outcome } = require('../support/events');
const { evaluate, spawn } = require('../support/spawn');

describe("a guest's globals", () => {
  it('include the documented functions and classes', async () => {
    const names = `postMessage close queueMicrotask setTimeout setInterval clearTimeout clearInterval
      EventTarget Event MessageEvent AbortController AbortSignal DOMException MessageChannel
      MessagePort BroadcastChannel RpcTarget`.split(/\s+/);
    const source = 'env.names.filter((name) => typeof globalThis[name] !== "function")';
    assert.deepEqual(await evaluate(source, { env: { names } }), []);
  });

  it("include none of Node's, nor env unless it was given", async () => {
    const source = `['require', 'process', 'Buffer', 'module', 'fetch', 'env']
      .filter((name) => name in globalThis)`;
    assert.deepEqual(await evaluate(source), []);
  });

  it('are not enumerable, but for onmessage, which starts as null', async () => {
    const source = 'void [EventTarget, MessageChannel, console]; Object.entries(globalThis)';
    assert.deepEqual(await evaluate(source, { env: {} }), [['onmessage', null]]);
  });

  it('can be replaced, deleted and shadowed before their first use', async () => {
    const source = `Event = 1; delete globalThis.MessagePort; let AbortController = 3;
      [Event, typeof MessagePort, AbortController]`;
    assert.deepEqual(await evaluate(source), [1, 'undefined', 3]);
  });

  it('lead to no other realm', async () => {
    const source = `[postMessage, setTimeout, console.log, env.call, EventTarget]
      .map((fn) => fn.constructor.constructor('return globalThis')() === globalThis)`;
    assert.deepEqual(await evaluate(source, { env: { call() {} } }), Array(5).fill(true));
  });

  it('run WebAssembly, also compiled in the background', async () => {
    // (func (export "f") (result i32) i32.const 42)
    const hex = '0061736d010000000105016000017f03020100070501016600000a06010400412a0b';
    const env = { bytes: Uint8Array.from(Buffer.from(hex, 'hex')) };
    const source = 'WebAssembly.instantiate(env.bytes).then(({ instance }) => instance.exports.f())';
    assert.equal(await evaluate(source, { env }), 42);
  });

  it('refuse Atomics.wait', async () => {
    const source = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1)';
    await assert.rejects(evaluate(source), TypeError);
  });

  it('give each guest its own Math.random sequence', async () => {
    const draws = await Promise.all(Array.from({ length: 8 }, () => evaluate('Math.random()')));
    assert.equal(new Set(draws).size, 8);
  });
});

describe("a guest's timers", () => {
  it('run by deadline, after microtasks', async () => {
    const thread = spawn(`
      setTimeout(() => { postMessage('a'); queueMicrotask(() => postMessage('a2')); }, 1);
      setTimeout(() => postMessage('b'), 1);
      setTimeout(() => postMessage('c'), 30);
      queueMicrotask(() => postMessage('microtask'));`);
    assert.deepEqual(await messages(thread, 5), ['microtask', 'a', 'a2', 'b', 'c']);
  });

  it('do not fire early', async () => {
    const source = `const start = Date.now();
      new Promise((resolve) => setTimeout(() => resolve(Date.now() - start), 40))`;
    assert.ok((await evaluate(source)) >= 39);
  });

  it('have distinct numeric ids, which either function clears', async () => {
    const thread = spawn(`
      const ids = [setTimeout(postMessage, 1, 'timeout'), setInterval(postMessage, 1, 'interval')];
      clearInterval(ids[0]); clearTimeout(ids[1]);
      for (const junk of [undefined, null, -1, 1e9, {}]) clearTimeout(junk);
      setTimeout(postMessage, 20, ids);`);
    const ids = await nextMessage(thread);
    assert.ok(ids.every((id) => Number.isInteger(id) && id > 0));
    assert.notEqual(ids[0], ids[1]);
  });

  it('can be cleared when already due', async () => {
    const thread = spawn(`setTimeout(() => clearTimeout(second), 1);
      const second = setTimeout(postMessage, 1, 'cleared');
      setTimeout(postMessage, 2, 'last');
      for (const end = Date.now() + 10; Date.now() < end; );`);
    assert.equal(await nextMessage(thread), 'last');
  });

  it('pass extra arguments', async () => {
    const thread = spawn('setTimeout((...args) => postMessage(args), 0, 1, "two")');
    assert.deepEqual(await nextMessage(thread), [1, 'two']);
  });

  it('repeat until cleared', async () => {
    const thread = spawn(`let ticks = 0;
      const id = setInterval(() => { postMessage(++ticks); if (ticks === 3) clearInterval(id); }, 1);`);
    thread.close();
    assert.deepEqual(await outcome(thread), { messages: [1, 2, 3], errors: [], code: 0 });
  });

  it('merge missed ticks', async () => {
    const source = `let ticks = 0;
      setInterval(() => ticks++, 10);
      for (const end = Date.now() + 200; Date.now() < end; );
      new Promise((resolve) => setTimeout(() => resolve(ticks), 1))`;
    const ticks = await evaluate(source);
    assert.ok(ticks >= 1 && ticks <= 2, `${ticks} ticks`);
  });

  it('take a missing, negative or NaN delay as the shortest', async () => {
    const thread = spawn('for (const ms of [undefined, -5, NaN, "1"]) setTimeout(postMessage, ms, 1)');
    assert.deepEqual(await messages(thread, 4), [1, 1, 1, 1]);
  });

  it('refuse a callback that is not a function', async () => {
    const source = `[setTimeout, setInterval, queueMicrotask].map((schedule) => {
      try { schedule('code'); } catch (error) { return error instanceof TypeError; }
    })`;
    assert.deepEqual(await evaluate(source), [true, true, true]);
  });
});

describe("a guest's console", () => {
  it("is forwarded to the host's", async () => {
    const result = await runChild(({ GreenThread }) => {
      new GreenThread(`console.log('%s=%d', 'a', 1, { b: [2] }); console.info('info');
        console.debug('debug'); console.warn('warn'); console.error('error'); close();`);
    });
    assert.deepEqual(result, {
      code: 0,
      signal: null,
      stdout: 'a=1 { b: [ 2 ] }\ninfo\ndebug\n',
      stderr: 'warn\nerror\n',
    });
  });

  it('sends uncloneable arguments as text, and the others as values', async () => {
    const lines = [];
    await evaluate('console.log(new Set([1]), Symbol("tag"), function named() {}, { f() {} })', {
      console: { log: (...args) => lines.push(args) },
    });
    const [[set, symbol, fn, holder]] = lines;
    assert.deepEqual(set, new Set([1]));
    assert.equal(symbol, 'Symbol(tag)');
    assert.match(fn, /named/);
    assert.equal(typeof holder, 'string');
  });

  it('does not throw for a value that resists both', async () => {
    const source = `const { proxy, revoke } = Proxy.revocable({}, {}); revoke();
      console.log(proxy, { __proto__: null, f() {} }); 'logged'`;
    assert.equal(await evaluate(source, { console: { log() {} } }), 'logged');
  });
});

describe("a guest's events", () => {
  // Each program runs here too, so the expected value is Node's own.
  const programs = {
    'listeners run in order, once each': () => {
      const seen = [];
      const target = new EventTarget();
      const repeated = () => seen.push('repeated');
      target.addEventListener('x', repeated);
      target.addEventListener('x', repeated);
      target.addEventListener('x', () => seen.push('once'), { once: true });
      target.addEventListener('x', { handleEvent: (event) => seen.push(event.target === target) });
      target.dispatchEvent(new Event('x'));
      target.removeEventListener('x', repeated);
      target.dispatchEvent(new Event('x'));
      return seen;
    },
    'events can be cancelled and stopped': () => {
      const target = new EventTarget();
      let reached = false;
      target.addEventListener('x', (event) => {
        event.preventDefault();
        event.stopImmediatePropagation();
      });
      target.addEventListener('x', () => (reached = true));
      const results = [true, false].map((cancelable) => target.dispatchEvent(new Event('x', { cancelable })));
      return [results, reached];
    },
    'a signal removes a listener': () => {
      const controller = new AbortController();
      const target = new EventTarget();
      let calls = 0;
      target.addEventListener('x', () => calls++, { signal: controller.signal });
      target.dispatchEvent(new Event('x'));
      controller.abort();
      target.dispatchEvent(new Event('x'));
      return calls;
    },
    'a MessageEvent holds its data': () => {
      const event = new MessageEvent('message', { data: { a: 1 } });
      return [event instanceof Event, event.type, event.data, [...event.ports]];
    },
    'a controller aborts once': () => {
      const controller = new AbortController();
      const { signal } = controller;
      const seen = [signal.aborted];
      signal.onabort = (event) => seen.push(event.type);
      controller.abort();
      controller.abort('again');
      try {
        signal.throwIfAborted();
      } catch (error) {
        seen.push(error.name, error instanceof DOMException, error === signal.reason);
      }
      return seen;
    },
    'AbortSignal.abort and any': () => {
      const controller = new AbortController();
      const either = AbortSignal.any([new AbortController().signal, controller.signal]);
      const before = either.aborted;
      controller.abort('why');
      return [before, either.reason, AbortSignal.any([AbortSignal.abort(4)]).reason];
    },
    'a DOMException has a name and a legacy code': () => {
      const error = new DOMException('text', 'DataCloneError');
      return [error instanceof Error, `${error}`, error.code, new DOMException().name, DOMException.ABORT_ERR];
    },
  };
  for (const [title, program] of Object.entries(programs)) {
    it(`agree with Node's: ${title}`, async () => {
      assert.deepEqual(await evaluate(`(${program})()`), program());
    });
  }

  it('include AbortSignal.timeout', async () => {
    const source = `const signal = AbortSignal.timeout(5);
      new Promise((resolve) => { signal.onabort = () => resolve(signal.reason.name); })`;
    assert.equal(await evaluate(source), 'TimeoutError');
  });

  it('have no public constructor for signals and ports', async () => {
    const source = `[AbortSignal, MessagePort].map((Class) => {
      try { new Class(); } catch (error) { return error instanceof TypeError; }
    })`;
    assert.deepEqual(await evaluate(source), [true, true]);
  });

  it("treat a listener's throw as uncaught", async () => {
    const thread = spawn(`const target = new EventTarget();
      target.addEventListener('x', () => { throw 9; });
      try { target.dispatchEvent(new Event('x')); } catch { postMessage('caught'); }`);
    assert.deepEqual(await outcome(thread), { messages: [], errors: [9], code: 1 });
  });
});
