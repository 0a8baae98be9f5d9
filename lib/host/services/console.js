'use strict';
// Where a guest's console output goes.
const { Console } = require('node:console');
const { Writable } = require('node:stream');
const { format, inspect, types } = require('node:util');
const { printable } = require('./printable');
const methods = require('../../rpc/console-methods');
const { invalidType } = require('../../rpc/errors');
const { Limit } = require('../../rpc/protocol');
const { warn } = require('../native/runtime');

const PLAIN_METHODS = new Set(['log', 'info', 'debug', 'warn', 'error']);
const MAX_ARGUMENTS = 1024;
// Each costs the host as much as a hundred letters do.
const MAX_PERCENT_SIGNS = 10_000;
const MAX_INDENTED_LINES = 50_000;
const MAX_GROUP_DEPTH = 16;
const MAX_TRACE_LENGTH = 65_536;
const MAX_TABLE_SIDE = Limit.CONSOLE_ITEMS;
const MAX_TABLE_LENGTH = 4 * 1024 * 1024;

/** @typedef {{ value: any, isData: boolean }} Argument */

/**
 * @param {string} text
 * @param {string} letter
 * @param {number} count
 */
function hasMoreThan(text, letter, count) {
  if (text.length <= count) return false;
  for (let at = -1; (at = text.indexOf(letter, at + 1)) !== -1; ) if (--count < 0) return true;
  return false;
}

/**
 * Makes plain text of a format string that would take too long to fill in.
 * @param {string} method
 * @param {Argument[]} args
 */
function withCheapFormat(method, args) {
  const at = method === 'trace' ? 1 : 0;
  const first = args[at]?.value;
  const isFormat = method !== 'dir' && method !== 'table' && args.length > at + 1 && typeof first === 'string';
  return isFormat && hasMoreThan(first, '%', MAX_PERCENT_SIGNS) ? args.toSpliced(at, 0, { value: '%s', isData: true }) : args;
}

/**
 * @param {string} text
 * @param {string} indent
 */
const indented = (text, indent) => indent + (hasMoreThan(text, '\n', MAX_INDENTED_LINES) ? text : text.replaceAll('\n', `\n${indent}`));

/**
 * Cuts down what would take too long to format.
 * @param {string} method
 * @param {Argument[]} args
 * @returns {Argument[]}
 */
function bounded(method, args) {
  const values = args.map(({ value }) => value);
  // Placeholders and tables read all of an array; plain printing stops early.
  const readsAll = method === 'table' || values.slice(0, 2).some((value) => typeof value === 'string' && value.includes('%'));
  return printable(values, readsAll).map((value, i) => ({ value, isData: args[i].isData }));
}

/**
 * Keeps what is data as values, and makes text of the rest.
 * @param {Argument[]} args
 */
function toValues(args) {
  if (args.every(({ isData }) => isData)) return args.map(({ value }) => value);
  const values = args.map(({ value, isData }) => (isData ? value : inspect(value)));
  const isFormat = typeof values[0] === 'string' && values[0].includes('%');
  return isFormat ? [format(...args.map(({ value }) => value))] : values;
}

/**
 * Every row is padded to the widest, so a table can be far larger than its data.
 * @param {any} rows
 * @param {unknown[]} [columns]
 */
function fitsInTable(rows, columns = []) {
  const isObject = (/** @type {unknown} */ value) => value !== null && typeof value === 'object';
  const isLong = (/** @type {any} */ value) => typeof value === 'object' && value?.length > MAX_TABLE_SIDE;
  if (!isObject(rows)) return true;
  if (isLong(rows) || isLong(columns)) return false;
  const entries = rows instanceof Map || rows instanceof Set ? [...rows.entries()] : Object.entries(rows);
  /** @type {Map<unknown, number>} */
  const widths = new Map(columns.map((name) => [name, String(name).length]));
  /** @type {(column: unknown, cell: unknown) => void} */
  const widen = (column, cell) =>
    void widths.set(column, Math.max(widths.get(column) ?? String(column).length, inspect(cell, { depth: 0, maxArrayLength: 3 }).length));
  let cells = 0;
  for (const [key, row] of entries) {
    if (isLong(row)) return false;
    widths.set(undefined, Math.max(widths.get(undefined) ?? 0, typeof key === 'string' ? key.length : inspect(key).length));
    for (const [column, cell] of isObject(row) ? Object.entries(row) : [[null, row]]) {
      if (++cells > Limit.CONSOLE_VALUES) return false;
      widen(column, cell);
    }
  }
  return entries.length * [...widths.values()].reduce((sum, width) => sum + width + 3, 0) <= MAX_TABLE_LENGTH;
}

/** @param {unknown[]} args */
function renderTable(args) {
  let text = '';
  const stdout = new Writable({ decodeStrings: false, write: (chunk, _, done) => ((text += chunk), done()) });
  new Console({ stdout }).table(args[0], /** @type {string[]} */ (args[1]));
  return text.slice(0, -1);
}

class GuestConsole {
  #target;
  // Groups are kept here, or one guest could indent the host's output and its siblings'.
  #groupDepth = 0;
  #hasWarned = false;

  /** @param {any} option */
  constructor(option) {
    if (option !== undefined && option !== false && (typeof option !== 'object' || option === null)) {
      throw invalidType('options.console', 'an object with console methods, or false', option);
    }
    this.#target = option;
  }

  /**
   * @param {string} name
   * @param {unknown[]} values
   */
  #print(name, values) {
    const target = this.#target ?? console;
    const indent = '  '.repeat(Math.min(this.#groupDepth, MAX_GROUP_DEPTH));
    const written = (target[name] ?? target.log)?.apply(target, indent ? [indented(format(...values), indent)] : values);
    // An async method fails later, and an unhandled rejection would end the host.
    if (types.isPromise(written)) written.catch((cause) => this.#warnOnce(cause));
  }

  /**
   * @param {string} name
   * @param {Argument[]} given
   * @param {(stack: string) => string} mapStack
   */
  #run(name, given, mapStack) {
    const isPassedOn = PLAIN_METHODS.has(name) && !this.#groupDepth && given.every(({ isData }) => isData);
    const args = isPassedOn && !((this.#target ?? console) instanceof Console) ? given : bounded(name, given);
    const values = args.map(({ value }) => value);
    const [first, second] = values;
    switch (name) {
      case 'group':
        if (args.length) this.#print('log', toValues(args));
        return void this.#groupDepth++;
      case 'groupEnd':
        return void (this.#groupDepth = Math.max(this.#groupDepth - 1, 0));
      case 'assert':
        return this.#print('warn', [typeof first === 'string' ? `Assertion failed: ${format(...values)}` : format('Assertion failed', ...values)]);
      case 'trace':
        return this.#print('error', [`Trace${args.length > 1 ? ': ' : ''}${format(...values.slice(1))}${typeof first === 'string' ? mapStack(first.slice(0, MAX_TRACE_LENGTH)) : ''}`]);
      case 'dir':
        return this.#print('log', [inspect(first, { depth: second?.depth === null ? null : Number(second?.depth ?? 2) })]);
      case 'table': {
        const columns = Array.isArray(second) ? second : undefined;
        return this.#print('log', fitsInTable(first, columns) ? [renderTable([first, columns])] : toValues(args.slice(0, 1)));
      }
      default:
        return this.#print(name, toValues(args));
    }
  }

  /**
   * Formatting throws on some arguments, and the guest chose them.
   * @param {() => void} write
   */
  #guard(write) {
    try {
      if (this.#target !== false) write();
    } catch (cause) {
      this.#warnOnce(cause);
    }
  }

  /** @param {unknown} cause */
  #warnOnce(cause) {
    if (!this.#hasWarned) warn("A green thread's console output could not be written", { cause });
    this.#hasWarned = true;
  }

  /**
   * @param {number} method
   * @param {unknown} descriptions
   * @param {import('./source-maps').SourceMaps} sourceMaps
   */
  write(method, descriptions, sourceMaps) {
    const name = methods[method];
    if (!name || !Array.isArray(descriptions)) return;
    const mapStack = (/** @type {string} */ stack) => sourceMaps.apply(stack);
    const shown = descriptions.slice(0, MAX_ARGUMENTS);
    if (descriptions.length > shown.length) shown.push(`... ${descriptions.length - shown.length} more arguments`);
    this.#guard(() => this.#run(name, withCheapFormat(name, require('./rebuild-value').rebuildValues(shown, mapStack)), mapStack));
  }

  /** @param {number} count */
  noteDropped(count) {
    this.#guard(() => this.#print('warn', [`[green thread: ${count} console messages dropped; see resourceLimits.maxQueuedMb]`]));
  }
}

module.exports = { GuestConsole };
