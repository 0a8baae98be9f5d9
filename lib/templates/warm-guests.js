'use strict';
// A template's warm pool. Its guests have been through their preludes, on whatever tier, and lack only their options.
const { setImmediate } = require('node:timers');
const { Standby } = require('./standby');
const { threadError } = require('../rpc/errors');

/** @typedef {import('../host/api/options').Settings} Settings */

class WarmGuests {
  /** Oldest first. @type {Set<Standby>} */
  #guests = new Set();
  /** Those of them that the requests wait for. Under steady use, the pool may never be full. @type {Set<Standby>} */
  #awaited = new Set();
  /** @type {WeakSet<Standby>} */
  #ready = new WeakSet();
  /** @type {{ resolve: () => void, reject: (error: unknown) => void }[]} */
  #requests = [];
  #size = 0;
  #isRefillDue = false;
  #settings;
  #onPreludeOver;

  /**
   * @param {() => Settings} settings
   * @param {(outcome: number) => void} onPreludeOver
   */
  constructor(settings, onPreludeOver) {
    this.#settings = settings;
    this.#onPreludeOver = onPreludeOver;
  }

  /**
   * @param {number} size
   * @returns {Promise<void>} Settles once that many have got ready or been taken, or one has failed.
   */
  resize(size) {
    this.#size = size;
    for (const guest of [...this.#guests].slice(size)) {
      this.#guests.delete(guest);
      guest.stop();
    }
    return new Promise((resolve, reject) => {
      this.#requests.push({ resolve, reject });
      this.#fill();
      this.#awaited = new Set([...this.#guests].filter((guest) => !this.#ready.has(guest)));
      this.#answerIfMet();
    });
  }

  /** A guest leaves the pool for good. One that is still starting is ahead of a new one. */
  take() {
    if (!this.#size) return undefined;
    const [guest] = this.#guests;
    this.#guests.delete(guest);
    this.#awaited.delete(guest);
    this.#answerIfMet();
    // Later, so that the guest's first call is queued ahead of its replacement.
    if (!this.#isRefillDue) setImmediate(() => this.#fill());
    this.#isRefillDue = true;
    return guest;
  }

  #fill() {
    this.#isRefillDue = false;
    try {
      while (this.#guests.size < this.#size) this.#add();
    } catch (error) {
      this.#fail(error);
    }
  }

  // One that stops is replaced only after the next take, so that failures cannot loop.
  #add() {
    const guest = new Standby(this.#settings(), ({ outcome, error }) => {
      if (!this.#guests.has(guest)) return;
      this.#awaited.delete(guest);
      if (guest.hasStopped) {
        this.#guests.delete(guest);
        this.#fail(error ?? threadError('EXITED', 'A warm guest of the template has exited'));
        return;
      }
      this.#ready.add(guest);
      if (outcome !== undefined) this.#onPreludeOver(outcome);
      this.#answerIfMet();
    });
    this.#guests.add(guest);
  }

  #answerIfMet() {
    if (this.#awaited.size) return;
    for (const { resolve } of this.#requests.splice(0)) resolve();
  }

  /** @param {unknown} error */
  #fail(error) {
    for (const { reject } of this.#requests.splice(0)) reject(error);
  }
}

module.exports = { WarmGuests };
