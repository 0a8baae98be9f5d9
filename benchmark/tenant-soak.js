'use strict';
// Serves many requests over loopback, from a second process, while tenants are reloaded and evicted,
// clients disconnect, unknown ids arrive and one tenant keeps crashing. Fails if a request to any
// other tenant gets a wrong answer or none, or if memory does not level off.
// Usage: node --expose-gc benchmark/tenant-soak.js [requests = 1000000]
const { fork } = require('node:child_process');
const { once } = require('node:events');
const http = require('node:http');
const { text } = require('node:stream/consumers');
const { Tenants, stats } = require('..');

const CONNECTIONS = 32;
const BUSY_TENANTS = 50;
/** Each is asked for so seldom that it has been evicted for another. */
const RARE_TENANTS = 200;
const MAX_RUNNING = 80;
const REQUESTS_PER_CRASH = 4000;
const BODY_SIZES = [10, 5000, 200_000];
const SAMPLES = 20;
/** From the second quarter of the run to the last. A short run fails this, as its guests still warm up. */
const ALLOWED_GROWTH = 1.1;

const QUIET = `
  const chunk = new Uint8Array(16384);
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  export default {
    async fetch(request, env, ctx) {
      const { pathname, search } = new URL(request.url);
      if (pathname === '/endless') return new Response(new ReadableStream({ pull: (body) => sleep(1).then(() => body.enqueue(chunk.slice())) }));
      if (pathname === '/slow') await sleep(20), ctx.waitUntil(sleep(5));
      return new Response(env.id + search + (request.body ? (await request.text()).length : ''));
    },
  };`;
const CRASHES = {
  hoard: 'for (const all = []; ; ) all.push(new Array(1e5).fill(1));',
  quit: 'close(); await new Promise(() => {});',
  spin: 'for (;;);',
  throw: 'setTimeout(() => { throw new Error(); }); await new Promise(() => {});',
  unstoppable: 'Array.prototype.includes.call({ length: 2 ** 50 }, 1);',
};
const CRASHING = `
  const crashes = { ${Object.entries(CRASHES).map(([name, code]) => `async ${name}() { ${code} }`)} };
  export default { fetch: (request) => crashes[new URL(request.url).pathname.slice(1)]() };`;

async function drive(port, total) {
  const agent = new http.Agent({ keepAlive: true });
  const counts = { answered: 0, lost: 0, disconnects: 0, unknown: 0, crashes: 0 };
  const begin = (id, path, options) => http.request({ host: '127.0.0.1', port, path, agent, setHost: false, ...options, headers: { host: id, ...options?.headers } });

  async function ask(id, path, body) {
    const [response] = await once(begin(id, path, { method: body ? 'POST' : 'GET' }).end(body), 'response');
    return `${response.statusCode} ${await text(response)}`;
  }

  async function check(id, path, body, expected) {
    const answer = await ask(id, path, body).catch((error) => error.code);
    if (answer !== expected && counts.lost++ < 10) console.error(`${id}${path} gave ${JSON.stringify(answer)}`);
  }

  /** Before the head, in the request's body, or in the response's. */
  async function disconnect(id, stage) {
    const request = begin(id, ['/slow', '/', '/endless'][stage], { agent: false, ...(stage === 1 && { method: 'POST', headers: { 'content-length': 1e6 } }) });
    request.on('error', () => {});
    if (stage === 2) await once(request.end(), 'response');
    else await new Promise((resolve) => request[stage ? 'write' : 'end'](stage ? 'x'.repeat(1e4) : '', () => setTimeout(resolve, 2)));
    request.destroy();
    counts.disconnects++;
  }

  let sent = 0;
  async function client() {
    while (sent < total) {
      const n = sent++;
      const id = n % 997 === 0 ? `rare${(n / 997) % RARE_TENANTS}` : `busy${n % BUSY_TENANTS}`;
      const body = n % 97 === 0 ? 'x'.repeat(BODY_SIZES[(n / 97) % BODY_SIZES.length]) : undefined;
      if (n % 199 === 0) await disconnect(id, (n / 199) % 3);
      if (n % 53 === 0) await check(`unknown${counts.unknown++}`, '/', undefined, '404 Not Found\n');
      await check(id, `${n % 101 ? '/' : '/slow'}?${n}`, body, `200 ${id}?${n}${body?.length ?? ''}`);
      if (++counts.answered % Math.floor(total / SAMPLES) === 0) process.send({ ...counts });
    }
  }

  async function crash() {
    const names = Object.keys(CRASHES);
    while (sent < total) {
      const answer = await ask('crashing', `/${names[counts.crashes++ % names.length]}`);
      if (!answer.startsWith('5')) throw new Error(`A crash gave ${answer}`);
      while (sent < Math.min(total, counts.crashes * REQUESTS_PER_CRASH)) await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }

  await Promise.all([crash(), ...Array.from({ length: CONNECTIONS }, client)]);
  agent.destroy();
  process.exitCode = counts.lost ? 1 : 0;
}

function load(id) {
  if (id === 'crashing') return { source: CRASHING, uncaught: 'exit', resourceLimits: { maxMemoryMb: 32 }, callLimits: { maxCpuTimeMs: 100 } };
  return id.startsWith('unknown') ? undefined : { source: QUIET, env: { id } };
}

async function serve(total) {
  if (!globalThis.gc) throw new Error('Run this with node --expose-gc');
  const tenants = new Tenants({ load, maxRunning: MAX_RUNNING });
  const stops = { reload: 0, evict: 0, capacity: 0, exit: 0 };
  const problems = new Set();
  let requests = 0;
  tenants.on('stop', ({ id, reason }) => {
    if (reason in stops) stops[reason]++;
    if (reason === 'exit' && id !== 'crashing') problems.add(`${id} exited`);
  });
  tenants.on('failure', ({ id, error }) => /^(?:crashing|unknown)/.test(id) || problems.add(`A quiet tenant failed: ${error}`));
  tenants.on('request', () => {
    if (++requests % 1000) return;
    const id = `busy${(requests / 1000 * 7) % BUSY_TENANTS}`;
    (requests % 3000 ? tenants.reload(id) : tenants.evict(id)).catch(() => {});
  });
  const server = http.createServer(tenants.listener((req) => req.headers.host));
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const samples = [];
  const child = fork(__filename, [total, server.address().port]).on('message', (counts) => {
    // The second collection waits until the buffers of the first have been freed.
    globalThis.gc();
    globalThis.gc();
    const { rss, heapUsed, external } = process.memoryUsage();
    samples.push({ ...counts, ...stops, rssMb: Math.round(rss / 2 ** 20), heapMb: Number(((heapUsed + external) / 2 ** 20).toFixed(1)), isolates: stats().isolates });
    const { user, system } = process.cpuUsage();
    console.log(JSON.stringify({ ...samples.at(-1), cpuSeconds: Math.round((user + system) / 1e5) / 10 }).replace(/["{}]/g, '').replaceAll(',', '  '));
  });
  const [code] = await once(child, 'exit');
  server.close();
  await tenants.close();

  for (const name of ['rssMb', 'heapMb']) {
    const median = (quarter) => samples.slice((quarter - 1) * SAMPLES / 4, quarter * SAMPLES / 4).map((sample) => sample[name]).sort((a, b) => a - b)[2];
    console.log(`${name}, the median of each quarter: ${[1, 2, 3, 4].map(median).join(', ')}`);
    if (!(median(4) <= median(2) * ALLOWED_GROWTH)) problems.add(`${name} is not level`);
  }
  const left = Array.from({ length: BUSY_TENANTS }, (_, i) => tenants.usage(`busy${i}`).inFlight).reduce((a, b) => a + b);
  if (left) problems.add(`${left} requests are still in flight`);
  if (code !== 0) problems.add('Requests were lost');
  console.log(`Abandoned isolates: ${stats().abandonedIsolates}\n${[...problems].join('\n') || 'No request was lost, and memory is level'}`);
  process.exitCode = problems.size ? 1 : 0;
}

const [total = '1000000', port] = process.argv.slice(2);
if (port) drive(Number(port), Number(total));
else serve(Number(total));
