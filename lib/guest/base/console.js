'use strict';
// Forwards console calls to the host, which formats them. Counters and timers
// are kept here, where they count against the guest's memory.
const methods = require('../../rpc/console-methods');
const { SafeMap, captureStackTrace, defineProperty, indexOfText, now, push, setPrototypeOf, sliceText, toStringTagSymbol } = require('../../rpc/intrinsics');
const { Outgoing } = require('../../rpc/outgoing');
const { Kind, Status } = require('../../rpc/protocol');
const native = require('./native');

/** @type {Record<string, number>} */
const indexOf = /** @type {any} */ ({ __proto__: null });
for (let i = 0; i < methods.length; i++) indexOf[methods[i]] = i;

/** @type {Map<string, number>} */
const counts = new SafeMap();
/** @type {Map<string, number>} */
const startTimes = new SafeMap();

/** @param {unknown[]} args */
function needsDescribing(args) {
  for (let i = 0; i < args.length; i++) {
    if (typeof args[i] === 'object' || typeof args[i] === 'function' || typeof args[i] === 'symbol') return true;
  }
  return false;
}

/**
 * @param {string} method
 * @param {unknown[]} args
 */
function describe(method, args) {
  const first = method === 'trace' ? 1 : 0;
  const isFormat = method !== 'dir' && method !== 'table' && typeof args[first] === 'string' && indexOfText(args[first], '%') !== -1;
  if (isFormat) require('./format-arguments').convertArguments(args, first);
  return require('./describe-value').describeAll(args);
}

/**
 * @param {string} method
 * @param {unknown[]} args
 */
function showToDebuggers(method, args) {
  try {
    // V8 takes the stack of a trace itself.
    native.showToDebuggers(method, method === 'assert' ? concat([false], args) : method === 'trace' ? concat([], args, 1) : args);
  } catch {
    // V8 could not format a value.
  }
}

/**
 * @param {string} method
 * @param {unknown[]} args
 */
function forward(method, args) {
  showToDebuggers(method, args);
  const values = needsDescribing(args) ? describe(method, args) : args;
  const send = (/** @type {unknown[]} */ list) => new Outgoing(undefined).send(undefined, Kind.CONSOLE, 0, 0, 0, indexOf[method], 0, list);
  try {
    if (send(values) === Status.COSTLY) send(['[Too costly to print]']);
  } catch {
    // A detached buffer, or no stack left. Logging never throws.
    send(['[Unreadable]']);
  }
}

/**
 * @param {unknown[]} first
 * @param {unknown[]} rest
 * @param {number} [from]
 */
function concat(first, rest, from = 0) {
  for (let i = from; i < rest.length; i++) push(first, rest[i]);
  return first;
}

/**
 * @param {string} method
 * @param {string} label
 * @param {unknown[]} args
 */
function logTime(method, label, args) {
  const start = startTimes.get(label);
  if (start === undefined) return forward('warn', ['%s', `No such label '${label}' for console.${method}()`]);
  const ms = now() - start;
  return forward('log', concat(['%s: %s', label, ms < 1000 ? `${ms}ms` : `${ms / 1000}s`], args));
}

/** @type {Record<string, (...args: any[]) => void>} */
const console = {
  log: (...args) => forward('log', args),
  info: (...args) => forward('info', args),
  debug: (...args) => forward('debug', args),
  warn: (...args) => forward('warn', args),
  error: (...args) => forward('error', args),
  dir: (...args) => forward('dir', args),
  dirxml: (...args) => forward('log', args),
  table: (...args) => forward('table', args),
  group: (...args) => forward('group', args),
  groupCollapsed: (...args) => forward('group', args),
  groupEnd: () => forward('groupEnd', []),
  // The terminal is the host's.
  clear() {},
  assert(condition = false, ...args) {
    if (!condition) forward('assert', args);
  },
  trace: function trace(...args) {
    /** @type {any} */
    const holder = { __proto__: null };
    captureStackTrace(holder, trace);
    const stack = typeof holder.stack === 'string' ? holder.stack : '';
    const at = indexOfText(stack, '\n');
    forward('trace', concat([at === -1 ? '' : sliceText(stack, at)], args));
  },
  count(label = 'default') {
    const name = `${label}`;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    forward('log', [`${name}: ${counts.get(name)}`]);
  },
  countReset(label = 'default') {
    if (!counts.delete(`${label}`)) forward('warn', [`Count for '${label}' does not exist`]);
  },
  time(label = 'default') {
    if (startTimes.has(`${label}`)) forward('warn', [`Label '${label}' already exists for console.time()`]);
    else startTimes.set(`${label}`, now());
  },
  timeLog: (label = 'default', ...args) => logTime('timeLog', `${label}`, args),
  timeEnd(label = 'default') {
    logTime('timeEnd', `${label}`, []);
    startTimes.delete(`${label}`);
  },
};

// As the Console standard shapes it.
setPrototypeOf(console, {});
defineProperty(console, toStringTagSymbol, /** @type {any} */ ({ __proto__: null, value: 'console', configurable: true }));

module.exports = { console };
