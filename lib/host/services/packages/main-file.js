'use strict';

// GreenThread.fromFile(): the constructor's arguments for a file.

const { readFileSync, realpathSync } = require('node:fs');
const { isBuiltin } = require('node:module');
const { dirname } = require('node:path');
const { pathToFileURL } = require('node:url');
const { coded } = require('../../../rpc/errors');
const { COMPUTED_EXPORTS } = require('../../../rpc/protocol');
const { sourceText } = require('../source-text');
const { extensionOf, formatOf, usesCommonJs } = require('./format');
const { builtinUrl, packages, readPath } = require('./index');
const { whyFolderIsShared } = require('./own-folder');

/**
 * The main module is always an ES module, so one is made to import a CommonJS file. It reads the
 * names off `module.exports`, since the lexer misses most of those in an object literal.
 * @param {string} url
 */
const importerOf = (url) => `import all from ${JSON.stringify(url)};
const found = { __proto__: null, default: all };
for (const [name, value] of all === Object(all) ? Object.entries(all) : []) {
  found[name] = typeof value === 'function' ? value.bind(all) : value;
}
export { found as '${COMPUTED_EXPORTS}' };`;

/**
 * Hooks that never look at the disk, so no answer tells whether a file exists.
 * @param {string} url
 * @param {string} source
 * @param {string} reason
 */
function onlyFile(url, source, reason) {
  /** @param {string} asked */
  function refuse(asked) {
    const cure = 'To serve a folder, pass packages({ root }) in its options';
    throw coded('ERR_MODULE_NOT_FOUND', `Cannot find module '${asked}': fromFile() serves only ${url}, since ${reason}. ${cure}`);
  }
  return {
    resolve: (/** @type {string} */ specifier) => (isBuiltin(specifier) ? { url: builtinUrl(specifier) } : refuse(specifier)),
    load: (/** @type {string} */ asked) => (asked === url ? { source } : refuse(asked)),
  };
}

/**
 * @param {string} file
 * @param {string} url
 * @param {string} source
 */
function defaultHooks(file, url, source) {
  const reason = whyFolderIsShared(file);
  return reason ? onlyFile(url, source, reason) : packages({ root: dirname(file) });
}

/**
 * @param {unknown} path
 * @param {Record<string, any>} options
 */
function readMainFile(path, options) {
  const file = realpathSync.native(readPath('path', path));
  const url = pathToFileURL(file).href;
  const source = sourceText(readFileSync(file), file);
  const hasHooks = options.resolve !== undefined || options.load !== undefined;
  const hooks = hasHooks ? undefined : defaultHooks(file, url, source);
  // Options may be inherited, limits among them, and a spread alone would drop those.
  const optionsWith = (/** @type {object} */ own) => ({ __proto__: options, ...options, ...hooks, type: 'module', ...own });
  const isCommonJs = extensionOf(file) === '.cjs' || (usesCommonJs(source) && formatOf(file, source, undefined) === 'commonjs');
  if (!isCommonJs) return { source, options: optionsWith({ filename: options.filename ?? url }) };

  const modules = { ...options.modules, [url]: { source, format: 'commonjs' } };
  return { source: importerOf(url), options: optionsWith({ filename: `${url}?main`, modules }) };
}

module.exports = { readMainFile };
