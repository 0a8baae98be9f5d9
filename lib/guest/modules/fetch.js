'use strict';
// From a specifier to a module's record. Nothing is parsed here, since the module may never be used.
const { coded } = require('../../rpc/errors');
const { SafeWeakMap, sliceText } = require('../../rpc/intrinsics');
const { HostService } = require('../../rpc/protocol');
const { main } = require('../base/exports');
const native = require('../base/native');
const { ask } = require('./questions');
const { PROCESS_URL, modules, newModule } = require('./table');

/** @typedef {import('./table').Module} Module */
/** @typedef {import('./questions').Manner} Manner */
/** An import's `type` attribute, or that it is a require(). @typedef {'' | 'json' | 'text' | 'bytes' | 'require'} ImportType */

/**
 * The host's answer to a LOAD.
 * @typedef {object} Loaded
 * @property {string} url Where it really is.
 * @property {any} source Bytes for 'bytes' and 'wasm'. Long code is an array of its code units.
 * @property {Module['format']} format
 * @property {Module['outline']} outline
 * @property {boolean} needsProcess
 */

/** Sharing uses an array up, and two answers of one batch may hold the same. @type {WeakMap<object, string>} */
const textOfArray = new SafeWeakMap();
/** For ES modules that count on a bundler. @type {Module | undefined} */
let processModule;

/** @param {Module} module */
const builtinNameOf = (module) => sliceText(module.url, 'node:'.length);

/** @param {Module} module */
function shareCode(module) {
  const { source, outline, url } = module;
  module.source = textOfArray.get(source) ?? source;
  if (outline) require('./commonjs').wrapSource(module);
  if (typeof source === 'string') return;
  if (!outline) module.source = native.shareSource('', module.source, '', url);
  textOfArray.set(source, outline ? require('./commonjs').bareSource(module) : module.source);
}

/**
 * @param {string} key
 * @param {Loaded} loaded
 */
function addModule(key, { url, source, format, outline, needsProcess }) {
  const module = newModule(url, source, format);
  if (format === 'builtin' && !main.builtins?.isBuiltin(builtinNameOf(module))) throw coded('ERR_UNKNOWN_BUILTIN_MODULE', `No such built-in module: ${url}`);
  module.outline = outline;
  module.needsProcess = needsProcess === true;
  if (outline || format === 'module') shareCode(module);
  modules.set(key, module);
  return module;
}

/**
 * @param {string} specifier
 * @param {string} referrer
 * @param {ImportType} type
 * @param {Manner} manner
 * @returns {string | undefined} Undefined until the host has answered.
 */
function resolveUrl(specifier, referrer, type, manner) {
  return ask(HostService.RESOLVE, `${type}:${referrer.length}:${referrer}${specifier}`, [specifier, referrer, type], manner)?.value;
}

/**
 * @param {string} specifier
 * @param {string} referrer
 * @param {ImportType} type
 * @param {Manner} manner
 * @returns {Module | undefined} Undefined until the host has answered.
 */
function fetchModule(specifier, referrer, type, manner) {
  if (specifier === PROCESS_URL) return (processModule ??= newModule(PROCESS_URL, "export default { env: { NODE_ENV: 'production' } };", 'module'));
  const url = resolveUrl(specifier, referrer, type, manner);
  if (url === undefined) return undefined;
  // A file's text or bytes are modules of their own. No URL starts with a space.
  const prefix = type === 'text' || type === 'bytes' ? ` ${type} ` : '';
  let module = modules.get(prefix + url);
  if (module) return module;
  const loaded = ask(HostService.LOAD, `load:${prefix}${url}`, [url, type], manner);
  if (!loaded) return undefined;
  if (typeof loaded.value !== 'object') {
    throw coded('ERR_MODULE_NOT_FOUND', `Cannot find module '${specifier}' (${url}) imported from ${referrer}${loaded.value ? `: ${loaded.value}` : ''}`);
  }
  module = modules.get(prefix + loaded.value.url) ?? addModule(prefix + loaded.value.url, loaded.value);
  modules.set(prefix + url, module);
  loaded.value = undefined;
  return module;
}

module.exports = { builtinNameOf, fetchModule, resolveUrl };
