'use strict';
const { EventEmitter } = require('node:events');
const { performance } = require('node:perf_hooks');
const { exportCall } = require('../green-thread');
const { readCallOptions } = require('../host/api/options');
const { toRequest } = require('../host/calls/fetch');
const { Meter, reportNoUsage } = require('../host/calls/meter');
const { knownOptions, number, ofType } = require('../host/validation/validate');
const { silencePromises } = require('../host/values/unsent-promises');
const { callHandler } = require('./handler-call');
const { holdArguments } = require('./held-arguments');
const { readTenantsOptions } = require('./options');
const { CLIENT_LEFT, statusOf } = require('./refusals');
const { Reporter } = require('./reporter');
const { Roster } = require('./roster');
const { GuestService } = require('../rpc/protocol');

/** @typedef {import('../host/calls/caller').CallOptions} CallOptions */

/**
 * @param {unknown} options
 * @param {number} fallback
 */
function readTimeout(options, fallback) {
  const { timeoutMs = fallback } = knownOptions('options', options, 'close');
  return number('options.timeoutMs', timeoutMs);
}

class Tenants extends EventEmitter {
  #roster;
  #reporter;
  /** @type {Promise<void> | undefined} */
  #closed;

  /** @param {unknown} options */
  constructor(options) {
    super();
    this.#reporter = new Reporter(this, (id) => this.#roster.find(id));
    this.#roster = /** @type {Roster} */ (new Roster(readTenantsOptions(options), this.#reporter));
  }

  /** @param {import('./listener').Pick} pick */
  listener(pick) {
    // Loaded here, since a plugin host has no use for HTTP.
    return require('./listener').makeListener(this.#roster, this.#reporter, ofType('pick', pick, 'function'));
  }

  /** @param {import('./listener').Pick} pick */
  upgrade(pick) {
    return require('./upgrade').makeUpgrade(this.#roster, this.#reporter, ofType('pick', pick, 'function'));
  }

  /**
   * @param {string} id
   * @param {CallOptions} settings
   * @param {AbortSignal} [ownSignal] A request's.
   */
  async #wait(id, { timeoutMs, signal, onusage }, ownSignal) {
    const meter = onusage && new Meter(onusage);
    try {
      return await this.#roster.wait(id, timeoutMs, [signal, ownSignal].filter((each) => each !== undefined));
    } catch (error) {
      meter?.report();
      throw error;
    }
  }

  /**
   * @param {string} id
   * @param {string} name
   * @param {unknown[]} [args]
   * @param {unknown} [options]
   */
  call(id, name, args = [], options = undefined) {
    return this.#call(ofType('id', id, 'string'), exportCall(name, args), readCallOptions(options, 'call'));
  }

  /**
   * @param {string} id
   * @param {unknown[]} nameAndArgs
   * @param {CallOptions} settings
   */
  async #call(id, nameAndArgs, settings) {
    try {
      let instance = this.#roster.take(id);
      if (!instance) {
        // They cross late, or never.
        silencePromises(nameAndArgs);
        nameAndArgs = holdArguments(nameAndArgs);
        instance = await this.#wait(id, settings);
      }
      instance.tenant.calls++;
      if (instance.hasHandlers) return await callHandler(instance, nameAndArgs, settings, (error) => this.#reporter.failed(id, error));
      try {
        // The engine has a shortcut for this kind.
        return await instance.connection.call(0, GuestService.CALL_EXPORT, nameAndArgs, settings);
      } finally {
        instance.release();
      }
    } catch (error) {
      if (!settings.signal?.aborted) this.#reporter.failed(id, error, statusOf(error), true);
      throw error;
    }
  }

  /**
   * @param {string} id
   * @param {unknown} input
   * @param {any} [options]
   */
  fetch(id, input, options) {
    return this.#fetch(ofType('id', id, 'string'), toRequest(input), options, readCallOptions(options, 'fetch'));
  }

  /**
   * @param {string} id
   * @param {Request} request
   * @param {object | undefined} options
   * @param {CallOptions} settings The same, as read.
   */
  async #fetch(id, request, options, settings) {
    const calledAt = performance.now();
    /** @type {import('./instance').Instance | undefined} */
    let instance;
    let status = 0;
    /** The call lasts until the response's body ends. @type {Promise<{ cpuTimeMs: number }> | undefined} */
    let ended;
    try {
      instance = this.#roster.take(id) ?? (await this.#wait(id, settings, request.signal));
      instance.tenant.requests++;
      /** @type {(usage: any) => void} */
      let end;
      const ending = new Promise((resolve) => void (end = resolve));
      const onusage = (/** @type {any} */ usage) => (end(usage), settings.onusage?.(usage));
      const pending = instance.thread.fetch(request, { __proto__: options ?? null, onusage });
      ended = ending;
      const response = await pending;
      ({ status } = response);
      return response;
    } catch (error) {
      // Another fetch may have taken the request's body while this one waited.
      if (instance && !ended) reportNoUsage(settings);
      status = request.signal.aborted || settings.signal?.aborted ? CLIENT_LEFT : statusOf(error);
      if (status !== CLIENT_LEFT) this.#reporter.failed(id, error, status, true);
      throw error;
    } finally {
      Promise.resolve(ended).then((usage) => {
        instance?.release();
        this.#reporter.requestEnded(id, status, usage?.cpuTimeMs ?? 0, performance.now() - calledAt);
      });
    }
  }

  /** @param {string} id */
  reload(id) {
    return this.#roster.reload(ofType('id', id, 'string')).catch((error) => {
      this.#reporter.failed(id, error, undefined, true);
      throw error;
    });
  }

  /**
   * @param {string} id
   * @param {unknown} [options]
   */
  evict(id, options) {
    const tenant = this.#roster.find(ofType('id', id, 'string'));
    const timeoutMs = readTimeout(options, Infinity);
    return tenant ? this.#roster.evict(tenant, 'evict', timeoutMs) : Promise.resolve();
  }

  /** @param {string} id */
  usage(id) {
    return this.#roster.find(ofType('id', id, 'string'))?.usage();
  }

  /** @param {unknown} [options] */
  close(options) {
    const timeoutMs = readTimeout(options, 5000);
    return (this.#closed ??= this.#roster.close(timeoutMs));
  }

  async [Symbol.asyncDispose]() {
    await this.close();
  }
}

module.exports = { Tenants };
