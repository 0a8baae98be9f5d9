'use strict';
// The first file that runs in a guest: a loader for the others. A file is kept
// only once it has run to its end, so a load that is terminated can be tried again.

const lastIndexOf = Function.prototype.call.bind(String.prototype.lastIndexOf);
const slice = Function.prototype.call.bind(String.prototype.slice);
const { Error } = globalThis;
const { defineProperty } = Reflect;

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
 * Most guests use few of the natives, so each is made when it is first read.
 * @param {(name: string) => Function | undefined} makeNative
 * @returns {typeof import('./base/native')}
 */
function lazyNatives(makeNative) {
  /** @type {(target: object, name: string, natives: object) => unknown} */
  const get = (_, name, natives) => {
    const value = makeNative(name);
    defineProperty(natives, name, /** @type {any} */ ({ __proto__: null, value }));
    return value;
  };
  return /** @type {any} */ ({ __proto__: new Proxy({}, /** @type {any} */ ({ __proto__: null, get })) });
}

/**
 * @param {(name: string) => Function | undefined} makeNative
 * @param {boolean} warm There is time to load what start-up may need.
 * @param {boolean} isForSaving The context goes into a snapshot.
 * @returns {(name: string) => Function} Finds a hook of src/engine/codec.h.
 */
module.exports = function boot(makeNative, warm, isForSaving) {
  const native = lazyNatives(makeNative);
  /** @type {Record<string, any>} */
  const loaded = { __proto__: null, 'guest/base/native.js': native };
  loaded['guest/base/loader.js'] = { isLoaded: (/** @type {string} */ name) => name in loaded };

  /** @param {string} name */
  function load(name) {
    if (name in loaded) return loaded[name];
    const folder = folderOf(name);
    /** @type {Record<string, any>} */
    const bySpecifier = { __proto__: null };
    // A name that is not relative is a file of a package's.
    const require = (/** @type {string} */ specifier) =>
      (bySpecifier[specifier] ??= load(specifier[0] === '.' ? resolve(folder, specifier) : specifier));
    const module = { exports: {} };
    if (!native.runFile(name, module.exports, require, module)) throw new Error(`The runtime has no file ${name}`);
    // Most guests never need the realm, so it is filled when a file first asks for it.
    if (name === 'rpc/realm.js') load('guest/realm.js').fillRealm(module.exports);
    return (loaded[name] = module.exports);
  }

  // V8 withholds this global from a context that is to be saved, and aborts if it finds it in the copy.
  if (isForSaving) globalThis.SharedArrayBuffer = /** @type {any} */ (native.newSharedBuffer()).constructor;
  const findHook = load('guest/main.js')(warm);
  if (isForSaving) delete (/** @type {any} */ (globalThis).SharedArrayBuffer);
  return findHook;
};
