'use strict';
const { coded, statusError } = require('../../rpc/errors');
const { errorClasses } = require('../../rpc/intrinsics');
const { Outgoing, toTransferList } = require('../../rpc/outgoing');
const { Flag, Kind, Status } = require('../../rpc/protocol');
const native = require('./native');

/** @type {unknown} */
let echoed;

/**
 * @param {number} flags
 * @param {unknown} value
 */
function onEcho(flags, value) {
  if (flags & Flag.UNREADABLE) throw value;
  echoed = value;
}

/**
 * @param {unknown} value
 * @param {unknown[]} [transfer]
 */
function clone(value, transfer) {
  if (!transfer && typeof value !== 'object' && typeof value !== 'function' && typeof value !== 'symbol') return value;
  const outgoing = new Outgoing(undefined);
  outgoing.isWebClone = true;
  if (transfer) outgoing.addTransfers(transfer);
  return echo(value, outgoing);
}

/**
 * @param {unknown} value
 * @param {Outgoing} outgoing
 */
function echo(value, outgoing) {
  const status = outgoing.send(native.echo, Kind.ECHO, 0, 0, 0, 0, 0, value);
  if (status !== Status.OK) throw statusError(status);
  const copy = echoed;
  echoed = undefined;
  return copy;
}

/**
 * @param {unknown} value
 * @param {{ transfer?: unknown[] }} [options]
 */
function structuredClone(value, options = undefined) {
  if (arguments.length === 0) throw coded('ERR_MISSING_ARGS', 'The "value" argument must be specified', errorClasses.TypeError);
  return clone(value, toTransferList(options));
}

module.exports = { echo, onEcho, structuredClone };
