'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const http = require('node:http');
const { gzipSync } = require('node:zlib');
const { evaluate, spawn, spawnModule } = require('../support/spawn');

describe('the option fetch', () => {
  it('is all that gives a guest the global', async () => {
    assert.equal(await evaluate('typeof fetch'), 'undefined');
    assert.equal(await evaluate('typeof fetch', { nodeCompat: true }), 'undefined');
    assert.throws(() => spawn('', { fetch: 1 }), { code: 'ERR_INVALID_ARG_TYPE' });
  });

  it('takes a Request and gives a Response', async () => {
    const fetch = async (request) => Response.json([request.method, request.url, request.headers.get('a'), await request.text()], { status: 201 });
    const source = 'fetch("https://a.test/b", { method: "PUT", headers: { a: 1 }, body: "é" }).then(async (r) => [r.status, await r.json()])';
    assert.deepEqual(await evaluate(source, { fetch }), [201, ['PUT', 'https://a.test/b', '1', 'é']]);
  });

  it('rejects a bad URL, and an answer that is no Response', async () => {
    const thread = spawn('', { fetch: () => ({ secret: 1 }) });
    assert.equal(await thread.evaluate('fetch("nowhere").catch((error) => error.name)'), 'TypeError');
    assert.equal(await thread.evaluate('fetch("https://a.test").catch((error) => error.code)'), 'ERR_INVALID_RETURN_VALUE');
  });

  it('rejects on an abort, which the host hears of', async () => {
    let aborted;
    const heard = new Promise((resolve) => (aborted = resolve));
    const fetch = (request) => new Promise(() => request.signal.addEventListener('abort', () => aborted(request.url)));
    const source = 'const c = new AbortController(), p = fetch("https://a.test/", c); setTimeout(() => c.abort("enough")); p.catch((reason) => reason)';
    assert.equal(await evaluate(source, { fetch }), 'enough');
    assert.equal(await heard, 'https://a.test/');
  });
});

describe("a guest's http client", () => {
  const CLIENT = `import http from 'node:http';
    import { text } from 'node:stream/consumers';
    export const ask = (url, options, body) => new Promise((resolve) => {
      const events = [];
      const request = http.request(url, options, async (response) => {
        events.push([response.statusCode, response.headers['set-cookie'], response.headers['content-encoding'], await text(response)]);
      });
      request.on('timeout', () => { events.push('timeout'); request.destroy(); }).on('error', (error) => events.push(error.code));
      request.on('close', () => setTimeout(resolve, 1, events)).end(body);
    });`;
  let server;
  let origin;
  const ask = (path, ...rest) => {
    const fetch = (request) => (new URL(request.url).origin === origin ? globalThis.fetch(request) : Response.error());
    return spawnModule(CLIENT, { nodeCompat: true, fetch }).call('ask', [origin + path, ...rest]);
  };

  it('keeps the encoding of a response that the host has made', async () => {
    const fetch = () => new Response(gzipSync('a'), { headers: { 'content-encoding': 'gzip' } });
    const [[, , encoding]] = await spawnModule(CLIENT, { nodeCompat: true, fetch }).call('ask', ['http://a.test/']);
    assert.equal(encoding, 'gzip');
  });

  before(async () => {
    server = http.createServer(async (request, response) => {
      if (request.url === '/moved') response.writeHead(302, { location: '/' }).end('moved');
      else if (request.url === '/gzip') response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('packed'));
      else if (request.url === '/cut') request.socket.destroy();
      else if (request.url !== '/silent') {
        const body = Buffer.concat(await request.toArray());
        response.writeHead(201, { 'set-cookie': ['a=1', 'b=2'] }).end(`${request.method} ${request.url} ${request.headers.authorization} ${body}`);
      }
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    origin = `http://127.0.0.1:${server.address().port}`;
  });
  after(() => server.close().closeAllConnections());

  it('sends a request and streams its response', async () => {
    const body = 'é'.repeat(100_000);
    assert.deepEqual(await ask('/a?b', { method: 'post', auth: 'u:p', headers: { connection: 'close' } }, body), [
      [201, ['a=1', 'b=2'], undefined, `POST /a?b Basic dTpw ${body}`],
    ]);
  });

  it('follows no redirect, and names no encoding that fetch() has undone', async () => {
    assert.deepEqual(await ask('/moved', {}), [[302, undefined, undefined, 'moved']]);
    assert.deepEqual(await ask('/gzip', {}), [[200, undefined, undefined, 'packed']]);
  });

  it('times out, and reports a lost connection', async () => {
    assert.deepEqual(await ask('/silent', { timeout: 5 }), ['timeout', 'ECONNRESET']);
    assert.deepEqual(await ask('/cut', {}), ['UND_ERR_SOCKET']);
  });

  it('is denied without the option', async () => {
    await assert.rejects(spawnModule(CLIENT, { nodeCompat: true }).call('ask', [origin, {}]), { code: 'ERR_ACCESS_DENIED', message: /^http\.request .* fetch$/ });
  });
});
