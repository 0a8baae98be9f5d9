'use strict';
// require(), and the `module` objects that it keeps. A module runs when it is first required.
const { coded, invalidType, invalidValue } = require('../../rpc/errors');
const { SafeWeakMap, apply, errorClasses, indexOfText, isArray, parseJson, push, sliceText } = require('../../rpc/intrinsics');
const { main, runningInvocation } = require('../base/exports');
const { builtinNameOf, fetchModule, resolveUrl } = require('./fetch');
const { filenameOf, findFileSync } = require('./files');
const { folderOf } = require('./meta');

/** @typedef {import('./table').Module} Module */
/** @typedef {{ id: string, filename: string, path: string, exports: any, loaded: boolean, parent: unknown, children: unknown[], paths: string[], require?: Function }} Instance */

/** `require.cache`, by filename. It is the guest's to change. @type {Record<string, Instance>} */
const cache = /** @type {any} */ ({ __proto__: null });
/** The invocation that runs each, until it has run to its end. @type {WeakMap<object, number>} */
const runningFor = new SafeWeakMap();
/** `require.extensions`. Packages look at it, and nothing here does. */
const extensions = { __proto__: null };

/**
 * @param {string} filename
 * @param {unknown} parent
 * @returns {Instance}
 */
const newInstance = (filename, parent) => ({ id: filename, path: folderOf(filename), exports: {}, filename, loaded: false, parent, children: [], paths: [] });

/**
 * @param {Module} module
 * @param {Instance} instance
 */
function fill(module, instance) {
  if (module.format === 'json') {
    try {
      instance.exports = parseJson(module.source);
    } catch (error) {
      throw new errorClasses.SyntaxError(`${module.url}: ${/** @type {Error} */ (error).message}`);
    }
  } else {
    instance.require = makeRequire(module.url, instance);
    apply(require('./commonjs').bodyOf(module), instance.exports, [instance.exports, instance.require, instance, instance.filename, instance.path]);
  }
}

/**
 * @param {Module} module CommonJS or JSON.
 * @param {Instance | undefined} parent
 */
function run(module, parent) {
  const invocation = runningInvocation();
  const filename = filenameOf(module.url);
  const known = cache[filename];
  // A module that this invocation left unfinished is in a cycle. One that another left was terminated, and runs again.
  if (known && (runningFor.get(known) ?? invocation) === invocation) return known.exports;
  const instance = newInstance(filename, parent);
  runningFor.set(instance, invocation);
  cache[filename] = instance;
  try {
    fill(module, instance);
  } catch (error) {
    delete cache[filename];
    throw error;
  }
  instance.loaded = true;
  runningFor.delete(instance);
  if (isArray(parent?.children)) push(parent.children, instance);
  return instance.exports;
}

/** @param {Module} module */
function isRunning(module) {
  const invocation = runningInvocation();
  return runningFor.get(cache[filenameOf(module.url)]) === invocation;
}

/**
 * @param {Module} module
 * @param {Instance} [parent]
 * @returns {unknown} What require() gives for it.
 */
function exportsOf(module, parent = undefined) {
  if (module.format === 'detect') require('./commonjs').detectFormat(module);
  const { format } = module;
  if (format === 'commonjs' || format === 'json') return run(module, parent);
  if (format === 'builtin') return main.builtins?.loadBuiltin(builtinNameOf(module));
  if (format === 'text' || format === 'bytes') return module.source;
  return require('./require-module').requireModule(module, exportsOf, isRunning);
}

/**
 * Packages test for this code around optional dependencies.
 * @param {any} error
 * @param {string} specifier
 * @param {string} referrer
 */
function forRequire(error, specifier, referrer) {
  const code = error?.code;
  if (code !== 'ERR_MODULE_NOT_FOUND' && code !== 'ERR_UNSUPPORTED_ESM_URL_SCHEME') return error;
  const message = `${error.message}`;
  const reasonAt = indexOfText(message, ': ');
  return coded('MODULE_NOT_FOUND', `Cannot find module '${specifier}' required by ${referrer}${reasonAt < 0 ? '' : sliceText(message, reasonAt)}`);
}

/**
 * @param {unknown} specifier
 * @param {string} referrer
 */
function findRequired(specifier, referrer) {
  if (typeof specifier !== 'string') throw invalidType('id', 'a string', specifier);
  if (!specifier) throw invalidValue('id', 'a string that is not empty', specifier);
  try {
    return /** @type {Module} */ (fetchModule(specifier, referrer, 'require', 'blocks'));
  } catch (error) {
    throw forRequire(error, specifier, referrer);
  }
}

/**
 * @param {string} specifier
 * @param {string} referrer
 */
function resolveFrom(specifier, referrer) {
  try {
    const module = findRequired(specifier, referrer);
    return module.format === 'builtin' ? specifier : filenameOf(module.url);
  } catch (/** @type {any} */ error) {
    if (error?.code !== 'MODULE_NOT_FOUND' || !main.builtins) throw error;
    // It may be a file that is no module, for `fs` to read.
    try {
      const found = findFileSync(filenameOf(`${resolveUrl(specifier, referrer, 'require', 'blocks')}`), 'facts');
      if (found && !found.isFolder) return found.path;
    } catch {
      // The first error says more.
    }
    throw error;
  }
}

/**
 * @param {string} referrer
 * @param {Instance} parent
 */
function makeRequire(referrer, parent) {
  /** @type {(specifier: string, options?: { paths?: string[] }) => string} */
  const resolve = (specifier, options = undefined) => {
    const paths = options?.paths;
    if (paths === undefined) return resolveFrom(specifier, referrer);
    if (!isArray(paths)) throw invalidValue('options.paths', 'an array', paths);
    for (let i = 0; i < paths.length; i++) {
      try {
        return resolveFrom(specifier, `${paths[i]}/`);
      } catch (/** @type {any} */ error) {
        if (error?.code !== 'MODULE_NOT_FOUND') throw error;
      }
    }
    throw coded('MODULE_NOT_FOUND', `Cannot find module '${specifier}' in options.paths`);
  };
  const requireModule = (/** @type {unknown} */ specifier) => exportsOf(findRequired(specifier, referrer), parent);
  requireModule.resolve = resolve;
  requireModule.cache = cache;
  requireModule.extensions = extensions;
  return requireModule;
}

/**
 * For `module.createRequire()`.
 * @param {string} filename An absolute path or a URL. With a last slash, it is a folder.
 */
const createRequire = (filename) => makeRequire(filename, newInstance(filenameOf(filename), undefined));

module.exports = { createRequire, exportsOf };
