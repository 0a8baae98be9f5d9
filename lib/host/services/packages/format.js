'use strict';

// What a file's name and its package say of its format. Where they leave it open, the guest's V8 decides.

const path = require('node:path');

/** @typedef {import('../load-result').Format} Format */

/** @type {Map<string, Format>} */
const FORMAT_BY_EXTENSION = new Map([
  ['.mjs', 'module'],
  ['.cjs', 'commonjs'],
  ['.js', 'detect'],
  ['.json', 'json'],
  ['.wasm', 'wasm'],
  ['.mts', 'module-typescript'],
  ['.cts', 'commonjs-typescript'],
  ['.ts', 'detect-typescript'],
]);

/**
 * In lower case, since some Windows programs save names such as DATA.JSON.
 * @param {string} file
 */
const extensionOf = (file) => path.extname(file).toLowerCase();

/** @param {string} file */
const formatByName = (file) => FORMAT_BY_EXTENSION.get(extensionOf(file));

/** @param {string} file */
const isTypeScript = (file) => formatByName(file)?.endsWith('-typescript') ?? false;

/**
 * @param {string} file
 * @param {() => unknown} packageType
 * @returns {Format}
 */
function formatOf(file, packageType) {
  const format = formatByName(file) ?? 'detect';
  const type = format.startsWith('detect') && packageType();
  return type === 'module' || type === 'commonjs' ? /** @type {Format} */ (format.replace('detect', type)) : format;
}

module.exports = { extensionOf, formatByName, formatOf, isTypeScript };
