'use strict';
// The events of Tenants, and the counts that go with them.
const { performance } = require('node:perf_hooks');
const { warn } = require('../host/native/runtime');

/** @typedef {import('./instance').Instance} Instance */

/** A client or a guest can cause failures without end. */
const WARNING_INTERVAL_MS = 1000;
const WARNING_LENGTH = 2000;

/**
 * Indented and without control characters, so that a guest's text cannot pass for a line of the host's.
 * @param {unknown} error
 */
function describe(error) {
  const text = error instanceof Error ? error.stack : error;
  if (typeof text !== 'string') return 'It threw a value that is no Error';
  return text.slice(0, WARNING_LENGTH).split('\n').map((line) => line.replace(/\p{Cc}/gu, ' ')).join('\n  ');
}

class Reporter {
  #emitter;
  #find;
  #nextWarningAt = 0;

  /**
   * @param {import('node:events').EventEmitter} emitter
   * @param {(id: string) => import('./tenant').Tenant | undefined} find
   */
  constructor(emitter, find) {
    this.#emitter = emitter;
    this.#find = find;
  }

  /**
   * A listener's error is uncaught, as on any emitter, but it leaves no request or guest half handled.
   * @param {string} name
   * @param {object} event
   */
  #emit(name, event) {
    try {
      return this.#emitter.emit(name, event);
    } catch (error) {
      process.nextTick(() => {
        throw error;
      });
      return true;
    }
  }

  /** @param {Instance} instance */
  started({ tenant, thread }) {
    this.#emit('start', { id: tenant.id, thread });
  }

  /**
   * @param {Instance} instance
   * @param {unknown} error
   */
  stopped({ tenant, thread, retired }, error) {
    this.#emit('stop', { id: tenant.id, reason: retired, error, usage: thread.usage() });
  }

  /**
   * @param {string | undefined} id
   * @param {unknown} error
   * @param {number} [status] What a request or call fails with.
   * @param {boolean} [needsNoWarning] The fault is a client's, or a promise rejects with it.
   */
  failed(id, error, status = undefined, needsNoWarning = false) {
    const tenant = id === undefined ? undefined : this.#find(id);
    if (tenant) tenant.failures++;
    if (this.#emit('failure', { id, error, status }) || needsNoWarning) return;
    const now = performance.now();
    if (now < this.#nextWarningAt) return;
    this.#nextWarningAt = now + WARNING_INTERVAL_MS;
    warn(`${tenant ? `The tenant '${id}'` : 'A request'} failed, with no 'failure' listener: ${describe(error)}`, { cause: error });
  }

  /**
   * @param {string | undefined} id
   * @param {number} status
   * @param {number} cpuTimeMs
   * @param {number} wallTimeMs
   */
  requestEnded(id, status, cpuTimeMs, wallTimeMs) {
    if (this.#emitter.listenerCount('request') > 0) this.#emit('request', { id, status, cpuTimeMs, wallTimeMs });
  }
}

module.exports = { Reporter };
