'use strict';

const { invalidType } = require('../../rpc/errors');
const { originals, push } = require('../../rpc/intrinsics');
const { each, filter, includes } = require('../../rpc/safe/lists');
const { setImmediate } = require('../base/timers');
const { callGuest } = require('../base/uncaught');
const { DOMException } = require('./dom-exception');
const { INTERNAL, defineInterface, requireArguments, requireInternal, toDictionary, toSequence, typeError } = require('./idl');
const { fieldsOf, selectEntries } = require('./performance-entries');
const { findEntries, observers } = require('./performance-timeline');

/** @typedef {import('./performance-entries').PerformanceEntry} Entry */

const { freeze } = originals;

const TYPES = freeze(['mark', 'measure']);

class PerformanceObserverEntryList {
  #entries;

  /**
   * @param {unknown} [key]
   * @param {Entry[]} [entries]
   */
  constructor(key = undefined, entries = []) {
    requireInternal(key);
    this.#entries = entries;
  }

  getEntries() {
    return selectEntries(this.#entries);
  }

  /** @param {unknown} type */
  getEntriesByType(type) {
    requireArguments(arguments.length, 1, 'getEntriesByType()');
    return selectEntries(this.#entries, `${type}`);
  }

  /**
   * @param {unknown} name
   * @param {unknown} [type]
   */
  getEntriesByName(name, type = undefined) {
    requireArguments(arguments.length, 1, 'getEntriesByName()');
    return selectEntries(this.#entries, type === undefined ? type : `${type}`, `${name}`);
  }
}
defineInterface(PerformanceObserverEntryList);

class PerformanceObserver {
  #callback;
  /** @type {string[]} */
  #types = [];
  /** Whether it was given `entryTypes`, once it has been given that or `type`. @type {boolean | undefined} */
  #takesList;
  /** @type {Entry[]} */
  #records = [];

  /** @param {Function} callback */
  constructor(callback) {
    if (typeof callback !== 'function') throw invalidType('callback', 'a function', callback);
    this.#callback = callback;
  }

  static get supportedEntryTypes() {
    return TYPES;
  }

  /** @param {unknown} [options] */
  observe(options = undefined) {
    const { buffered, entryTypes, type } = toDictionary(options, 'The options');
    const isList = entryTypes !== undefined;
    if (isList === (type !== undefined)) throw typeError('ERR_INVALID_ARG_VALUE', 'Give either entryTypes or type');
    const given = isList ? toSequence(entryTypes, 'entryTypes', (name) => `${name}`) : [`${type}`];
    if ((this.#takesList ??= isList) !== isList) throw new DOMException('An observer cannot change between entryTypes and type', 'InvalidModificationError');
    if (!filter(TYPES, (name) => includes(given, name)).length) return;
    this.#types = filter(TYPES, (name) => includes(given, name) || (!isList && includes(this.#types, name)));
    observers.set(this, (entry) => includes(this.#types, fieldsOf(entry).entryType) && this.#add(entry));
    if (buffered && !isList) each(findEntries(given[0]), (entry) => this.#add(entry));
  }

  /** @param {Entry} entry */
  #add(entry) {
    push(this.#records, entry);
    // One for each entry would be too many, and one for all would be lost with the call that set it, if that is cancelled.
    const { length } = this.#records;
    if ((length & (length - 1)) === 0) setImmediate(() => this.#deliver());
  }

  #deliver() {
    const records = this.#take();
    if (records.length) callGuest(this.#callback, this, [new PerformanceObserverEntryList(INTERNAL, records), this]);
  }

  #take() {
    const records = this.#records;
    this.#records = [];
    return records;
  }

  disconnect() {
    this.#take();
    this.#types = [];
    this.#takesList = undefined;
    observers.delete(this);
  }

  takeRecords() {
    return this.#take();
  }
}
defineInterface(PerformanceObserver);

module.exports = { PerformanceObserver, PerformanceObserverEntryList };
