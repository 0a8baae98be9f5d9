'use strict';

// Finds files as a bundler for a web worker would.

const path = require('node:path');
const { ResolverFactory } = require('enhanced-resolve');
const { coded } = require('../../../rpc/errors');

/** Cheaper than an Error for each probe, and all that the resolver looks at. */
const ABSENT = { code: 'ENOENT' };

/**
 * @template T
 * @param {T | undefined} value
 */
function present(value) {
  if (value === undefined) throw ABSENT;
  return value;
}

/**
 * @param {import('./root-folder').RootFolder} root
 * @param {import('./manifests').Manifests} manifests
 * @param {'import' | 'require'} kind
 * @returns {(folder: string, request: string) => string | false | undefined} Gives a real path,
 *   `false` for what a `browser` field switches off, or undefined for what is not there.
 */
function createResolver(root, manifests, kind) {
  /** @type {any} */
  let failure;
  /** @param {string} file */
  function readManifest(file) {
    try {
      return manifests.in(path.dirname(file));
    } catch (error) {
      // The resolver would take an error with a code for a missing file, and go on.
      failure ??= error;
      return undefined;
    }
  }
  const fileSystem = {
    statSync: (/** @type {string} */ file) => present(root.stat(file)),
    readJsonSync: (/** @type {string} */ file) => present(readManifest(file)),
  };
  const resolver = ResolverFactory.createResolver({
    fileSystem: /** @type {any} */ (fileSystem),
    useSyncFileSystemCalls: true,
    symlinks: false,
    tsconfig: false,
    conditionNames: ['worker', 'browser', kind],
    aliasFields: ['browser'],
    // `main` before `module`: it has the exports that code written for Node expects.
    mainFields: ['browser', 'main', 'module'],
    extensions: ['.js', '.json', '.mjs', '.cjs'],
  });

  return (folder, request) => {
    /** @type {any} */
    let found;
    failure = undefined;
    // After the first character, "#" is part of a file's name and not a fragment.
    const literal = request.replace(/(?<!^)#/g, '\0#');
    resolver.resolve({}, folder, literal, {}, (error, _path, result) => {
      failure ??= error;
      found = result?.path;
    });
    if (!failure) return found === false ? false : root.locate(found);
    if (failure.message.startsWith("Can't resolve")) return undefined;
    const code = /not exported/.test(failure.message) ? 'ERR_PACKAGE_PATH_NOT_EXPORTED' : 'ERR_MODULE_NOT_FOUND';
    throw coded(failure.code ?? code, `Cannot resolve '${request}' from ${folder}: ${failure.message}`);
  };
}

module.exports = { createResolver };
