'use strict';
const { console } = require('../base/console');
const { coded } = require('./support/errors');
const { denied, unsupported } = require('./support/refusals');
const { formatters, inspect } = require('./util/inspect');

/** Packages call it with and without `new`. @type {AnyFunction} */
function Console(first, second) {
  const { stdout, stderr = stdout, inspectOptions = {}, groupIndentation = 2 } = first?.write ? { stdout: first, stderr: second } : (first ?? {});
  if (typeof stdout?.write !== 'function') throw coded('ERR_CONSOLE_WRITABLE_STREAM', 'Console expects a writable stream instance for stdout', TypeError);
  let indent = '';
  const counts = new Map();
  const startTimes = new Map();
  /** @type {(stream: any) => AnyFunction} */
  const printTo = (stream) => (...args) => void stream.write(`${formatters.formatWithOptions(inspectOptions, ...args).replace(/^/gm, indent)}\n`);
  const [log, error] = [printTo(stdout), printTo(stderr)];
  /** @type {Functions} */
  const methods = {
    log, info: log, debug: log, dirxml: log, error, warn: error,
    dir: (value, options) => log('%s', inspect(value, { customInspect: false, ...options })),
    assert: (condition, ...args) => void (condition || error(`Assertion failed${args.length ? `: ${formatters.format(...args)}` : ''}`)),
    trace: (...args) => error('%s', Object.assign(new Error(formatters.format(...args)), { name: 'Trace' }).stack),
    count: (label = 'default') => log('%s: %d', label, counts.set(label, (counts.get(label) ?? 0) + 1).get(label)),
    countReset: (label = 'default') => void counts.delete(label),
    time: (label = 'default') => void startTimes.set(label, Date.now()),
    timeLog: (label = 'default', ...args) => log('%s: %dms', label, Date.now() - startTimes.get(label), ...args),
    timeEnd: (label = 'default') => void (methods.timeLog(label), startTimes.delete(label)),
    group(...args) {
      if (args.length) log(...args);
      indent += ' '.repeat(groupIndentation);
    },
    groupCollapsed: (...args) => methods.group(...args),
    groupEnd: () => void (indent = indent.slice(groupIndentation)),
    // As in Node, where the stream is no terminal.
    clear() {},
    ...unsupported('console.Console', 'table'),
  };
  return Object.assign(new.target ? this : Object.create(Console.prototype), methods);
}

module.exports = Object.assign(console, { Console }, denied('console', 'context createTask profile profileEnd timeStamp'));
