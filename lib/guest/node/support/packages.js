'use strict';
// Loads the packages that lib/host/native/guest-sources.js has read. They have cycles, and require Node's own modules.
const { errorClasses, lastIndexOfText, sliceText } = require('../../../rpc/intrinsics');
const native = require('../../base/native');
const { loadBuiltin } = require('../index');

/** @typedef {Record<string, { exports: any }>} Files */

/** @type {Files} */
const loaded = /** @type {any} */ ({ __proto__: null });

/** @param {string} path */
const folderOf = (path) => sliceText(path, 0, lastIndexOfText(path, '/'));

/**
 * @param {string} from
 * @param {string} specifier Relative.
 */
function resolve(from, specifier) {
  let folder = folderOf(from);
  for (; sliceText(specifier, 0, 3) === '../'; specifier = sliceText(specifier, 3)) folder = folderOf(folder);
  const path = `${folder}/${sliceText(specifier, 0, 2) === './' ? sliceText(specifier, 2) : specifier}`;
  return sliceText(path, -3) === '.js' ? path : `${path}.js`;
}

/** What stands in for each of a package's own dependencies. @param {string} name */
function dependency(name) {
  if (name === 'abort-controller') return require('../../web/abort');
  if (name !== 'qs') return loadBuiltin(sliceText(name, -1) === '/' ? sliceText(name, 0, -1) : name);
  const { parse, stringify } = loadBuiltin('querystring');
  return { parse, stringify: (/** @type {object} */ query) => stringify(query) };
}

/**
 * @param {string} name
 * @param {{ files: Files, isOver: boolean }} batch
 */
function run(name, batch) {
  const known = loaded[name] ?? batch.files[name];
  if (known) return known.exports;
  const module = (batch.files[name] = { exports: {} });
  /** @type {Record<string, unknown>} */
  const late = /** @type {any} */ ({ __proto__: null });
  /** @param {string} specifier */
  const requireFile = (specifier) => {
    if (specifier[0] !== '.') return dependency(specifier);
    return batch.isOver ? (late[specifier] ??= loadPackage(resolve(name, specifier))) : run(resolve(name, specifier), batch);
  };
  if (!native.runFile(`npm/${name}`, module.exports, requireFile, module)) throw new errorClasses.Error(`The runtime has no file ${name}`);
  return module.exports;
}

/**
 * A file and those that it requires are kept only once all have run, so a load that is terminated can be tried again.
 * @param {string} name
 * @returns {any}
 */
function loadPackage(name) {
  const batch = { files: /** @type {any} */ ({ __proto__: null }), isOver: false };
  const exports = run(name, batch);
  batch.isOver = true;
  for (const file in batch.files) loaded[file] = batch.files[file];
  return exports;
}

module.exports = { loadPackage };
