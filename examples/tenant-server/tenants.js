'use strict';

// Which tenants are running: starts them on demand, and evicts the idle.

const fs = require('node:fs/promises');
const path = require('node:path');
const { GreenThread } = require('green-threads');
const { Refusal } = require('./refusal');

// One DNS label, so it cannot leave the tenants' folder.
const NAME = /^[a-z\d][a-z\d-]{0,62}$/;
const FREE_RESTARTS = 2;
const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;

/**
 * @typedef {object} Tenant
 * @property {string} name
 * @property {GreenThread} thread
 * @property {number} requests In flight.
 * @property {number} idleSince
 */

class Tenants {
  /** @type {Map<string, Tenant>} The least recently used comes first. */
  #running = new Map();
  /** @type {Map<string, {count: number, at: number}>} */
  #crashes = new Map();
  #settings;
  #sweeper;
  #closed = false;

  /** @param {import('./server').Settings} settings */
  constructor(settings) {
    this.#settings = settings;
    this.#sweeper = setInterval(() => this.#sweep(), settings.idleMs / 2).unref();
  }

  get names() {
    return [...this.#running.keys()];
  }

  /**
   * Lends the tenant's thread to `action`. Until that ends it is not evicted.
   * @param {string} name
   * @param {(thread: GreenThread) => Promise<void>} action
   */
  async use(name, action) {
    const file = this.#running.has(name) ? '' : await this.#locate(name);
    // Another request may have started it meanwhile.
    const tenant = this.#running.get(name) ?? this.#start(name, file);
    if (tenant.requests >= this.#settings.maxRequestsPerTenant) {
      throw new Refusal(503, 'The tenant has too many requests in flight');
    }
    this.#running.delete(name);
    this.#running.set(name, tenant);
    tenant.requests++;
    try {
      await action(tenant.thread);
    } finally {
      tenant.requests--;
      tenant.idleSince = performance.now();
    }
  }

  async close() {
    this.#closed = true;
    clearInterval(this.#sweeper);
    await Promise.all([...this.#running.values()].map((tenant) => this.#evict(tenant)));
  }

  /** @param {string} name */
  async #locate(name) {
    const file = path.join(this.#settings.root, name, 'index.mjs');
    const found = NAME.test(name) && (await fs.stat(file).catch(() => undefined))?.isFile();
    if (!found) throw new Refusal(404, 'There is no such tenant');
    return file;
  }

  /**
   * @param {string} name
   * @param {string} file
   */
  #start(name, file) {
    if (this.#closed) throw new Refusal(503, 'The server is closing');
    if (this.#isBackingOff(name)) throw new Refusal(503, 'The tenant keeps crashing');
    if (this.#running.size >= this.#settings.maxTenants) this.#makeRoom();

    const { resourceLimits, log } = this.#settings;
    const thread = GreenThread.fromFile(file, { env: { TENANT: name }, resourceLimits });
    const tenant = { name, thread, requests: 0, idleSince: 0 };
    thread.on('error', (error) => log(name, error));
    thread.on('exit', () => {
      if (this.#running.get(name) !== tenant) return;
      this.#running.delete(name);
      this.#noteCrash(name);
    });
    return tenant;
  }

  /** @param {string} name */
  #noteCrash(name) {
    const count = (this.#crashes.get(name)?.count ?? 0) + 1;
    this.#crashes.set(name, { count, at: performance.now() });
  }

  /** @param {string} name */
  #isBackingOff(name) {
    const crashes = this.#crashes.get(name);
    if (!crashes || crashes.count <= FREE_RESTARTS) return false;
    const backoff = FIRST_BACKOFF_MS * 2 ** (crashes.count - FREE_RESTARTS - 1);
    return performance.now() - crashes.at < Math.min(backoff, LONGEST_BACKOFF_MS);
  }

  #makeRoom() {
    for (const tenant of this.#running.values()) {
      if (tenant.requests > 0) continue;
      this.#evict(tenant);
      return;
    }
    throw new Refusal(503, 'The server has no room for another tenant');
  }

  #sweep() {
    const now = performance.now();
    for (const tenant of this.#running.values()) {
      if (tenant.requests === 0 && now - tenant.idleSince >= this.#settings.idleMs) this.#evict(tenant);
    }
    for (const [name, { at }] of this.#crashes) {
      if (now - at > 2 * LONGEST_BACKOFF_MS) this.#crashes.delete(name);
    }
  }

  /** @param {Tenant} tenant */
  #evict(tenant) {
    this.#running.delete(tenant.name);
    return tenant.thread.close({ timeoutMs: 1000 });
  }
}

module.exports = { Tenants };
