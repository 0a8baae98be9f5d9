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
const { SafeMap, now: wallClock, originals, push } = require('../../rpc/intrinsics');
const { sort } = require('../../rpc/safe/lists');
const services = require('./services');

const { freeze } = originals;

// Libraries mark and never clear. Past this, the oldest half is forgotten.
const MAX_ENTRIES = 10_000;

const clockOrigin = services.now();
const timeOrigin = wallClock();
/** Oldest first. @type {Map<PerformanceEntry, true>} */
const entries = new SafeMap();
/** By name, oldest first. @type {Map<string, PerformanceEntry[]>} */
const marks = new SafeMap();
/** @type {typeof marks} */
const measures = new SafeMap();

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
function index(entry) {
  const byName = entry.entryType === 'mark' ? marks : measures;
  const named = byName.get(entry.name);
  if (named) push(named, entry);
  else byName.set(entry.name, [entry]);
}

function forgetOldestHalf() {
  marks.clear();
  measures.clear();
  entries.forEach((_, entry) => (entries.size > MAX_ENTRIES / 2 ? entries.delete(entry) : index(entry)));
}

/** @param {PerformanceEntry} entry */
function record(entry) {
  if (entries.size >= MAX_ENTRIES) forgetOldestHalf();
  entries.set(entry, true);
  index(entry);
  return entry;
}

/**
 * @param {string} [type]
 * @param {string} [name]
 */
function findEntries(type, name) {
  /** @type {PerformanceEntry[]} */
  const found = [];
  /** @param {PerformanceEntry} entry */
  const consider = (entry) => (type === undefined || entry.entryType === type) && push(found, entry);
  /** @param {PerformanceEntry[]} named */
  const considerAll = (named = []) => {
    for (let i = 0; i < named.length; i++) consider(named[i]);
  };
  if (name === undefined) {
    entries.forEach((_, entry) => consider(entry));
  } else {
    considerAll(marks.get(name));
    considerAll(measures.get(name));
  }
  return sort(found, (a, b) => a.startTime - b.startTime);
}

/**
 * @param {typeof marks} byName
 * @param {unknown} name
 */
function clear(byName, name) {
  if (name === undefined) return byName.forEach((_, each) => clear(byName, each));
  const key = `${name}`;
  const named = byName.get(key) ?? [];
  for (let i = 0; i < named.length; i++) entries.delete(named[i]);
  return void byName.delete(key);
}

/** @param {unknown} time A timestamp, or the name of a mark. */
function toTimestamp(time) {
  if (typeof time === 'number') {
    if (time >= 0) return time;
    throw typeError('ERR_PERFORMANCE_INVALID_TIMESTAMP', `${time} is not a valid timestamp`);
  }
  const named = marks.get(`${time}`);
  if (named) return named[named.length - 1].startTime;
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
    clear(marks, name);
  }

  /** @param {string} [name] */
  clearMeasures(name = undefined) {
    clear(measures, name);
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
    return findEntries(type === undefined ? type : `${type}`, `${name}`);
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
