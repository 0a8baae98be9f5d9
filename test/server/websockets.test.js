'use strict';

const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { randomBytes } = require('node:crypto');
const { on, once } = require('node:events');
const net = require('node:net');
const { text } = require('node:stream/consumers');
const { setTimeout: sleep } = require('node:timers/promises');
const { connectionOf } = require('../../lib/green-thread');
const { until } = require('../support/events');
const { ECHO, accepting, serveSockets } = require('../support/sockets');
const { evaluate, spawnModule } = require('../support/spawn');
const { hostTableSizes } = require('../support/tables');
const { makeTenants } = require('../support/tenants');

const NOTES_END = `ws.onerror = (e) => note(e.type); ws.onclose = (e) => { ws.send('a'); ws.close(e.code); return note(e.code, e.reason, e.wasClean, ws.readyState); }`;
const HANDSHAKE = 'Host: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n';

/** Waits until `read()` gives what it gave a moment before. */
async function settled(read) {
  for (let last; ; await sleep(100)) {
    const value = await read();
    if (value === last) return value;
    last = value;
  }
}

function raw(port, request) {
  const socket = net.connect(port, '127.0.0.1');
  socket.write(request);
  return socket;
}

describe('a WebSocket of a tenant', () => {
  it('carries text and bytes of any length, whole and in order', async () => {
    const ws = await (await serveSockets(ECHO)).connect();
    const sent = ['', 'é', Buffer.alloc(0), randomBytes(32768), randomBytes(32769), `a${'😀'.repeat(100_000)}`, randomBytes(1 << 20), '€'.repeat(70_000)];
    for (let i = 0; i < 1000; i++) sent.push(`${i}`);
    for (const message of sent) ws.send(message);
    for (const message of sent) assert.deepEqual(await ws.next(), message);
  });

  it("serves Node's own client", async function () {
    if (!globalThis.WebSocket) this.skip();
    const ws = new globalThis.WebSocket((await serveSockets(ECHO)).url('a'));
    await once(ws, 'open');
    ws.send('é'.repeat(50_000));
    assert.equal((await once(ws, 'message'))[0].data, 'é'.repeat(50_000));
    ws.close(4000, 'done');
    const [{ code, reason, wasClean }] = await once(ws, 'close');
    assert.deepEqual([code, reason, wasClean], [4000, 'done', true]);
  });

  it('sends what came before the 101, as it was then, and closes after it', async () => {
    const { connect } = await serveSockets(accepting(`
      const bytes = Uint8Array.of(1, 2, 3);
      for (const data of [bytes.subarray(1), bytes.buffer, new Blob(['b']), 7, 'x'.repeat(3e6)]) ws.send(data);
      bytes.fill(0);
      ws.send(ws.bufferedAmount);
      ws.close(4001, 'a\\r\\nb: é')`));
    const ws = await connect();
    for (const message of [Buffer.of(2, 3), Buffer.of(1, 2, 3), Buffer.from('b'), '7', 'x'.repeat(3e6), '3000007']) assert.deepEqual(await ws.next(), message);
    assert.deepEqual(await ws.closed, [4001, 'a\r\nb: é']);
  });

  it('sends more in one task than a guest may have calls, or its queue holds', async () => {
    const many = await (await serveSockets(accepting('ws.onmessage = () => { for (let i = 0; i < 70000; i++) ws.send(i); ws.close(); }'), { callLimits: { maxCpuTimeMs: 0 } })).connect();
    let count = 0;
    many.on('message', (data) => (count += +(`${data}` === `${count}`))).send('');
    assert.deepEqual([await many.closed, count], [[1005, ''], 70_000]);

    const { connect, seen } = await serveSockets(accepting(''), { resourceLimits: { maxQueuedMb: 0.125 } });
    const clients = [];
    while (clients.length < 12) clients.push(await connect());
    seen.start[0].thread.callSync('run', ['const text = "x".repeat(1e5); for (const ws of all) ws.send(text)']);
    for (const ws of clients) assert.equal((await ws.next()).length, 1e5);
  });

  it('holds messages until accept(), and gives the binaryType asked for', async () => {
    const { connect, run } = await serveSockets(accepting('').replace('ws.accept();', ''));
    const ws = await connect();
    for (const message of ['a', Buffer.of(1), Buffer.of(2)]) ws.send(message);
    await sleep(20);
    await run(`all[0].accept(); all[0].onmessage = ({ data, target }) => { target.send(data); if (data.byteLength) target.binaryType = 'blob'; else if (data.size) target.send(data.constructor.name); }; 0`);
    for (const message of ['a', Buffer.of(1), Buffer.of(2), 'Blob']) assert.deepEqual(await ws.next(), message);
  });

  it('tells the guest how it ended, and leaves nothing behind', async () => {
    const { connect, nextNote, seen, tenants } = await serveSockets(accepting(NOTES_END), { webSockets: { maxMessageBytes: 10 } });
    (await connect()).close(4000, 'bye');
    assert.deepEqual(await nextNote(), [4000, 'bye', true, 3]);
    const { thread } = seen.start[0];
    const sizes = await settled(() => JSON.stringify(hostTableSizes(thread)));
    (await connect()).close();
    assert.deepEqual(await nextNote(), [1005, '', true, 3]);
    (await connect()).terminate();
    assert.deepEqual(await nextNote(), [1006, '', false, 3]);
    for (const [message, code] of [['x'.repeat(11), 1009], [Buffer.of(0xff), 1007]]) {
      const ws = await connect();
      ws.send(message, { binary: false });
      assert.deepEqual([(await ws.closed)[0], await nextNote(), await nextNote()], [code, ['error'], [1006, '', false, 3]]);
    }
    assert.equal(await settled(() => JSON.stringify(hostTableSizes(thread))), sizes);
    assert.deepEqual([seen.failure, tenants.usage('a').inFlight, seen.request.map(({ status }) => status)], [[], 0, Array(5).fill(101)]);
  });

  it("closes alone when its listener fails or passes the call's limits", async () => {
    const source = accepting('ws.onmessage = ({ data }) => eval(data)');
    const { connect, seen } = await serveSockets(source, { callLimits: { maxCpuTimeMs: 100 } });
    const bystander = await connect();
    const faults = { 'throw new Error("secret")': undefined, 'Promise.reject(new Error("secret"))': undefined, 'for (;;);': 'ERR_GREEN_THREAD_CPU_LIMIT', 'sleep(1e6)': 'ERR_GREEN_THREAD_TIMEOUT' };
    for (const [fault, code] of Object.entries(faults)) {
      const ws = await connect();
      // So short a deadline would also cover the handshake, if it were an option.
      const { callLimits } = connectionOf(seen.start[0].thread);
      callLimits.timeoutMs = code === 'ERR_GREEN_THREAD_TIMEOUT' ? 20 : 0;
      ws.send(fault);
      assert.deepEqual(await ws.closed, [1011, '']);
      callLimits.timeoutMs = 0;
      assert.deepEqual(seen.failure.splice(0).map(({ id, error }) => [id, error.code]), [['a', code]]);
    }
    bystander.send('ws.send("still here")');
    assert.equal(await bystander.next(), 'still here');
  });

  it('still sends what a stopped call had sent to others', async () => {
    const { connect } = await serveSockets(accepting('ws.onmessage = () => { all[0].send("x".repeat(1e6)); for (;;); }'), { callLimits: { maxCpuTimeMs: 100 } });
    const bystander = await connect();
    (await connect()).send('');
    assert.equal((await bystander.next()).length, 1e6);
  });
});

describe("a WebSocket's back-pressure", () => {
  it('stops reading while listeners are busy, and loses nothing', async () => {
    const source = accepting('ws.onmessage = async ({ data }) => { globalThis.begun++; await globalThis.gate; ws.send(data.length); }');
    for (const [size, count, window] of [[1, 200, 64], [1e6, 12, 2]]) {
      const { connect, run } = await serveSockets(source);
      const ws = await connect();
      await run('globalThis.begun = 0; globalThis.gate = new Promise((resolve) => (globalThis.open = resolve)); 0');
      for (let i = 0; i < count; i++) ws.send('x'.repeat(size));
      while ((await run('begun')) < window);
      assert.equal(await settled(() => run('begun')), window);
      await run('open()');
      for (let i = 0; i < count; i++) assert.equal(await ws.next(), `${size}`);
    }
  });

  it("shares one window among a tenant's sockets, each in its own async context", async () => {
    const users = new AsyncLocalStorage();
    const source = accepting('ws.onmessage = async () => { globalThis.begun++; await globalThis.gate; ws.send(await note()); }');
    const { connect, run, server } = await serveSockets(source, { env: { note: () => users.getStore() } });
    const [upgrade] = server.listeners('upgrade');
    server.off('upgrade', upgrade).on('upgrade', (req, ...rest) => users.run(req.url, upgrade, req, ...rest));
    const paths = Array.from({ length: 20 }, (_, i) => `/a/${i}`);
    const clients = await Promise.all(paths.map((path) => connect(path.slice(1))));
    await run('globalThis.begun = 0; globalThis.gate = new Promise((resolve) => (globalThis.open = resolve)); 0');
    for (const ws of clients) ws.send(Buffer.alloc(1e6));
    while ((await run('begun')) < 16);
    assert.equal(await settled(() => run('begun')), 16);
    await run('open()');
    assert.deepEqual(await Promise.all(clients.map((ws) => ws.next())), paths);
  });

  it('slows a client that sends and does not read, rather than queue its echoes', async () => {
    const { connect, run } = await serveSockets(ECHO, { webSockets: { maxQueuedBytes: 8 << 20 } });
    const ws = await connect();
    ws.pause();
    const message = Buffer.alloc(1 << 18);
    for (let i = 0; i < 128; i++) ws.send(message);
    while ((await run('all[0].bufferedAmount')) === 0);
    await settled(async () => `${ws.bufferedAmount} ${await run('all[0].bufferedAmount')}`);
    let count = 0;
    ws.resume();
    await Promise.race([ws.closed, new Promise((resolve) => ws.on('message', () => ++count === 128 && resolve()))]);
    assert.equal(count, 128);
    assert.equal(await settled(() => run('all[0].bufferedAmount')), 0);
  });

  it('holds few pongs for a client that is behind, and then takes its last ping and its message', async () => {
    const { server, connect, nextNote } = await serveSockets(accepting('ws.onmessage = () => note()'));
    const accepted = once(server, 'connection');
    const ws = await connect();
    const [transport] = await accepted;
    // As when the client does not read, and the system's buffers are full.
    transport.cork();
    const { bytesRead } = transport;
    for (let i = 1000; i < 2000; i++) ws.ping(`${i}`);
    ws.send('next');
    // Each frame has 10 bytes.
    await until(() => transport.bytesRead === bytesRead + 10_010);
    assert.ok(transport.writableLength < 200, `${transport.writableLength} bytes wait`);
    transport.uncork();
    for await (const [data] of on(ws, 'pong')) if (`${data}` === '1999') break;
    await nextNote();
  });

  it('closes the client that is furthest behind once the queue is full', async () => {
    const { connect, run } = await serveSockets(accepting(''), { webSockets: { maxQueuedBytes: 3 << 20 } });
    const [quick, slow] = [await connect(), await connect()];
    slow.pause();
    while (await run('for (const ws of all) ws.send(new Uint8Array(1 << 20)); all[1].readyState === 1')) await quick.next();
    slow.resume();
    assert.deepEqual([await slow.closed, await run('all[0].readyState')], [[1008, 'Too much is unread'], 1]);
  });

  it('counts a string that is broadcast once', async () => {
    const { connect, run } = await serveSockets(accepting(''), { webSockets: { maxQueuedBytes: 1.5e6 } });
    const clients = [await connect(), await connect(), await connect()];
    await run('const text = "x".repeat(1e6); for (const ws of all) ws.send(text)');
    for (const ws of clients) assert.equal(await Promise.race([ws.next().then(({ length }) => length), ws.closed]), 1e6);
  });
});

describe("a WebSocket's handshake", () => {
  it("has the tenant's subprotocol and headers, but not those that are the host's", async () => {
    const headers = `[['sec-websocket-protocol', 'two'], ['set-cookie', 'a=1'], ['set-cookie', 'b=2'], ['sec-websocket-accept', 'x'],
      ['sec-websocket-extensions', 'permessage-deflate'], ['upgrade', 'other'], ['content-length', '5']]`;
    const { connect, refusal, run } = await serveSockets(accepting('', headers));
    const { protocol, response } = await connect('a', ['one', 'two']);
    assert.deepEqual([protocol, response.headers['set-cookie']], ['two', ['a=1', 'b=2']]);
    assert.deepEqual(Object.keys(response.headers).sort(), ['connection', 'sec-websocket-accept', 'sec-websocket-protocol', 'set-cookie', 'upgrade']);
    assert.deepEqual([(await refusal('a', ['one'])).status, (await refusal()).status], [500, 500]);
    assert.equal(await settled(() => run('all.map((ws) => ws.protocol + ws.readyState).join()')), 'two1,3,3');
  });

  it('is refused with a status, and none of the text of an error', async () => {
    const sources = {
      own: 'export default { fetch: () => new Response("x".repeat(1e6), { status: 403, headers: { a: "b" } }) };',
      throws: 'export default { fetch() { throw new Error("secret"); } };',
      hangs: { source: 'export default { fetch: () => new Promise(() => {}) };', callLimits: { timeoutMs: 50 } },
      control: accepting('', '{ a: "\\x01" }'),
      accepted: accepting('client.accept()'),
    };
    const { refusal, seen } = await serveSockets((id) => sources[id]);
    const own = await refusal('own');
    assert.deepEqual([own.status, own.headers.a, own.headers.connection, own.body.length], [403, 'b', 'close', 1e6]);
    for (const [id, status] of Object.entries({ absent: 404, throws: 500, hangs: 504, control: 500, accepted: 500 })) {
      const answer = await refusal(id);
      assert.deepEqual([answer.status, /secret/.test(answer.body), seen.failure.at(-1).id], [status, false, id]);
    }
  });

  it('starts no tenant if it is not valid', async () => {
    const { port, loads } = await serveSockets(ECHO);
    assert.match(await text(raw(port, `GET /a HTTP/1.1\r\n${HANDSHAKE.replace('==', '')}\r\n`)), /^HTTP\/1.1 400 /);
    assert.match(await text(raw(port, `GET /a HTTP/1.1\r\n${HANDSHAKE}Sec-WebSocket-Protocol: <b>\r\n\r\n`)), /^HTTP\/1.1 400 [^<]*$/);
    assert.match(await text(raw(port, `POST /a HTTP/1.1\r\n${HANDSHAKE}\r\n`)), /^HTTP\/1.1 405 /);
    assert.deepEqual(loads, []);
  });

  it("leaves an offer of another protocol to the server's other listeners", async () => {
    const { port } = await serveSockets('export default { fetch: (request) => new Response(`is ${request.headers.get("upgrade")}`) };');
    assert.match(await text(raw(port, 'GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n')), /^HTTP\/1.1 200 [^]*is null$/);
  });

  it('waits for the responses to requests that were pipelined ahead of it', async () => {
    const { port } = await serveSockets(`export default {
      fetch: ({ headers }) => headers.has('upgrade')
        ? new Response(null, { status: 101, webSocket: new WebSocketPair()[0] })
        : new Response('x'.repeat(1e6)),
    };`);
    const get = 'GET /a HTTP/1.1\r\nHost: a\r\n';
    for (const [last, status] of [[`GET /a HTTP/1.1\r\n${HANDSHAKE}`, '101'], [`${get}Connection: Upgrade\r\nUpgrade: h2c\r\n`, '200']]) {
      const statuses = (received) => [...received.matchAll(/HTTP\/1\.1 (\d+)/g)].map((match) => match[1]);
      let received = '';
      for await (const chunk of raw(port, `${get}\r\n${get}\r\n${last}\r\n`)) if (statuses((received += chunk)).length === 3) break;
      assert.deepEqual([statuses(received), received.length > 2e6], [['200', '200', status], true]);
    }
  });

  it('is the only request that a 101 can answer', async () => {
    const { ask, run, seen } = await serveSockets(ECHO);
    assert.equal((await ask('a')).status, 500);
    assert.match(seen.failure[0].error.message, /tenants\.upgrade/);
    assert.equal(await settled(() => run('all[0].readyState')), 3);
    await assert.rejects(spawnModule(ECHO, { env: {} }).fetch('http://a.test'), { code: 'ERR_INVALID_RETURN_VALUE' });
  });

  it('closes the end of a client that left meanwhile, and frees its place', async () => {
    const waits = `if (request.url.endsWith('wait')) await new Promise((resolve) => { request.signal.onabort = resolve; note(); })`;
    const { connect, nextNote, port, seen } = await serveSockets(accepting(`${NOTES_END}; ${waits}`), { webSockets: { maxSockets: 1 } });
    for (const leave of ['end', 'resetAndDestroy']) {
      const socket = raw(port, `GET /a/wait HTTP/1.1\r\n${HANDSHAKE}\r\n`);
      await nextNote();
      socket[leave]();
      assert.deepEqual(await nextNote(), [1006, '', false, 3]);
    }
    await connect();
    assert.deepEqual(seen.failure, []);
  });

  it("counts toward its own tenant's maxSockets, and not maxInFlight", async () => {
    const load = (id) => (id === 'a' ? { source: accepting(NOTES_END), webSockets: { maxSockets: 2 } } : ECHO);
    const { connect, nextNote, refusal, seen } = await serveSockets(load, { maxInFlight: 2, webSockets: { maxSockets: 3 } });
    const [first] = [await connect(), await connect(), await connect('b'), await connect('b'), await connect('b')];
    assert.deepEqual([(await refusal()).status, (await refusal('b')).status], [503, 503]);
    assert.match(seen.failure[0].error.message, /maxSockets/);
    first.close();
    await nextNote();
    await connect();
    assert.throws(() => makeTenants({}, { webSockets: { maxSocket: 1 } }), { message: /maxSockets/ });
    assert.throws(() => makeTenants({}, { webSockets: { maxSockets: -1 } }), { code: 'ERR_OUT_OF_RANGE' });
  });
});

describe('a tenant with WebSockets', () => {
  for (const [method, args, code] of [['reload', ['a'], 1012], ['evict', ['a'], 1001], ['close', [], 1001]]) {
    it(`finishes its listeners on ${method}(), and closes them with ${code}`, async () => {
      const source = accepting(`${NOTES_END}; ws.onmessage = async () => { note(); await sleep(100); ws.send('x'.repeat(5e5)); }`);
      const { connect, nextNote, tenants, seen } = await serveSockets(source);
      const ws = await connect();
      ws.send('');
      await nextNote();
      await Promise.all([tenants[method](...args), once(tenants, 'stop')]);
      assert.deepEqual([(await ws.next()).length, await ws.closed, await nextNote(), seen.failure], [5e5, [code, ''], [code, '', true, 3], []]);
    });
  }

  it('is evicted though a client never answers its close', async () => {
    const { connect, tenants, server } = await serveSockets(ECHO);
    (await connect()).pause();
    await tenants.evict('a');
    assert.equal(await new Promise((resolve) => server.getConnections((_, count) => resolve(count))), 0);
  });

  it('closes them with 1011 when it crashes, and is reported once', async () => {
    const { connect, seen } = await serveSockets(accepting('ws.onmessage = () => { for (;;) all.push({}); }'), { resourceLimits: { maxMemoryMb: 16 }, callLimits: { maxCpuTimeMs: 0 } });
    const clients = [await connect(), await connect()];
    clients[0].send('');
    for (const ws of clients) assert.deepEqual(await ws.closed, [1011, '']);
    assert.deepEqual(seen.failure.map(({ error }) => error.code), ['ERR_GREEN_THREAD_OUT_OF_MEMORY']);
    await connect();
  });

  it('is idle only once they have closed', async () => {
    const { connect, refusal, tenants, seen } = await serveSockets(ECHO, { idleMs: 10, maxRunning: 1 });
    const ws = await connect();
    await sleep(50);
    assert.deepEqual([(await refusal('b')).status, seen.stop], [503, []]);
    ws.close();
    assert.equal((await once(tenants, 'stop'))[0].reason, 'idle');
  });
});

describe('WebSocketPair', () => {
  it('joins two ends within a guest', async () => {
    const source = `new Promise((resolve) => {
      const { 0: a, 1: b } = new WebSocketPair(), log = [];
      a.accept(); a.send('one'); a.send(Uint8Array.of(2)); a.close(1000, 'over');
      b.onmessage = ({ data }) => log.push(data);
      b.onclose = a.onclose = (event) => log.push([event.target === a, event.code, event.reason, event instanceof CloseEvent]) === 4 && resolve(log);
      b.accept();
    })`;
    assert.deepEqual(await evaluate(source), ['one', Uint8Array.of(2).buffer, [false, 1000, 'over', true], [true, 1000, 'over', true]]);
  });

  it('refuses what workerd refuses', async () => {
    const refusals = {
      'client.send("a")': 'TypeError',
      'client.close()': 'TypeError',
      'ws.close(); ws.send("a")': 'TypeError',
      'ws.close(1000, "é".repeat(62))': 'SyntaxError',
      'new Response(null, { status: 101 })': 'RangeError',
      'new Response(null, { webSocket: client })': 'RangeError',
      'new Response(null, { status: 101, webSocket: {} })': 'TypeError',
      'new Response("a", { status: 101, webSocket: client })': 'TypeError',
      'new Response(null, { status: 101, webSocket: client }).clone()': 'TypeError',
      'new WebSocket("ws://a.test")': 'Error',
      ...Object.fromEntries([999, 1004, 1005, 1006, 1015, 5000, NaN].map((code) => [`ws.close(${code})`, 'InvalidAccessError'])),
    };
    const source = 'env.map((code) => { const [client, ws] = new WebSocketPair(); ws.accept(); try { eval(code); } catch (error) { return error.name; } })';
    assert.deepEqual(await evaluate(source, { env: Object.keys(refusals) }), Object.values(refusals));
  });

  it('survives the copy of a Response that middleware makes', async () => {
    const source = `const [client] = new WebSocketPair(), response = new Response(null, { status: 101, webSocket: client });
      [new Response(response.body, response).webSocket === client, new Response(null, new Response()).webSocket]`;
    assert.deepEqual(await evaluate(source), [true, null]);
  });
});
