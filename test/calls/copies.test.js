'use strict';

// What the table of values has no room for: errors, proxies, web objects and writable streams.

const assert = require('node:assert/strict');
const { openAsBlob } = require('node:fs');
const { inspect } = require('node:util');
const { sync } = require('../..');
const { rejection, until } = require('../support/events');
const { evaluate, spawn, spawnModule } = require('../support/spawn');

describe("a guest's error", () => {
  const ROADS = { thrown: (source) => rejection(evaluate(`throw ${source}`)), returned: async (source) => (await evaluate(`new Set([${source}])`)).values().next().value };

  for (const [road, arrive] of Object.entries(ROADS)) {
    it(`keeps the data around what cannot be cloned when it is ${road}`, async () => {
      const error = await arrive(`(() => {
        const response = { status: 404, config: { transform() {} }, list: [1, () => {}], ref: new WeakRef({}), url: new URL('a:b'), get bad() { throw 1; } };
        const inner = Object.assign(new TypeError('inner'), { code: 'E_INNER', response });
        return (response.error = Object.assign(new (class QuotaError extends AggregateError {})([inner], 'all'), { response, original: inner }));
      })()`);
      assert.ok(error instanceof AggregateError);
      assert.deepEqual(Object.keys(error.response), ['status', 'list', 'url', 'error']);
      assert.deepEqual([error.response.list[0], error.response.list.length, error.response.url.href], [1, 2, 'a:b']);
      assert.deepEqual([error.original.code, error.errors[0].code, error.original.response], ['E_INNER', 'E_INNER', error.response]);
      assert.match(inspect(error), /QuotaError: all/);
    });
  }

  it('arrives as the reason of an aborted signal, whatever it holds', async () => {
    const { reason } = await evaluate('AbortSignal.abort(Object.assign(new Error(), { url: new URL("a:b"), inner: Object.assign(new Error(), { code: "E" }) }))');
    assert.deepEqual([Object.keys(reason), reason.inner.code], [['inner'], 'E']);
  });

  it('is found however little of it there is, and after any text', async () => {
    const thread = spawn(`const bare = (error) => (delete error.stack, error);
      const errors = [new Error(), new TypeError('\\u20ac'), bare(new Error()), bare(new URIError()), bare(new Error(undefined, { cause: 1 }))];
      var give = (i, text) => [text, Object.assign(errors[i], { code: i })];`);
    for (let i = 0; i < 5; i++) {
      for (const text of ['', 'a', 'r'.repeat(5000)]) assert.equal((await thread.call('give', [i, text]))[1].code, i);
    }
  });

  it('shares what many errors in one value hold', async () => {
    const [first, second] = await evaluate('const all = []; for (let i = 0; i < 2; i++) all.push(Object.assign(new Error(), { all })); all');
    assert.equal(first.all, second.all);
  });

  it('keeps its fields on a channel, but not in its own structuredClone()', async () => {
    const source = `const error = Object.assign(new Error(), { code: 'E' }), channel = new Channel(1);
      channel.put([error]).then(() => channel.take()).then(({ value }) => [value[0].code, structuredClone(error).code])`;
    assert.deepEqual(await evaluate(source), ['E', undefined]);
  });

  it('has its stack mapped when it is returned', async () => {
    const map = btoa(JSON.stringify({ version: 3, sources: ['check.ts'], mappings: 'AAIA' }));
    const thread = spawn(`var check = () => [new Error()];\n//# sourceMappingURL=data:application/json;base64,${map}`);
    assert.match((await thread.call('check'))[0].stack, /check\.ts:5/);
  });
});

describe("a host's error", () => {
  it('shows the line of the guest that called', async () => {
    const fail = () => {
      throw new Error('disk full');
    };
    const source = 'async function later() {\n  await env.fail();\n}\nfunction atOnce() { env.failSync(); }';
    const thread = spawn(source, { filename: 'orders.js', env: { fail, failSync: sync(fail) } });
    await assert.rejects(thread.call('later'), { stack: /^Error: disk full\n {4}at async later \(orders\.js:2:/ });
    await assert.rejects(thread.call('atOnce'), { stack: /^Error: disk full\n {4}at atOnce \(orders\.js:4:/ });
  });

  it('keeps its objects at home behind a proxy too', async () => {
    const error = Object.assign(new Error('no'), { config: { token: 'secret' } });
    const env = { give: () => new Proxy({ error }, {}), fail: () => Promise.reject(new Proxy({ message: 'no', config: error.config }, {})) };
    assert.doesNotMatch(inspect(await evaluate('Promise.all([env.give(), env.fail().catch((thrown) => thrown)])', { env }), { depth: 9 }), /secret/);
  });
});

describe('a proxy', () => {
  const echo = (value) => spawn('var echo = (value) => value;').call('echo', [value]);

  it('is read once, with its cycles and its collections', async () => {
    let reads = 0;
    const map = new Map([['a', 1]]);
    const state = { map: new Proxy(map, { get: (target, key) => target[key].bind(target) }) };
    state.self = new Proxy(state, { get: (target, key) => (reads++, target[key]) });
    const copy = await echo(state.self);
    assert.deepEqual([copy.self === copy, copy.map, reads], [true, map, 2]);
  });

  it('is the `this` of the functions that it gives to env', async () => {
    const env = new Proxy({ read() { return this.added; } }, { get: (target, key) => (key === 'added' ? 7 : target[key]) });
    assert.equal(await evaluate('env.read()', { env }), 7);
  });

  it('is refused if it is revoked, or stands for more than data', async () => {
    const { proxy, revoke } = Proxy.revocable({}, {});
    revoke();
    for (const value of [proxy, new Proxy(new Map(), {}), new Proxy(new Error(), {}), new Proxy({}, { get: () => () => {} })]) {
      await assert.rejects(echo([value]), { name: 'DataCloneError', message: /^A Proxy at args\[0\]\[0\] / });
    }
  });
});

describe('web objects', () => {
  it("bring only a Blob's own bytes, and refuse one that a file backs", async () => {
    const thread = spawn('var size = (blob) => blob.size, part = () => new Blob([new Uint8Array(2 ** 21)]).slice(1, 3);', { resourceLimits: { maxQueuedMb: 1 } });
    assert.equal((await thread.call('part')).size, 2);
    await assert.rejects(thread.call('size', [await openAsBlob(__filename)]), { name: 'DataCloneError', message: /backed by a file/ });
  });

  it('are checked by the host, whatever a guest has done to its classes', async () => {
    const withHref = (href) => `Object.defineProperty(new URL('a:b'), 'href', { value: ${href} })`;
    const withHeaders = (list) => `Object.assign(new Headers(), { forEach: (visit) => ${list}.forEach((value) => visit(value, 'a')) })`;
    const thread = spawn();
    await assert.rejects(thread.evaluate(withHref('"http://é.test"')), { message: /malformed/ });
    await assert.rejects(thread.evaluate(withHref('"http://" + "a".repeat(1025)')), { message: /1024 characters/ });
    await assert.rejects(thread.evaluate(withHeaders('["b\\r\\nc: d"]')), { name: 'TypeError' });
    await assert.rejects(thread.evaluate(withHeaders('Array(1025).fill("b")')), { code: 'ERR_OUT_OF_RANGE' });
  });

  it("are cloned by a guest's structuredClone() as by Node's, and a key goes no further", async () => {
    const thread = spawn();
    const seen = await thread.evaluate(`(async () => {
      globalThis.key = await crypto.subtle.generateKey({ name: 'HMAC', hash: 'SHA-256' }, false, ['sign', 'verify']);
      const copy = structuredClone({ key, file: new File(['tea'], 'a.txt') });
      const signature = await crypto.subtle.sign('HMAC', key, Uint8Array.of(1));
      return [copy.key !== key, copy.key.extractable, await crypto.subtle.verify('HMAC', copy.key, signature, Uint8Array.of(1)), copy.file.name, await copy.file.text()];
    })()`);
    assert.deepEqual(seen, [true, false, true, 'a.txt', 'tea']);
    await assert.rejects(thread.evaluate('[key]'), { message: /^#<CryptoKey> at result\[0\] / });
  });
});

describe('a WritableStream', () => {
  function newSink(write = () => {}) {
    const log = [];
    return { log, stream: new WritableStream({ write: (chunk) => (log.push(chunk), write()), abort: (reason) => void log.push(reason) }) };
  }
  const OPEN = 'var writer, written = 0; function open(stream) { writer = stream.getWriter(); for (const chunk of "ab") writer.write(chunk).then(() => written++, () => {}); }';

  it('takes a chunk only once its sink has the last, and may be in the transfer list', async () => {
    let finish;
    const { log, stream } = newSink(() => new Promise((resolve) => (finish = resolve)));
    const thread = spawn(OPEN);
    await thread.call('open', [stream], { transfer: [stream] });
    await until(() => finish);
    assert.deepEqual([await thread.evaluate('written'), log, stream.locked], [0, ['a'], true]);
    finish();
    await until(() => log.length === 2);
  });

  it('is aborted with the reason, or when its writer ends', async () => {
    for (const end of [(thread) => thread.evaluate('writer.abort(new RangeError("no more"))'), (thread) => thread.terminate()]) {
      const { log, stream } = newSink();
      const thread = spawn(OPEN);
      await thread.call('open', [stream]);
      await until(() => log.length === 2);
      await end(thread);
      await until(() => log.length === 3);
      assert.match(log[2].message, thread.exitCode ? /before its end/ : /no more/);
    }
  });

  it("can be aborted while a guest's sink never answers", async () => {
    const thread = spawn('var began = false;');
    const writer = (await thread.evaluate('new WritableStream({ write: () => new Promise(() => (began = true)) })')).getWriter();
    const write = rejection(writer.write('a'));
    await until(() => thread.evaluate('began'));
    await writer.abort('stop');
    assert.equal(await write, 'stop');
  });

  it('is left unlocked by a call that cannot be sent', async () => {
    const { stream } = newSink();
    await assert.rejects(spawn(OPEN).call('open', [stream, Symbol()]), { name: 'DataCloneError' });
    assert.equal(stream.locked, false);
  });
});

describe('an export that is a symbol', () => {
  it('spares the others, and throws when it is read', async () => {
    const exports = await spawnModule('export const SKIP = Symbol(), twice = (n) => n * 2;').exports;
    assert.deepEqual([Object.keys(exports), await exports.twice(4)], [['twice'], 8]);
    assert.throws(() => exports.SKIP, { name: 'DataCloneError', message: /exports\.SKIP/ });
  });
});
