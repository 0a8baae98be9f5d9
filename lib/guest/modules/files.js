'use strict';
// The files that a guest may read, for `fs`: what `modules` and the `load` hook serve, and with
// packages() all that is in the installed packages that it may import. Nothing is kept here.
const { decodeURIComponent, promiseThen, sliceText } = require('../../rpc/intrinsics');
const { HostService } = require('../../rpc/protocol');

/** What to fetch besides the facts: a file's bytes, or a folder's names. @typedef {'facts' | 'bytes' | 'names'} Wanted */

/**
 * @typedef {object} Entry
 * @property {string} path The real one.
 * @property {boolean} isFolder
 * @property {number} size
 * @property {Uint8Array} [bytes] The caller's own copy.
 * @property {{ name: string, isFolder: boolean }[]} [names]
 */

/** @param {string} url Given back as it is, unless it names a file. */
function filenameOf(url) {
  if (sliceText(url, 0, 8) !== 'file:///') return url;
  let end = 8;
  while (end < url.length && url[end] !== '?' && url[end] !== '#') end++;
  try {
    return decodeURIComponent(sliceText(url, 7, end));
  } catch {
    return url;
  }
}

/** @type {(found: any) => Entry | undefined} */
const toEntry = (found) => found && { ...found, path: filenameOf(found.url) };

/**
 * The guest sleeps until its host has answered.
 * @param {string} path A relative one starts from `/`.
 * @param {Wanted} wanted
 * @returns {Entry | undefined} Undefined alike for what does not exist and what the guest may not see.
 */
const findFileSync = (path, wanted) => toEntry(require('../base/host').host.callBlocking(0, [path, wanted], HostService.FILE));

/**
 * @param {string} path
 * @param {Wanted} wanted
 * @returns {Promise<Entry | undefined>}
 */
function findFile(path, wanted) {
  const { host } = require('../base/host');
  return promiseThen(host.call(0, HostService.FILE, [path, wanted]), toEntry);
}

module.exports = { filenameOf, findFile, findFileSync };
