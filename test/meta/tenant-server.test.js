'use strict';

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const readline = require('node:readline');
const { text } = require('node:stream/consumers');
const { WebSocket } = require('ws');
const { until } = require('../support/events');
const { makeFolder } = require('../support/folder');
const { clientOf } = require('../support/tenants');

const EXAMPLE = path.join(__dirname, '../../examples/tenant-server');

describe('the example tenant server', () => {
  let child;

  /** Resolves once each process listens. */
  async function start(processes) {
    const root = makeFolder({});
    fs.cpSync(path.join(EXAMPLE, 'tenants'), root, { recursive: true });
    child = spawn(process.execPath, [path.join(EXAMPLE, 'main.js'), '--port=0', `--processes=${processes}`, `--root=${root}`]);
    const lines = readline.createInterface(child.stdout)[Symbol.asyncIterator]();
    const nextLine = async () => (await lines.next()).value;
    const listening = async () => (await nextLine()).match(/\d+/g).map(Number);
    const started = [];
    while (started.length < processes) started.push(await listening());
    const deploy = (source) => (fs.writeFileSync(path.join(root, 'hello/index.mjs'), source), child.kill('SIGHUP'));
    return { root, nextLine, listening, deploy, pids: started.map(([pid]) => pid), ...clientOf(started[0][1]) };
  }

  /** An event stream that has begun must reach its end. */
  async function stopGracefully(open) {
    const events = await open('clock');
    child.kill('SIGTERM');
    const [body, ending] = await Promise.all([text(events), once(child, 'close')]);
    assert.deepEqual([body.match(/^data: /gm).length, ending], [3, [0, null]]);
  }

  afterEach(() => child.kill('SIGKILL'));

  it('serves its tenants, reloads them and stops gracefully', async () => {
    const { root, ask, open, deploy, nextLine, port } = await start(1);
    assert.equal((await ask('HELLO', '/?name=caf%C3%A9')).body, 'Hello, café, from hello: visit 1\n');
    assert.equal((await ask('nobody')).status, 404);

    deploy('export default {');
    assert.equal(await nextLine(), 'Kept the old hello');
    assert.match((await ask('hello')).body, /visit 2/);
    deploy('export default { fetch: () => new Response("new") }');
    assert.equal(await nextLine(), 'Reloaded hello');
    assert.equal((await ask('hello')).body, 'new');

    const hono = path.join(__dirname, '../../node_modules/hono');
    fs.cpSync(hono, path.join(root, 'shop/node_modules/hono'), { recursive: true, filter: (file) => !/dist.(types|cjs)$/.test(file) });
    const made = await ask('shop', '/orders', { body: '{"item":"tea"}' });
    const target = `/orders/${JSON.parse(made.body).id}`;
    const { body, headers } = await ask('shop', target);
    const unchanged = await ask('shop', target, { headers: { 'if-none-match': headers.etag } });
    assert.deepEqual([made.status, JSON.parse(body).item, unchanged.status], [201, 'tea', 304]);

    const chatters = [0, 1].map(() => new WebSocket(`ws://127.0.0.1:${port}`, { headers: { host: 'chat.localhost' } }));
    await Promise.all(chatters.map((ws) => once(ws, 'open')));
    chatters[0].send('hi');
    assert.equal(`${(await once(chatters[1], 'message'))[0]}`, 'hi');

    const [[code]] = await Promise.all([once(chatters[0], 'close'), stopGracefully(open)]);
    assert.equal(code, 1001);
  });

  it('scales out under node:cluster, reloads in each process, and replaces one that dies', async () => {
    const { ask, open, deploy, nextLine, listening, pids } = await start(2);
    // Each process has its own guest for the tenant, so each has a first visit.
    let firstVisits = 0;
    await until(async () => (await ask('hello')).body.endsWith('visit 1\n') && ++firstVisits === 2);
    deploy('export default { fetch: () => new Response("new") }');
    assert.deepEqual([await nextLine(), await nextLine()], ['Reloaded hello', 'Reloaded hello']);
    process.kill(pids[0], 'SIGKILL');
    assert.ok(!pids.includes((await listening())[0]));
    for (let i = 0; i < 4; i++) assert.equal((await ask('hello')).body, 'new');
    await stopGracefully(open);
  });
});
