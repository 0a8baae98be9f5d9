'use strict';

// packages(): module hooks that serve the files and npm packages under one folder.

const { statSync } = require('node:fs');
const { isBuiltin } = require('node:module');
const path = require('node:path');
const { fileURLToPath, pathToFileURL } = require('node:url');
const { coded, invalidType, invalidValue } = require('../../../rpc/errors');
const { knownOptions, ofType } = require('../../validation/validate');
const { AllowList, packageNameOf } = require('./allow-list');
const { extensionOf, formatOf, isModuleFile } = require('./format');
const { Manifests } = require('./manifests');
const { PROCESS_SOURCE, PROCESS_URL, withNodeEnv } = require('./node-env');
const { createResolver } = require('./resolver');
const { RootFolder } = require('./root-folder');

/** Stands for what a `browser` field maps to `false`. */
const EMPTY_URL = 'green-threads:empty';

/** @param {string} url */
function pathOf(url) {
  try {
    return fileURLToPath(url);
  } catch {
    return undefined;
  }
}

/** @param {string} specifier */
const builtinUrl = (specifier) => specifier.replace(/^(node:)?/, 'node:');

/** @param {string} what */
function notAllowed(what) {
  return coded('ERR_ACCESS_DENIED', `${what} is not among the allowed packages`);
}

/**
 * @param {string} rootPath
 * @param {string[]} [allow]
 */
function createHooks(rootPath, allow) {
  const root = new RootFolder(rootPath);
  const manifests = new Manifests(root);
  const allowList = allow && new AllowList(root, manifests, allow);
  const resolvers = {
    import: createResolver(root, manifests, 'import'),
    require: createResolver(root, manifests, 'require'),
  };

  /**
   * An importer that is no file under the root, such as source given as a string, sees the root's
   * packages.
   * @param {string} referrer
   */
  function folderOf(referrer) {
    const file = pathOf(referrer);
    return (file && root.locate(path.dirname(file))) || root.path;
  }

  /**
   * Tools keep settings and credentials in files such as `.env.json` and `.docker/config.json`.
   * Code in a dot-folder is served, since builds go there, and so is all of a published package.
   * @param {string} file
   */
  function isHidden(file) {
    if (!root.holds(file) || (root.packageFolderOf(file) ?? file) !== file) return false;
    const names = path.relative(root.path, file).split(path.sep);
    return (extensionOf(file) === '.json' ? names : names.slice(-1)).some((name) => name.startsWith('.'));
  }

  /**
   * @param {string} specifier
   * @param {{ referrer: string, kind?: 'import' | 'require' }} context
   */
  function resolve(specifier, { referrer, kind = 'import' }) {
    const folder = folderOf(referrer);
    const refused = allowList?.admitsImport(specifier, folder) === false;
    const found = refused ? undefined : resolvers[kind](folder, specifier);
    if (found === false) return { url: EMPTY_URL };
    if (found !== undefined && !isHidden(found)) return { url: pathToFileURL(found).href };
    if (isBuiltin(specifier)) return { url: builtinUrl(specifier) };
    if (refused) throw notAllowed(`'${packageNameOf(specifier)}', which ${referrer} asks for,`);
    return undefined;
  }

  /**
   * Relative imports come straight to `load`, so links, missing extensions and the `browser` field
   * are followed here.
   * @param {string} file
   */
  function fileBehind(file) {
    const real = isModuleFile(file) ? root.locate(file) : undefined;
    if (real !== undefined && typeof manifests.governing(real).browser !== 'object') return real;
    if (file.endsWith(path.sep)) return resolvers.import(file, './');
    return resolvers.import(path.dirname(file), `./${path.basename(file)}`);
  }

  /** @param {string} url */
  function load(url) {
    if (url === PROCESS_URL) return { source: PROCESS_SOURCE };
    const asked = pathOf(url);
    if (asked && isHidden(asked)) {
      throw coded('ERR_MODULE_NOT_FOUND', `Cannot find module '${url}': hidden files are not served. Rename it, or pass it in options.modules`);
    }
    const file = url === EMPTY_URL ? false : asked && fileBehind(asked);
    if (file === false) return { source: '', format: /** @type {const} */ ('commonjs') };
    if (!file || !isModuleFile(file) || isHidden(file)) return undefined;
    if (allowList?.admitsFile(file) === false) throw notAllowed(`The package of ${url}`);
    const source = root.readText(file);
    if (source === undefined) return undefined;
    const format = formatOf(file, source, manifests.governing(file).type);
    const isPublished = format === 'module' && root.packageFolderOf(file) !== undefined;
    return { source: isPublished ? withNodeEnv(source) : source, format, url: file === asked ? url : pathToFileURL(file).href };
  }

  return { resolve, load };
}

/**
 * @param {string} name
 * @param {unknown} value A path, or a file URL.
 */
function readPath(name, value) {
  if (value instanceof URL || /^file:/.test(ofType(name, value, 'string'))) return fileURLToPath(/** @type {URL} */ (value));
  return /** @type {string} */ (value);
}

/** @param {unknown} options */
function packages(options) {
  const { root, allow } = knownOptions('options', options, 'packages');
  const folder = readPath('options.root', root);
  if (allow !== undefined && !Array.isArray(allow)) throw invalidType('options.allow', 'an array of package names', allow);
  const names = allow && Array.from(allow, (name, i) => ofType(`options.allow[${i}]`, name, 'string'));
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw invalidValue('options.root', 'a folder', folder);
  return createHooks(folder, names);
}

module.exports = { builtinUrl, packages, readPath };
