'use strict';
// A guest's CPU profiles, heap snapshots and heap statistics, in the shapes that a Worker gives them.
const { Readable } = require('node:stream');
const { ProbeService, joining, probesOf } = require('../calls/probes');
const { holdLoop, warn } = require('../native/runtime');
const { knownOptions, ofType } = require('../validation/validate');

/** @typedef {import('../calls/connection').Connection} Connection */

const SnapshotOption = /* GT_SNAPSHOT_OPTIONS */ { INTERNALS: 1 << 0, NUMBERS: 1 << 1 };

/** In the order of src/engine/heap_profiler.cc. */
const STATISTICS = [
  'total_heap_size', 'total_heap_size_executable', 'total_physical_size', 'total_available_size', 'used_heap_size', 'heap_size_limit',
  'malloced_memory', 'peak_malloced_memory', 'does_zap_garbage', 'number_of_native_contexts', 'number_of_detached_contexts',
  'total_global_handles_size', 'used_global_handles_size', 'external_memory',
];

/** Sends probes on one stream, one at a time, and gives the answer to each. */
class Exchange {
  #probes;
  #id;
  /** @type {{ resolve: (text: string) => void, reject: (error: Error) => void } | undefined} */
  #waiter;

  /**
   * @param {Connection} connection
   * @param {number} [longest] Answer.
   */
  constructor(connection, longest) {
    this.#probes = probesOf(connection);
    this.#id = this.#probes.open(joining((text) => this.#waiter?.resolve(text), (error) => (this.close(), this.#waiter?.reject(error)), longest));
  }

  /**
   * @param {number} service
   * @returns {Promise<string>} If it rejects, the stream has been closed.
   */
  async ask(service) {
    holdLoop(1);
    try {
      this.#probes.send(this.#id, service);
      return await new Promise((resolve, reject) => (this.#waiter = { resolve, reject }));
    } catch (error) {
      this.close();
      throw error;
    } finally {
      holdLoop(-1);
    }
  }

  /** @param {number} service */
  askAndClose(service) {
    return this.ask(service).finally(() => this.close());
  }

  close() {
    this.#probes.close(this.#id);
  }
}

class CPUProfileHandle {
  #exchange;
  /** @type {Promise<string> | undefined} */
  #profile;

  /** @param {Exchange} exchange */
  constructor(exchange) {
    this.#exchange = exchange;
  }

  stop() {
    return (this.#profile ??= this.#exchange.askAndClose(ProbeService.STOP_PROFILE));
  }

  /** Nobody wants the profile from this, so its loss is no error. */
  async [Symbol.asyncDispose]() {
    await this.stop().catch(() => {});
  }
}

/** @param {Connection} connection */
async function startCpuProfile(connection) {
  const exchange = new Exchange(connection);
  await exchange.ask(ProbeService.START_PROFILE);
  return new CPUProfileHandle(exchange);
}

/** @param {Connection} connection */
async function getHeapStatistics(connection) {
  const figures = JSON.parse(await new Exchange(connection, 1024).askAndClose(ProbeService.HEAP_STATISTICS));
  const statistics = Object.fromEntries(STATISTICS.map((name, i) => [name, Number(figures[i])]));
  return { ...statistics, does_zap_garbage: statistics.does_zap_garbage !== 0 };
}

class HeapSnapshotStream extends Readable {
  #probes;
  #id;
  /** Each lets the guest send another chunk. @type {(() => void)[]} */
  #receipts = [];
  #holdsLoop = false;

  /**
   * @param {Connection} connection
   * @param {number} options
   * @param {(stream: HeapSnapshotStream) => void} resolve Called once the snapshot has been taken.
   * @param {(error: unknown) => void} reject
   */
  constructor(connection, options, resolve, reject) {
    super();
    let isGiven = false;
    this.#probes = probesOf(connection);
    this.#id = this.#probes.open({
      chunk: (text, isLast, done) => {
        isGiven = true;
        resolve(this);
        this.#receive(text, isLast, done);
      },
      fail: (error) => this.destroy(error),
    });
    // A guest can end at will, and that must not throw in a host that uses pipe().
    this.on('error', (error) => {
      if (!isGiven) reject(error);
      else if (this.listenerCount('error') === 1) warn(`A heap snapshot was cut short, with no 'error' listener: ${error.message}`, { cause: error });
    });
    this.#setWaiting(true);
    try {
      this.#probes.send(this.#id, ProbeService.HEAP_SNAPSHOT, '', options);
    } catch (/** @type {any} */ error) {
      this.destroy(error);
    }
  }

  /** @param {boolean} isWaiting */
  #setWaiting(isWaiting) {
    if (isWaiting !== this.#holdsLoop) holdLoop(isWaiting ? 1 : -1);
    this.#holdsLoop = isWaiting;
  }

  /** @type {import('../calls/probes').Reader['chunk']} */
  #receive(text, isLast, done) {
    this.#receipts.push(done);
    this.#setWaiting(false);
    if (isLast) this.#close();
    this.push(text);
    if (isLast) this.push(null);
  }

  #sendReceipts() {
    for (const done of this.#receipts.splice(0)) done();
  }

  #close() {
    this.#probes.close(this.#id);
    this.#sendReceipts();
  }

  _read() {
    this.#setWaiting(true);
    this.#sendReceipts();
  }

  /** @type {Readable['_destroy']} */
  _destroy(error, callback) {
    this.#setWaiting(false);
    this.#close();
    callback(error);
  }
}

/**
 * @param {Connection} connection
 * @param {unknown} options
 * @returns {Promise<Readable>}
 */
async function getHeapSnapshot(connection, options) {
  const { exposeInternals = false, exposeNumericValues = false } = knownOptions('options', options, 'getHeapSnapshot');
  ofType('options.exposeInternals', exposeInternals, 'boolean');
  ofType('options.exposeNumericValues', exposeNumericValues, 'boolean');
  const chosen = (exposeInternals ? SnapshotOption.INTERNALS : 0) | (exposeNumericValues ? SnapshotOption.NUMBERS : 0);
  return new Promise((resolve, reject) => void new HeapSnapshotStream(connection, chosen, resolve, reject));
}

module.exports = { getHeapSnapshot, getHeapStatistics, startCpuProfile };
