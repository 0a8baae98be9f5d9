'use strict';
// The guests that have nothing in flight, in the order of their last use. Each request moves
// one, so the list is linked through its members and allocates nothing.
const { performance } = require('node:perf_hooks');
const { clearTimeout, setTimeout } = require('node:timers');

class IdleEntry {
  /** Itself while it is in no list. @type {IdleEntry} */
  older = this;
  /** @type {IdleEntry} */
  newer = this;
  idleSince = 0;

  leaveIdleList() {
    this.older.newer = this.newer;
    this.newer.older = this.older;
    this.older = this.newer = this;
  }
}

/** @template {IdleEntry} T */
class IdleList {
  #ends = new IdleEntry();
  /** For the oldest entry, or one that was. @type {NodeJS.Timeout | undefined} */
  #timer;
  #idleMs;
  #expire;

  /**
   * @param {number} idleMs
   * @param {(entry: T) => void} expire Given each that has been here for that long.
   */
  constructor(idleMs, expire) {
    this.#idleMs = idleMs;
    this.#expire = expire;
  }

  get oldest() {
    return this.#ends.newer === this.#ends ? undefined : /** @type {T} */ (this.#ends.newer);
  }

  /** @param {T} entry */
  add(entry) {
    const ends = this.#ends;
    entry.idleSince = performance.now();
    entry.older = ends.older;
    entry.newer = ends;
    ends.older.newer = entry;
    ends.older = entry;
    if (this.#timer === undefined) this.#sweepIn(this.#idleMs);
  }

  /** @param {number} ms */
  #sweepIn(ms) {
    this.#timer = setTimeout(() => this.#sweep(), Math.min(Math.ceil(ms), 2 ** 31 - 1)).unref();
  }

  #sweep() {
    const now = performance.now();
    for (let entry; (entry = this.oldest); ) {
      const left = entry.idleSince + this.#idleMs - now;
      if (left > 0) return this.#sweepIn(left);
      entry.leaveIdleList();
      this.#expire(entry);
    }
    return (this.#timer = undefined);
  }

  close() {
    clearTimeout(this.#timer);
  }
}

module.exports = { IdleEntry, IdleList };
