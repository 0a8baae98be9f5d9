'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { get } = require('node:http');
const { json } = require('node:stream/consumers');
const { WebSocket } = require('ws');
const { openInspector } = require('../..');
const { attach, openServer, portOf } = require('../support/debugger');
const { sleep, until } = require('../support/events');
const { spawn } = require('../support/spawn');

const request = async (url, headers) => (await once(get(url, { headers, agent: false }), 'response'))[0];
const listOf = async (server) => json(await request(`${server.url}/json/list`));

async function connect(server) {
  const socket = new WebSocket((await listOf(server))[0].webSocketDebuggerUrl);
  await once(socket, 'open');
  return socket;
}

describe('openInspector()', () => {
  it('lists the living guests that have the option, on loopback', async () => {
    const before = spawn('', { inspect: true, filename: 'before.js' });
    const server = await openServer();
    spawn('', { inspect: 'wait', filename: 'after.js' });
    spawn('', { filename: 'private.js' });
    assert.match(server.url, /^http:\/\/127\.0\.0\.1:\d+$/);
    const list = await listOf(server);
    assert.deepEqual(list.map(({ title, type }) => [title, type]), [['before.js', 'node'], ['after.js', 'node']]);
    assert.match(list[0].id, /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[\da-f]{4}-[\da-f]{12}$/);
    assert.equal(list[0].webSocketDebuggerUrl, `ws://127.0.0.1:${portOf(server)}/${list[0].id}`);

    const closed = once(await connect(server), 'close');
    await before.terminate();
    assert.equal((await closed)[0], 1001);
    assert.deepEqual((await listOf(server)).map(({ title }) => title), ['after.js']);
  });

  it('serves only a Host that needs no DNS, and only an id that it gave out', async () => {
    spawn('', { inspect: true });
    const server = await openServer();
    const [{ webSocketDebuggerUrl }] = await listOf(server);
    const statusFor = async (host) => (await request(`${server.url}/json`, { host })).resume().statusCode;
    for (const host of ['localhost', 'LOCALHOST:9229', '127.0.0.1:1', '[::1]:9229']) assert.equal(await statusFor(host), 200, host);
    for (const host of ['example.com', 'localhost.example.com', '127.0.0.1.example.com', '0.0.0.0:9229', '[::]', '0x7f.1', 'localhost:"']) {
      assert.equal(await statusFor(host), 400, host);
    }
    await assert.rejects(once(new WebSocket(webSocketDebuggerUrl, { headers: { host: 'example.com' } }), 'open'), /400/);
    await assert.rejects(once(new WebSocket(webSocketDebuggerUrl.slice(0, -1)), 'open'), /400/);
  });

  it('answers a message that is no command with an error', async () => {
    spawn('', { inspect: true });
    const socket = await connect(await openServer());
    const ask = async (text) => (socket.send(text), JSON.parse((await once(socket, 'message'))[0]));
    for (const text of ['', 'null', '{"id":"1","method":"Runtime.enable"}']) assert.equal((await ask(text)).error.code, -32600);
    assert.equal((await ask('{"id":5,"method":"Debugger.setBlackboxPatterns","params":3}')).id, 5);
    assert.equal((await ask('{"id":6,"method":"Runtime.evaluate","params":{"expression":"1"}}')).result.result.value, 1);
  });

  it('holds up no guest for a debugger that does not read, and loses nothing', async () => {
    const thread = spawn('', { inspect: true, console: { log() {} } });
    const socket = await connect(await openServer());
    let lines = 0;
    socket.on('message', (data) => (lines += JSON.parse(data).method === 'Runtime.consoleAPICalled'));
    socket.send('{"id":1,"method":"Runtime.enable"}');
    await once(socket, 'message');
    socket.pause();
    await thread.evaluate("for (let i = 0; i < 200; i++) console.log('x'.repeat(60_000))");
    socket.resume();
    await until(() => lines === 200);
  });

  it('takes no more commands from a debugger until it reads', async () => {
    const thread = spawn('var last = 0', { inspect: true });
    const socket = new WebSocket((await listOf(await openServer()))[0].webSocketDebuggerUrl);
    const [[{ socket: raw }]] = await Promise.all([once(socket, 'upgrade'), once(socket, 'open')]);
    const evaluate = (expression) => new Promise((resolve) => void socket.send(JSON.stringify({ id: 1, method: 'Runtime.evaluate', params: { expression } }), resolve));
    socket.pause();
    await evaluate("'x'.repeat(20 << 20)");
    await until(() => raw.readableLength > 0);
    await Promise.all([once(thread, 'message'), evaluate('postMessage(last = 1)')]);
    await evaluate('postMessage(last = 2)');
    await sleep(100);
    assert.equal(await thread.evaluate('last'), 1);
    socket.resume();
    assert.deepEqual(await once(thread, 'message'), [2]);
  });

  it('resumes its guests as it closes', async () => {
    const thread = spawn('', { inspect: true });
    const server = await openServer();
    const client = await attach(server);
    const result = thread.evaluate('debugger; 1');
    await client.Debugger.paused();
    await server.close();
    assert.equal(await result, 1);
    await assert.rejects(listOf(server), { code: 'ECONNREFUSED' });
  });

  it('rejects a port that is bad or taken', async () => {
    assert.throws(() => openInspector({ port: 65536 }), { code: 'ERR_OUT_OF_RANGE' });
    assert.throws(() => openInspector({ host: '0.0.0.0' }), { code: 'ERR_INVALID_ARG_VALUE' });
    await assert.rejects(openInspector({ port: portOf(await openServer()) }), { code: 'EADDRINUSE' });
  });
});
