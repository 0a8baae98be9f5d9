'use strict';
// A clone of a view copies all of its buffer: in Node's pool, whatever else the host has had in a
// Buffer. So views are first copied to new buffers, which hold nothing else.
const { types } = require('node:util');
const threads = require('node:worker_threads');
const { getPrototypeOf, lookupGetter, uncurry } = require('../../rpc/intrinsics');

/** Views keep their offsets, in a buffer of the same length, unless that takes more zeros than this. */
const MAX_ZEROS = 2 ** 20;
/** Node.js 26 makes its pool longer by this much. */
const POOL_ALIGNMENT = 64;

/** @typedef {{ view: any, start: number, end: number, Class: any }} Span */
/** @typedef {{ start: number, end: number, spans: Span[] }} Run */

/**
 * Reads what V8 will go by, whatever a view's class or own properties say.
 * @param {object} prototype
 */
function readersOf(prototype) {
  const [buffer, start, size, className] = ['buffer', 'byteOffset', 'byteLength', Symbol.toStringTag].map((key) => lookupGetter(prototype, key));
  return { buffer: uncurry(buffer), start: uncurry(start), size: uncurry(size), className: className ? uncurry(className) : () => 'DataView' };
}

const typedArray = readersOf(/** @type {object} */ (getPrototypeOf(Uint8Array.prototype)));
const dataView = readersOf(DataView.prototype);

/** @param {ArrayBufferView} view */
const readersFor = (view) => (typedArray.className(view) ? typedArray : dataView);

/**
 * Whether a view covers its buffer. An empty buffer counts: it may be detached, and V8 must see that to refuse it.
 * @param {ArrayBufferView} view
 */
function isWhole(view) {
  const read = readersFor(view);
  const { byteLength } = read.buffer(view);
  return byteLength === 0 || read.size(view) === byteLength;
}

/** @param {Span} span */
const elementSize = ({ Class }) => Class.BYTES_PER_ELEMENT ?? 1;

/**
 * Whether this may be the pool of small Buffers. The size must tell on Node.js 20, and for a copy that a port made.
 * @param {ArrayBuffer} buffer
 */
function mayBePool(buffer) {
  const spare = buffer.byteLength - Buffer.poolSize;
  return (spare >= 0 && spare <= POOL_ALIGNMENT) || /** @type {any} */ (threads).isMarkedAsUntransferable?.(buffer);
}

/**
 * Groups the spans that overlap.
 * @param {Span[]} spans
 */
function runsOf(spans) {
  /** @type {Run[]} */
  const runs = [];
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    const run = runs.at(-1);
    if (run && span.start < run.end) {
      run.end = Math.max(run.end, span.end);
      run.spans.push(span);
    } else {
      runs.push({ start: span.start, end: span.end, spans: [span] });
    }
  }
  return runs;
}

/**
 * @param {ArrayBuffer} from
 * @param {Run} run
 * @param {ArrayBuffer} to
 * @param {number} at
 * @param {Map<object, object>} cuts
 */
function copyRun(from, { start, end, spans }, to, at, cuts) {
  new Uint8Array(to).set(new Uint8Array(from, start, end - start), at);
  for (const span of spans) {
    const offset = at + span.start - start;
    const length = (span.end - span.start) / elementSize(span);
    cuts.set(span.view, Buffer.isBuffer(span.view) ? Buffer.from(to, offset, length) : new span.Class(to, offset, length));
  }
}

/**
 * @param {ArrayBuffer} buffer
 * @param {Span[]} spans
 * @param {Map<object, object>} cuts
 */
function cutBuffer(buffer, spans, cuts) {
  const runs = runsOf(spans);
  const uncovered = runs.reduce((left, { start, end }) => left - (end - start), buffer.byteLength);
  if (uncovered === 0) return;
  // Where a Buffer lies is Node's choice, and means nothing to a program.
  const keepsPlaces = uncovered <= MAX_ZEROS && !spans.some(({ view }) => Buffer.isBuffer(view)) && !mayBePool(buffer);
  const twin = keepsPlaces ? new ArrayBuffer(buffer.byteLength) : undefined;
  for (const run of runs) {
    // In a buffer of the run's own, up to seven zeros in front keep the wider views aligned.
    const at = twin ? run.start : run.start % run.spans.reduce((widest, span) => Math.max(widest, elementSize(span)), 1);
    copyRun(buffer, run, twin ?? new ArrayBuffer(at + run.end - run.start), at, cuts);
  }
}

/**
 * @param {ArrayBufferView[]} views
 * @param {Set<unknown> | undefined} sentWhole Buffers that cross themselves.
 * @returns {Map<object, object> | undefined} A copy of each view that would bring bytes which none of them covers.
 */
function cutViews(views, sentWhole) {
  if (views.every(isWhole)) return undefined;
  /** @type {Map<ArrayBuffer, Span[]>} */
  const spansOf = new Map();
  for (const view of views) {
    const read = readersFor(view);
    const buffer = read.buffer(view);
    // A copy of a shared buffer would no longer be shared.
    if (buffer.byteLength === 0 || sentWhole?.has(buffer) || types.isSharedArrayBuffer(buffer)) continue;
    const start = read.start(view);
    const span = { view, start, end: start + read.size(view), Class: Reflect.get(globalThis, read.className(view)) };
    if (!spansOf.get(buffer)?.push(span)) spansOf.set(buffer, [span]);
  }
  const cuts = new Map();
  for (const [buffer, spans] of spansOf) cutBuffer(buffer, spans, cuts);
  return cuts.size > 0 ? cuts : undefined;
}

/** The part of a Guard (lib/rpc/substitute.js) that collects one value's views, and has them cut. */
class ViewGuard {
  isDeep = false;
  readsProxies = false;
  /** @type {ArrayBufferView[] | undefined} */
  #views;
  /** @type {Set<unknown> | undefined} */
  #sentWhole;
  /** @type {Map<object, object> | undefined} */
  #cuts;

  /** @param {unknown[]} [transferred] */
  constructor(transferred) {
    if (transferred) this.#sentWhole = new Set(transferred);
  }

  /** @param {any} value */
  meetBytes(value) {
    if (!ArrayBuffer.isView(value)) (this.#sentWhole ??= new Set()).add(value);
    else if (!this.#cuts?.has(value)) (this.#views ??= []).push(value);
  }

  cutViews() {
    const views = this.#views;
    if (!views) return this.#cuts;
    this.#views = undefined;
    const cuts = cutViews(views, this.#sentWhole);
    for (const view of views) this.noteView(cuts?.get(view) ?? view);
    if (this.#cuts) cuts?.forEach((cut, view) => this.#cuts?.set(view, cut));
    return (this.#cuts ??= cuts);
  }

  /** @param {object} _view As it will be sent. */
  noteView(_view) {}

  expectMore() {}

  /** @type {import('../../rpc/substitute').Guard['note']} */
  note(_target, _key, _value, _enumerable) {}
}

module.exports = { ViewGuard };
