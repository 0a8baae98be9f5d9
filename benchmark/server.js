'use strict';
// Drives a server of 500 tenants over loopback with autocannon, from a second process: first
// with every tenant well behaved, then with one of them spinning. Fails if any other request does.
// Usage: node benchmark/server.js [seconds = 10]
const { fork } = require('node:child_process');
const { once } = require('node:events');
const { createServer } = require('node:http');
const { Tenants } = require('..');

const QUIET_TENANTS = 499;
const QUIET = 'export default { fetch: (request) => new Response(`Hello, ${new URL(request.url).searchParams.get("name") ?? "world"}`) };';
const SPINNING = 'export default { fetch() { for (;;); } };';

async function drive(port, duration) {
  const autocannon = require('autocannon');
  const url = `http://127.0.0.1:${port}`;
  let next = 0;
  const setupRequest = (request) => ({ ...request, headers: { host: `t${next++ % QUIET_TENANTS}.localhost` } });
  let failed = 0;
  async function load(title, extent) {
    const { requests, latency, non2xx, errors } = await autocannon({ url, connections: 32, requests: [{ setupRequest }], ...extent });
    failed += non2xx + errors;
    console.log(`${title.padEnd(18)} ${requests.total} requests, ${Math.round(requests.average)} a second, `
      + `p50 ${latency.p50} ms, p99 ${latency.p99} ms, ${non2xx + errors} failed`);
  }
  await load('starting tenants', { amount: QUIET_TENANTS * 2 });
  await load('none spinning', { duration });
  const spinner = autocannon({ url, connections: 2, duration, headers: { host: 'spin.localhost' } });
  await load('one spinning', { duration });
  console.log('the spinner got   ', JSON.stringify((await spinner).statusCodeStats));
  process.exit(failed ? 1 : 0);
}

async function serve(seconds) {
  const tenants = new Tenants({ load: (id) => ({ source: id === 'spin' ? SPINNING : QUIET }) }).on('failure', () => {});
  const server = createServer(tenants.listener((req) => req.headers.host.split('.')[0]));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const [code] = await once(fork(__filename, [seconds, server.address().port]), 'exit');
  server.close();
  await tenants.close();
  process.exitCode = code ?? 1;
}

const [seconds = '10', port] = process.argv.slice(2);
if (port) drive(port, Number(seconds));
else serve(seconds);
