'use strict';
// A guest's paths are POSIX ones. path-browserify is Node 10's module, without its checks' codes.
const { checkObject, checkString } = require('../support/errors');
const { defineLazy } = require('../support/lazy');
const { loadPackage } = require('../support/packages');
const { unsupported } = require('../support/refusals');

const plain = loadPackage('path.js');

const checkAll = (/** @type {unknown[]} */ paths) => paths.map((path) => checkString(path, 'path'));

/** @type {(sep: string) => AnyFunction} */
const formatWith = (sep) => (parts) => {
  const { root, dir, base, name, ext } = checkObject(parts, 'pathObject');
  const file = base || `${name || ''}${ext && ext[0] !== '.' ? '.' : ''}${ext || ''}`;
  return !dir || dir === root ? `${root || ''}${file}` : `${dir}${sep}${file}`;
};

/** @type {Functions} */
const functions = {
  // The package would ask the global `process`, which a guest may have replaced.
  resolve: (...paths) => plain.resolve('/', ...checkAll(paths.slice(Math.max(paths.findLastIndex((path) => path?.[0] === '/'), 0)))),
  normalize: (path) => plain.normalize(checkString(path, 'path')),
  isAbsolute: (path) => checkString(path, 'path')[0] === '/',
  join: (...paths) => plain.join(...checkAll(paths)),
  relative: (from, to) => plain.relative(functions.resolve(checkString(from, 'from')), functions.resolve(checkString(to, 'to'))),
  toNamespacedPath: (path) => path,
  dirname: (path) => plain.dirname(checkString(path, 'path')),
  basename: (path, suffix) => plain.basename(checkString(path, 'path'), suffix === undefined ? suffix : checkString(suffix, 'suffix')),
  extname: (path) => plain.extname(checkString(path, 'path')),
  format: formatWith('/'),
  parse: (path) => plain.parse(checkString(path, 'path')),
  ...unsupported('path', 'matchesGlob'),
};

/** @type {any} */
const posix = { ...functions, _makeLong: functions.toNamespacedPath, sep: '/', delimiter: ':' };
posix.posix = posix;

module.exports = defineLazy(posix, { win32: () => require('./windows').windowsPaths(functions, formatWith('\\'), posix) });
