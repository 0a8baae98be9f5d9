'use strict';
const { abortError } = require('../support/errors');
const { unsupported } = require('../support/refusals');
const readline = require('./index');

class Interface extends readline.Interface {
  /** @type {AnyFunction} */
  question(query, { signal } = {}) {
    return new Promise((resolve, reject) => {
      if (signal?.aborted) throw abortError(signal.reason);
      signal?.addEventListener('abort', () => reject(abortError(signal.reason)), { once: true });
      super.question(query, { signal }, resolve);
    });
  }
}

module.exports = {
  Interface,
  createInterface: (/** @type {unknown} */ first, /** @type {unknown} */ second) => new Interface(first, second),
  ...unsupported('readline/promises', 'Readline'),
};
