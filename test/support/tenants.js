'use strict';

// Tenants on the tier under test, and a server for them on loopback. Both end with the test.

const { once } = require('node:events');
const http = require('node:http');
const { text } = require('node:stream/consumers');
const { Tenants } = require('../..');
const { withTier } = require('./spawn');

const cleanUps = [];

/** The first label of the Host header, as careless as the shortest example. */
const byHost = (req) => req.headers.host.split('.')[0];

/** `load` may be a table of sources or descriptions. `seen` has each event, by its name. */
function makeTenants(load, options) {
  const loads = [];
  const find = typeof load === 'function' ? load : (id) => (Object.hasOwn(load, id) ? load[id] : undefined);
  const describe = (found) => (typeof found === 'string' ? { source: found } : found);
  const tenants = new Tenants(withTier({
    load(id) {
      loads.push(id);
      const found = find(id);
      return found instanceof Promise ? found.then(describe) : describe(found);
    },
    ...options,
  }));
  const seen = { start: [], stop: [], failure: [], request: [] };
  for (const name of Object.keys(seen)) tenants.on(name, (event) => seen[name].push(event));
  cleanUps.push(() => tenants.close({ timeoutMs: 0 }));
  return { tenants, loads, seen };
}

/** `open` resolves at a response's head, and `ask` at its end. */
function clientOf(port) {
  async function open(id, path = '/', { body, headers, method = body ? 'POST' : 'GET', agent = false } = {}) {
    const request = http.request({ host: '127.0.0.1', port, method, agent, path, headers: { host: `${id}.localhost`, ...headers } });
    return (await once(request.end(body), 'response'))[0];
  }
  async function ask(...request) {
    const response = await open(...request);
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  return { port, open, ask };
}

async function listen(listener) {
  const server = http.createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUps.push(() => server.close().closeAllConnections());
  return { server, ...clientOf(server.address().port) };
}

async function serveTenants(load, options) {
  const made = makeTenants(load, options);
  return { ...made, ...(await listen(made.tenants.listener(byHost))) };
}

afterEach('close the tenants', () => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

module.exports = { byHost, clientOf, listen, makeTenants, serveTenants };
