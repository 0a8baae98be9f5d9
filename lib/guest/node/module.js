'use strict';
const { names } = require('./index');
const { invalidValue } = require('./support/errors');
const { notSupported, unsupported } = require('./support/refusals');
const { createRequire } = require('./support/runtime');

const builtinModules = names.trim().split(/ +/).map((name) => (/^(ffi|sea|sqlite|test)\b/.test(name) ? `node:${name}` : name)).sort();

function Module() {
  throw notSupported('module.Module');
}

/** @type {(parent: any) => any} */
const requireFor = (parent) => createRequire(parent?.filename ?? '/');

module.exports = Object.assign(Module, {
  Module,
  builtinModules,
  constants: { compileCacheStatus: { FAILED: 0, ENABLED: 1, ALREADY_ENABLED: 2, DISABLED: 3 } },
  globalPaths: [],
  _cache: requireFor(undefined).cache,
  _extensions: requireFor(undefined).extensions,
  ...unsupported('module', 'SourceMap findPackageJSON register registerHooks runMain setSourceMapsSupport stripTypeScriptTypes syncBuiltinESMExports'),
}, /** @type {Functions} */ ({
  isBuiltin: (name) => typeof name === 'string' && (builtinModules.includes(name) || (/^node:(?!node:)/.test(name) && builtinModules.includes(name.slice(5)))),
  createRequire(filename) {
    const text = typeof filename === 'string' ? filename : filename?.href;
    if (!/^(\/|[a-z][\w+.-]*:)/i.test(text)) throw invalidValue('filename', filename, 'must be a file URL object, file URL string, or absolute path string');
    return createRequire(`${text}`);
  },
  // The host keeps compiled code and applies source maps itself.
  enableCompileCache: () => ({ status: 3 }),
  flushCompileCache() {},
  getCompileCacheDir: () => undefined,
  findSourceMap: () => undefined,
  getSourceMapsSupport: () => ({ enabled: false, nodeModules: false, generatedCode: false }),
  // Node does not document these, but the packages that resolve from another folder use them.
  _load: (request, parent) => requireFor(parent)(request),
  _resolveFilename: (request, parent, _isMain, options) => requireFor(parent).resolve(request, options),
  _nodeModulePaths: (folder) => folder.replace(/\/$/, '').split('/')
    .flatMap((/** @type {string} */ name, /** @type {number} */ i, /** @type {string[]} */ all) =>
      (name === 'node_modules' ? [] : `${all.slice(0, i + 1).join('/')}/node_modules`))
    .reverse(),
  wrap: (source) => `(function (exports, require, module, __filename, __dirname) { ${source}\n});`,
}));
