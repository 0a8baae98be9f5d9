'use strict';

// A server for one tenant's WebSockets on loopback, and clients of it. All end with the test.

const { on, once } = require('node:events');
const { text } = require('node:stream/consumers');
const { WebSocket } = require('ws');
const { serveTenants } = require('./tenants');

const clients = [];

/** A tenant that accepts every WebSocket, and runs `setUp` with it as `ws`. `note()` tells the host, and `all` has each socket. */
const accepting = (setUp, headers = '{}') => `
  const all = [], sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  export const run = (source) => eval(source);
  export default {
    async fetch(request, { note }) {
      const [client, ws] = new WebSocketPair();
      all.push(ws);
      ws.accept();
      ${setUp};
      return new Response(null, { status: 101, webSocket: client, headers: ${headers} });
    },
  };`;

const ECHO = accepting('ws.onmessage = ({ data }) => ws.send(data)');

/** Gives the first argument of each event, none of which is missed. */
function reader(emitter, name) {
  const events = on(emitter, name);
  return async () => (await events.next()).value;
}

/** Each first part of a path but `absent` is a tenant. `source` may be a function. */
async function serveSockets(source, options) {
  const load = (id) => (id === 'absent' ? undefined : typeof source === 'function' ? source(id) : source);
  const served = await serveTenants(load, { ...options, env: { note: (...values) => void served.server.emit('note', ...values), ...options?.env } });
  served.server.on('upgrade', served.tenants.upgrade((req) => req.url.split('/')[1]));
  const url = (path) => `ws://127.0.0.1:${served.port}/${path}`;

  function dial(path, ...rest) {
    const ws = new WebSocket(url(path), ...rest).on('error', () => {});
    clients.push(ws);
    return ws;
  }

  /** `next()` gives a message, and `closed` the code and reason. */
  async function connect(path = 'a', ...rest) {
    const ws = dial(path, ...rest);
    const read = reader(ws, 'message');
    ws.next = () => read().then(([data, isBinary]) => (isBinary ? data : `${data}`));
    ws.closed = new Promise((resolve) => ws.on('close', (code, reason) => resolve([code, `${reason}`])));
    ws.on('upgrade', (response) => (ws.response = response));
    await once(ws, 'open');
    return ws;
  }

  async function refusal(path = 'a', ...rest) {
    const [, response] = await once(dial(path, ...rest), 'unexpected-response');
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }

  return { ...served, url, connect, refusal, nextNote: reader(served.server, 'note'), run: (code) => served.tenants.call('a', 'run', [code]) };
}

afterEach('end the clients', () => clients.splice(0).forEach((ws) => ws.terminate()));

module.exports = { ECHO, accepting, serveSockets };
