'use strict';
// The marks and measures that a guest has made.
const { SafeMap, push } = require('../../rpc/intrinsics');
const { each, flatten } = require('../../rpc/safe/lists');
const { fieldsOf, selectEntries } = require('./performance-entries');

/** @typedef {import('./performance-entries').PerformanceEntry} Entry */

// Libraries mark and never clear. Past this, the oldest half is forgotten.
const MAX_ENTRIES = 10_000;

/** Oldest first. @type {Map<Entry, true>} */
const entries = new SafeMap();
/** By name, oldest first. @type {Map<string, Entry[]>} */
const marks = new SafeMap();
/** @type {typeof marks} */
const measures = new SafeMap();
/** Each is told of every new entry. @type {Map<object, (entry: Entry) => void>} */
const observers = new SafeMap();

/** @param {Entry} entry */
function index(entry) {
  const { entryType, name } = fieldsOf(entry);
  const byName = entryType === 'mark' ? marks : measures;
  const named = byName.get(name);
  if (named) push(named, entry);
  else byName.set(name, [entry]);
}

function forgetOldestHalf() {
  marks.clear();
  measures.clear();
  entries.forEach((_, entry) => (entries.size > MAX_ENTRIES / 2 ? entries.delete(entry) : index(entry)));
}

/** @param {Entry} entry */
function record(entry) {
  if (entries.size >= MAX_ENTRIES) forgetOldestHalf();
  entries.set(entry, true);
  index(entry);
  observers.forEach((tell) => tell(entry));
  return entry;
}

/**
 * @param {string} [type]
 * @param {string} [name]
 */
function findEntries(type, name) {
  if (name !== undefined) return selectEntries(flatten([marks.get(name) ?? [], measures.get(name) ?? []]), type);
  /** @type {Entry[]} */
  const all = [];
  entries.forEach((_, entry) => push(all, entry));
  return selectEntries(all, type);
}

/**
 * @param {typeof marks} byName
 * @param {unknown} name
 */
function clear(byName, name) {
  if (name === undefined) return byName.forEach((_, known) => clear(byName, known));
  const key = `${name}`;
  each(byName.get(key) ?? [], (entry) => entries.delete(entry));
  return void byName.delete(key);
}

module.exports = { clear, findEntries, marks, measures, observers, record };
