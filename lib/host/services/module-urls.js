'use strict';
// What the module host and packages() agree on: how modules are named, and who serves files.
const { isAbsolute } = require('node:path');
const { fileURLToPath, pathToFileURL } = require('node:url');
const { invalidValue } = require('../../rpc/errors');

/** @param {string[]} names */
const withKinds = (...names) => ({ import: Object.freeze([...names, 'import']), require: Object.freeze([...names, 'require']) });

/** For `exports` and `imports`, with `nodeCompat` and without. */
const CONDITIONS = { node: withKinds('node', 'module-sync'), web: withKinds('worker', 'browser') };

/** The key under which fromFile() adds a MainFile to a guest's options. */
const MAIN_FILE = Symbol('main file');
/** @typedef {{ format: import('./load-result').Format, readMap: import('./source-maps').ReadMap }} MainFile */

/** By each hook that packages() has made. @type {WeakMap<Function, import('./packages/file-server').FileServer>} */
const fileServers = new WeakMap();

/** @param {string} specifier */
const builtinUrl = (specifier) => (specifier.startsWith('node:') ? specifier : `node:${specifier}`);

/**
 * A path with no drive is a guest's own name for a module, and is the same on every system.
 * @param {string} path Absolute.
 */
const urlOfPath = (path) => pathToFileURL(path, /^\/(?!\/)/.test(path) ? { windows: false } : {}).href;

/**
 * @param {string} name
 * @param {string} text An absolute URL or path.
 */
function toUrl(name, text) {
  if (isAbsolute(text)) return urlOfPath(text);
  if (URL.canParse(text)) return new URL(text).href;
  throw invalidValue(name, 'an absolute URL or path', text);
}

/** @param {string} url */
function pathOf(url) {
  try {
    return url.startsWith('file:') ? fileURLToPath(url) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * The same for all spellings of one file's URL, such as `[id].js` and `%5Bid%5D.js`.
 * @param {string} url
 */
const identityOf = (url) => (url.startsWith('file:') ? url.replace(/%(?!2[35f]|3f|5c)[2-7][\da-f]/gi, decodeURIComponent) : url);

/**
 * In a path, these have no special meaning.
 * @param {string} path
 */
const pathToReference = (path) => (/^\.{1,2}$/.test(path) ? `${path}/` : path.replace(/[%#? \p{Cc}]/gu, encodeURIComponent));

module.exports = { CONDITIONS, MAIN_FILE, builtinUrl, fileServers, identityOf, pathOf, pathToReference, toUrl, urlOfPath };
