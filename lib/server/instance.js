'use strict';
// One guest of a tenant. It starts, takes requests, is retired, finishes what it has, and exits.
const { clearTimeout, setTimeout } = require('node:timers');
const { connectionOf } = require('../green-thread');
const { NO_OPTIONS } = require('../host/calls/caller');
const { IdleEntry } = require('./idle-list');
const { GuestService } = require('../rpc/protocol');

/** For the timers of a retired guest. An interval would otherwise hold it for good. */
const GRACE_MS = 1000;
/** For calls that no request counts, such as those of stubs, where the tenant has no `timeoutMs`. */
const LONGEST_CLOSE_MS = 30_000;

/** @typedef {'idle' | 'capacity' | 'reload' | 'evict' | 'close' | 'exit'} StopReason */

/**
 * What lasts longer than a request, such as a WebSocket.
 * @typedef {object} Holder
 * @property {(reason: StopReason) => void} onRetire It should end, and call letGo().
 */

/**
 * @typedef {object} Owner
 * @property {import('./idle-list').IdleList<Instance>} idle
 * @property {(instance: Instance) => void} onRetire
 * @property {(instance: Instance) => void} onClosing Nothing uses it any more.
 * @property {(instance: Instance, error: unknown) => void} onError One that no request was given.
 * @property {(instance: Instance, error: unknown) => void} onExit
 */

class Instance extends IdleEntry {
  /** Why it takes no more requests, once that is so. @type {StopReason | undefined} */
  retired;
  isReady = false;
  /** Its module has a default export, whose methods `call` can reach. */
  hasHandlers = false;
  /** Its requests and holders, and 1 for its start. */
  #users = 1;
  /** @type {Set<Holder> | undefined} */
  #holders;
  /** @type {NodeJS.Timeout | undefined} */
  #closeTimer;
  #owner;

  /**
   * @param {import('./tenant').Tenant} tenant
   * @param {import('./launch').Launched} launched
   * @param {Owner} owner
   */
  constructor(tenant, { thread, limits, maxInFlight, socketLimits }, owner) {
    super();
    this.tenant = tenant;
    this.thread = thread;
    this.connection = connectionOf(thread);
    /** For each request. */
    this.limits = limits;
    this.maxInFlight = maxInFlight;
    this.socketLimits = socketLimits;
    this.#owner = owner;
    thread.on('uncaught', (error) => owner.onError(this, error));
    thread.on('error', (error) => {
      const isKnown = this.connection.failure && (!this.isReady || tenant.inFlight > 0);
      if (!isKnown) owner.onError(this, error);
    });
    /** @type {Promise<void>} */
    this.exited = new Promise((resolve) => thread.once('exit', () => {
      clearTimeout(this.#closeTimer);
      this.retire('exit');
      owner.onExit(this, this.connection.failure?.error);
      resolve();
    }));
  }

  /** Resolves once its top level has run. The start has a deadline of its own, so this has no limits. */
  async whenLoaded() {
    const { connection } = this;
    try {
      this.hasHandlers = (await connection.call(0, GuestService.HAS_HANDLERS, [], { ...NO_OPTIONS, timeoutMs: 0, cpuMs: 0 })) === true;
    } catch (error) {
      throw connection.failure ? connection.failure.error : error;
    }
  }

  /** Counts a request, which must call release() once. False if the tenant has too many. */
  take() {
    const { tenant } = this;
    if (tenant.inFlight >= this.maxInFlight) return false;
    tenant.inFlight++;
    if (this.#users++ === 0) this.leaveIdleList();
    return true;
  }

  release() {
    this.tenant.inFlight--;
    this.dropUser();
  }

  /**
   * Keeps it running, without counting toward `maxInFlight`. Call this while a request has it.
   * @param {Holder} holder
   */
  hold(holder) {
    (this.#holders ??= new Set()).add(holder);
    this.#users++;
    if (this.retired) holder.onRetire(this.retired);
  }

  /** @param {Holder} holder */
  letGo(holder) {
    if (this.#holders?.delete(holder)) this.dropUser();
  }

  dropUser() {
    if (--this.#users > 0) return;
    if (this.retired === undefined) this.#owner.idle.add(this);
    else this.#close();
  }

  /** @param {StopReason} reason */
  retire(reason) {
    if (this.retired) return;
    this.retired = reason;
    this.leaveIdleList();
    this.#owner.onRetire(this);
    if (this.#users === 0) this.#close();
    for (const holder of this.#holders ?? []) holder.onRetire(reason);
  }

  #close() {
    if (this.thread.exitCode !== undefined) return;
    this.thread.close({ timeoutMs: Math.max(this.limits.timeoutMs || LONGEST_CLOSE_MS, GRACE_MS) });
    this.#closeTimer = setTimeout(() => (this.connection.calls.size > 0 ? this.#closeTimer?.refresh() : this.thread.terminate()), GRACE_MS);
    this.#owner.onClosing(this);
  }
}

module.exports = { Instance };
