'use strict';
// Finds the addon's file, and checks it before it is loaded. The system's loader
// takes a file that is cut short, or made for another V8, and the process crashes.
const { readFileSync } = require('node:fs');
const { join, toNamespacedPath } = require('node:path');
const { version } = require('../../../package.json');
const { threadError } = require('../../rpc/errors');

const ROOT = join(__dirname, '..', '..', '..');
/** src/binding/build_label.c puts this in the file, then what it was built for, then a zero byte. */
const LABEL = 'green-threads built as ';
const COMPRESSED = Number(/** @type {any} */ (process.config.variables).v8_enable_pointer_compression);
const WANTED = `version ${version} for Node ABI ${process.versions.modules}${COMPRESSED ? ' with compressed pointers' : ''}`;

/** @type {{ path: string, exports: unknown } | undefined} */
let loaded;

/**
 * @param {string} problem
 * @param {unknown} [cause]
 */
function badBinary(problem, cause) {
  const error = threadError('BAD_BINARY', `${problem}\nRun \`npm rebuild green-threads\`, or, where install scripts are `
    + `turned off, as in npm 12 and pnpm, \`npm run install --prefix "${ROOT}"\`. A build needs Python 3, make and a C++ compiler.`);
  return cause === undefined ? error : Object.assign(error, { cause });
}

/** As it loads, node-gyp-build looks for a file of Alpine's unless LIBC is set. The permission model may forbid that. */
function requireFinder() {
  const mustTell = process.platform === 'linux' && !process.env.LIBC
    && process.permission?.has('fs.read', '/etc/alpine-release') === false;
  if (mustTell) process.env.LIBC = /** @type {any} */ (process.report.getReport()).header.glibcVersionRuntime ? 'glibc' : 'musl';
  try {
    // @ts-expect-error It has no declarations.
    return /** @type {{ path(root: string): string }} */ (require('node-gyp-build'));
  } finally {
    if (mustTell) delete process.env.LIBC;
  }
}

function findBinary() {
  const finder = requireFinder();
  try {
    return finder.path(ROOT);
  } catch (cause) {
    throw badBinary(`green-threads has no binary for Node ${process.version} on ${process.platform}-${process.arch}.`, cause);
  }
}

/**
 * An ELF file ends with its table of sections. The loaders of other formats check for themselves.
 * @param {Buffer} file
 */
function isCutShort(file) {
  if (file.length < 64) return true;
  const isLittleEndianElf64 = file.toString('latin1', 0, 6) === '\x7fELF\x02\x01';
  return isLittleEndianElf64 && Number(file.readBigUInt64LE(40)) + file.readUInt16LE(58) * file.readUInt16LE(60) > file.length;
}

/** @param {Buffer} file */
function problemWith(file) {
  if (isCutShort(file)) return 'is cut short';
  const start = file.indexOf(LABEL);
  if (start < 0) return 'is not a build of this version of green-threads';
  const found = file.toString('latin1', start + LABEL.length, file.indexOf(0, start));
  return found === WANTED ? undefined : `is ${found}, but ${WANTED} is needed`;
}

/** @param {string} path */
function load(path) {
  const problem = problemWith(readFileSync(path));
  if (problem) throw badBinary(`${path} ${problem}.`);
  const addon = { exports: { label: '' } };
  try {
    // Not require(), whose cache would give each load of the package the same instance, and so the same host.
    process.dlopen(addon, toNamespacedPath(path));
  } catch (/** @type {any} */ cause) {
    // No build mends a refusal by --no-addons or the permission model.
    if (cause.code !== 'ERR_DLOPEN_FAILED') throw cause;
    throw badBinary(`${path} cannot be loaded: ${cause.message}`, cause);
  }
  // The system's loader knows a file by its path, and keeps the first that it loaded from there.
  if (addon.exports.label !== LABEL + WANTED) {
    throw threadError('BAD_BINARY', `This process has loaded another version of ${path}. Restart it to use version ${version}`);
  }
  return { path, exports: addon.exports };
}

function loadBinary() {
  return (loaded ??= load(findBinary()));
}

module.exports = { loadBinary };
