'use strict';
// Loads the packages that lib/host/native/guest-sources.js has read. They have cycles.
const { errorClasses, lastIndexOfText, sliceText } = require('../../rpc/intrinsics');
const native = require('./native');

/** @typedef {Record<string, { exports: any }>} Files */
/** @typedef {(name: string) => unknown} Dependency Gives what stands in for one of a package's own dependencies. */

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

/**
 * @param {string} name
 * @param {{ files: Files, isOver: boolean, dependency: Dependency }} batch
 */
function run(name, batch) {
  const known = loaded[name] ?? batch.files[name];
  if (known) return known.exports;
  const module = (batch.files[name] = { exports: {} });
  /** @type {Record<string, unknown>} */
  const late = /** @type {any} */ ({ __proto__: null });
  /** @param {string} specifier */
  const requireFile = (specifier) => {
    if (specifier[0] !== '.') return batch.dependency(specifier);
    return batch.isOver ? (late[specifier] ??= runPackage(resolve(name, specifier), batch.dependency)) : run(resolve(name, specifier), batch);
  };
  if (!native.runFile(`npm/${name}`, module.exports, requireFile, module)) throw new errorClasses.Error(`The runtime has no file ${name}`);
  return module.exports;
}

/**
 * A file and those that it requires are kept only once all have run, so a load that is terminated can be tried again.
 * @param {string} name
 * @param {Dependency} dependency
 * @returns {any}
 */
function runPackage(name, dependency) {
  const batch = { files: /** @type {any} */ ({ __proto__: null }), isOver: false, dependency };
  const exports = run(name, batch);
  batch.isOver = true;
  for (const file in batch.files) loaded[file] = batch.files[file];
  return exports;
}

module.exports = { runPackage };
