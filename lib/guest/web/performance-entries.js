'use strict';
// The entries of the performance timeline.
const { originals } = require('../../rpc/intrinsics');
const { filter, sort } = require('../../rpc/safe/lists');
const { structuredClone } = require('../base/structured-clone');
const { now } = require('./clock');
const { INTERNAL, defineInterface, requireArguments, requireInternal, toDictionary, typeError } = require('./idl');

const { Number } = originals;

/** @param {unknown} value */
function toTimestamp(value) {
  const time = Number(value);
  if (time >= 0 && time < Infinity) return time;
  throw typeError('ERR_PERFORMANCE_INVALID_TIMESTAMP', `${time} is not a valid timestamp`);
}

/** @param {unknown} detail */
const toDetail = (detail) => (detail === undefined ? null : structuredClone(detail));

/** @typedef {{ name: string, entryType: string, startTime: number, duration: number }} Fields */

/** @type {(entry: PerformanceEntry) => Fields} */
let fieldsOf;

class PerformanceEntry {
  #fields;

  /**
   * @param {unknown} [key]
   * @param {Fields} [fields]
   */
  constructor(key = undefined, fields = undefined) {
    requireInternal(key);
    this.#fields = /** @type {Fields} */ (fields);
  }

  get name() { return this.#fields.name; }
  get entryType() { return this.#fields.entryType; }
  get startTime() { return this.#fields.startTime; }
  get duration() { return this.#fields.duration; }

  toJSON() {
    return { ...this.#fields };
  }

  static {
    fieldsOf = (entry) => entry.#fields;
  }
}
defineInterface(PerformanceEntry);

class PerformanceMark extends PerformanceEntry {
  #detail;

  /**
   * @param {unknown} name
   * @param {unknown} [options]
   */
  constructor(name, options = undefined) {
    requireArguments(arguments.length, 1, 'A mark');
    const text = `${name}`;
    const { detail, startTime = now() } = toDictionary(options, 'The options');
    super(INTERNAL, { name: text, entryType: 'mark', startTime: toTimestamp(startTime), duration: 0 });
    this.#detail = toDetail(detail);
  }

  get detail() { return this.#detail; }

  toJSON() {
    return { ...fieldsOf(this), detail: this.#detail };
  }
}
defineInterface(PerformanceMark, 'name entryType startTime duration detail');

class PerformanceMeasure extends PerformanceEntry {
  #detail;

  /**
   * @param {unknown} [key]
   * @param {Fields} [fields]
   * @param {unknown} [detail]
   */
  constructor(key = undefined, fields = undefined, detail = undefined) {
    super(key, fields);
    this.#detail = toDetail(detail);
  }

  get detail() { return this.#detail; }

  toJSON() {
    return { ...fieldsOf(this), detail: this.#detail };
  }
}
defineInterface(PerformanceMeasure, 'name entryType startTime duration detail');

/**
 * Those of a type and a name, by their start.
 * @param {readonly PerformanceEntry[]} entries
 * @param {string} [type]
 * @param {string} [name]
 */
function selectEntries(entries, type, name) {
  const found = filter(entries, (entry) => (type === undefined || fieldsOf(entry).entryType === type) && (name === undefined || fieldsOf(entry).name === name));
  return sort(found, (a, b) => fieldsOf(a).startTime - fieldsOf(b).startTime);
}

module.exports = { PerformanceEntry, PerformanceMark, PerformanceMeasure, fieldsOf, selectEntries, toTimestamp };
