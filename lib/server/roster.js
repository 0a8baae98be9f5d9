'use strict';
// Which tenants run: starts them on demand, replaces them, and evicts them.
//
// Whatever serves a request gets its guest with `roster.take(id) ?? await roster.wait(id)`,
// and calls `release()` on it once. See instance.js for what outlasts a request.
const { AsyncResource } = require('node:async_hooks');
const { clearTimeout } = require('node:timers');
const { Recent } = require('../host/services/recent');
const { IdleList } = require('./idle-list');
const { copyOfId, isValidId } = require('./ids');
const { Instance } = require('./instance');
const { prepare } = require('./launch');
const { readDescription } = require('./options');
const { isRefusal, refusals, statusOf } = require('./refusals');
const { Start, deadline } = require('./start');
const { Tenant } = require('./tenant');
const { abortError } = require('../rpc/errors');

const MAX_STARTS = 1024;
/** Retired guests that may finish their background work at once, if `maxRunning` is less. */
const LEAST_CLOSING = 64;
/** About what a Tenant takes, besides its id. */
const RECORD_BYTES = 1024;
const STOPPED_BYTES = 64 * 2 ** 20;
const NEVER_RAN_BYTES = 4 * 2 ** 20;

/**
 * @typedef {object} Observer
 * @property {(instance: Instance) => void} started
 * @property {(instance: Instance, error: unknown) => void} stopped
 * @property {(id: string, error: unknown) => void} failed With an error that no request or caller was given.
 */

class Roster {
  /** Those with a guest or a start. @type {Map<unknown, Tenant>} */
  #active = new Map();
  /** @type {Recent<Tenant>} */
  #stopped = new Recent(STOPPED_BYTES);
  /** Apart, so that a flood of ids for which `load` throws pushes out no tenant's usage. @type {Recent<Tenant>} */
  #neverRan = new Recent(NEVER_RAN_BYTES);
  /** Those that count toward `maxRunning`: they have a guest that is not retired. @type {Set<Tenant>} */
  #running = new Set();
  /** The oldest comes first. @type {Set<Instance>} */
  #closing = new Set();
  #startCount = 0;
  #lastOrder = 0;
  #isClosed = false;
  /** A start serves many requests and a guest outlives them, so neither has the context of one. */
  #context = new AsyncResource('Tenants');
  #settings;
  #observer;
  /** @type {import('./instance').Owner} */
  #owner;

  /**
   * @param {import('./options').Settings} settings
   * @param {Observer} observer Never throws.
   */
  constructor(settings, observer) {
    this.#settings = settings;
    this.#observer = observer;
    this.#owner = {
      idle: new IdleList(settings.idleMs, (/** @type {Instance} */ instance) => instance.retire('idle')),
      onRetire: (instance) => this.#onRetire(instance),
      onClosing: (instance) => this.#onClosing(instance),
      onError: (instance, error) => observer.failed(instance.tenant.id, error),
      onExit: (instance, error) => this.#onExit(instance, error),
    };
  }

  /** @param {string} id */
  find(id) {
    return this.#active.get(id) ?? this.#stopped.get(id) ?? this.#neverRan.get(id);
  }

  /**
   * @param {unknown} id
   * @returns {Instance | undefined} The tenant's guest, taken, if it runs and has room.
   */
  take(id) {
    const instance = this.#active.get(id)?.current;
    return instance !== undefined && instance.take() ? instance : undefined;
  }

  /**
   * For a request to which take() gave nothing: starts the tenant, or rejects with the reason why not.
   * @param {string} id
   * @param {number} [timeoutMs]
   * @param {AbortSignal[]} [signals]
   * @returns {Promise<Instance>} Taken.
   */
  async wait(id, timeoutMs = this.#settings.waitMs, signals = []) {
    for (const signal of signals) if (signal.aborted) throw abortError(signal.reason);
    const tenant = this.#tenantFor(id);
    if (tenant.current) throw refusals.busy(id, tenant.current.maxInFlight);
    if (!tenant.starting) tenant.throwIfBackingOff();
    const start = tenant.starting ?? this.#begin(tenant, false);
    if (start.waiters.size >= this.#settings.maxInFlight) throw refusals.busy(id, this.#settings.maxInFlight);
    return await start.wait(timeoutMs, signals);
  }

  /** @param {string} id */
  async reload(id) {
    const failure = await this.#begin(this.#tenantFor(id), true).outcome;
    if (failure) throw failure.error;
  }

  /** @param {string} id */
  #tenantFor(id) {
    if (this.#isClosed) throw refusals.closing();
    if (!isValidId(id)) throw refusals.badId();
    return this.find(id) ?? new Tenant(copyOfId(id));
  }

  /**
   * @param {Tenant} tenant
   * @param {boolean} isReload
   */
  #begin(tenant, isReload) {
    if (this.#startCount >= MAX_STARTS && !isReload) throw refusals.tooManyStarts(MAX_STARTS);
    const start = new Start(tenant.id, ++this.#lastOrder, this.#settings.startTimeoutMs);
    this.#startCount++;
    this.#stopped.delete(tenant.id);
    this.#neverRan.delete(tenant.id);
    this.#active.set(tenant.id, tenant);
    tenant.starts.add((tenant.starting = start));
    start.outcome = this.#context.runInAsyncScope(() => this.#launch(tenant, start).then(
      (instance) => this.#onStarted(tenant, start, instance),
      (error) => this.#onFailedStart(tenant, start, error, isReload),
    ));
    return start;
  }

  /**
   * @param {Tenant} tenant
   * @param {Start} start
   */
  async #launch(tenant, start) {
    const { id } = tenant;
    const { load } = this.#settings;
    const given = await start.step(load(id));
    if (given === undefined || given === null) throw refusals.unknown(id);
    const launch = prepare(id, readDescription(given, this.#settings), tenant.needsHelper);
    if (!this.#running.has(tenant)) this.#makeRoom();
    const instance = (start.instance = new Instance(tenant, launch(), this.#owner));
    tenant.guests.add(instance);
    this.#running.add(tenant);
    await start.step(instance.whenLoaded());
    return instance;
  }

  #makeRoom() {
    const { maxRunning } = this.#settings;
    while (this.#running.size >= maxRunning) {
      const { oldest } = this.#owner.idle;
      if (!oldest) throw refusals.full(maxRunning);
      oldest.retire('capacity');
    }
  }

  /**
   * @param {Tenant} tenant
   * @param {Start} start
   * @param {Instance} instance
   */
  #onStarted(tenant, start, instance) {
    const old = tenant.current;
    instance.isReady = true;
    tenant.timesStarted++;
    tenant.endBackOff();
    start.succeed(instance);
    if (start.order > tenant.order && !instance.retired) {
      tenant.order = start.order;
      tenant.current = instance;
      old?.retire('reload');
    } else {
      // It was evicted or overtaken as it started, so it serves only those that waited for it.
      instance.retire(start.outdatedBy ?? 'reload');
    }
    instance.dropUser();
    this.#endStart(tenant, start);
    this.#observer.started(instance);
    return undefined;
  }

  /**
   * @param {Tenant} tenant
   * @param {Start} start
   * @param {unknown} error
   * @param {boolean} isReload
   */
  #onFailedStart(tenant, start, error, isReload) {
    const isOwnFault = !isRefusal(error) || statusOf(error) === 504;
    const isKnown = isReload || start.waiters.size > 0;
    if (isOwnFault && !tenant.current && !start.outdatedBy) tenant.noteFailedStart();
    start.instance?.retire('exit');
    start.instance?.thread.terminate();
    start.fail(error);
    this.#endStart(tenant, start);
    if (isOwnFault && !isKnown) this.#observer.failed(tenant.id, error);
    return { error };
  }

  /**
   * @param {Tenant} tenant
   * @param {Start} start
   */
  #endStart(tenant, start) {
    this.#startCount--;
    tenant.starts.delete(start);
    if (tenant.starting === start) tenant.starting = undefined;
    this.#shelveIfStopped(tenant);
  }

  /** @param {Tenant} tenant */
  #shelveIfStopped(tenant) {
    if (tenant.starts.size > 0 || tenant.guests.size > 0) return;
    this.#active.delete(tenant.id);
    if (tenant.hasHadGuest) this.#stopped.set(tenant.id, tenant, RECORD_BYTES);
    else if (tenant.hasFailedToStart) this.#neverRan.set(tenant.id, tenant, RECORD_BYTES);
  }

  /** @param {Instance} instance */
  #onRetire(instance) {
    const { tenant } = instance;
    if (tenant.current === instance) tenant.current = undefined;
    if ([...tenant.guests].every(({ retired }) => retired)) this.#running.delete(tenant);
  }

  /** @param {Instance} instance */
  #onClosing(instance) {
    if (this.#closing.add(instance).size <= Math.max(this.#settings.maxRunning, LEAST_CLOSING)) return;
    const [oldest] = this.#closing;
    this.#closing.delete(oldest);
    oldest.thread.terminate();
  }

  /**
   * @param {Instance} instance
   * @param {unknown} error
   */
  #onExit(instance, error) {
    const { tenant, thread, connection } = instance;
    this.#closing.delete(instance);
    tenant.noteExit(instance);
    if (connection.wasAbandoned && thread.isolation !== 'process') tenant.noteLostIsolate();
    this.#shelveIfStopped(tenant);
    if (instance.isReady) this.#observer.stopped(instance, error);
  }

  /**
   * Resolves once every guest that the tenant has, or is starting, has exited.
   * @param {Tenant} tenant
   * @param {'evict' | 'close'} reason
   * @param {number} timeoutMs After which they are terminated.
   */
  async evict(tenant, reason, timeoutMs) {
    const [starts, guests] = [[...tenant.starts], [...tenant.guests]];
    tenant.order = ++this.#lastOrder;
    tenant.starting = undefined;
    tenant.endBackOff();
    for (const start of starts) start.outdatedBy ??= reason;
    tenant.current?.retire(reason);
    const stop = () => {
      for (const start of starts) start.abort(refusals.evicted(tenant.id));
      for (const instance of [...guests, ...starts.map((start) => start.instance)]) instance?.thread.terminate();
    };
    if (timeoutMs === 0) stop();
    const timer = deadline(timeoutMs, stop);
    await Promise.all([...guests.map(({ exited }) => exited), ...starts.map((start) => start.outcome?.then(() => start.instance?.exited))]);
    clearTimeout(timer);
  }

  /** @param {number} timeoutMs */
  async close(timeoutMs) {
    this.#isClosed = true;
    this.#owner.idle.close();
    await Promise.all([...this.#active.values()].map((tenant) => this.evict(tenant, 'close', timeoutMs)));
  }
}

module.exports = { Roster };
