'use strict';

const { now, timeOrigin } = require('./clock');
const { EventTarget } = require('./events');
const { INTERNAL, defineInterface, isObject, requireArguments, requireInternal, typeError } = require('./idl');

// Most guests only ask the time.
const entries = () => require('./performance-entries');
const timeline = () => require('./performance-timeline');

/** @param {unknown} time A timestamp, or the name of a mark. */
function toTime(time) {
  if (typeof time === 'number') return entries().toTimestamp(time);
  const named = timeline().marks.get(`${time}`);
  if (named) return entries().fieldsOf(named[named.length - 1]).startTime;
  throw new (require('./dom-exception').DOMException)(`The "${time}" mark has not been set`, 'SyntaxError');
}

/**
 * @param {unknown} startOrOptions
 * @param {unknown} endMark
 * @returns {{ start?: unknown, end?: unknown, duration?: unknown, detail?: unknown }}
 */
function toMeasureOptions(startOrOptions, endMark) {
  const endName = endMark === undefined ? undefined : `${endMark}`;
  if (!isObject(startOrOptions)) {
    const start = startOrOptions === undefined || startOrOptions === null ? undefined : `${startOrOptions}`;
    return { start, end: endName, duration: undefined, detail: undefined };
  }
  const { detail, duration, end, start } = startOrOptions;
  if (start === undefined && end === undefined) return { start, end: endName, duration: undefined, detail };
  if (endMark === undefined && (start === undefined || end === undefined || duration === undefined)) return { start, end, duration, detail };
  throw typeError('ERR_PERFORMANCE_MEASURE_INVALID_OPTIONS', 'Give at most two of start, end and duration, and no end mark beside them');
}

class Performance extends EventTarget {
  // Each member reads it, so as to refuse a receiver of another class.
  #origin = timeOrigin;

  /** @param {unknown} [key] */
  constructor(key = undefined) {
    requireInternal(key);
    super();
  }

  get timeOrigin() {
    return this.#origin();
  }

  now() {
    void this.#origin;
    return now();
  }

  /**
   * @param {unknown} name
   * @param {unknown} [options]
   */
  mark(name, options = undefined) {
    void this.#origin;
    requireArguments(arguments.length, 1, 'mark()');
    return timeline().record(new (entries().PerformanceMark)(name, options));
  }

  /**
   * @param {unknown} name
   * @param {unknown} [startOrOptions]
   * @param {unknown} [endMark]
   */
  measure(name, startOrOptions = undefined, endMark = undefined) {
    void this.#origin;
    requireArguments(arguments.length, 1, 'measure()');
    const { PerformanceMeasure, toTimestamp } = entries();
    const { start, end, duration, detail } = toMeasureOptions(startOrOptions, endMark);
    let to = end === undefined ? now() : toTime(end);
    let from = start === undefined ? 0 : toTime(start);
    if (duration !== undefined && start !== undefined) to = from + toTimestamp(duration);
    if (duration !== undefined && end !== undefined) from = to - toTimestamp(duration);
    return timeline().record(new PerformanceMeasure(INTERNAL, { name: `${name}`, entryType: 'measure', startTime: from, duration: to - from }, detail));
  }

  /** @param {unknown} [name] */
  clearMarks(name = undefined) {
    void this.#origin;
    timeline().clear(timeline().marks, name);
  }

  /** @param {unknown} [name] */
  clearMeasures(name = undefined) {
    void this.#origin;
    timeline().clear(timeline().measures, name);
  }

  getEntries() {
    void this.#origin;
    return timeline().findEntries();
  }

  /**
   * @param {unknown} name
   * @param {unknown} [type]
   */
  getEntriesByName(name, type = undefined) {
    void this.#origin;
    requireArguments(arguments.length, 1, 'getEntriesByName()');
    return timeline().findEntries(type === undefined ? type : `${type}`, `${name}`);
  }

  /** @param {unknown} type */
  getEntriesByType(type) {
    void this.#origin;
    requireArguments(arguments.length, 1, 'getEntriesByType()');
    return timeline().findEntries(`${type}`);
  }

  toJSON() {
    return { timeOrigin: this.#origin() };
  }
}
defineInterface(Performance, 'timeOrigin');

module.exports = { Performance, performance: new Performance(INTERNAL) };
