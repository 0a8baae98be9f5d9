'use strict';

// Keeps what was worked out from the disk, for all guests and all sets of hooks. Each answer lists
// the paths that it rests on, present or absent, and is used again only while none has changed.

const fs = require('node:fs');
const { performance } = require('node:perf_hooks');
const { Recent } = require('../recent');

/** In characters, roughly. */
const CAPACITY = 64 * 1024 * 1024;
const STAMP_SIZE = 256;
/** Timestamps move in steps, so a file that is younger than one could change again unnoticed. */
const FINE_STEP_MS = 20;
const COARSE_STEP_MS = 2000;
/** When process.uptime() was 0, which is some way into Node's start. */
const STARTED_MS = performance.timeOrigin + performance.now() - process.uptime() * 1000;
const NO_THROW = { throwIfNoEntry: false };

/**
 * @typedef {object} Stamp
 * @property {string | undefined} version Undefined if it cannot be trusted.
 * @property {string | undefined} target Where it led, if through a link.
 */

/** @typedef {{ stamps: Map<string, Stamp>, size: number }} Basis */

/** @type {Recent<Basis & { value: unknown }>} */
const answers = new Recent(CAPACITY);
/** Of the answer that is being worked out. @type {Basis | undefined} */
let basis;

/** @param {string} file */
function versionOf(file) {
  try {
    const stats = fs.statSync(file, NO_THROW);
    if (!stats) return '';
    const { ino, size, ctimeMs, mtimeMs } = stats;
    if (stats.isDirectory()) return `${ino}`;
    const age = Math.abs(STARTED_MS + process.uptime() * 1000 - ctimeMs);
    const step = ctimeMs % 1000 ? FINE_STEP_MS : COARSE_STEP_MS;
    // The wall clock may be a test's fake, and the other drifts from it.
    return Math.min(age, Math.abs(Date.now() - ctimeMs)) < step ? undefined : `${ino} ${size} ${ctimeMs} ${mtimeMs}`;
  } catch (/** @type {any} */ error) {
    return `${error.code}`;
  }
}

/** @param {string} file */
const targetOf = (file) => (fs.existsSync(file) ? fs.realpathSync.native(file) : undefined);

/**
 * Makes the answer that is being worked out rest on a path.
 * @param {string} file
 * @returns {string | undefined} Its real path, if it exists.
 */
function follow(file) {
  const version = basis && versionOf(file);
  const real = version === '' ? undefined : targetOf(file);
  if (!basis?.stamps.has(file)) basis?.stamps.set(file, { version, target: real === file ? undefined : real });
  return real;
}

/** @param {number} size Of a text that the answer being worked out may hold. */
function weigh(size) {
  if (basis) basis.size += size;
}

/** @param {Basis} known */
function holds({ stamps }) {
  for (const [file, { version, target }] of stamps) {
    // Two hard links have one version, so a link that moves between them shows only in its target.
    if (version === undefined || versionOf(file) !== version || (target && targetOf(file) !== target)) return false;
  }
  return true;
}

/** @param {Basis} inner */
function restOn({ stamps }) {
  if (basis) for (const [file, stamp] of stamps) if (!basis.stamps.has(file)) basis.stamps.set(file, stamp);
}

/**
 * @template T
 * @param {string} key Names all that the answer depends on, besides the disk.
 * @param {() => T} work Looks at no path without follow().
 * @returns {T}
 */
function remember(key, work) {
  const known = answers.get(key);
  if (known && holds(known)) {
    restOn(known);
    return /** @type {T} */ (known.value);
  }
  const outer = basis;
  const own = (basis = { stamps: new Map(), size: 0 });
  try {
    const value = work();
    let size = own.size + STAMP_SIZE;
    for (const file of own.stamps.keys()) size += file.length + STAMP_SIZE;
    answers.set(key, { ...own, value }, size);
    return value;
  } finally {
    basis = outer;
    restOn(own);
  }
}

module.exports = { follow, remember, weigh };
