'use strict';
// The queue of process.nextTick(). The engine empties it before the microtasks, and again after them.
const { callGuest } = require('./uncaught');
const { runningInvocation } = require('./exports');
const native = require('./native');

/** @typedef {{ callback: Function, args: unknown[], invocation: number, stores: unknown, next: Tick | undefined }} Tick */

/** @type {Tick | undefined} */
let first;
/** @type {Tick | undefined} */
let last;

/**
 * @param {Function} callback
 * @param {unknown[]} args
 */
function addTick(callback, args) {
  // Any that the engine no longer expects were left by a task that was terminated.
  if (!native.wantTicks()) first = undefined;
  const invocation = runningInvocation();
  /** @type {Tick} */
  const tick = { callback, args, invocation, stores: native.getStores(), next: undefined };
  if (first && last) last.next = tick;
  else first = tick;
  last = tick;
}

function runTicks() {
  native.setStores(undefined);
  const outer = native.swapInvocation(0);
  for (let tick; (tick = first); ) {
    first = tick.next;
    native.swapInvocation(tick.invocation);
    if (tick.stores) native.setStores(tick.stores);
    callGuest(tick.callback, undefined, tick.args);
    native.setStores(undefined);
  }
  last = undefined;
  native.swapInvocation(outer);
}

module.exports = { addTick, runTicks };
