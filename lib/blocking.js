'use strict';
// sync(fn), and the deadlock that it can cause: a host function that waits on a
// guest which is itself asleep until that function returns.
const { AsyncLocalStorage } = require('node:async_hooks');
const { syncFunctions } = require('./rpc/stubs');
const { deadlockError } = require('./stop-errors');
const { ofType } = require('./validate');

/** @typedef {import('./connection').Connection} Connection */
/** A guest that is asleep on the code now running. @typedef {{ connection: Connection, id: number, outer: Sleeper | undefined }} Sleeper */

/** @type {AsyncLocalStorage<Sleeper>} */
const sleepers = new AsyncLocalStorage();
/** @type {Set<Connection>} */
const blocked = new Set();
/** @type {NodeJS.Timeout | undefined} */
let tidying;

// Before Node.js 24, storage that is in use slows every promise of the process.
function tidy() {
  for (const connection of blocked) if (!connection.blockingCalls.size) blocked.delete(connection);
  tidying = blocked.size ? tidying?.refresh() : undefined;
  if (!blocked.size) sleepers.disable();
}

/**
 * @param {Connection} connection
 * @param {number} id
 * @param {() => void} serve
 */
function serveBlocking(connection, id, serve) {
  // A guest waits on one call at a time: any other was cut off.
  connection.blockingCalls.clear();
  connection.blockingCalls.add(id);
  blocked.add(connection);
  tidying ??= setTimeout(tidy, 1000).unref();
  sleepers.run({ connection, id, outer: sleepers.getStore() }, serve);
}

/** @param {Connection} callee */
function checkNotBlocking(callee) {
  if (!blocked.size) return;
  for (let sleeper = sleepers.getStore(); sleeper; sleeper = sleeper.outer) {
    const { connection, id } = sleeper;
    if (connection.isolate === callee.isolate && connection.blockingCalls.has(id)) {
      throw deadlockError('the green thread is waiting for the sync() function that makes this call');
    }
  }
}

/**
 * @template {Function} T
 * @param {T} fn
 * @returns {T}
 */
function sync(fn) {
  ofType('fn', fn, 'function');
  /** @this {unknown} @param {unknown[]} args */
  function marked(...args) {
    return Reflect.apply(fn, this, args);
  }
  syncFunctions.set(marked, true);
  return /** @type {any} */ (marked);
}

module.exports = { checkNotBlocking, serveBlocking, sync };
