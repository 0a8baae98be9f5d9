'use strict';
// A template's warm pool. Its guests have been through their preludes, on whatever tier, and lack only their options.
const { setImmediate } = require('node:timers');
const { Standby } = require('./standby');
const { threadError } = require('../rpc/errors');

class WarmGuests {
  /** Oldest first, each with whether it is ready. @type {Map<Standby, boolean>} */
  #guests = new Map();
  /** @type {{ resolve: () => void, reject: (error: unknown) => void }[]} */
  #requests = [];
  #size = 0;
  #isRefillDue = false;
  #settings;
  #onPreludeOver;

  /**
   * @param {() => import('../host/api/options').Settings} settings
   * @param {(outcome: number) => void} onPreludeOver
   */
  constructor(settings, onPreludeOver) {
    this.#settings = settings;
    this.#onPreludeOver = onPreludeOver;
  }

  /**
   * @param {number} size
   * @returns {Promise<void>} Settles once the pool is full, or cannot be filled.
   */
  resize(size) {
    this.#size = size;
    for (const guest of [...this.#guests.keys()].slice(size)) {
      this.#guests.delete(guest);
      guest.stop();
    }
    return new Promise((resolve, reject) => {
      this.#requests.push({ resolve, reject });
      this.#fill();
    });
  }

  /** A guest leaves the pool for good. One that is still starting is ahead of a new one. */
  take() {
    if (!this.#size) return undefined;
    const [guest] = this.#guests.keys();
    this.#guests.delete(guest);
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
    this.#answerIfFull();
  }

  // One that stops is replaced only after the next take, so that failures cannot loop.
  #add() {
    const guest = new Standby(this.#settings(), ({ outcome, error }) => {
      if (!this.#guests.has(guest)) return;
      if (guest.hasStopped) {
        this.#guests.delete(guest);
        this.#fail(error ?? threadError('EXITED', 'A warm guest of the template has exited'));
        return;
      }
      this.#guests.set(guest, true);
      if (outcome !== undefined) this.#onPreludeOver(outcome);
      this.#answerIfFull();
    });
    this.#guests.set(guest, false);
  }

  #answerIfFull() {
    if (!this.#requests.length || this.#guests.size < this.#size || [...this.#guests.values()].includes(false)) return;
    for (const { resolve } of this.#requests.splice(0)) resolve();
  }

  /** @param {unknown} error */
  #fail(error) {
    for (const { reject } of this.#requests.splice(0)) reject(error);
  }
}

module.exports = { WarmGuests };
