'use strict';
const { abortError, checkObject, checkSignal } = require('../support/errors');
const plain = require('./index');

const { setImmediate, setTimeout } = plain;

/** @type {(start: (fire: () => void) => any, value: unknown, options: any) => Promise<unknown>} */
const wait = (start, value, options = {}) => new Promise((resolve, reject) => {
  const signal = checkSignal(checkObject(options, 'options').signal);
  if (signal?.aborted) throw abortError(signal.reason);
  const onAbort = () => {
    timer[Symbol.dispose]();
    reject(abortError(signal?.reason));
  };
  const timer = start(() => {
    signal?.removeEventListener('abort', onAbort);
    resolve(value);
  });
  if (options.ref === false) timer.unref();
  signal?.addEventListener('abort', onAbort, { once: true });
});

/** @type {Functions} */
const timers = {
  setTimeout: (delay, value, options) => wait((fire) => setTimeout(fire, delay), value, options),
  setImmediate: (value, options) => wait(setImmediate, value, options),
  async* setInterval(delay = 1, value = undefined, options = undefined) {
    for (let due = Date.now() + delay; ; due += delay) yield await timers.setTimeout(due - Date.now(), value, options);
  },
};

/** @type {Functions} */
const scheduler = { wait: (delay, options) => timers.setTimeout(delay, undefined, options), yield: () => timers.setImmediate() };

module.exports = { ...timers, scheduler };
