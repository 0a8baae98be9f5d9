'use strict';
// Drives the example tenant server over loopback with autocannon, from a second process: first
// with every tenant well behaved, then with one of them spinning. Fails if any other request does.
// Usage: node benchmark/server.js [seconds = 10]
const { fork } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const QUIET_TENANTS = 499;
const example = join(__dirname, '..', 'examples', 'tenant-server');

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
  const root = fs.mkdtempSync(join(tmpdir(), 'tenants-'));
  for (let i = 0; i < QUIET_TENANTS; i++) fs.cpSync(join(example, 'tenants', 'hello'), join(root, `t${i}`), { recursive: true });
  fs.mkdirSync(join(root, 'spin'));
  fs.writeFileSync(join(root, 'spin', 'index.mjs'), 'export default { fetch() { for (;;); } };');
  const app = await require(join(example, 'server')).createTenantServer({ root, log() {} });
  await once(app.server.listen(0, '127.0.0.1'), 'listening');
  const [code] = await once(fork(__filename, [seconds, app.server.address().port]), 'exit');
  await app.close();
  fs.rmSync(root, { recursive: true });
  process.exitCode = code ?? 1;
}

const [seconds = '10', port] = process.argv.slice(2);
if (port) drive(port, Number(seconds));
else serve(seconds);
