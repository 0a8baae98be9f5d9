'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const http2 = require('node:http2');
const { buffer, text } = require('node:stream/consumers');
const { forwarder } = require('../support/forwarding');
const { listen } = require('../support/loopback');

const ECHO = `return new Response(request.body ?? 'none', {
  statusText: 'Fine',
  headers: [['x-seen', JSON.stringify([request.url, request.headers.get('host')])], ['set-cookie', 'a=1'], ['set-cookie', 'b=2'], ['connection', 'close']],
});`;
const LARGE = Buffer.alloc(1_000_000, 'abcdefg');

describe("node:http2's compatibility API", () => {
  let server;
  let session;

  async function serve(...args) {
    const site = forwarder(...args);
    server = http2.createServer(site.listener);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    session = http2.connect(`http://127.0.0.1:${server.address().port}`);
    return site;
  }

  const send = (method, headers) => session.request({ ':method': method, ':path': '/a?b', ':authority': 'a.test', ...headers }).on('error', () => {});

  afterEach(() => {
    session.destroy();
    server.close();
  });

  it('carries heads and bodies each way', async () => {
    await serve(ECHO);
    for (const [method, sent, headers] of [['GET'], ['POST', 'hi', { 'content-length': 2 }], ['POST', 'hi'], ['POST', LARGE], ['HEAD']]) {
      const stream = send(method, headers);
      if (sent) stream.end(sent);
      const [head] = await once(stream, 'response');
      assert.deepEqual([head[':status'], JSON.parse(head['x-seen']), head['set-cookie']], [200, ['http://a.test/a?b', 'a.test'], ['a=1', 'b=2']]);
      assert.deepEqual(await buffer(stream), Buffer.from(sent ?? (method === 'GET' ? 'none' : '')));
    }
  });

  it('sends the head of an event stream at once, and resets a stream whose body fails', async () => {
    const site = await serve("return new Response(new ReadableStream({ pull: () => gate.then(() => { throw new Error('mine'); }) }));");
    const stream = send('GET').resume();
    await once(stream, 'response');
    await Promise.all([new Promise((resolve) => stream.on('close', resolve)), site.open()]);
    assert.equal(stream.rstCode, http2.constants.NGHTTP2_INTERNAL_ERROR);
    assert.equal((await site.outcome()).error.message, 'mine');
  });

  it('never gives a handler part of a body as the whole', async () => {
    const site = await serve('const reader = request.body.getReader(); await reader.read(); postMessage(0); note(await reader.read().catch(() => request.signal.aborted)); return new Response();');
    const stream = send('POST');
    stream.write('part');
    await once(site.thread, 'message');
    stream.destroy(new Error('gone'));
    assert.equal(await site.noted(), true);
    const { error, status } = await site.outcome();
    assert.deepEqual([error, status], [undefined, 499]);
  });

  it('sends 100 Continue for checkContinue, and answers though the body is unread', async () => {
    const site = await serve('await request.body.getReader().read(); return new Response("enough");');
    server.on('checkContinue', site.listener);
    const stream = send('POST', { expect: '100-continue' });
    await once(stream, 'continue');
    stream.end(LARGE);
    const closed = once(stream, 'close');
    assert.equal(await text(stream.iterator({ destroyOnReturn: false })), 'enough');
    await closed;
  });
});

describe('a framework', () => {
  async function checkEcho(origin, cookies) {
    for (const body of [undefined, Buffer.from('{ "a": 1 }'), LARGE]) {
      const response = await fetch(`${origin}/a?b`, { method: body ? 'POST' : 'GET', body, headers: { 'content-type': 'application/json' } });
      assert.deepEqual([response.headers.get('x-host'), response.headers.getSetCookie()], ['1', cookies]);
      assert.deepEqual(Buffer.from(await response.arrayBuffer()), body ?? Buffer.from('none'));
    }
  }

  it('Express keeps the headers and cookies of its middleware', async () => {
    const app = require('express')();
    app.use((req, res, next) => (res.set('x-host', '1').cookie('own', '0'), next()), forwarder(ECHO).listener);
    await checkEcho((await listen(app)).origin, ['own=0; Path=/', 'a=1', 'b=2']);
  });

  it('Express is told if a parser has taken the body', async () => {
    const express = require('express');
    const site = forwarder(ECHO);
    const { origin } = await listen(express().use(express.json(), site.listener));
    assert.equal((await fetch(origin, { method: 'POST', body: '{}', headers: { 'content-type': 'application/json' } })).status, 500);
    assert.match((await site.outcome()).error.message, /body parsers/);
  });

  it('Fastify hands over its raw request', async () => {
    const app = require('fastify')({ forceCloseConnections: true });
    const site = forwarder(ECHO);
    app.all('/*', { onRequest: (request, reply) => void site.listener(request.raw, reply.hijack().raw.setHeader('x-host', '1')) }, () => {});
    try {
      await checkEcho(await app.listen({ host: '127.0.0.1', port: 0 }), ['a=1', 'b=2']);
    } finally {
      await app.close();
    }
  });
});
