'use strict';

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const readline = require('node:readline');
const { text } = require('node:stream/consumers');
const { setTimeout: sleep } = require('node:timers/promises');
const { createTenantServer } = require('../../examples/tenant-server/server');

const EXAMPLE = path.join(__dirname, '../../examples/tenant-server');

const UNRULY = `
  let visits = 0;
  let cancelled = false;
  const chunk = new TextEncoder().encode('chunk');
  const routes = {
    visits: () => new Response(String(++visits)),
    echo: (request) => new Response(request.body),
    spin() { for (;;); },
    wait: () => new Promise(() => {}),
    throw() { throw new Error('a secret'); },
    nothing: () => 'not a response',
    crash: () => new Promise(() => setTimeout(() => { throw new Error('crash'); })),
    hoard() { for (const all = []; ; ) all.push(new Array(1e5).fill(1)); },
    stall: () => new Response(new ReadableStream({
      start: (body) => body.enqueue(chunk),
      cancel() { cancelled = true; },
    })),
    cancelled: () => Response.json(cancelled),
    newline: () => new Response('', { headers: { a: 'b\\r\\nx-forged: 1' } }),
    control: () => new Response('', { headers: { a: 'b\\x01' } }),
    unchecked() {
      // Defeats the checks of the guest's own Headers.
      const { test } = RegExp.prototype;
      RegExp.prototype.test = function (text) { return !text.includes('forged') && test.call(this, text); };
      return new Response('', { headers: { a: 'b\\r\\nx-forged: 1' } });
    },
    length: () => new Response('HTTP/1.1 200 Forged\\r\\n\\r\\n', {
      headers: [['content-length', '0'], ['transfer-encoding', 'identity'], ['set-cookie', 'a=1'], ['set-cookie', 'b=2']],
    }),
  };
  export default { fetch: (request) => routes[new URL(request.url).pathname.slice(1)](request) };
`;

async function until(condition) {
  while (!(await condition())) await sleep(5);
}

describe('the example tenant server', () => {
  let root;
  let app;
  let port;

  async function start(options) {
    app = await createTenantServer({ root, warmPoolSize: 1, maxCpuTimeMs: 2000, log() {}, ...options });
    await once(app.server.listen(0, '127.0.0.1'), 'listening');
    ({ port } = app.server.address());
  }

  async function open(tenant, target, { body, headers, method = body ? 'POST' : 'GET', agent = false } = {}) {
    const request = http.request({
      host: '127.0.0.1',
      port,
      method,
      agent,
      path: target,
      headers: { host: `${tenant}.localhost`, ...headers },
    });
    return (await once(request.end(body), 'response'))[0];
  }

  async function ask(...request) {
    const response = await open(...request);
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }

  before(() => {
    root = fs.mkdtempSync(path.join(os.tmpdir(), 'tenants-'));
    fs.cpSync(path.join(EXAMPLE, 'tenants'), root, { recursive: true });
    fs.cpSync(path.join(__dirname, '../../node_modules/hono'), path.join(root, 'shop/node_modules/hono'), { recursive: true });
    for (const [name, source] of [['unruly', UNRULY], ['broken', 'export default {']]) {
      fs.mkdirSync(path.join(root, name));
      fs.writeFileSync(path.join(root, name, 'index.mjs'), source);
    }
  });
  afterEach(() => app?.close());
  after(() => fs.rmSync(root, { recursive: true }));

  it('starts each tenant on its first request, and keeps its state', async () => {
    await start();
    assert.deepEqual(app.tenants.names, []);
    const answers = await Promise.all([1, 2].map(() => ask('hello', '/?name=caf%C3%A9')));
    assert.deepEqual(answers.map(({ body }) => body).sort(), [
      'Hello, café, from hello: visit 1\n',
      'Hello, café, from hello: visit 2\n',
    ]);
    assert.equal((await ask('clock', '/')).body.match(/^data: /gm).length, 3);
    assert.deepEqual(app.tenants.names, ['hello', 'clock']);
  });

  it('serves a Hono app', async () => {
    await start();
    const made = await ask('shop', '/orders', { body: '{"item":"tea"}' });
    assert.equal(made.status, 201);
    const target = `/orders/${JSON.parse(made.body).id}`;
    const { body, headers } = await ask('shop', target);
    assert.equal(JSON.parse(body).item, 'tea');
    assert.equal((await ask('shop', target, { headers: { 'if-none-match': headers.etag } })).status, 304);
  });

  it('refuses what names no tenant, or no path', async () => {
    await start();
    assert.equal((await ask('nobody', '/')).status, 404);
    assert.equal((await ask('hello/../shop', '/')).status, 400);
    assert.equal((await ask('hello', '*', { method: 'OPTIONS' })).status, 400);
    assert.equal((await ask('hello', '/', { method: 'TRACE' })).status, 400);
  });

  it('streams bodies both ways, and reuses a connection whose body went unread', async () => {
    await start();
    const body = 'x'.repeat(3_000_000);
    const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
    assert.equal((await ask('unruly', '/echo', { body, agent })).body, body);
    assert.equal((await ask('unruly', '/visits', { body, agent })).body, '1');
    assert.equal((await ask('unruly', '/visits', { agent })).body, '2');
    agent.destroy();
  });

  it('answers 503 past the CPU limit, and the tenant and its neighbour go on', async () => {
    await start({ maxCpuTimeMs: 200 });
    await ask('unruly', '/visits');
    const [spun, neighbour] = await Promise.all([ask('unruly', '/spin'), ask('hello', '/')]);
    assert.deepEqual([spun.status, neighbour.status], [503, 200]);
    assert.equal((await ask('unruly', '/visits')).body, '2');
  });

  it('answers 504 past the deadline, and cuts a body that outlasts it', async () => {
    await start({ timeoutMs: 700 });
    assert.equal((await ask('unruly', '/wait')).status, 504);
    await assert.rejects(text(await open('unruly', '/stall')), { code: 'ECONNRESET' });
  });

  it("answers 500 to a handler's fault, without its details", async () => {
    await start();
    for (const target of ['/throw', '/nothing']) {
      const { status, body } = await ask('unruly', target);
      assert.deepEqual([status, body], [500, 'Internal Server Error\n']);
    }
  });

  for (const target of ['/crash', '/hoard']) {
    it(`restarts a tenant after ${target}`, async () => {
      await start();
      await ask('unruly', '/visits');
      assert.equal((await ask('unruly', target)).status, 503);
      assert.equal((await ask('unruly', '/visits')).body, '1');
    });
  }

  it('backs off from a tenant that cannot start', async () => {
    await start();
    await until(async () => {
      const { status, body } = await ask('broken', '/');
      assert.ok(status === 500 || status === 503);
      return body.includes('keeps crashing');
    });
  });

  it('evicts an idle tenant', async () => {
    await start({ idleMs: 20 });
    await ask('unruly', '/visits');
    await until(() => app.tenants.names.length === 0);
    assert.equal((await ask('unruly', '/visits')).body, '1');
  });

  it('makes room by evicting, and sheds load when all are busy', async () => {
    await start({ maxTenants: 1, maxRequestsPerTenant: 1 });
    await ask('hello', '/');
    const held = await open('unruly', '/stall');
    assert.deepEqual(app.tenants.names, ['unruly']);
    assert.equal((await ask('hello', '/')).status, 503);
    assert.equal((await ask('unruly', '/visits')).status, 503);
    held.destroy();
  });

  it("cancels the tenant's stream when the client leaves", async () => {
    await start();
    (await open('unruly', '/stall')).destroy();
    await until(async () => (await ask('unruly', '/cancelled')).body === 'true');
  });

  it('lets no header split a response', async () => {
    await start();
    const raw = (target) => {
      const socket = net.connect(port, '127.0.0.1');
      socket.write(`GET ${target} HTTP/1.1\r\nHost: unruly\r\nConnection: close\r\n\r\n`);
      return text(socket);
    };
    const { body, headers } = await ask('unruly', '/length');
    assert.equal(body, 'HTTP/1.1 200 Forged\r\n\r\n');
    assert.deepEqual(headers['set-cookie'], ['a=1', 'b=2']);
    for (const target of ['/newline', '/control', '/unchecked']) {
      const answer = await raw(target);
      assert.match(answer, /^HTTP\/1.1 500 /);
      assert.doesNotMatch(answer, /forged/);
    }
  });

  it('scales out under node:cluster, and replaces a process that dies', async () => {
    const primary = spawn(process.execPath, [path.join(EXAMPLE, 'main.js'), '--port=0', '--processes=2'], {
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    try {
      const lines = readline.createInterface(primary.stdout)[Symbol.asyncIterator]();
      const listening = async () => (await lines.next()).value.match(/\d+/g).map(Number);
      const [[first], second] = [await listening(), await listening()];
      port = second[1];
      // Each process has its own instance of the tenant, so each has a first visit.
      let firstVisits = 0;
      await until(async () => (await ask('hello', '/')).body.endsWith('visit 1\n') && ++firstVisits === 2);
      process.kill(first, 'SIGKILL');
      assert.ok(![first, second[0]].includes((await listening())[0]));
      assert.equal((await ask('hello', '/')).status, 200);
    } finally {
      primary.kill();
      await once(primary, 'close');
    }
  });
});
