'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const zlib = require('node:zlib');
const { allowOrigins } = require('../..');
const { runChild } = require('../support/child');
const { listen } = require('../support/loopback');
const { evaluate, spawn, spawnModule } = require('../support/spawn');

/** Describes each request, or with `?to=` redirects it. `server.seen` counts connections. */
async function mirror() {
  const server = await listen(async (request, response) => {
    const query = new URL(request.url, server.origin).searchParams;
    const body = Buffer.concat(await request.toArray().catch(() => []));
    if (query.has('to')) response.writeHead(Number(query.get('status') ?? 302), { location: Buffer.from(query.get('to')).toString('latin1') }).end();
    else response.end(JSON.stringify({ method: request.method, url: request.url, headers: request.headers, size: body.length }));
  });
  server.seen = 0;
  server.via = (to, status = 302) => `${server.origin}/?${new URLSearchParams({ to, status })}`;
  return server.on('connection', () => server.seen++);
}

const CLIENT = `
  const stream = (size) => new ReadableStream({ pull: (c) => (size > 0 ? c.enqueue(new Uint8Array(1000)) : c.close(), void (size -= 1000)) });
  async function ask(url, init = {}) {
    if (init.stream) init.body = stream(init.stream);
    const response = await fetch(url, init);
    return { ...(await response.json()), from: [response.url, response.redirected] };
  }`;

function client(origins, options) {
  const thread = spawn(CLIENT, { fetch: allowOrigins(origins, options) });
  return (...args) => thread.call('ask', args);
}

const DENIED = { name: 'TypeError', code: 'ERR_ACCESS_DENIED' };
const BAD_REDIRECT = { name: 'TypeError', code: 'ERR_GREEN_THREAD_BAD_REDIRECT' };

describe('allowOrigins()', () => {
  it('refuses a list that does not say what it grants', () => {
    for (const origin of ['*', 'a.test', 'a.test:80', 'https://*.a.test', 'https://a.test/v1', 'https://a.test?a', 'https://u@a.test', 'ws://a.test', 'https://a.test,b.test']) {
      assert.throws(() => allowOrigins([origin]), { code: 'ERR_INVALID_ARG_VALUE', message: /origins\[0\]/ }, origin);
    }
    assert.throws(() => allowOrigins('https://a.test'), { code: 'ERR_INVALID_ARG_TYPE' });
    assert.throws(() => allowOrigins([/a/]), { code: 'ERR_INVALID_ARG_TYPE' });
    assert.throws(() => allowOrigins([], { maxRedirects: 1.5 }), { code: 'ERR_OUT_OF_RANGE' });
    assert.throws(() => allowOrigins([], { maxBytes: 1 }), { message: /maxBodyBytes/ });
  });

  it('ignores letter case and default ports, and nothing else', async () => {
    const original = globalThis.fetch;
    globalThis.fetch = async (url) => new Response(url.href);
    try {
      const send = allowOrigins(['HTTPS://A.test:443/', new URL('http://b.test')]);
      assert.equal(await (await send('https://a.TEST/X')).text(), 'https://a.test/X');
      assert.equal(await (await send('http://b.test:80')).text(), 'http://b.test/');
      for (const url of ['http://a.test', 'https://a.test:80', 'https://x.a.test', 'https://a.test.c.test', 'https://a.test.', 'blob:https://a.test/1', 'data:,a']) {
        await assert.rejects(send(url), DENIED, url);
      }
    } finally {
      globalThis.fetch = original;
    }
  });

  it('opens no connection to another origin, directly or by a redirect', async () => {
    const [allowed, other] = [await mirror(), await mirror()];
    const ask = client([allowed.origin]);
    const [ownHost, otherHost] = [allowed.origin.slice(7), other.origin.slice(7)];
    await assert.rejects(ask(other.origin), DENIED);
    await assert.rejects(ask(`http://${ownHost}@${otherHost}/`), TypeError);
    for (const status of [301, 302, 303, 307, 308]) await assert.rejects(ask(allowed.via(other.origin, status)), DENIED);
    for (const to of [`//${otherHost}`, `\\\\${otherHost}`, `http://${ownHost}@${otherHost}`, allowed.via(other.origin), 'data:,a']) {
      await assert.rejects(ask(allowed.via(to)), DENIED, to);
    }
    assert.equal(other.seen, 0);
  });

  it('follows redirects within the list, up to maxRedirects', async () => {
    const [a, b] = [await mirror(), await mirror()];
    const ask = client([a.origin, b.origin], { maxRedirects: 2 });
    assert.deepEqual((await ask(`${a.origin}/x`)).from, [`${a.origin}/x`, false]);
    assert.deepEqual((await ask(a.via(b.via('/é')))).from, [`${b.origin}/%C3%A9`, true]);
    await assert.rejects(ask(a.via(a.via(a.via('/')))), BAD_REDIRECT);
    await assert.rejects(ask(a.via('/'), { redirect: 'error' }), BAD_REDIRECT);
    await assert.rejects(ask(a.via('http://[')), BAD_REDIRECT);
    await assert.rejects(ask(a.via(a.origin.replace('//', '//u:p@'))), BAD_REDIRECT);
    const manual = await allowOrigins([a.origin])(a.via(b.origin), { redirect: 'manual' });
    assert.deepEqual([manual.status, manual.headers.get('location')], [302, b.origin]);
  });

  it('drops credentials for good once a redirect leaves their origin', async () => {
    const [a, b] = [await mirror(), await mirror()];
    const ask = client([a.origin, b.origin]);
    const sent = { authorization: 'a', cookie: 'c', 'x-own': 'x' };
    const arrived = async (url) => Object.keys((await ask(url, { headers: sent })).headers).filter((name) => name in sent);
    assert.deepEqual(await arrived(a.via('/')), ['authorization', 'cookie', 'x-own']);
    assert.deepEqual(await arrived(a.via(b.origin)), ['x-own']);
    assert.deepEqual(await arrived(a.via(b.via(a.origin))), ['x-own']);
  });

  it("changes a redirect's method and body as Node's fetch does", async () => {
    const server = await mirror();
    const ask = client([server.origin]);
    const view = ({ method, size, headers }) => [method, size, headers['content-type'], headers['content-length']];
    for (const status of [301, 302, 303, 307, 308]) {
      for (const init of [{ method: 'POST', body: 'abc' }, { method: 'PUT', body: 'é'.repeat(100_000) }]) {
        const url = server.via('/', status);
        assert.deepEqual(view(await ask(url, init)), view(await (await fetch(url, init)).json()), `${status} ${init.method}`);
      }
    }
    await assert.rejects(ask(server.via('/', 307), { method: 'PUT', body: new Uint8Array(2 << 20) }), BAD_REDIRECT);
  });

  it('sends a stream as it comes', async () => {
    const server = await listen((request, response) => request.once('data', (chunk) => response.end(chunk)));
    const source = `fetch('${server.origin}', { method: 'POST', body: new ReadableStream({ start: (c) => c.enqueue(Uint8Array.of(65)) }) }).then((r) => r.text())`;
    assert.equal(await evaluate(source, { fetch: allowOrigins([server.origin]) }), 'A');
  });

  it('holds bodies to maxBodyBytes, a response as it is once decompressed', async () => {
    const server = await mirror();
    const packed = await listen((request, response) => {
      response.writeHead(200, { 'content-encoding': 'gzip' }).end(zlib.gzipSync('{}'.padEnd(Number(request.url.slice(1)))));
    });
    const ask = client([server.origin, packed.origin], { maxBodyBytes: 5000 });
    const tooLarge = { code: 'ERR_OUT_OF_RANGE', message: /maxBodyBytes/ };
    for (const init of [(size) => ({ body: new Uint8Array(size) }), (size) => ({ stream: size })]) {
      assert.equal((await ask(server.origin, { method: 'PUT', ...init(5000) })).size, 5000);
      for (const size of [5001, 100_000]) await assert.rejects(ask(server.origin, { method: 'PUT', ...init(size) }), tooLarge);
    }
    await ask(`${packed.origin}/5000`);
    await assert.rejects(ask(`${packed.origin}/5001`), tooLarge);
    await assert.rejects(ask(server.origin, { integrity: 'sha256-a' }), { code: 'ERR_INVALID_ARG_VALUE' });
  });
});

for (const [name, grant] of Object.entries({ 'allowOrigins()': (origin) => allowOrigins([origin]), "Node's fetch": () => fetch })) {
  describe(`a guest's requests through ${name}`, () => {
    it('have the length of their text or bytes', async () => {
      const { origin } = await mirror();
      const thread = spawn(CLIENT, { fetch: grant(origin) });
      for (const body of ['é', 'é'.repeat(70_000), new Uint8Array(100_000), new Uint8Array(2 << 20)]) {
        const { headers, size } = await thread.call('ask', [origin, { method: 'PUT', body }]);
        assert.deepEqual([Number(headers['content-length']), size], [Buffer.byteLength(body), Buffer.byteLength(body)]);
      }
    });

    it("forward a handler's request, without the headers of its connection", async () => {
      const { origin } = await mirror();
      const source = `export default { fetch: ({ method, headers, body }) => fetch('${origin}', { method, headers, body }) };`;
      const headers = { host: 'inner.test', 'transfer-encoding': 'chunked', expect: '100-continue', 'keep-alive': '1', 'proxy-authorization': 'p', a: 'b' };
      const response = await spawnModule(source, { fetch: grant(origin) }).fetch(new Request('http://outer.test', { method: 'POST', headers, body: 'abcd' }));
      const { size, headers: arrived } = await response.json();
      assert.deepEqual([size, arrived.host, arrived['proxy-authorization'], arrived.a], [4, origin.slice(7), undefined, 'b']);
    });

    it('give responses whose headers agree with their bytes', async () => {
      const zstd = Buffer.from('28b52ffd200529000068656c6c6f', 'hex');
      const bodies = { gzip: zlib.gzipSync('hello'), 'Gzip, br': zlib.brotliCompressSync(zlib.gzipSync('hello')), zstd, 'gzip, other': Buffer.from('raw') };
      const { origin } = await listen(({ headers: { coding } }, response) => {
        response.writeHead(200, { 'content-encoding': coding, 'content-length': bodies[coding].length }).end(bodies[coding]);
      });
      const thread = spawnModule('export default { fetch: (request) => fetch(request) };', { fetch: grant(origin) });
      for (const coding of Object.keys(bodies)) {
        const response = await thread.fetch(new Request(origin, { headers: { coding } }));
        const bytes = Buffer.from(await response.arrayBuffer());
        const said = [response.headers.get('content-encoding'), response.headers.get('content-length')];
        assert.deepEqual(said, bytes.equals(bodies[coding]) ? [coding, `${bytes.length}`] : [null, null], coding);
      }
    });

    it('end with the guest, or at its abort, before the head and after', async () => {
      const server = await listen((request, response) => request.url === '/begun' && response.write('a'));
      for (const path of ['/silent', '/begun']) {
        for (const end of [(thread) => thread.terminate(), (thread) => thread.evaluate('controller.abort()')]) {
          const arrival = once(server, 'request');
          const source = `var controller = new AbortController(), head = fetch('${server.origin}${path}', controller).catch(() => {});`;
          const thread = spawn(source, { fetch: grant(server.origin) });
          const [, response] = await arrival;
          if (path === '/begun') await thread.evaluate('head.then(() => {})');
          await Promise.all([once(response, 'close'), end(thread)]);
          assert.equal(response.writableEnded, false);
        }
      }
    });
  });
}

describe("a guest's fetch()", () => {
  it('keeps the encoding of a response that the host has made', async () => {
    const fetch = () => new Response(zlib.gzipSync('a'), { headers: { 'content-encoding': 'gzip' } });
    assert.equal(await evaluate('fetch("https://a.test").then((r) => r.headers.get("content-encoding"))', { fetch }), 'gzip');
  });

  // In a child, since any earlier use of currentCall() would hide a failure.
  it('tells an async function of its call, also after an await', async () => {
    const { stdout } = await runChild(async ({ GreenThread, currentCall }) => {
      const thread = new GreenThread('', { fetch: async () => (await null, new Response(`${currentCall()?.thread === thread}`)) });
      console.log(await thread.evaluate('fetch("https://a.test").then((response) => response.text())'));
      await thread.close();
    });
    assert.equal(stdout, 'true\n');
  });

  it('rejects for a network error', async () => {
    await assert.rejects(evaluate('fetch("https://a.test").then(() => {})', { fetch: () => Response.error() }), TypeError);
  });

  it('has 1,024 requests open at most, each until its body ends', async () => {
    const thread = spawn('var held = []; var open = async () => void held.push(await fetch("https://a.test"));', { fetch: () => new Response(new ReadableStream()) });
    await thread.evaluate('Promise.all(Array.from({ length: 1024 }, open))');
    await assert.rejects(thread.call('open'), { code: 'ERR_GREEN_THREAD_QUEUE_FULL' });
    await thread.evaluate('held.pop().body.cancel()');
    await thread.call('open');
  });
});
