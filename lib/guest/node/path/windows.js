'use strict';
// path.win32. Past its root, a Windows path is a POSIX one with either slash.
const { checkString } = require('../support/errors');

const ROOT = /^(?:([a-z]:)|[\\/]{2}([^\\/]+)[\\/]+([^\\/]+))?([\\/]?)/i;

/** @param {unknown} path */
function split(path) {
  const [root, drive = '', server, share, slash] = /** @type {RegExpExecArray} */ (ROOT.exec(checkString(path, 'path')));
  const rest = `${path}`.slice(root.length).replaceAll('\\', '/');
  return { root, rest, device: server ? `\\\\${server}\\${share}` : drive, isAbsolute: Boolean(slash || server) };
}

/** @type {(device: string, path: string) => string} */
const withDevice = (device, path) => device + path.replaceAll('/', '\\');

/**
 * @param {Functions} posix
 * @param {AnyFunction} format
 * @param {object} posixModule
 */
function windowsPaths(posix, format, posixModule) {
  /** @type {Functions} */
  const functions = {
    ...posix,
    format,
    isAbsolute: (path) => split(path).isAbsolute,
    basename: (path, suffix) => posix.basename(split(path).rest, suffix),
    extname: (path) => posix.extname(split(path).rest),
    normalize(path) {
      const { device, isAbsolute, rest } = split(path);
      const normal = withDevice(device, posix.normalize(isAbsolute ? `/${rest}` : rest));
      // A relative path must not come to name a drive.
      return !device && !isAbsolute && (/:([\\/]|$)/.test(path) || /^[a-z]:/i.test(normal)) ? `.\\${normal}` : normal;
    },
    join(...paths) {
      const parts = paths.filter((path) => checkString(path, 'path'));
      const joined = parts.join('\\');
      return functions.normalize(/^[\\/]{2}[^\\/]/.test(parts[0]) ? joined : joined.replace(/^[\\/]+/, '\\'));
    },
    resolve(...paths) {
      const parts = paths.map(split);
      const device = parts.findLast((part) => part.device)?.device ?? '';
      const own = parts.filter((part) => !part.device || part.device.toLowerCase() === device.toLowerCase());
      return withDevice(device, posix.resolve(...own.map(({ isAbsolute, rest }) => (isAbsolute ? `/${rest}` : rest))));
    },
    relative(from, to) {
      const [a, b] = [from, to].map((path) => split(functions.resolve(path)));
      if (a.device.toLowerCase() !== b.device.toLowerCase()) return functions.resolve(to);
      const [left, right] = [a, b].map(({ rest }) => rest.split('/').filter(Boolean));
      let shared = 0;
      while (shared < left.length && left[shared].toLowerCase() === right[shared]?.toLowerCase()) shared++;
      return [...left.slice(shared).fill('..'), ...right.slice(shared)].join('\\');
    },
    parse(path) {
      const { root, rest } = split(path);
      const { base, ext, name } = posix.parse(posix.basename(rest));
      const end = base ? rest.lastIndexOf(base) - 1 : -1;
      return { root, dir: end < 0 ? root : path.slice(0, root.length + end), base, ext, name };
    },
    dirname: (path) => functions.parse(path).dir || '.',
    toNamespacedPath(path) {
      const full = typeof path === 'string' && path ? functions.resolve(path) : '';
      return /^[a-z]:\\/i.test(full) ? `\\\\?\\${full}` : /^\\\\[^?.]/.test(full) ? `\\\\?\\UNC\\${full.slice(2)}` : full || path;
    },
  };
  /** @type {any} */
  const win32 = { ...functions, sep: '\\', delimiter: ';', posix: posixModule };
  return (win32.win32 = win32);
}

module.exports = { windowsPaths };
