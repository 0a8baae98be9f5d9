'use strict';
// What is known of one tenant across its guests: its usage, and how it has behaved.
const { performance } = require('node:perf_hooks');
const { refusals } = require('./refusals');

/** @typedef {import('./instance').Instance} Instance */
/** @typedef {import('./start').Start} Start */

const FREE_FAILURES = 2;
const FIRST_BACK_OFF_MS = 500;
const LONGEST_BACK_OFF_MS = 30_000;
/** One lost isolate may be an accident, and a helper makes each call dearer. */
const LOSSES_FOR_HELPER = 2;

class Tenant {
  /** Takes its new requests. @type {Instance | undefined} */
  current;
  /** The start that new requests wait for, if there is no current guest. @type {Start | undefined} */
  starting;
  /** A start that was asked for before this is out of date. */
  order = 0;
  /** @type {Set<Start>} */
  starts = new Set();
  /** Those that start or finish their requests too. @type {Set<Instance>} */
  guests = new Set();
  inFlight = 0;
  requests = 0;
  calls = 0;
  failures = 0;
  timesStarted = 0;
  hasHadGuest = false;
  /** Of the guests that have exited. */
  #spent = { cpuTimeMs: 0, tasks: 0, peakMemoryBytes: 0 };
  #failedStarts = 0;
  #lostIsolates = 0;
  #retryAt = 0;
  #whyWaiting = '';

  /** @param {string} id */
  constructor(id) {
    this.id = id;
  }

  get needsHelper() {
    return this.#lostIsolates >= LOSSES_FOR_HELPER;
  }

  get hasFailedToStart() {
    return this.#failedStarts > 0;
  }

  /**
   * @param {number} count Of failures.
   * @param {string} why
   */
  #backOff(count, why) {
    if (count <= FREE_FAILURES) return;
    this.#retryAt = performance.now() + Math.min(FIRST_BACK_OFF_MS * 2 ** (count - FREE_FAILURES - 1), LONGEST_BACK_OFF_MS);
    this.#whyWaiting = why;
  }

  noteFailedStart() {
    this.#backOff(++this.#failedStarts, 'keeps failing to start');
  }

  /** It backs off only for a loss after it should have had a helper. */
  noteLostIsolate() {
    this.#backOff(++this.#lostIsolates, 'keeps losing its isolate outside a helper process');
  }

  endBackOff() {
    this.#failedStarts = this.#retryAt = 0;
  }

  throwIfBackingOff() {
    const left = this.#retryAt - performance.now();
    if (left > 0) throw refusals.backingOff(this.id, left, this.#whyWaiting);
  }

  /** @param {Instance} instance */
  noteExit(instance) {
    this.guests.delete(instance);
    this.hasHadGuest = true;
    addUsage(this.#spent, instance.thread.usage());
  }

  usage() {
    const { inFlight, requests, calls, failures, timesStarted } = this;
    const total = { running: this.current !== undefined, starts: timesStarted, requests, calls, failures, inFlight, ...this.#spent, memoryBytes: 0 };
    for (const { thread } of this.guests) {
      const usage = thread.usage();
      addUsage(total, usage);
      total.memoryBytes += usage.memoryBytes;
    }
    return total;
  }
}

/**
 * @param {{ cpuTimeMs: number, tasks: number, peakMemoryBytes: number }} total
 * @param {{ cpuTimeMs: number, tasks: number, peakMemoryBytes: number }} usage
 */
function addUsage(total, { cpuTimeMs, tasks, peakMemoryBytes }) {
  total.cpuTimeMs += cpuTimeMs;
  total.tasks += tasks;
  total.peakMemoryBytes = Math.max(total.peakMemoryBytes, peakMemoryBytes);
}

module.exports = { Tenant };
