'use strict';

const { DOMException } = require('./dom-exception');
const {
  INTERNAL,
  defineInterface,
  isObject,
  requireArguments,
  requireInternal,
  toDictionary,
  typeError,
} = require('./idl');
const { structuredClone } = require('../base/structured-clone');
const { now: wallClock, originals, push } = require('../../rpc/intrinsics');
const { filter, sliceList, sort } = require('../../rpc/safe/lists');
const services = require('./services');

const { freeze } = originals;

// Libraries mark and never clear. Past this, the oldest half is forgotten.
const MAX_ENTRIES = 10_000;

const clockOrigin = services.now();
const timeOrigin = wallClock();
/** @type {PerformanceEntry[]} */
let entries = [];

const now = () => services.now() - clockOrigin;

class PerformanceEntry {
  name;
  entryType;
  startTime;
  duration;
  detail;

  /**
   * @param {string} entryType
   * @param {string} name
   * @param {number} startTime
   * @param {number} duration
   * @param {unknown} detail
   */
  constructor(entryType, name, startTime, duration, detail) {
    this.name = name;
    this.entryType = entryType;
    this.startTime = startTime;
    this.duration = duration;
    this.detail = detail === undefined ? null : structuredClone(detail);
    freeze(this);
  }

  toJSON() {
    return { ...this };
  }
}

/** @param {PerformanceEntry} entry */
function record(entry) {
  if (entries.length >= MAX_ENTRIES) entries = sliceList(entries, MAX_ENTRIES / 2);
  push(entries, entry);
  return entry;
}

/**
 * @param {unknown} type
 * @param {unknown} [name]
 * @returns {(entry: PerformanceEntry) => boolean}
 */
function matcher(type, name) {
  return (entry) =>
    (type === undefined || entry.entryType === `${type}`) &&
    (name === undefined || entry.name === `${name}`);
}

/**
 * @param {unknown} [type]
 * @param {unknown} [name]
 */
function findEntries(type, name) {
  return sort(filter(entries, matcher(type, name)), (a, b) => a.startTime - b.startTime);
}

/**
 * @param {string} type
 * @param {unknown} name
 */
function clear(type, name) {
  const isCleared = matcher(type, name);
  entries = filter(entries, (entry) => !isCleared(entry));
}

/** @param {unknown} time A timestamp, or the name of a mark. */
function toTimestamp(time) {
  if (typeof time === 'number') {
    if (time >= 0) return time;
    throw typeError('ERR_PERFORMANCE_INVALID_TIMESTAMP', `${time} is not a valid timestamp`);
  }
  const isMark = matcher('mark', `${time}`);
  for (let i = entries.length - 1; i >= 0; i--) if (isMark(entries[i])) return entries[i].startTime;
  throw new DOMException(`The "${time}" mark has not been set`, 'SyntaxError');
}

class Performance {
  /** @param {object} key */
  constructor(key) {
    requireInternal(key);
  }

  get timeOrigin() {
    return timeOrigin;
  }

  now() {
    return now();
  }

  /**
   * @param {string} name
   * @param {{startTime?: number, detail?: unknown}} [options]
   */
  mark(name, options = undefined) {
    requireArguments(arguments.length, 1, 'mark()');
    const { startTime = now(), detail } = toDictionary(options, 'The options');
    return record(new PerformanceEntry('mark', `${name}`, toTimestamp(+startTime), 0, detail));
  }

  /**
   * @param {string} name
   * @param {unknown} [startOrOptions]
   * @param {string} [endMark]
   */
  measure(name, startOrOptions = undefined, endMark = undefined) {
    requireArguments(arguments.length, 1, 'measure()');
    /** @type {Record<string, any>} */
    const options = isObject(startOrOptions) ? startOrOptions : { start: startOrOptions ?? undefined };
    const { start, end = endMark, duration, detail } = options;
    if (start !== undefined && end !== undefined && duration !== undefined) {
      throw typeError(
        'ERR_PERFORMANCE_MEASURE_INVALID_OPTIONS',
        'Give at most two of start, end and duration',
      );
    }
    let from = start === undefined ? 0 : toTimestamp(start);
    let to = end === undefined ? now() : toTimestamp(end);
    if (duration !== undefined && start !== undefined) to = from + toTimestamp(+duration);
    if (duration !== undefined && end !== undefined) from = to - toTimestamp(+duration);
    return record(new PerformanceEntry('measure', `${name}`, from, to - from, detail));
  }

  /** @param {string} [name] */
  clearMarks(name = undefined) {
    clear('mark', name);
  }

  /** @param {string} [name] */
  clearMeasures(name = undefined) {
    clear('measure', name);
  }

  getEntries() {
    return findEntries();
  }

  /**
   * @param {string} name
   * @param {string} [type]
   */
  getEntriesByName(name, type = undefined) {
    requireArguments(arguments.length, 1, 'getEntriesByName()');
    return findEntries(type, `${name}`);
  }

  /** @param {string} type */
  getEntriesByType(type) {
    requireArguments(arguments.length, 1, 'getEntriesByType()');
    return findEntries(`${type}`);
  }

  toJSON() {
    return { timeOrigin };
  }
}
defineInterface(Performance);

module.exports = { performance: new Performance(INTERNAL) };
