'use strict';
// Node's timers: the guest's own, as objects, and with the stores of AsyncLocalStorage.
const base = require('../../base/timers');
const { loadBuiltin } = require('../index');
const { checkFunction } = require('../support/errors');
const { defineLazy } = require('../support/lazy');
const { unsupported } = require('../support/refusals');
const { getStores } = require('../support/runtime');
const { runWith } = require('../support/stores');

const LONGEST_DELAY = 2 ** 31 - 1;
const { now } = Date;

/** Those that have been turned into a number, by it. @type {Map<string, Timeout>} */
const byNumber = new Map();

class Timeout {
  /** Changes when the timer is started again. 0 while none runs. */
  #id = 0;
  #number = 0;
  #due = 0;
  #hasRef = true;
  #isCleared = false;
  #stores = getStores();
  #callback;
  #args;
  #delay;
  #repeats;

  /**
   * @param {Function} callback
   * @param {any} delay
   * @param {unknown[]} args
   * @param {boolean} repeats
   */
  constructor(callback, delay, args, repeats) {
    this.#callback = checkFunction(callback, 'callback');
    this.#args = args;
    this.#delay = delay >= 1 ? Math.min(delay, LONGEST_DELAY) : 1;
    this.#repeats = repeats;
    this.#start(this.#delay);
    this.#number = this.#id;
  }

  /** @param {number} delay */
  #start(delay) {
    base.clearTimeout(this.#id);
    const isInterval = this.#repeats && this.#hasRef && delay === this.#delay;
    const start = isInterval ? base.setInterval : this.#hasRef ? base.setTimeout : base.setBackgroundTimeout;
    this.#due = now() + delay;
    this.#id = start(() => this.#fire(isInterval), delay);
  }

  /** @param {boolean} isInterval */
  #fire(isInterval) {
    if (isInterval) this.#due = now() + this.#delay;
    else if (this.#repeats) this.#start(this.#delay);
    else this.#stop();
    runWith(this.#stores, this.#callback, this, this.#args);
  }

  #stop() {
    base.clearTimeout(this.#id);
    this.#id = 0;
    if (byNumber.size) byNumber.delete(`${this.#number}`);
  }

  /** @param {boolean} hasRef Whether close() waits for it. */
  #setRef(hasRef) {
    if (hasRef === this.#hasRef) return this;
    this.#hasRef = hasRef;
    if (this.#id) this.#start(Math.min(this.#due - now(), this.#delay));
    return this;
  }

  ref() {
    return this.#setRef(true);
  }

  unref() {
    return this.#setRef(false);
  }

  hasRef() {
    return this.#hasRef;
  }

  refresh() {
    if (!this.#isCleared) this.#start(this.#delay);
    return this;
  }

  close() {
    this.#isCleared = true;
    this.#stop();
    return this;
  }

  /** It crosses to the host as its number, as a web timer does. */
  toJSON() {
    if (this.#id) byNumber.set(`${this.#number}`, this);
    return this.#number;
  }

  [Symbol.toPrimitive]() {
    return this.toJSON();
  }

  [Symbol.dispose]() {
    this.close();
  }
}

class Immediate {
  #id;
  #hasRef = true;

  /**
   * @param {Function} callback
   * @param {unknown[]} args
   */
  constructor(callback, args) {
    this.#id = base.setImmediate(runWith, getStores(), checkFunction(callback, 'callback'), this, args);
  }

  /** close() waits for it either way, as it is due at once. */
  ref() {
    this.#hasRef = true;
    return this;
  }

  unref() {
    this.#hasRef = false;
    return this;
  }

  hasRef() {
    return this.#hasRef;
  }

  toJSON() {
    return this.#id;
  }

  [Symbol.dispose]() {
    base.clearTimeout(this.#id);
  }
}

/** @param {unknown} timer */
function clearTimeout(timer) {
  if (timer instanceof Timeout) timer.close();
  else if (typeof timer === 'number' || typeof timer === 'string') byNumber.get(`${timer}`)?.close();
}

/** @type {Functions} */
const timers = {
  setTimeout: (callback, delay, ...args) => new Timeout(callback, +delay, args, false),
  setInterval: (callback, delay, ...args) => new Timeout(callback, +delay, args, true),
  setImmediate: (callback, ...args) => new Immediate(callback, args),
  clearTimeout,
  ...unsupported('timers', 'active enroll unenroll'),
  clearInterval: (timer) => clearTimeout(timer),
  clearImmediate: (immediate) => (immediate instanceof Immediate ? immediate[Symbol.dispose]() : base.clearTimeout(immediate)),
};
for (const name of ['setTimeout', 'setImmediate']) {
  Object.defineProperty(timers[name], Symbol.for('nodejs.util.promisify.custom'), { get: () => loadBuiltin('timers/promises')[name] });
}

module.exports = defineLazy(timers, { promises: () => loadBuiltin('timers/promises') });
