'use strict';
// A connection's open calls by id, oldest first. V8 rebuilds a Map each time that it is emptied, which is dear
// for a lone call. So the newest call waits outside the Map until another joins it.

/** @typedef {import('../../rpc/peer').PendingCall} PendingCall */

class OpenCalls {
  /** @type {Map<number, PendingCall>} */
  #older = new Map();
  /** 0 for none. */
  #newestId = 0;
  /** @type {PendingCall | undefined} */
  #newest;

  get size() {
    return this.#older.size + (this.#newest ? 1 : 0);
  }

  /** @param {number} id */
  get(id) {
    return id === this.#newestId ? this.#newest : this.#older.get(id);
  }

  /** @param {number} id */
  has(id) {
    return this.get(id) !== undefined;
  }

  /**
   * @param {number} id
   * @param {PendingCall} call
   */
  set(id, call) {
    if (this.#newest) this.#older.set(this.#newestId, this.#newest);
    this.#newestId = id;
    this.#newest = call;
  }

  /** @param {number} id */
  delete(id) {
    if (id !== this.#newestId) return void this.#older.delete(id);
    this.#newestId = 0;
    return (this.#newest = undefined);
  }

  ids() {
    return this.#newest ? [...this.#older.keys(), this.#newestId] : [...this.#older.keys()];
  }

  /** Empties it, and gives the calls. */
  takeAll() {
    const calls = [...this.#older.values()];
    if (this.#newest) calls.push(this.#newest);
    this.#older.clear();
    this.delete(this.#newestId);
    return calls;
  }
}

module.exports = { OpenCalls };
