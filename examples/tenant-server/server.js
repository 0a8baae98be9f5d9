'use strict';

// An HTTP server that gives each request to the tenant that its Host header names.

const http = require('node:http');
const { setWarmPoolSize } = require('green-threads');
const { send, toRequest } = require('./http-bridge');
const { Refusal } = require('./refusal');
const { Tenants } = require('./tenants');

const DEFAULTS = {
  /** Each folder here is a tenant, with an index.mjs. */
  root: `${__dirname}/tenants`,
  /** For one request, to the end of its response. */
  timeoutMs: 10_000,
  maxCpuTimeMs: 200,
  /** For one tenant. The task limit catches code that belongs to no request. */
  resourceLimits: { maxMemoryMb: 64, maxTaskCpuTimeMs: 2000 },
  maxRequestsPerTenant: 256,
  maxTenants: 1000,
  idleMs: 60_000,
  warmPoolSize: 8,
  /** @type {(tenant: string, error: unknown) => void} */
  log: (tenant, error) => console.error(`[${tenant}]`, error),
};

/** @typedef {typeof DEFAULTS} Settings */

/** @type {Map<unknown, number>} */
const STATUS_BY_CODE = new Map([
  ['ERR_GREEN_THREAD_TIMEOUT', 504],
  ['ERR_GREEN_THREAD_CPU_LIMIT', 503],
  ['ERR_GREEN_THREAD_INTERRUPTED', 503],
  ['ERR_GREEN_THREAD_EXITED', 503],
  ['ERR_GREEN_THREAD_QUEUE_FULL', 503],
  ['ERR_GREEN_THREAD_CAPACITY', 503],
]);

/**
 * @param {http.ServerResponse} outgoing
 * @param {any} error Anything that a tenant threw, which no client may see.
 */
function fail(outgoing, error) {
  // Too late for a status. Cutting the connection shows that the body is not whole.
  if (outgoing.headersSent) {
    outgoing.destroy();
    return;
  }
  const refused = error instanceof Refusal;
  const status = refused ? error.status : (STATUS_BY_CODE.get(error?.code) ?? 500);
  outgoing.writeHead(status, http.STATUS_CODES[status], {
    'content-type': 'text/plain',
    ...(status === 503 && { 'retry-after': '1' }),
  });
  outgoing.end(`${refused ? error.message : http.STATUS_CODES[status]}\n`);
}

/**
 * Resolves once the warm pool is full. The caller makes `server` listen.
 * @param {Partial<Settings>} [options]
 */
async function createTenantServer(options) {
  const settings = { ...DEFAULTS, ...options };
  const { timeoutMs, maxCpuTimeMs, resourceLimits } = settings;
  await setWarmPoolSize(settings.warmPoolSize, { resourceLimits });
  const tenants = new Tenants(settings);

  const server = http.createServer(async (incoming, outgoing) => {
    const name = (incoming.headers.host ?? '').split(/[.:]/, 1)[0].toLowerCase();
    const disconnect = new AbortController();
    const { signal } = disconnect;
    outgoing.on('close', () => outgoing.writableFinished || disconnect.abort());
    try {
      const request = toRequest(incoming, signal);
      await tenants.use(name, async (thread) => {
        const response = await thread.fetch(request, { timeoutMs, maxCpuTimeMs });
        await send(response, outgoing, signal);
      });
    } catch (error) {
      if (!signal.aborted && !(error instanceof Refusal)) settings.log(name, error);
      fail(outgoing, error);
    }
  });
  // A tenant's deadline does not free a socket whose client has stopped reading.
  server.timeout = 2 * timeoutMs;

  async function close() {
    server.close();
    server.closeAllConnections();
    await Promise.all([tenants.close(), setWarmPoolSize(0, { resourceLimits })]);
  }
  return { server, tenants, close };
}

module.exports = { createTenantServer };
