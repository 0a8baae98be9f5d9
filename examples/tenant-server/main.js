'use strict';

// node main.js [--port 8080] [--processes 1] [--root ./tenants]

const cluster = /** @type {import('node:cluster').Cluster} */ (/** @type {unknown} */ (require('node:cluster')));
const path = require('node:path');
const { parseArgs } = require('node:util');

const { values } = parseArgs({
  options: {
    port: { type: 'string', default: '8080' },
    processes: { type: 'string', default: '1' },
    root: { type: 'string', default: path.join(__dirname, 'tenants') },
  },
});

function supervise() {
  const worker = cluster.fork();
  // One that never listened would only fail again.
  worker.once('listening', () => worker.once('exit', supervise));
}

async function serve() {
  const { createTenantServer } = require('./server');
  const { server } = await createTenantServer({ root: path.resolve(values.root) });
  server.listen(Number(values.port), '127.0.0.1', () => {
    const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
    console.log(`Process ${process.pid} is listening on port ${port}`);
  });
}

const processes = Number(values.processes);
if (!Number.isInteger(processes) || processes < 1) {
  throw new RangeError(`--processes must be a positive integer, but is ${values.processes}`);
}
if (cluster.isPrimary && processes > 1) {
  for (let count = 0; count < processes; count++) supervise();
} else {
  serve();
}
