'use strict';

// GreenThread.fromFile(): the constructor's arguments for a file.

const { readFileSync, realpathSync } = require('node:fs');
const { dirname } = require('node:path');
const { pathToFileURL } = require('node:url');
const { sourceText } = require('../source-text');
const { extensionOf, formatOf, usesCommonJs } = require('./format');
const { packages, readPath } = require('./index');

/**
 * @param {unknown} path
 * @param {Record<string, any>} options
 */
function readMainFile(path, options) {
  const file = realpathSync.native(readPath('path', path));
  const url = pathToFileURL(file).href;
  const source = sourceText(readFileSync(file), file);
  const hasHooks = options.resolve !== undefined || options.load !== undefined;
  const base = { ...options, ...(!hasHooks && packages({ root: dirname(file) })), type: 'module' };
  const isCommonJs = extensionOf(file) === '.cjs' || (usesCommonJs(source) && formatOf(file, source, undefined) === 'commonjs');
  if (!isCommonJs) return { source, options: { ...base, filename: options.filename ?? url } };

  // The main module is always an ES module, so one is made to import the file.
  const modules = { ...options.modules, [url]: { source, format: 'commonjs' } };
  return { source: `export * from ${JSON.stringify(url)}`, options: { ...base, filename: `${url}?main`, modules } };
}

module.exports = { readMainFile };
