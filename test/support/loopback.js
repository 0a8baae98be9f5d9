'use strict';

const { once } = require('node:events');
const http = require('node:http');

const servers = new Set();

/** Starts an HTTP server on loopback that lasts for one test. `server.origin` is its address. */
async function listen(onRequest) {
  const server = http.createServer(onRequest);
  servers.add(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(server, { origin: `http://127.0.0.1:${server.address().port}` });
}

afterEach('stop the servers', () => {
  for (const server of servers) server.close().closeAllConnections();
  servers.clear();
});

module.exports = { listen };
