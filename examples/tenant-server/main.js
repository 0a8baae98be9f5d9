'use strict';

// node main.js [--port 8080] [--processes 1] [--root ./tenants]
// Each folder under the root is a tenant. SIGHUP reloads those that run, and SIGTERM stops gracefully.

const cluster = require('node:cluster');
const { readdirSync } = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { Tenants } = require('green-threads');

const { values: { port, processes, root } } = parseArgs({
  options: {
    port: { type: 'string', default: '8080' },
    processes: { type: 'string', default: '1' },
    root: { type: 'string', default: path.join(__dirname, 'tenants') },
  },
});

function serve() {
  const tenants = new Tenants({ load: (id) => ({ file: path.resolve(root, id, 'index.mjs'), env: { TENANT: id } }) });
  tenants.on('failure', ({ id, error, status }) => status === 404 || console.error(`[${id}]`, error));
  const pick = (req) => req.headers.host.split(/[.:]/, 1)[0].toLowerCase();
  const server = http.createServer(tenants.listener(pick)).on('upgrade', tenants.upgrade(pick));
  server.listen(Number(port), '127.0.0.1', () => console.log(`Process ${process.pid} is listening on port ${server.address().port}`));

  process.on('SIGHUP', () => {
    for (const id of readdirSync(root).filter((name) => tenants.usage(name)?.running)) {
      tenants.reload(id).then(() => console.log(`Reloaded ${id}`), () => console.log(`Kept the old ${id}`));
    }
  });
  process.once('SIGTERM', async () => {
    server.close();
    await tenants.close();
    server.closeIdleConnections();
    cluster.worker?.disconnect();
  });
}

function supervise() {
  for (let count = 0; count < Number(processes); count++) cluster.fork();
  // One that never listened would only fail again.
  cluster.on('listening', (worker) => worker.once('exit', () => worker.exitedAfterDisconnect || cluster.fork()));
  for (const signal of ['SIGHUP', 'SIGTERM']) {
    process.on(signal, () => Object.values(cluster.workers).forEach((worker) => worker.process.kill(signal)));
  }
}

if (!/^[1-9]\d*$/.test(processes)) throw new RangeError(`--processes must be a positive integer, but is ${processes}`);
if (cluster.isPrimary && processes !== '1') supervise();
else serve();
