'use strict';
// tenants.call() for a guest with a default export; lib/guest/web/other-handlers.js is the other half.
const { exchangesOf } = require('../green-thread');
const { Exchange } = require('../host/calls/exchanges');
const { reportNoUsage } = require('../host/calls/meter');
const { isThenable, thenableResultError } = require('../rpc/peer');
const { GuestService, Part } = require('../rpc/protocol');

/** Takes the outcome of a handler whose call goes on for `ctx.waitUntil`. */
class EarlyOutcome extends Exchange {
  #onOutcome;

  /** @param {(part: unknown, value: unknown) => void} onOutcome */
  constructor(onOutcome) {
    super();
    this.#onOutcome = onOutcome;
  }

  /** @type {Exchange['receive']} */
  receive(part, value) {
    if (!this.isOver) this.#onOutcome(part, value);
    this.isOver = true;
    return false;
  }
}

/**
 * @param {import('./instance').Instance} instance Taken. It is released once the call's background work is over.
 * @param {unknown[]} nameAndArgs
 * @param {import('../host/calls/caller').CallOptions} options
 * @param {(error: unknown) => void} onLateFailure For that work.
 */
function callHandler(instance, nameAndArgs, options, onLateFailure) {
  const { connection } = instance;
  let exchanges;
  try {
    exchanges = exchangesOf(instance.thread);
  } catch (error) {
    // A listener of 'start' has the thread, and may have closed it.
    instance.release();
    reportNoUsage(options);
    throw error;
  }
  return new Promise((resolve, reject) => {
    const early = new EarlyOutcome((part, value) => {
      if (part === Part.FAILURE) reject(connection.receiveThrown(value));
      else if (isThenable(value)) reject(thenableResultError());
      else resolve(value);
    });
    const id = exchanges.add(early);
    /** @type {(settle: (value: unknown) => void, value: unknown) => void} */
    const end = (settle, value) => {
      exchanges.delete(id);
      instance.release();
      settle(value);
    };
    connection.call(0, GuestService.CALL_HANDLER, [...nameAndArgs, id], options).then(
      (result) => end(resolve, result),
      (error) => end(early.isOver ? onLateFailure : reject, error),
    );
  });
}

module.exports = { callHandler };
