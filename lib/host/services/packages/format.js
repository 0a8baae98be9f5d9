'use strict';

// Decides what kind of module a file is.

const path = require('node:path');
const { outline } = require('./commonjs');

/** @typedef {'module' | 'commonjs' | 'json'} Format */

/** @type {Map<string, Format | undefined>} */
const FORMAT_BY_EXTENSION = new Map([
  ['.mjs', 'module'],
  ['.cjs', 'commonjs'],
  ['.json', 'json'],
  ['.js', undefined],
]);

/**
 * In lower case, since some Windows programs save names such as DATA.JSON.
 * @param {string} file
 */
const extensionOf = (file) => path.extname(file).toLowerCase();

/** @param {string} file */
function isModuleFile(file) {
  return FORMAT_BY_EXTENSION.has(extensionOf(file));
}

/** @param {string} source */
function usesCommonJs(source) {
  return /\b(?:require\s*\(|module\.exports\b|exports\s*[.[,])/.test(source);
}

/**
 * @param {string} file
 * @param {string} source
 * @param {unknown} packageType
 * @returns {Format}
 */
function formatOf(file, source, packageType) {
  const format = FORMAT_BY_EXTENSION.get(extensionOf(file));
  if (format) return format;
  if (packageType === 'module' || outline(source).hasModuleSyntax) return 'module';
  // The lexer does not see top-level await.
  return /\bawait\b/.test(source) && !usesCommonJs(source) ? 'module' : 'commonjs';
}

module.exports = { extensionOf, formatOf, isModuleFile, usesCommonJs };
