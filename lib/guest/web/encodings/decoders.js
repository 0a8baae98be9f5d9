'use strict';

// The Encoding standard's decoders, but for UTF-8. ICU's converters of the same names differ from them,
// in their tables and in how many bytes an error takes.

const { originals } = require('../../../rpc/intrinsics');
const { bufferOf, copyBytes, sizeOf } = require('../../../rpc/safe/bytes');
const { codeAt } = require('../../../rpc/safe/text');
const services = require('../services');

const { Uint16Array } = originals;

const BAD = 0xfffd;
/** The text is made in pieces of this many units. */
const PIECE = 16 * 1024;

/**
 * Reads the character at `at`, and gives its result to `out`. A byte past the end reads as undefined.
 * @callback Step
 * @param {Uint8Array} bytes
 * @param {number} at
 * @param {Output} out
 * @returns {number} How many bytes it took, or 0 if it needs more.
 */

class Output {
  text = '';
  hasFailed = false;
  hasMore;
  #units;
  #size = 0;

  /**
   * @param {number} byteCount No byte gives more than one unit.
   * @param {boolean} hasMore More bytes will follow these.
   */
  constructor(byteCount, hasMore) {
    this.hasMore = hasMore;
    this.#units = new Uint16Array(byteCount < PIECE ? byteCount + 2 : PIECE + 2);
  }

  /**
   * @param {number} point
   * @param {number} taken Given back, for a Step to return.
   */
  put(point, taken) {
    if (point > 0xffff) this.#units[this.#size++] = 0xd7c0 + (point >> 10);
    this.#units[this.#size++] = point > 0xffff ? 0xdc00 + (point & 0x3ff) : point;
    if (this.#size >= PIECE) this.flush();
    return taken;
  }

  /** @param {number} taken */
  fail(taken) {
    this.hasFailed = true;
    return this.put(BAD, taken);
  }

  /**
   * Ends a sequence of `size` bytes. After an error, a last byte that is ASCII is read again.
   * @param {number} point From an index.
   * @param {number} last
   */
  end(point, last, size = 2) {
    return point === BAD ? this.fail(last < 0x80 ? size - 1 : size) : this.put(point, size);
  }

  flush() {
    this.text += services.readUtf16(new Uint16Array(bufferOf(this.#units), 0, this.#size));
    this.#size = 0;
  }
}

/** @type {(value: number, least: number, most: number) => boolean} */
const isIn = (value, least, most) => value >= least && value <= most;

/** @type {(index: string, pointer: number) => number} */
const lookUp = (index, pointer) => (pointer < index.length ? codeAt(index, pointer) : BAD);

/**
 * @param {string} name
 * @returns {Step}
 */
function singleByte(name) {
  const index = /** @type {Record<string, string>} */ (require('./indexes/single-byte'))[name];
  return (bytes, at, out) => {
    const point = bytes[at] < 0x80 ? bytes[at] : codeAt(index, bytes[at] - 0x80);
    return point === BAD ? out.fail(1) : out.put(point, 1);
  };
}

/**
 * @param {number} high Which byte of a unit is the high one.
 * @returns {Step}
 */
const utf16 = (high) => (bytes, at, out) => {
  if (bytes[at + 1] === undefined) return 0;
  const unit = (bytes[at + high] << 8) | bytes[at + 1 - high];
  if (!isIn(unit, 0xd800, 0xdfff)) return out.put(unit, 2);
  if (unit >= 0xdc00) return out.fail(2);
  if (bytes[at + 3] === undefined) return 0;
  const next = (bytes[at + 2 + high] << 8) | bytes[at + 3 - high];
  return isIn(next, 0xdc00, 0xdfff) ? out.put(unit, 2) + out.put(next, 2) : out.fail(2);
};

/** @returns {Step} */
function eucKr() {
  const index = require('./indexes/euc-kr');
  return (bytes, at, out) => {
    const lead = bytes[at];
    const trail = bytes[at + 1];
    if (lead < 0x80) return out.put(lead, 1);
    if (!isIn(lead, 0x81, 0xfe)) return out.fail(1);
    if (trail === undefined) return 0;
    return out.end(isIn(trail, 0x41, 0xfe) ? lookUp(index, (lead - 0x81) * 190 + trail - 0x41) : BAD, trail);
  };
}

/** @returns {Step} */
function big5() {
  const { planes, units } = require('./indexes/big5');
  return (bytes, at, out) => {
    const lead = bytes[at];
    const trail = bytes[at + 1];
    if (lead < 0x80) return out.put(lead, 1);
    if (!isIn(lead, 0x81, 0xfe)) return out.fail(1);
    if (trail === undefined) return 0;
    if (!isIn(trail, 0x40, 0x7e) && !isIn(trail, 0xa1, 0xfe)) return out.end(BAD, trail);
    const pointer = (lead - 0x81) * 157 + trail - (trail < 0x7f ? 0x40 : 0x62);
    // Four are a letter and a combining mark.
    if (pointer === 1133 || pointer === 1135 || pointer === 1164 || pointer === 1166) {
      return out.put(pointer < 1164 ? 0xca : 0xea, 1) + out.put(pointer === 1133 || pointer === 1164 ? 0x304 : 0x30c, 1);
    }
    return out.end((planes[pointer] === '2' ? 0x20000 : 0) + lookUp(units, pointer), trail);
  };
}

/** @returns {Step} */
function shiftJis() {
  const index = require('./indexes/jis0208');
  return (bytes, at, out) => {
    const lead = bytes[at];
    const trail = bytes[at + 1];
    if (lead <= 0x80) return out.put(lead, 1);
    if (isIn(lead, 0xa1, 0xdf)) return out.put(0xff61 - 0xa1 + lead, 1);
    if (lead === 0xa0 || lead > 0xfc) return out.fail(1);
    if (trail === undefined) return 0;
    if (!isIn(trail, 0x40, 0xfc) || trail === 0x7f) return out.end(BAD, trail);
    const pointer = (lead - (lead < 0xa0 ? 0x81 : 0xc1)) * 188 + trail - (trail < 0x7f ? 0x40 : 0x41);
    return out.end(isIn(pointer, 8836, 10715) ? 0xe000 - 8836 + pointer : lookUp(index, pointer), trail);
  };
}

/** @returns {Step} */
function eucJp() {
  const index = require('./indexes/jis0208');
  /** @type {(table: string, row: number, cell: number) => number} */
  const inGrid = (table, row, cell) => (isIn(row, 0xa1, 0xfe) && isIn(cell, 0xa1, 0xfe) ? lookUp(table, (row - 0xa1) * 94 + cell - 0xa1) : BAD);
  return (bytes, at, out) => {
    const lead = bytes[at];
    const trail = bytes[at + 1];
    if (lead < 0x80) return out.put(lead, 1);
    if (lead !== 0x8e && lead !== 0x8f && !isIn(lead, 0xa1, 0xfe)) return out.fail(1);
    if (trail === undefined) return 0;
    if (lead === 0x8e && isIn(trail, 0xa1, 0xdf)) return out.put(0xff61 - 0xa1 + trail, 2);
    if (lead !== 0x8f || !isIn(trail, 0xa1, 0xfe)) return out.end(inGrid(index, lead, trail), trail);
    const last = bytes[at + 2];
    return last === undefined ? 0 : out.end(inGrid(require('./indexes/jis0212'), trail, last), last, 3);
  };
}

/** The standard decodes GBK as this, its superset. @returns {Step} */
function gb18030() {
  const { pairs, ranges } = require('./indexes/gb18030');
  /** @param {number} pointer At most the last of the first plane. */
  function inRanges(pointer) {
    let low = 0;
    for (let high = ranges.length; high - low > 1; ) {
      const middle = (low + high) >> 1;
      if (ranges[middle][0] <= pointer) low = middle;
      else high = middle;
    }
    return ranges[low][1] + pointer - ranges[low][0];
  }
  return (bytes, at, out) => {
    const first = bytes[at];
    const second = bytes[at + 1];
    if (first <= 0x80) return out.put(first === 0x80 ? 0x20ac : first, 1);
    if (first === 0xff) return out.fail(1);
    if (second === undefined) return 0;
    if (!isIn(second, 0x30, 0x39)) {
      const isTrail = isIn(second, 0x40, 0xfe) && second !== 0x7f;
      return out.end(isTrail ? lookUp(pairs, (first - 0x81) * 190 + second - (second < 0x7f ? 0x40 : 0x41)) : BAD, second);
    }
    const third = bytes[at + 2];
    const fourth = bytes[at + 3];
    if (third === undefined) return 0;
    if (!isIn(third, 0x81, 0xfe)) return out.fail(1);
    if (fourth === undefined) return 0;
    if (!isIn(fourth, 0x30, 0x39)) return out.fail(1);
    const pointer = (first - 0x81) * 12600 + (second - 0x30) * 1260 + (third - 0x81) * 10 + fourth - 0x30;
    if (pointer <= 39419) return out.put(inRanges(pointer), 4);
    return isIn(pointer, 189000, 1237575) ? out.put(0x10000 + pointer - 189000, 4) : out.fail(4);
  };
}

/** The one encoding with modes, which escape sequences switch between. @returns {Step} */
function iso2022Jp() {
  const index = require('./indexes/jis0208');
  const ESCAPE = 0x1b;
  let mode = 'ascii';
  // Two escapes in a row are an error.
  let followsEscape = false;
  /** @type {Step} */
  function escape(bytes, at, out) {
    const kind = bytes[at + 1];
    const set = bytes[at + 2];
    if (out.hasMore && (kind === undefined || ((kind === 0x24 || kind === 0x28) && set === undefined))) return 0;
    const isDouble = kind === 0x24 && (set === 0x40 || set === 0x42);
    const next = isDouble ? 'double' : kind === 0x28 && (set === 0x42 ? 'ascii' : set === 0x4a ? 'roman' : set === 0x49 && 'katakana');
    const isRepeated = followsEscape;
    followsEscape = !!next;
    if (!next) return out.fail(1);
    mode = next;
    return isRepeated ? out.fail(3) : 3;
  }
  return (bytes, at, out) => {
    const byte = bytes[at];
    if (byte === ESCAPE) return escape(bytes, at, out);
    followsEscape = false;
    if (mode === 'katakana') return isIn(byte, 0x21, 0x5f) ? out.put(0xff61 - 0x21 + byte, 1) : out.fail(1);
    if (mode === 'roman' && (byte === 0x5c || byte === 0x7e)) return out.put(byte === 0x5c ? 0xa5 : 0x203e, 1);
    if (mode !== 'double') return byte < 0x80 && byte !== 0x0e && byte !== 0x0f ? out.put(byte, 1) : out.fail(1);
    if (!isIn(byte, 0x21, 0x7e)) return out.fail(1);
    const trail = bytes[at + 1];
    if (trail === undefined) return 0;
    const point = isIn(trail, 0x21, 0x7e) ? lookUp(index, (byte - 0x21) * 94 + trail - 0x21) : BAD;
    return point === BAD ? out.fail(trail === ESCAPE ? 1 : 2) : out.put(point, 2);
  };
}

/** @type {Record<string, () => Step>} */
const MULTI_BYTE = /** @type {any} */ ({
  '__proto__': null,
  'utf-16le': () => utf16(1),
  'utf-16be': () => utf16(0),
  'euc-kr': eucKr,
  'big5': big5,
  'shift_jis': shiftJis,
  'euc-jp': eucJp,
  'gbk': gb18030,
  'gb18030': gb18030,
  'iso-2022-jp': iso2022Jp,
});

/**
 * @param {string} encoding
 * @returns {import('../text-decoder').Decode}
 */
function decoderFor(encoding) {
  /** Kept for as long as a stream lasts. @type {Step | undefined} */
  let kept;
  return (bytes, stream, fatal) => {
    const step = kept ?? MULTI_BYTE[encoding]?.() ?? singleByte(encoding);
    kept = stream ? step : undefined;
    const size = sizeOf(bytes);
    const out = new Output(size, stream);
    let at = 0;
    while (at < size) {
      const taken = step(bytes, at, out);
      if (!taken && stream) break;
      at += taken || out.fail(size - at);
      if (fatal && out.hasFailed) return undefined;
    }
    out.flush();
    return { text: out.text, rest: at < size ? copyBytes(bytes, at) : undefined };
  };
}

module.exports = { decoderFor };
