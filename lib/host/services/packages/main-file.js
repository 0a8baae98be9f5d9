'use strict';

// GreenThread.fromFile(): the constructor's arguments for a file.

const { readFileSync, realpathSync, statSync } = require('node:fs');
const { isBuiltin } = require('node:module');
const { dirname } = require('node:path');
const { pathToFileURL } = require('node:url');
const { coded } = require('../../../rpc/errors');
const { MAIN_FILE, fileServers } = require('../module-urls');
const { sourceText } = require('../source-text');
const { follow, remember, weigh } = require('./disk-cache');
const { formatOf } = require('./format');
const { packages, readPath } = require('./index');
const { manifestIn } = require('./manifests');
const { whyFolderIsShared } = require('./own-folder');
const { RootFolder } = require('./root-folder');

/**
 * Hooks that never look at the disk, so no answer tells whether a file exists.
 * @param {string} url
 * @param {string} source
 * @param {string} reason
 */
function onlyFile(url, source, reason) {
  /** @param {string} asked */
  function refuse(asked) {
    if (isBuiltin(asked)) return undefined;
    const cure = 'To serve a folder, pass packages({ root }) in its options';
    throw coded('ERR_MODULE_NOT_FOUND', `Cannot find module '${asked}': fromFile() serves only ${url}, since ${reason}. ${cure}`);
  }
  return { resolve: refuse, load: (/** @type {string} */ asked) => (asked === url ? { source } : refuse(asked)) };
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

/** @param {string} file */
function readSource(file) {
  if (statSync(file).isDirectory()) throw coded('ERR_FS_EISDIR', `${file} is a folder. Give fromFile() the file that is its entry point`);
  return remember(`main\0${file}`, () => {
    follow(file);
    const source = sourceText(readFileSync(file), file);
    weigh(source.length);
    return source;
  });
}

/** @param {string} folder */
function packageTypeIn(folder) {
  try {
    return manifestIn(new RootFolder(folder), folder)?.type;
  } catch {
    // The folder is not served, and its package.json may well be someone else's.
    return undefined;
  }
}

/**
 * @param {string} file
 * @param {string} url
 * @returns {import('../source-maps').ReadMap} Reads the one map that is surely the file's own.
 */
const ownMap = (file, url) => (asked, maxBytes) => {
  const root = new RootFolder(dirname(file));
  const real = asked === `${url}.map` && root.locate(`${file}.map`);
  return real === `${file}.map` ? root.readText(real, maxBytes) : undefined;
};

/**
 * @param {unknown} path
 * @param {Record<string, any>} options
 */
function readMainFile(path, options) {
  const file = realpathSync.native(readPath('path', path));
  const url = pathToFileURL(file).href;
  const source = readSource(file);
  const hasHooks = options.resolve !== undefined || options.load !== undefined;
  const hooks = hasHooks ? undefined : defaultHooks(file, url, source);
  const server = fileServers.get((hooks ?? options).load) ?? fileServers.get(options.resolve);
  const named = formatOf(file, () => server?.packageTypeOf(file) ?? packageTypeIn(dirname(file)));
  const format = named === 'json' || named === 'wasm' ? 'detect' : named;
  const filename = format === 'commonjs' ? url : (options.filename ?? url);
  // Options may be inherited, limits among them, and a spread alone would drop those.
  return { source, options: { __proto__: options, ...options, ...hooks, type: 'module', filename, [MAIN_FILE]: { format, readMap: ownMap(file, url) } } };
}

module.exports = { readMainFile };
