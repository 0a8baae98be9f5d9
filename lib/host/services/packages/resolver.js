'use strict';

// Finds files as Node would, or without the condition `node` as a bundler for a web worker would.

const { isBuiltin } = require('node:module');
const path = require('node:path');
const { ResolverFactory } = require('enhanced-resolve');
const { coded } = require('../../../rpc/errors');
const { builtinUrl } = require('../module-urls');
const { manifestIn } = require('./manifests');

/** Cheaper than an Error for each probe, and all that the resolver looks at. */
const ABSENT = { code: 'ENOENT' };

/** The resolver's errors have no codes. These are Node's for the same faults. @type {[RegExp, string][]} */
const CODES = [
  [/is not exported under/, 'ERR_PACKAGE_PATH_NOT_EXPORTED'],
  [/is not imported from/, 'ERR_PACKAGE_IMPORT_NOT_DEFINED'],
  [/^Invalid "(?:ex|im)ports" target/, 'ERR_INVALID_PACKAGE_TARGET'],
  [/^Exports field key/, 'ERR_INVALID_PACKAGE_CONFIG'],
];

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
 * @param {readonly string[]} conditions
 * @param {import('./file-server').Settings} settings
 * @returns {(folder: string, request: string) => string | false | undefined} Gives a real path, a `node:` URL,
 *   `false` for what is switched off, or undefined for what is not there.
 */
function createResolver(root, conditions, settings) {
  const isForNode = conditions.includes('node');
  /** @type {any} */
  let failure;
  /** @param {string} file */
  function readManifest(file) {
    try {
      return manifestIn(root, path.dirname(file));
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
    conditionNames: [...conditions, ...settings.conditions],
    alias: settings.alias,
    aliasFields: isForNode ? [] : ['browser'],
    // `main` before `module`: it has the exports that code written for Node expects.
    mainFields: isForNode ? ['main'] : ['browser', 'main', 'module'],
    extensions: ['.js', '.json', '.mjs', '.cjs'],
  });
  const first = { name: 'green-threads', stage: -100 };
  // Under pnpm, a package's dependencies are beside its real folder, and its `browser` field may name one.
  resolver.getHook('undescribed-resolve-in-package').tapAsync(first, (request, _context, next) => {
    if (!isForNode && !request.request?.includes('..')) request.path = root.locate(`${request.path}`) ?? request.path;
    next();
  });
  // An alias, or a package's `imports`, may name a built-in. `buffer/` is the package.
  resolver.getHook('raw-module').tapAsync(first, (request, _context, next) => {
    const name = `${request.request}`;
    if (!request.directory && isBuiltin(name) && (isForNode || name.startsWith('node:'))) next(null, { ...request, path: builtinUrl(name) });
    else next();
  });

  return (folder, request) => {
    /** @type {any} */
    let found;
    failure = undefined;
    // These are part of a file's name, and start no query or fragment.
    const literal = request.replace(/(?<!^)#|\?/g, '\0$&');
    resolver.resolve({}, folder, literal, {}, (error, _path, result) => {
      failure ??= error;
      found = result?.path;
    });
    if (!failure) return found === false || found.startsWith('node:') ? found : root.locate(found);
    if (failure.message.startsWith("Can't resolve")) return undefined;
    const code = CODES.find(([pattern]) => pattern.test(failure.message))?.[1] ?? 'ERR_MODULE_NOT_FOUND';
    throw coded(failure.code ?? code, `Cannot resolve '${request}' from ${folder}: ${failure.message}`);
  };
}

module.exports = { createResolver };
