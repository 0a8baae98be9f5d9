'use strict';

const assert = require('node:assert/strict');
const { GreenThread } = require('../..');
const { agreesWithNode, inGuest } = require('../support/differential');

const NAMES = ['self', 'URL', 'URLSearchParams', 'TextEncoder', 'TextDecoder', 'atob', 'btoa', 'performance', 'crypto', 'CryptoKey', 'Blob', 'File', 'FormData', 'Headers', 'Request', 'Response', 'ReadableStream', 'WritableStream', 'TransformStream'];

describe('web globals', () => {
  it('are there, unlisted and replaceable, and fetch is not', async () => {
    const found = await inGuest((names) => {
      const missing = names.filter((name) => !globalThis[name]);
      const isSelf = globalThis.self === globalThis;
      globalThis.TextDecoderStream = 'mine';
      return [missing, isSelf, Object.keys(globalThis), typeof fetch, TextDecoderStream];
    }, NAMES);
    assert.deepEqual(found, [[], true, ['onmessage'], 'undefined', 'mine']);
  });

  it('give way to a script that declares their names', async () => {
    const names = ['navigator', 'setImmediate', 'URLPattern', 'CustomEvent', 'reportError', 'addEventListener', 'onerror', 'Performance'];
    for (const declare of [(name) => `const ${name} = () => 1`, (name) => `var ${name} = () => 1`, (name) => `function ${name}() { return 1; }`, (name) => `class ${name} {}`]) {
      const thread = new GreenThread(names.map(declare).join(';'));
      assert.deepEqual(await thread.evaluate(`[${names}].filter((value) => !/^(class \\w+ {}|.* 1(; })?)$/.test(value)).length`), 0);
      await thread.terminate();
    }
  });

  it('tell nothing of the host through navigator', async () => {
    const found = await inGuest(() => ['userAgent', 'platform', 'hardwareConcurrency', 'languages'].map((name) => navigator[name]));
    assert.deepEqual(found, ['green-threads', '', 1, ['en-US']]);
  });

  it('fire events as Node does', () =>
    agreesWithNode(300, async ({ int, pick, list, note }) => {
      const target = new EventTarget();
      const seen = [];
      const actions = [(event) => event.preventDefault(), (event) => event.stopImmediatePropagation(), () => {}];
      list(4, (_, i) => {
        const act = pick(...actions);
        return target.addEventListener(pick('a', 'b'), (event) => void (seen.push(i, event.type, event.detail), act(event)), { once: !int(3) });
      });
      for (let i = 0; i < 3; i++) {
        const event = new CustomEvent(pick('a', 'b'), pick(undefined, { cancelable: true, detail: 0 }));
        if (int(3) === 0) event.initEvent('a', false, true);
        await note('dispatch', () => [target.dispatchEvent(event), event.returnValue, event.cancelable, seen]);
      }
    }));

  it('mark, measure and observe as Node does', () =>
    agreesWithNode(200, async ({ int, pick, note }) => {
      const shown = (entry) => [String(entry), entry.toJSON()];
      const some = (...choices) => (int(2) ? undefined : pick(...choices));
      performance.clearMarks();
      performance.clearMeasures();
      performance.mark('z', { startTime: 50 });
      const observer = new PerformanceObserver(() => {});
      observer.observe({ entryTypes: pick(['mark'], ['measure'], ['mark', 'measure']) });
      for (let i = 0; i < 4; i++) {
        const mark = [pick('a', 'b'), { startTime: pick(-1, 0, 5, 20), detail: some({ a: 1 }, null) }];
        await note('mark', () => shown(performance.mark(...mark)));
        const options = { start: some(1, 'a', -1), end: pick(30, 'b', 'z'), duration: some(3) };
        const measure = pick([options], [options], [options, 'z'], ['a', 'z'], [undefined, 'b']);
        await note(JSON.stringify(measure), () => shown(performance.measure(`m${i}`, ...measure)));
      }
      await note('observed', () => observer.takeRecords().map(shown));
      observer.disconnect();
      await note('kept', () => [performance.getEntriesByType('measure').map(shown), performance.getEntriesByName('a').map(shown)]);
    }));

  it('call a PerformanceObserver once for a batch', async () => {
    const batches = await inGuest(async () => {
      const seen = [];
      performance.mark('early');
      new PerformanceObserver((entries) => seen.push(entries.getEntries().map(({ name }) => name).join())).observe({ type: 'mark', buffered: true });
      for (const name of 'abc') performance.measure(performance.mark(name).name);
      await new Promise(setImmediate);
      return seen;
    });
    assert.deepEqual(batches, ['early,a,b,c']);
  });

  it('pipe every chunk, and never from inside enqueue()', () =>
    agreesWithNode(100, async ({ int, pick, note }) => {
      const written = [];
      let source;
      let isInside = false;
      const stream = new ReadableStream({ start: (controller) => void (source = controller) }, { highWaterMark: int(2) });
      const done = stream.pipeTo(new WritableStream({ write: (chunk) => void written.push([chunk, isInside]) }, { highWaterMark: 1 + int(3) }));
      for (const chunk of await Array.fromAsync?.(ReadableStream.from('abcd')) ?? 'abcd') {
        if (int(2)) await pick(() => new Promise(setImmediate), () => 0)();
        isInside = typeof process !== 'object';
        source.enqueue(chunk);
        isInside = false;
      }
      source.close();
      await note('written', () => done.then(() => written));
    }));

  it('refuse to be cloned, rather than arrive empty', async () => {
    const names = await inGuest(() =>
      [new URL('a:b'), new Headers(), new URLSearchParams(), new FormData(), new Response(''), new ReadableStream()].map((value) => {
        try {
          return structuredClone({ value });
        } catch (error) {
          return error.name;
        }
      }),
    );
    assert.deepEqual(names, Array(6).fill('DataCloneError'));
  });

  it('can be subclassed', async () => {
    const found = await inGuest(() => {
      class Teapot extends Response {
        kind = 'pot';
      }
      const teapot = new Teapot('', { status: 418 });
      return [teapot instanceof Teapot, teapot.kind, teapot.status, Object.getPrototypeOf(Response.prototype) === Object.prototype];
    });
    assert.deepEqual(found, [true, 'pot', 418, true]);
  });

  it('run immediates in order, each with its microtasks', () =>
    agreesWithNode(50, async ({ int, note }) => {
      await note('order', () => new Promise((resolve) => {
        const order = [];
        const ids = [];
        let open = 0;
        const add = (depth) => {
          const id = setImmediate((name) => {
            order.push(name);
            queueMicrotask(() => order.push(-name));
            for (let i = depth && int(3); i > 0; i--) add(depth - 1);
            if (--open === 0) resolve(order);
          }, ids.length + 1);
          ids.push(id);
          if (open > 0 && int(4) === 0) clearImmediate(id);
          else open++;
        };
        for (let i = 0; i < 3; i++) add(3);
      }));
    }));

  it('measure time between marks', async () => {
    const [slept, measured, names] = await inGuest(async () => {
      const start = performance.mark('start').startTime;
      await new Promise((resolve) => setTimeout(resolve, 20));
      const end = performance.mark('end').startTime;
      const { duration } = performance.measure('nap', 'start', 'end');
      performance.clearMarks('start');
      return [end - start, duration, performance.getEntries().map(({ name }) => name)];
    });
    assert.ok(slept >= 19);
    assert.equal(measured, slept);
    assert.deepEqual(names, ['nap', 'end']);
  });

  it('load again after their loading was cut off', async () => {
    const use = `new Response(new Blob([new URL('a:b')]).stream()).text()`;
    let cutOff = 0;
    for (let budget = 0.05; budget < 8; budget *= 1.3) {
      const thread = new GreenThread('');
      await thread.evaluate(`${use}; for (;;);`, { maxCpuTimeMs: budget }).catch(({ code }) => {
        cutOff += code === 'ERR_GREEN_THREAD_CPU_LIMIT' ? 1 : 0;
      });
      assert.equal(await thread.evaluate(use), 'a:b');
      await thread.terminate();
    }
    assert.equal(cutOff, 20);
  });

  for (const [work, source] of Object.entries({
    PBKDF2: `crypto.subtle.importKey('raw', new Uint8Array(8), 'PBKDF2', false, ['deriveBits']).then((key) =>
      crypto.subtle.deriveBits({ name: 'PBKDF2', hash: 'SHA-512', salt: new Uint8Array(8), iterations: 4e9 }, key, 512))`,
    'RSA key generation': `for (;;) crypto.subtle.generateKey(
      { name: 'RSA-PSS', hash: 'SHA-256', modulusLength: 8192, publicExponent: Uint8Array.of(1, 0, 1) }, false, ['sign'])`,
  })) {
    it(`stop ${work} at the CPU limit, and the guest lives`, async () => {
      const thread = new GreenThread('');
      await assert.rejects(thread.evaluate(source, { maxCpuTimeMs: 100 }), { code: 'ERR_GREEN_THREAD_CPU_LIMIT' });
      assert.equal(await thread.evaluate(`crypto.subtle.digest('SHA-1', new Uint8Array(1)).then((hash) => hash.byteLength)`), 20);
      await thread.terminate();
    });
  }
});
