'use strict';
// Each operation of `fs`, written once for its three forms. It is a generator that yields what it
// needs from the host, as a path and what is wanted of it, and is given the entry.
const { Buffer } = require('../buffer/buffer');
const { loadBuiltin } = require('../index');
const { abortError, checkInteger, invalidType, invalidValue } = require('../support/errors');
const { findFile, findFileSync } = require('../support/runtime');
const { systemError } = require('../support/system-errors');
const { O_APPEND, O_CREAT, O_RDWR, O_TRUNC, O_WRONLY, W_OK, X_OK } = require('./constants');
const { Dir, Dirent, Stats } = require('./entries');

/** @typedef {(...args: any[]) => Generator<any, any, any>} Operation */

/** Each holds a copy of its file. @type {Map<number, { entry: any, position: number }>} */
const openFiles = new Map([[0, { entry: { path: '', isFolder: false, size: 0, bytes: new Uint8Array() }, position: 0 }]]);
let lastFd = 2;

/** @param {any} path */
function toPath(path) {
  const text = path instanceof Uint8Array ? Buffer.from(path).toString() : path?.href ? loadBuiltin('url').fileURLToPath(path) : path;
  if (typeof text !== 'string') throw invalidType('path', 'of type string or an instance of Buffer or URL', path);
  if (text.includes('\0')) throw invalidValue('path', text, 'must be a string, Uint8Array, or URL without null bytes');
  return text;
}

/** @param {any} options */
const toOptions = (options) => (typeof options === 'string' ? { encoding: options } : (options ?? {}));

/** @type {(name: string, options: unknown) => string | Uint8Array} */
const encodeName = (name, options) => (toOptions(options).encoding === 'buffer' ? Buffer.from(name) : name);

/** @type {(fd: any, syscall: string) => { entry: any, position: number }} */
function openFile(fd, syscall) {
  const file = openFiles.get(checkInteger(fd?.fd ?? fd, 'fd', 0));
  if (!file) throw systemError('EBADF', syscall);
  return file;
}

/** @type {Operation} */
function* find(path, wanted, syscall) {
  const text = toPath(path);
  const entry = text && (yield [text, wanted]);
  if (!entry) throw systemError('ENOENT', syscall, text);
  return entry;
}

/** @type {(path: unknown, flags: any) => void} */
function checkReadOnly(path, flags) {
  const writes = typeof flags === 'number' ? flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC | O_APPEND) : typeof flags === 'string' && /[wa+]/.test(flags);
  if (writes) throw systemError('EROFS', 'open', toPath(path));
}

/** @type {Operation} */
function* stat(path, options) {
  if (options?.throwIfNoEntry !== false) return new Stats(yield* find(path, 'facts', 'stat'), options?.bigint);
  const entry = toPath(path) && (yield [toPath(path), 'facts']);
  return entry ? new Stats(entry, options.bigint) : undefined;
}

/** @type {Operation} */
function* readdir(path, options) {
  const { recursive, withFileTypes } = toOptions(options);
  const found = [];
  const seen = new Set();
  const folders = [''];
  for (const below of folders) {
    const folder = below ? loadBuiltin('path').join(toPath(path), below.slice(0, -1)) : toPath(path);
    const entry = yield* find(folder, 'names', 'scandir');
    if (!entry.isFolder) throw systemError('ENOTDIR', 'scandir', folder);
    // Links may form a cycle.
    if (seen.has(entry.path)) continue;
    seen.add(entry.path);
    for (const { name, isFolder } of entry.names.sort((/** @type {any} */ a, /** @type {any} */ b) => (a.name < b.name ? -1 : 1))) {
      found.push(withFileTypes ? new Dirent(encodeName(name, options), isFolder, folder) : encodeName(below + name, options));
      if (recursive && isFolder) folders.push(`${below}${name}/`);
    }
  }
  return found;
}

/** @type {AnyFunction} */
function read(fd, view, ...rest) {
  if (!ArrayBuffer.isView(view)) throw invalidType('buffer', 'an instance of Buffer, TypedArray, or DataView', view);
  const file = openFile(fd, 'read');
  if (file.entry.isFolder) throw systemError('EISDIR', 'read');
  const given = rest.length < 2 && typeof rest[0] !== 'number' ? (rest[0] ?? {}) : { offset: rest[0], length: rest[1], position: rest[2] };
  const offset = checkInteger(given.offset ?? 0, 'offset', 0, view.byteLength);
  const length = checkInteger(given.length ?? view.byteLength - offset, 'length', 0, view.byteLength - offset);
  const position = Number(given.position ?? -1);
  const start = position < 0 ? file.position : position;
  const part = file.entry.bytes.subarray(start, start + length);
  new Uint8Array(view.buffer, view.byteOffset + offset).set(part);
  if (position < 0) file.position += part.length;
  return part.length;
}

/** Only the standard output and error can be written to. @type {AnyFunction} */
function write(fd, data, offset, length) {
  if (fd !== 1 && fd !== 2) throw systemError('EBADF', 'write');
  const whole = typeof data === 'string' ? Buffer.from(data) : Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  const isPart = typeof data !== 'string' && typeof offset === 'number';
  const bytes = isPart ? whole.subarray(offset, typeof length === 'number' ? offset + length : undefined) : whole;
  require('../support/stdio').writeStdio(fd, bytes);
  return bytes.length;
}

/** @type {AnyFunction} */
function writeFile(file, data) {
  if (typeof file === 'number') return void write(file, data);
  throw systemError('EROFS', 'open', toPath(file));
}

/** These need nothing from the host. @type {Functions} */
const local = {
  appendFile: writeFile,
  close: (fd) => void (fd > 2 && openFile(fd, 'close') && openFiles.delete(fd)),
  fdatasync: (fd) => void (fd > 2 && openFile(fd, 'fdatasync')),
  fstat: (fd, options) => new Stats(openFile(fd === 1 || fd === 2 ? 0 : fd, 'fstat').entry, options?.bigint),
  fsync: (fd) => void (fd > 2 && openFile(fd, 'fsync')),
  read,
  readv: (fd, views, position) => views.reduce((/** @type {number} */ total, /** @type {any} */ view) =>
    total + read(fd, view, 0, view.byteLength, typeof position === 'number' ? position + total : null), 0),
  write,
  writeFile,
  writev: (fd, views) => views.reduce((/** @type {number} */ total, /** @type {unknown} */ view) => total + write(fd, view), 0),
};
const WRITES = 'chmod chown copyFile cp fchmod fchown ftruncate futimes lchmod lchown link lutimes mkdir mkdtemp mkdtempDisposable mkstemp ' +
  'rename rm rmdir symlink truncate unlink utimes';
for (const name of WRITES.split(' ')) {
  local[name] = (path) => {
    throw systemError('EROFS', name.toLowerCase(), typeof path === 'number' ? undefined : toPath(path));
  };
}

/** @type {Record<string, Operation>} */
const operations = {
  // eslint-disable-next-line require-yield
  ...Object.fromEntries(Object.entries(local).map(([name, action]) => [name, /** @type {Operation} */ function* run(...args) { return action(...args); }])),
  stat,
  lstat: stat,
  readdir,
  * access(path, mode) {
    const { isFolder } = yield* find(path, 'facts', 'access');
    if (mode & W_OK || (mode & X_OK && !isFolder)) throw systemError(mode & W_OK ? 'EROFS' : 'EACCES', 'access', toPath(path));
  },
  * open(path, flags) {
    checkReadOnly(path, flags);
    const entry = yield* find(path, 'bytes', 'open');
    openFiles.set(++lastFd, { entry, position: 0 });
    return lastFd;
  },
  * opendir(path, options) {
    return new Dir(toPath(path), yield* readdir(path, { ...toOptions(options), withFileTypes: true }));
  },
  * readFile(path, options) {
    const { encoding, flag, signal } = toOptions(options);
    if (signal?.aborted) throw abortError(signal.reason);
    checkReadOnly(path, flag);
    const file = typeof (path?.fd ?? path) === 'number' ? openFile(path, 'read') : undefined;
    const { isFolder, bytes } = file?.entry ?? (yield* find(path, 'bytes', 'open'));
    if (isFolder) throw systemError('EISDIR', 'read');
    const content = file ? Buffer.from(bytes.subarray(file.position)) : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    if (file) file.position = bytes.length;
    return encoding ? content.toString(encoding) : content;
  },
  * readlink(path) {
    yield* find(path, 'facts', 'readlink');
    throw systemError('EINVAL', 'readlink', toPath(path));
  },
  * realpath(path, options) {
    return encodeName((yield* find(toPath(path) || '/', 'facts', 'realpath')).path.replace(/(?<=.)\/$/, ''), options);
  },
};

/** @param {Generator<any, any, any>} steps */
function runSync(steps) {
  let step = steps.next();
  while (!step.done) step = steps.next(findFileSync(step.value[0], step.value[1]));
  return step.value;
}

/**
 * @param {Generator<any, any, any>} steps
 * @param {IteratorResult<any>} [first] If the caller has taken it.
 */
async function runAsync(steps, first) {
  let step = first ?? steps.next();
  while (!step.done) step = steps.next(await findFile(step.value[0], step.value[1]));
  return step.value;
}

module.exports = { operations, runAsync, runSync, toOptions, toPath };
