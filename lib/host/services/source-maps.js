'use strict';
// Applies the source maps (ECMA-426) of one guest's sources to its stacks. The maps
// are the guest's, so they are bounded, and read only once a stack needs them.
const { decodeDataUrl, findMapUrl, findSourceUrl } = require('./source-comments');

/** Characters of encoded maps that one guest may have kept. */
const MAX_ENCODED = 16 * 1024 * 1024;
/** Characters of `mappings` that one guest may have decoded, which take far more room. */
const MAX_MAPPINGS = 1024 * 1024;
const MAX_SOURCES = 10000;
const MAX_SECTIONS = 1000;
const MAX_NAME = 1024;
const MAX_FRAMES = 200;
const FRAME = '\n    at ';

/** @type {() => typeof import('@jridgewell/trace-mapping')} */
const tracing = () => require('@jridgewell/trace-mapping');

/** Gives the text of a map that is in a file. @typedef {(url: string, maxBytes: number) => string | undefined} ReadMap */
/** One map, and where in the generated code it starts. Both count from 0. @typedef {{ line: number, column: number, map: import('@jridgewell/trace-mapping').TraceMap }} Section */

/**
 * @typedef {object} Entry
 * @property {string} filename
 * @property {string | undefined} alias What its `sourceURL` comment has V8 call it.
 * @property {string | undefined} url Of its map, until that is read.
 * @property {number} encoded Its share of MAX_ENCODED.
 * @property {number} mappings Its share of MAX_MAPPINGS.
 * @property {Section[]} sections
 */

/** @param {unknown} name */
const isName = (name) => name === null || (typeof name === 'string' && name.length <= MAX_NAME);

/** @param {any} section */
function isUsable({ offset, map }) {
  const { mappings, sources, sourceRoot = null } = map;
  const isPlaced = Number.isInteger(offset.line) && Number.isInteger(offset.column);
  return isPlaced && typeof mappings === 'string' && Array.isArray(sources) && sources.every(isName) && isName(sourceRoot);
}

/**
 * @param {Section[]} sections
 * @param {number} line From 0.
 * @param {number} column From 0.
 */
function originalPlace(sections, line, column) {
  const section = sections.findLast((each) => each.line < line || (each.line === line && each.column <= column));
  const segment = section && tracing().traceSegment(section.map, line - section.line, line === section.line ? column - section.column : column);
  if (!segment || segment.length === 1 || typeof section.map.sources[segment[1]] !== 'string') return undefined;
  return `${section.map.resolvedSources[segment[1]]}:${segment[2] + 1}:${segment[3] + 1}`;
}

class SourceMaps {
  /** By filename. @type {Map<string, Entry> | undefined} */
  #entries;
  /** @type {Map<string, Entry> | undefined} */
  #aliases;
  /** @type {ReadMap | undefined} */
  readMap;
  /** Those of the guest's template. @type {SourceMaps | undefined} */
  inherited;
  #encoded = 0;
  #mappings = 0;

  /**
   * @param {string} filename
   * @param {string} source It replaces an earlier one of that name.
   */
  add(filename, source) {
    this.#remove(filename);
    const url = findMapUrl(source);
    if (!url || !(this.readMap || /^data:/i.test(url)) || this.#encoded + url.length > MAX_ENCODED) return;
    // Copies, since a slice would keep the whole source alive.
    const { alias, url: kept } = structuredClone({ alias: findSourceUrl(source), url });
    const entry = { filename, alias, url: kept, encoded: url.length, mappings: 0, sections: [] };
    this.#encoded += url.length;
    (this.#entries ??= new Map()).set(filename, entry);
    if (alias) (this.#aliases ??= new Map()).set(alias, entry);
  }

  /** @param {string} filename */
  #remove(filename) {
    const entry = this.#entries?.get(filename);
    if (!entry) return;
    this.#encoded -= entry.encoded;
    this.#mappings -= entry.mappings;
    this.#entries?.delete(filename);
    if (entry.alias && this.#aliases?.get(entry.alias) === entry) this.#aliases.delete(entry.alias);
  }

  /** @param {Entry} entry */
  #read(entry) {
    const url = /** @type {string} */ (entry.url);
    entry.url = undefined;
    const isInline = /^data:/i.test(url);
    const base = isInline ? entry.filename : new URL(url, entry.filename).href;
    const text = isInline ? decodeDataUrl(url) : this.readMap?.(base, MAX_ENCODED - this.#encoded);
    if (text === undefined) return;
    if (!isInline) {
      entry.encoded += text.length;
      this.#encoded += text.length;
    }
    // A map may start with a line that keeps it from running as a script.
    const parsed = JSON.parse(text.replace(/^\)\]\}'.*/, ''));
    /** @type {any[]} */
    const sections = parsed.sections ?? [{ offset: { line: 0, column: 0 }, map: parsed }];
    if (sections.length > MAX_SECTIONS || !sections.every(isUsable)) return;
    const total = (/** @type {string} */ field) => sections.reduce((sum, { map }) => sum + map[field].length, 0);
    if (this.#mappings + total('mappings') > MAX_MAPPINGS || total('sources') > MAX_SOURCES) return;
    this.#mappings += entry.mappings = total('mappings');
    const { TraceMap } = tracing();
    entry.sections = sections.map(({ offset: { line, column }, map: { mappings, sources, sourceRoot } }) =>
      ({ line, column, map: new TraceMap({ version: 3, mappings, sources, sourceRoot: sourceRoot ?? '', names: [] }, base) }));
  }

  /**
   * @param {string} frame `name (file:line:column)`, or just the place.
   * @returns {string}
   */
  #mapFrame(frame) {
    const position = /:(\d{1,9}):(\d{1,9})(\)?)$/.exec(frame.slice(-24));
    if (!position) return frame;
    const [whole, line, column, bracket] = position;
    const start = bracket ? frame.indexOf(' (') + 2 : frame.startsWith('async ') ? 'async '.length : 0;
    try {
      const name = frame.slice(start, -whole.length);
      const entry = this.#aliases?.get(name) ?? this.#entries?.get(name);
      if (!entry && this.inherited) return this.inherited.#mapFrame(frame);
      if (entry?.url) this.#read(entry);
      const place = entry && originalPlace(entry.sections, Number(line) - 1, Number(column) - 1);
      return place ? frame.slice(0, start) + place + bracket : frame;
    } catch {
      // A broken map is no reason to lose the error.
      return frame;
    }
  }

  /**
   * @param {string} stack
   * @returns {string}
   */
  apply(stack) {
    if (!this.#entries?.size) return this.inherited?.apply(stack) ?? stack;
    const parts = stack.split(FRAME, MAX_FRAMES + 1);
    const rest = stack.slice(parts.join(FRAME).length);
    return parts.map((part, i) => (i ? this.#mapFrame(part) : part)).join(FRAME) + rest;
  }
}

module.exports = { SourceMaps };
