'use strict';
// The package under loaders other than a plain require(). runners.js has the real test runners.
const assert = require('node:assert/strict');
const { resultOfChild, root, runChild } = require('../support/child');
const { runInContext } = require('../support/load-in-context');
const { copyOfPackage } = require('../support/package-copy');

describe('loading', function () {
  this.timeout(60_000);

  for (const lendsBytes of [true, false]) {
    describe(`in a context with ${lendsBytes ? "the main context's" : 'its own'} Uint8Array`, () => {
      const check = (main) => runInContext(main, { lendsBytes });

      it("gives values and errors of that context's classes, by every road", () => check(async ({ Channel, GreenThread }, require) => {
        const { deepStrictEqual, ok } = require('node:assert');
        const make = () => ({
          list: [1, { a: 2 }], map: new Map([[1, new Set([new Uint8Array(2)])]]), date: new Date(0), pattern: /a/,
          buffer: new ArrayBuffer(2), floats: new Float64Array(1), error: new RangeError('no', { cause: new Uint8Array(1) }),
        });
        let argument;
        const source = `var make = ${make}; onmessage = () => postMessage(make()); var put = (channel) => channel.put(make())`;
        const guest = new GreenThread(source, { env: { take: (value) => void (argument = value) } });
        try {
          const channel = new Channel(1);
          await guest.call('put', [channel]);
          await guest.evaluate('env.take(make())');
          guest.postMessage(0);
          const [message] = await require('node:events').once(guest, 'message');
          const values = [message, argument, await guest.call('make'), (await channel.take()).value];
          for (let i = 0; i < 20; i++) values.push(guest.callSync('make'));
          for (const value of values) deepStrictEqual(value, make());
          ok(await guest.evaluate('throw new TypeError()').catch((error) => error instanceof TypeError));
          ok(await guest.evaluate('for (;;);', { timeoutMs: 1 }).catch((error) => error instanceof Error));
        } finally {
          await guest.close();
        }
      }));

      it("takes the main context's promises and bytes", () => check(async ({ GreenThread }, require) => {
        const { strictEqual } = require('node:assert');
        const outer = (source) => require('node:vm').runInThisContext(source);
        const load = () => outer('Promise.resolve({ source: new TextEncoder().encode("export default 42").buffer })');
        const source = 'import answer from "a:b"; export default { fetch: async (request) => new Response(await request.text() + answer) }';
        const guest = new GreenThread(source, { type: 'module', resolve: (url) => url, load });
        try {
          const response = await guest.fetch(new Request('http://localhost/', { method: 'POST', body: 'is ' }));
          strictEqual(await response.text(), 'is 42');
        } finally {
          await guest.close();
        }
      }));
    });
  }

  it('leaves nothing of a context whose guests have ended', async () => {
    const left = await resultOfChild(async () => {
      const { runInContext: run } = require('./test/support/load-in-context');
      const contexts = [];
      for (let i = 0; i < 12; i++) {
        contexts.push(await run(async ({ GreenThread }) => {
          const guest = new GreenThread('', { env: { f: () => ({}) } });
          await guest.evaluate('env.f()');
          await guest.terminate();
          return new WeakRef(Object);
        }).then((ref) => new WeakRef(ref.deref())));
      }
      const count = () => contexts.filter((ref) => ref.deref()).length;
      for (let i = 0; i < 50 && count(); i++) {
        await require('node:timers/promises').setTimeout(10);
        await globalThis.gc({ type: 'major', execution: 'async', flavor: 'last-resort' });
      }
      return count();
    }, { flags: ['--expose-gc'] });
    assert.equal(left, 0);
  });

  it('keeps a context that only its guest leads to', async () => {
    const { stdout, code } = await runChild(() => {
      require('./test/support/load-in-context').runInContext(({ GreenThread }) => {
        new GreenThread('setTimeout(() => postMessage("heard"), 200)').on('message', (text) => (console.log(text), process.exit())).unref();
      });
      setInterval(globalThis.gc, 20);
    }, { flags: ['--expose-gc'] });
    assert.deepEqual([stdout, code], ['heard\n', 0]);
  });

  it('again, after require.cache was cleared, leaves each load whole', async () => {
    const outcomes = await resultOfChild(async (first, folder) => {
      const clear = () => Object.keys(require.cache).forEach((path) => path.endsWith('.node') || delete require.cache[path]);
      const guests = [first, (clear(), require(folder))].map((library) =>
        [library, new library.GreenThread('var isAborted = (signal) => signal.aborted, take = (channel) => channel.take()')]);
      clear();
      const results = [];
      for (const [{ Channel }, guest] of guests) {
        const codeOf = (act) => new Promise((resolve) => resolve(act())).catch((error) => (error.name === 'Error' ? error.code : error.name));
        results.push([
          await guest.call('isAborted', [new AbortController().signal]),
          await codeOf(() => guest.postMessage(() => {})),
          await codeOf(() => guest.evaluate('throw new RangeError()')),
          await codeOf(() => guest.callSync('take', [new Channel()], { timeoutMs: 10_000 })),
          await guest.terminate(),
        ]);
      }
      return results;
    }, { input: root });
    assert.deepEqual(outcomes, Array(2).fill([false, 'DataCloneError', 'RangeError', 'ERR_GREEN_THREAD_WOULD_DEADLOCK', 1]));
  });

  it('two installed copies leaves each able to survive its fatal guests', async () => {
    const { stdout, code, signal } = await runChild(async (first, folder) => {
      const libraries = [first, require(folder)];
      const guests = libraries.map(({ GreenThread }) => new GreenThread('').on('error', () => {}));
      for (const guest of guests) await guest.evaluate('0');
      // As signal-exit does. Only one copy's handler comes back.
      process.on('SIGTRAP', Boolean).off('SIGTRAP', Boolean);
      for (const guest of guests) console.log(await guest.evaluate("'a'.repeat(2 ** 28).split('')").catch((error) => error.cause.code));
      for (const { GreenThread } of libraries) console.log(await new GreenThread('').unref().evaluateSync('6 * 7'));
      process.exitCode = 7;
    }, { input: copyOfPackage() });
    assert.deepEqual([stdout, code, signal], [`${'ERR_GREEN_THREAD_OUT_OF_MEMORY\n'.repeat(2)}42\n42\n`, 7, null]);
  });

  it('another version from the path of one that is loaded is refused', async () => {
    const error = await resultOfChild((_, folder) => {
      const fs = require('node:fs');
      require(folder);
      const { version } = require(`${folder}/package.json`);
      const binary = `${folder}/build/Release/green_threads.node`;
      const next = version.replace(/^./, '9');
      fs.writeFileSync(`${binary}.new`, fs.readFileSync(binary, 'latin1').replace(`version ${version}`, `version ${next}`), 'latin1');
      fs.renameSync(`${binary}.new`, binary);
      fs.writeFileSync(`${folder}/package.json`, JSON.stringify({ version: next, main: 'lib' }));
      for (const path of Object.keys(require.cache)) delete require.cache[path];
      try {
        return require(folder) && 'loaded';
      } catch ({ code, message }) {
        return `${code} ${message}`;
      }
    }, { input: copyOfPackage() });
    assert.match(error, /^ERR_GREEN_THREAD_BAD_BINARY .*Restart it/);
  });
});
