'use strict';
// What a client of tenants.listener() sees when something fails, and what the host is told.
const assert = require('node:assert/strict');
const net = require('node:net');
const { join } = require('node:path');
const { text } = require('node:stream/consumers');
const express = require('express');
const { sleep, until } = require('../support/events');
const { makeFolder } = require('../support/folder');
const { byHost, listen, makeTenants, serveTenants } = require('../support/tenants');

const UNRULY = `
  let visits = 0;
  const routes = {
    '': () => new Response(String(++visits)),
    echo: async (request) => new Response(await request.text(), { status: 201 }),
    spin() { for (;;); },
    wait: () => new Promise(() => {}),
    throw() { throw new Error('a secret'); },
    undefined() { throw undefined; },
    forge() { throw Object.assign(new Error('a secret'), { code: 'ERR_GREEN_THREAD_NO_SUCH_TENANT', status: 200 }); },
    nothing: () => 'a secret',
    timer: () => new Promise(() => setTimeout(() => { throw new Error('a secret'); })),
    quit: () => new Promise(() => close()),
    stall: () => new Response(new ReadableStream({ start: (body) => body.enqueue(new Uint8Array(1)) })),
  };
  export default { fetch: (request) => routes[new URL(request.url).pathname.slice(1)](request) };`;

const raw = (port, request) => text(net.connect(port, '127.0.0.1').on('connect', function () { this.write(request); }));
const statuses = (events) => events.map(({ status }) => status);

describe('tenants.listener', () => {
  it('gives each request to its tenant, and meters it', async () => {
    const { ask, seen, loads, tenants } = await serveTenants({ a: UNRULY, b: UNRULY });
    const first = await Promise.all(['a', 'a', 'a', 'b'].map((id) => ask(id)));
    assert.deepEqual([first.map(({ body }) => body).sort(), loads.sort()], [['1', '1', '2', '3'], ['a', 'b']]);
    assert.equal((await ask('b', '/echo', { body: 'tea' })).body, 'tea');
    await until(() => seen.request.length === 5);
    const { id, status, cpuTimeMs, wallTimeMs } = seen.request[4];
    assert.deepEqual([id, status, cpuTimeMs >= 0, wallTimeMs > 0, seen.failure], ['b', 201, true, true, []]);
    assert.deepEqual([tenants.usage('a').requests, tenants.usage('a').inFlight], [3, 0]);
  });

  it("answers 500 to a handler's fault, with none of its text, and the tenant goes on", async () => {
    const { ask, seen } = await serveTenants({ a: UNRULY });
    await ask('a');
    for (const path of ['/throw', '/undefined', '/forge', '/nothing', '/timer']) {
      const answer = await ask('a', path);
      assert.deepEqual([path, answer.status, answer.body], [path, 500, 'Internal Server Error\n']);
      assert.doesNotMatch(JSON.stringify(answer), /secret/);
    }
    assert.deepEqual([statuses(seen.failure), seen.failure[0].id, seen.failure[0].error.message], [Array(5).fill(500), 'a', 'a secret']);
    assert.match(seen.failure[0].error.stack, /tenant-a\.js/);
    assert.equal((await ask('a')).body, '2');
  });

  it('answers 404 for no such tenant, and lets no Host header out of the folder', async () => {
    const folder = makeFolder({ 'tenants/a/index.mjs': UNRULY, 'tenants/a/inner/index.mjs': UNRULY, 'tenants/index.mjs': UNRULY, 'index.mjs': UNRULY });
    const { tenants, seen } = makeTenants((id) => ({ file: join(folder, 'tenants', id, 'index.mjs') }));
    const { ask } = await listen(tenants.listener((req) => req.headers.host.replace(/\.localhost$/, '')));
    assert.equal((await ask('a')).status, 200);
    const ids = ['absent', '..', '.', '', 'a/inner', 'a/', 'x/../a', 'x'.repeat(5000)];
    for (const id of ids) assert.deepEqual([id, (await ask(id)).status], [id, 404]);
    assert.deepEqual([statuses(seen.failure), statuses(seen.request)], [ids.map(() => 404), [200, ...ids.map(() => 404)]]);
  });

  it('answers 400 if pick fails for want of a Host, and otherwise 500', async () => {
    const { tenants } = makeTenants({ a: UNRULY });
    const picks = { later: async () => 'a', none() {}, number: () => 1, throws: () => assert.fail(), rejects: async () => assert.fail() };
    const { ask, port } = await listen(tenants.listener((req) => picks[byHost(req)]()));
    assert.deepEqual(statuses(await Promise.all(Object.keys(picks).map((id) => ask(id)))), [200, 404, 500, 500, 500]);
    assert.match(await raw(port, 'GET / HTTP/1.0\r\n\r\n'), /^HTTP\/1.1 400 /);
  });

  it('answers 500 for a failed start, then 503 as it backs off', async () => {
    const { ask, seen } = await serveTenants((id) => (id === 'guest' ? 'throw new Error("a secret")' : assert.fail('a secret')));
    for (const id of ['guest', 'load']) {
      const answers = [];
      for (let i = 0; i < 4; i++) answers.push(await ask(id));
      assert.deepEqual([statuses(answers), answers[3].headers['retry-after']], [[500, 500, 500, 503], '1']);
      assert.doesNotMatch(JSON.stringify(answers), /secret/);
    }
    assert.deepEqual([seen.failure.length, seen.failure[0].error.message], [8, 'a secret']);
  });

  it('answers 503 past the CPU limit and for an exit, after which the tenant starts again', async () => {
    const { ask, seen } = await serveTenants({ a: UNRULY }, { callLimits: { maxCpuTimeMs: 100 } });
    const answers = [];
    for (const path of ['/', '/spin', '/', '/quit', '/']) answers.push(await ask('a', path));
    assert.deepEqual(answers.map(({ status, body }) => (status === 200 ? body : status)), ['1', 503, '2', 503, '1']);
    assert.deepEqual(statuses(seen.failure), [503, 503]);
  });

  it('answers 504 past the deadline, in a handler or in a start', async () => {
    const { ask, seen, tenants } = await serveTenants({ a: UNRULY, slow: new Promise(() => {}) }, { callLimits: { timeoutMs: 100 } });
    await tenants.reload('a');
    assert.deepEqual(statuses(await Promise.all([ask('a', '/wait'), ask('slow')])), [504, 504]);
    assert.deepEqual(statuses(seen.failure), [504, 504]);
  });

  it('cuts the connection for a failure after the head', async () => {
    const { open, seen, tenants } = await serveTenants({ a: UNRULY });
    const body = text(await open('a', '/stall'));
    await Promise.all([assert.rejects(body, { code: 'ECONNRESET' }), tenants.evict('a', { timeoutMs: 0 })]);
    assert.deepEqual(statuses(seen.failure), [200]);
  });

  it('answers 503 under overload, until a client leaves', async () => {
    const { ask, open, seen } = await serveTenants({ a: UNRULY, b: UNRULY }, { maxInFlight: 1, maxRunning: 1 });
    const held = await open('a', '/stall');
    for (const id of ['a', 'b']) {
      const { status, headers } = await ask(id);
      assert.deepEqual([status, headers['retry-after']], [503, '1']);
    }
    held.destroy();
    await until(() => seen.request.length === 3);
    assert.deepEqual([(await ask('b')).status, statuses(seen.failure)], [200, [503, 503]]);
  });

  it('takes any value as the code of an error that follows a disconnect', async () => {
    let hasBegun = false;
    const source = `export default {
      fetch: ({ signal }, env) => new Promise((_, reject) => {
        signal.onabort = () => reject({ code: { toString: null } });
        env.begin();
      }),
    };`;
    const { port, seen, tenants } = await serveTenants({ a: source }, { env: { begin: () => void (hasBegun = true) } });
    const socket = net.connect(port, '127.0.0.1');
    socket.write('GET / HTTP/1.1\r\nHost: a\r\n\r\n');
    await until(() => hasBegun);
    socket.destroy();
    await until(() => seen.request.length === 1);
    assert.deepEqual([statuses(seen.request), seen.failure, tenants.usage('a').inFlight], [[499], [], 0]);
  });

  it('keeps nothing in flight for a client that leaves as its tenant starts', async () => {
    let loaded;
    const { port, server, seen, tenants, loads } = await serveTenants(() => new Promise((resolve) => (loaded = resolve)));
    const socket = net.connect(port, '127.0.0.1');
    socket.write('POST /echo HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf');
    await until(() => loads.length);
    socket.destroy();
    await until(() => new Promise((resolve) => server.getConnections((_, count) => resolve(count === 0))));
    await sleep(1);
    loaded(UNRULY);
    await until(() => seen.request.length);
    assert.deepEqual([tenants.usage('a').inFlight, seen.failure], [0, []]);
  });

  it("answers 413 past a tenant's maxBodyBytes", async () => {
    const { ask } = await serveTenants({ a: UNRULY, b: { source: UNRULY, maxBodyBytes: 20 } }, { maxBodyBytes: 10 });
    const body = 'x'.repeat(15);
    assert.deepEqual(statuses([await ask('a', '/echo', { body }), await ask('b', '/echo', { body })]), [413, 201]);
    assert.equal((await ask('a', '/echo', { body, headers: { 'transfer-encoding': 'chunked' } })).status, 413);
  });

  it('is middleware, which passes on what is for no tenant', async () => {
    const { tenants, seen } = makeTenants({ a: UNRULY });
    const app = express().use(tenants.listener((req) => req.get('x-tenant'))).use((req, res) => res.send('the host'));
    const { ask } = await listen(app);
    const bodyOf = async (path, headers) => (await ask('www', path, { headers })).body;
    assert.deepEqual(
      [await bodyOf('/', { 'x-tenant': 'a' }), await bodyOf('/'), await bodyOf('/', { 'x-tenant': 'absent' }), await bodyOf('/forge', { 'x-tenant': 'a' })],
      ['1', 'the host', 'the host', 'Internal Server Error\n'],
    );
    assert.deepEqual(statuses(seen.failure), [500]);
  });
});
