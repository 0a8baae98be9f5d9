'use strict';
// What a guest's `fs` sees: the files that its imports could load, and the folders that hold them.
const { invalidValue } = require('../../rpc/errors');
const { Limit } = require('../../rpc/protocol');
const { andThen } = require('./load-result');
const { identityOf, pathToReference } = require('./module-urls');

/** @typedef {import('../../guest/modules/files').Wanted} Wanted */
/** @typedef {Omit<import('../../guest/modules/files').Entry, 'path'> & { url: string }} Entry */

/**
 * @typedef {object} Files
 * @property {Map<string, unknown>} given By the identity of each of `options.modules`.
 * @property {(url: string) => any} read Gives a checked load result of bytes, or a promise of one.
 * @property {((url: string, wanted: Wanted) => Entry | undefined) | undefined} describe Only packages() knows folders.
 */

/** @param {any} error */
function ignoreRefusal(error) {
  if (error?.code !== 'ERR_MODULE_NOT_FOUND' && error?.code !== 'ERR_ACCESS_DENIED') throw error;
}

/**
 * @param {Files} files
 * @param {string} url
 * @param {Wanted} wanted
 */
function readEntry(files, url, wanted) {
  try {
    const entry = andThen(files.read(url), (loaded) =>
      loaded && { url: loaded.url, isFolder: false, size: loaded.source.length, bytes: wanted === 'bytes' ? loaded.source : undefined });
    return entry instanceof Promise ? entry.catch(ignoreRefusal) : entry;
  } catch (error) {
    return ignoreRefusal(error);
  }
}

/**
 * Adds what `options.modules` has under a folder.
 * @param {Files} files
 * @param {string} url
 * @param {Entry | undefined} found
 * @returns {Entry | undefined}
 */
function withGivenNames(files, url, found) {
  const prefix = identityOf(url).replace(/\/?$/, '/');
  const below = [...files.given.keys()].filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length).split('/'));
  if (!below.length || found?.isFolder === false) return found;
  const names = new Map(found?.names?.map((each) => [each.name, each]));
  for (const [first, ...rest] of below) {
    const name = require('node:querystring').unescape(first);
    names.set(name, { name, isFolder: rest.length > 0 });
  }
  return { url, size: 0, ...found, isFolder: true, names: [...names.values()] };
}

/**
 * @param {Files} files
 * @param {unknown} path
 * @param {Wanted} wanted
 */
function findFile(files, path, wanted) {
  if (typeof path !== 'string' || path.length > Limit.URL_LENGTH) throw invalidValue('path', `a string of at most ${Limit.URL_LENGTH} characters`, path);
  const url = new URL(`file:///${pathToReference(path.replace(/[/\\]+/g, '/').replace(/^\//, ''))}`).href;
  if (files.given.has(identityOf(url))) return readEntry(files, url, wanted);
  const found = files.describe ? files.describe(url, wanted) : readEntry(files, url, wanted);
  return andThen(found, (entry) => withGivenNames(files, url, entry));
}

module.exports = { findFile };
