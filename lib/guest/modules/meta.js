'use strict';
// A module's `import.meta`.
const { define, lastIndexOfText, sliceText } = require('../../rpc/intrinsics');
const { filenameOf } = require('./files');

/** @param {string} filename */
const folderOf = (filename) => sliceText(filename, 0, lastIndexOfText(filename, '/')) || '/';

/**
 * @param {object} meta
 * @param {import('./table').Module} module
 */
function fillMeta(meta, { url, provided }) {
  if (provided) return define(meta, 'provided', provided);
  const filename = filenameOf(url);
  if (filename !== url) {
    define(meta, 'dirname', folderOf(filename));
    define(meta, 'filename', filename);
  }
  const resolve = (/** @type {unknown} */ specifier) => require('./fetch').resolveUrl(`${specifier}`, url, '', 'blocks');
  define(meta, 'resolve', resolve);
  return define(meta, 'url', url);
}

module.exports = { fillMeta, folderOf };
