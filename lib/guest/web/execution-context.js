'use strict';

// A handler's `ctx`.

const { Promise, promiseThen, resolved } = require('../../rpc/intrinsics');
const { isObject, requireArguments, typeError } = require('./idl');

/** The promises that a call stays open for, after its handler has given its result. */
class Extensions {
  #count = 0;
  #isOver = false;
  /** The first. @type {{ error: unknown } | undefined} */
  #failure;
  /** @type {(() => void) | undefined} */
  #onSettled;

  /** Whether there is anything to wait for, or a failure to report. */
  get isPending() {
    return this.#count > 0 || this.#failure !== undefined;
  }

  /** @param {unknown} promise */
  add(promise) {
    if (this.#isOver) throw typeError('ERR_INVALID_STATE', 'waitUntil() came too late: its request or call is over');
    const settle = () => void (--this.#count === 0 && this.#onSettled?.());
    promiseThen(resolved(promise), settle, (/** @type {unknown} */ error) => {
      this.#failure ??= { error };
      settle();
    });
    this.#count++;
  }

  close() {
    this.#isOver = true;
  }

  /** @returns {Promise<void>} Settles once all have, with the first failure. */
  finish() {
    return new Promise((resolve, reject) => {
      this.#onSettled = () => {
        this.close();
        if (this.#failure) reject(this.#failure.error);
        else resolve();
      };
      if (this.#count === 0) this.#onSettled();
    });
  }
}

class ExecutionContext {
  #extensions;
  /** @type {((promise: unknown) => void) | undefined} */
  #waitUntil;

  /** @param {Extensions} extensions */
  constructor(extensions) {
    this.#extensions = extensions;
  }

  /** Bound, since handlers take it out of `ctx`. */
  get waitUntil() {
    if (!isObject(this) || !(#extensions in this)) return undefined;
    const extensions = this.#extensions;
    return (this.#waitUntil ??= function waitUntil(promise) {
      requireArguments(arguments.length, 1, 'waitUntil()');
      extensions.add(promise);
    });
  }

  /** Frameworks may wrap it. */
  set waitUntil(replacement) {
    this.#waitUntil = replacement;
  }
}

module.exports = { ExecutionContext, Extensions };
