'use strict';
// Applies the inline source maps of one guest's sources to its stacks. The maps
// are the guest's, so they are bounded, and read only once a stack needs them.

const MARKER = 'sourceMappingURL=data:application/json';
/** Characters of encoded maps that one guest may have kept. */
const MAX_ENCODED = 16 * 1024 * 1024;
/** Characters of `mappings` that one guest may have decoded, which take far more room. */
const MAX_MAPPINGS = 1024 * 1024;
const MAX_SOURCES = 10000;
const MAX_NAME = 1024;
const MAX_FRAMES = 200;
const FRAME = '\n    at ';

/** @type {() => typeof import('@jridgewell/trace-mapping')} */
const tracing = () => require('@jridgewell/trace-mapping');

/** Gives the text of a map that is in a file. @typedef {(url: string, maxBytes: number) => string | undefined} ReadMap */
/** @typedef {{ size: number, url: string | undefined, map: import('@jridgewell/trace-mapping').TraceMap | undefined }} Entry */

/**
 * The rest of the last data URL that a comment in `source` names as its map.
 * @param {string} source
 */
function findMap(source) {
  // Searching backwards is much slower, and most sources have none.
  if (!source.includes(MARKER)) return undefined;
  const at = source.lastIndexOf(MARKER);
  if (!/^\/\/[#@] $/.test(source.slice(Math.max(at - 4, 0), at))) return undefined;
  const end = source.indexOf('\n', at);
  return source.slice(at + MARKER.length, end === -1 ? undefined : end);
}

/** @param {string} url */
function decode(url) {
  const comma = url.indexOf(',');
  const data = url.slice(comma + 1).trim();
  return JSON.parse(url.slice(0, comma).endsWith(';base64') ? Buffer.from(data, 'base64').toString() : decodeURIComponent(data));
}

/** @param {unknown} name */
const isName = (name) => typeof name === 'string' && name.length <= MAX_NAME;

class SourceMaps {
  /** By filename. @type {Map<string, Entry> | undefined} */
  #entries;
  /** @type {ReadMap | undefined} */
  readMap;
  #encoded = 0;
  #mappings = 0;

  /**
   * @param {string} filename
   * @param {string} source It replaces an earlier one of that name.
   */
  add(filename, source) {
    this.#encoded -= this.#entries?.get(filename)?.size ?? 0;
    this.#entries?.delete(filename);
    const url = findMap(source);
    if (!url || this.#encoded + url.length > MAX_ENCODED) return;
    this.#encoded += url.length;
    (this.#entries ??= new Map()).set(filename, { size: url.length, url, map: undefined });
  }

  /** @param {string} filename */
  #mapOf(filename) {
    const entry = this.#entries?.get(filename);
    if (!entry?.url) return entry?.map;
    const { url } = entry;
    entry.url = undefined;
    const { mappings, sources, sourceRoot = '' } = decode(url);
    if (typeof mappings !== 'string' || this.#mappings + mappings.length > MAX_MAPPINGS) return undefined;
    if (!Array.isArray(sources) || sources.length > MAX_SOURCES || !sources.every(isName) || !isName(sourceRoot)) return undefined;
    this.#mappings += mappings.length;
    const { TraceMap } = tracing();
    return (entry.map = new TraceMap({ version: 3, mappings, sources, sourceRoot, names: [] }, filename));
  }

  /** @param {string} frame `name (file:line:column)`, or just the place. */
  #mapFrame(frame) {
    const position = /:(\d{1,9}):(\d{1,9})(\)?)$/.exec(frame.slice(-24));
    if (!position) return frame;
    const [whole, line, column, bracket] = position;
    const start = bracket ? frame.indexOf(' (') + 2 : frame.startsWith('async ') ? 'async '.length : 0;
    try {
      const map = this.#mapOf(frame.slice(start, -whole.length));
      const found = map && tracing().originalPositionFor(map, { line: Number(line), column: Number(column) - 1 });
      return found?.source ? `${frame.slice(0, start)}${found.source}:${found.line}:${found.column + 1}${bracket}` : frame;
    } catch {
      // A broken map is no reason to lose the error.
      return frame;
    }
  }

  /** @param {string} stack */
  apply(stack) {
    if (!this.#entries?.size) return stack;
    const parts = stack.split(FRAME, MAX_FRAMES + 1);
    const rest = stack.slice(parts.join(FRAME).length);
    return parts.map((part, i) => (i ? this.#mapFrame(part) : part)).join(FRAME) + rest;
  }
}

module.exports = { SourceMaps };
