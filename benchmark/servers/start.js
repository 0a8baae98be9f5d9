'use strict';
// Starts each server in a process of its own, on loopback.
const { fork, spawn } = require('node:child_process');
const { once } = require('node:events');
const { mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { createInterface } = require('node:readline');
const { sources } = require('./handlers');

/** workerd picks a worker by Host only through another worker. */
const ROUTER = "export default { fetch: (request, env) => env[request.headers.get('host').split('.')[0]].fetch(request) };";

async function startNode(file) {
  const child = fork(join(__dirname, file));
  const [port] = await Promise.race([once(child, 'message'), once(child, 'disconnect')]);
  if (!port) throw new Error(`${file} did not start`);
  return { child, port };
}

function workerdConfig(compatibilityDate) {
  const service = (name, source, bindings = []) => `(name = "${name}", worker = (
    modules = [(name = "main", esModule = ${JSON.stringify(source)})], compatibilityDate = "${compatibilityDate}", bindings = [${bindings}]))`;
  const ids = Object.keys(sources);
  const services = [service('router', ROUTER, ids.map((id) => `(name = "${id}", service = "${id}")`)), ...ids.map((id) => service(id, sources[id]))];
  return `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (services = [${services}], sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "router")]);`;
}

async function startWorkerd() {
  const { default: binary } = require('workerd');
  const folder = mkdtempSync(join(tmpdir(), 'workerd-'));
  try {
    writeFileSync(join(folder, 'config.capnp'), workerdConfig('2025-01-01'));
    const child = spawn(binary, ['serve', join(folder, 'config.capnp'), '--control-fd=3'], { stdio: ['ignore', 'inherit', 'inherit', 'pipe'] });
    for await (const line of createInterface({ input: child.stdio[3] })) return { child, port: JSON.parse(line).port };
    throw new Error('workerd did not start');
  } finally {
    rmSync(folder, { recursive: true });
  }
}

module.exports = {
  'green-threads': () => startNode('green-threads.js'),
  workerd: startWorkerd,
  'node:http': () => startNode('bare.js'),
};
