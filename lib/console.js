'use strict';
// Where a guest's console output goes.
const { Console } = require('node:console');
const { printable } = require('./printable');
const methods = require('./rpc/console-methods');
const { invalidType } = require('./rpc/errors');
const { unpackThrown } = require('./rpc/thrown');

const MAX_ARGUMENTS = 1024;

class GuestConsole {
  #target;

  /** @param {any} option */
  constructor(option) {
    if (option !== undefined && option !== false && (typeof option !== 'object' || option === null)) {
      throw invalidType('options.console', 'an object with console methods, or false', option);
    }
    this.#target = option;
  }

  /**
   * @param {string} name
   * @param {unknown[]} args
   */
  #call(name, args) {
    const target = this.#target ?? console;
    try {
      if (target) (target[name] ?? target.log)?.apply(target, target instanceof Console ? printable(args) : args);
    } catch (error) {
      // Node's console throws on some arguments, and the guest chose them.
      if (this.#target) throw error;
    }
  }

  /**
   * @param {number} method
   * @param {unknown} records
   */
  write(method, records) {
    if (this.#target === false || !methods[method] || !Array.isArray(records)) return;
    this.#call(methods[method], Array.from(records.slice(0, MAX_ARGUMENTS), (record) => unpackThrown(record)));
  }

  /** @param {number} count */
  noteDropped(count) {
    this.#call('warn', [`[green thread: ${count} console messages dropped; see resourceLimits.maxQueuedMb]`]);
  }
}

module.exports = { GuestConsole };
