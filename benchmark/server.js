'use strict';
// Tenants beside workerd and bare node:http, each in a fresh process, driven over loopback. Linux only.
//
//   node benchmark/server.js [--seconds 8] [--runs 3] [--warm 30000] [--only green-threads,workerd] [--small]
//
// --small leaves out the streamed bodies and the spinning tenant.
const { once } = require('node:events');
const { readFileSync } = require('node:fs');
const http = require('node:http');
const { text } = require('node:stream/consumers');
const { pipeline } = require('node:stream/promises');
const { parseArgs } = require('node:util');
const autocannon = require('autocannon');
const { MB, check, median, percentile } = require('./measure');
const { STREAM_BYTES, TENANTS, chunks } = require('./servers/handlers');
const servers = require('./servers/start');

const CONNECTIONS = 64;
const PATH = '/items/42?page=1';
const MICROS_PER_TICK = 10_000;
const COLUMNS = {
  cpu: 'CPU µs a request',
  rate: 'Requests a second',
  rss: 'RSS, MB',
  p99: 'p99, ms',
  spinningP99: 'p99 while one spins, ms',
  upRate: '100 MB up, MB/s',
  upCpu: '100 MB up, CPU ms',
  downRate: '100 MB down, MB/s',
  downCpu: '100 MB down, CPU ms',
};

const headersFor = (id) => ({ host: `${id}.localhost`, 'user-agent': 'benchmark' });

/** Of all the process's threads, those that have ended too. */
function cpuMicros({ child }) {
  const fields = readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * MICROS_PER_TICK;
}

const rssMb = ({ child }) => Number(/^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) / 1024;

async function request({ port }, id, body = undefined) {
  const req = http.request({ host: '127.0.0.1', port, path: PATH, method: body ? 'POST' : 'GET', headers: headersFor(id), agent: false });
  const [[res]] = await Promise.all([once(req, 'response'), pipeline(body ?? [], req)]);
  check(res.statusCode, 200);
  return res;
}

/** Each connection goes round all the tenants, from a different one. */
async function load(server, extent) {
  let connection = 0;
  const latencies = [];
  const setupClient = (client) => {
    const first = Math.floor((connection++ * TENANTS) / CONNECTIONS);
    client.setRequests(Array.from({ length: TENANTS }, (_, i) => ({ path: PATH, headers: headersFor(`t${(first + i) % TENANTS}`) })));
  };
  const cpuBefore = cpuMicros(server);
  const run = autocannon({ url: `http://127.0.0.1:${server.port}`, connections: CONNECTIONS, sampleInt: 100, setupClient, ...extent });
  run.on('response', (_client, _status, _bytes, ms) => latencies.push(ms));
  const { duration, errors, non2xx } = await run;
  check(errors + non2xx, 0);
  return { cpu: (cpuMicros(server) - cpuBefore) / latencies.length, rate: latencies.length / duration, p99: percentile(latencies, 0.99) };
}

/** @param {() => Promise<number>} move Gives the bytes that arrived. */
async function timeStream(server, move) {
  const [cpuBefore, startedAt] = [cpuMicros(server), performance.now()];
  check(await move(), STREAM_BYTES);
  return [STREAM_BYTES / MB / ((performance.now() - startedAt) / 1000), (cpuMicros(server) - cpuBefore) / 1000];
}

async function streams(server) {
  const [upRate, upCpu] = await timeStream(server, async () => Number(await text(await request(server, 'stream', chunks()))));
  const [downRate, downCpu] = await timeStream(server, async () => (await request(server, 'stream')).reduce((size, chunk) => size + chunk.length, 0));
  return { upRate, upCpu, downRate, downCpu };
}

/** Only for Tenants: workerd has one thread and no CPU limit, so such a tenant stops it for good. */
async function whileOneSpins(server, duration) {
  const spinner = autocannon({ url: `http://127.0.0.1:${server.port}`, connections: 2, duration, headers: headersFor('spin') });
  const [{ p99 }] = await Promise.all([load(server, { duration }), spinner]);
  return { spinningP99: p99 };
}

async function measure(name, { seconds, warm, small }) {
  const server = await servers[name]();
  try {
    for (let i = 0; i < TENANTS; i++) {
      check(await text(await request(server, `t${i}`)), JSON.stringify({ tenant: `t${i}`, path: '/items/42', agent: 'benchmark' }));
    }
    await load(server, { amount: Number(warm) });
    const figures = { ...(await load(server, { duration: Number(seconds) })), rss: rssMb(server) };
    if (small) return figures;
    return { ...figures, ...(await streams(server)), ...(name === 'green-threads' && (await whileOneSpins(server, seconds / 2))) };
  } finally {
    server.child.kill('SIGKILL');
  }
}

/** @param {Record<string, Record<string, number>[]>} runs By server. */
function report(runs) {
  const [ours, ...peers] = Object.keys(runs);
  const round = (value) => (Number.isNaN(value) ? '' : Number(value.toPrecision(3)));
  const row = (cells) => console.log(`| ${cells.join(' | ')} |`);
  const heads = ['', ours, ...peers, ...peers.map((peer) => `over ${peer}`)];
  row(heads);
  row(heads.map(() => '---'));
  for (const [key, title] of Object.entries(COLUMNS)) {
    const [first, ...rest] = Object.values(runs).map((each) => median(each.map((figures) => figures[key])));
    if (!Number.isNaN(first)) row([title, ...[first, ...rest, ...rest.map((figure) => first / figure)].map(round)]);
  }
}

async function main() {
  const string = (value) => ({ type: 'string', default: value });
  const { values } = parseArgs({
    options: { seconds: string('8'), runs: string('3'), warm: string('30000'), only: string(Object.keys(servers).join()), small: { type: 'boolean' } },
  });
  const runs = Object.fromEntries(values.only.split(',').map((name) => [name, []]));
  for (let run = 0; run < Number(values.runs); run++) for (const name of Object.keys(runs)) runs[name].push(await measure(name, values));
  report(runs);
}

main();
