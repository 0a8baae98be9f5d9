'use strict';
// The first file that runs in a guest: a loader for the others. A file is kept
// only once it has run to its end, so loading bears being cut off.

const lastIndexOf = Function.prototype.call.bind(String.prototype.lastIndexOf);
const slice = Function.prototype.call.bind(String.prototype.slice);
const { Error } = globalThis;

/** @param {string} path With its last slash, or empty. */
const folderOf = (path) => slice(path, 0, lastIndexOf(path, '/') + 1);

/**
 * @param {string} folder
 * @param {string} specifier
 */
function resolve(folder, specifier) {
  for (; slice(specifier, 0, 3) === '../'; specifier = slice(specifier, 3)) folder = folderOf(slice(folder, 0, -1));
  const isRelative = slice(specifier, 0, 2) === './';
  const path = isRelative ? folder + slice(specifier, 2) : folder + specifier;
  return slice(path, -3) === '.js' ? path : `${path}.js`;
}

/**
 * @param {typeof import('./native')} native
 * @param {boolean} warm There is time to load what start-up may need.
 * @param {boolean} shared It shares its isolate with other guests.
 * @param {number} memoryLimit In bytes, or 0.
 * @returns {Function[]} The hooks of src/engine/codec.h.
 */
module.exports = function boot(native, warm, shared, memoryLimit) {
  /** @type {Record<string, any>} */
  const loaded = { __proto__: null, 'guest/native.js': native };

  /** @param {string} name */
  function load(name) {
    if (name in loaded) return loaded[name];
    const file = native.compileFile(name);
    if (!file) throw new Error(`The runtime has no file ${name}`);
    const folder = folderOf(name);
    /** @type {Record<string, any>} */
    const bySpecifier = { __proto__: null };
    // A name that is not relative is a file of a package's.
    const require = (/** @type {string} */ specifier) =>
      (bySpecifier[specifier] ??= load(specifier[0] === '.' ? resolve(folder, specifier) : specifier));
    const module = { exports: {} };
    file(module.exports, require, module);
    return (loaded[name] = module.exports);
  }

  return load('guest/main.js')({ warm, shared, memoryLimit, isLoaded: (/** @type {string} */ name) => name in loaded });
};
