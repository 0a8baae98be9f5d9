'use strict';
// Makes a fetched module ready for `import`. One of another format gets a facade: a generated ES
// module that exports what `import.meta.provided` gives it.
const { coded } = require('../../rpc/errors');
const { SafeMap, errorClasses, getOwnPropertyDescriptor, keys, push, toJson } = require('../../rpc/intrinsics');
const { fetchModule } = require('./fetch');
const { compileAndList } = require('./table');

const { TypeError } = errorClasses;

/** Keeps a debugger from taking a facade for the file whose URL it has. */
const FACADE_NAME = '\n//# sourceURL=green-threads:facade\n';

/** @typedef {import('./table').Module} Module */
/** @typedef {import('./questions').Manner} Manner */
/** What require() would give for a module. @typedef {(module: Module) => unknown} ExportsOf */
/** `open` has a specifier and its referrer for each edge not yet followed. @typedef {{ list: Module[], seen: Map<Module, true>, open: string[] }} Walk */

/** Where each walk stands, while its facade waits for the host. @type {Record<'requires' | 'reexports', Map<Module, Walk>>} */
const walks = { requires: new SafeMap(), reexports: new SafeMap() };

/**
 * Lists `root` and the CommonJS modules that it leads to, or gives undefined
 * while some are still to be fetched.
 * @param {Module} root
 * @param {'requires' | 'reexports'} edge
 * @param {Manner} manner
 */
function reach(root, edge, manner) {
  /** @type {Walk} */
  const { list, seen, open } = walks[edge].get(root) ?? { list: [], seen: new SafeMap(), open: [] };
  // A walk that is cut off halfway starts afresh.
  walks[edge].delete(root);
  /** @param {Module} module */
  const add = (module) => {
    const specifiers = edge === 'requires' ? /** @type {any} */ (module.outline).requires : lexed(module).reexports;
    seen.set(module, true);
    push(list, module);
    for (let i = 0; i < specifiers.length; i++) {
      push(open, specifiers[i]);
      push(open, module.url);
    }
  };
  if (!seen.has(root)) add(root);
  /** @type {string[]} */
  const stillOpen = [];
  for (let at = 0; at < open.length; at += 2) {
    try {
      const target = fetchModule(open[at], open[at + 1], 'require', manner);
      if (target?.outline && !seen.has(target)) add(target);
      if (target) continue;
      push(stillOpen, open[at]);
      push(stillOpen, open[at + 1]);
    } catch {
      // It fails again if that require() ever runs.
    }
  }
  walks[edge].set(root, { list, seen, open: stillOpen });
  return stillOpen.length ? undefined : list;
}

/**
 * The host leaves a long source for its guest to lex.
 * @param {Module} module
 * @returns {{ exports: string[], reexports: string[] }}
 */
function lexed(module) {
  const { outline } = module;
  try {
    if (outline) return (outline.names ??= require('cjs-module-lexer').parse(require('./commonjs').bareSource(module)));
  } catch {
    // V8 reports the fault, and better.
  }
  return { exports: [], reexports: [] };
}

/**
 * @param {Module} module
 * @param {Manner} manner
 * @returns {string[] | undefined} Undefined until all that it may need has been fetched.
 */
function commonJsNames(module, manner) {
  const hasRequired = manner === 'blocks' || reach(module, 'requires', 'guesses');
  const reexported = reach(module, 'reexports', manner === 'blocks' ? manner : 'guesses');
  if (!hasRequired || !reexported) return undefined;
  walks.requires.delete(module);
  walks.reexports.delete(module);
  /** @type {string[]} */
  const names = [];
  for (let at = 0; at < reexported.length; at++) {
    const { exports } = lexed(reexported[at]);
    for (let i = 0; i < exports.length; i++) push(names, exports[i]);
  }
  return names;
}

/**
 * @param {any} exports
 * @param {string} name
 */
function readExport(exports, name) {
  try {
    return getOwnPropertyDescriptor(exports, name) ? exports[name] : undefined;
  } catch {
    // As in Node: a getter that throws must not fail importers that never use it.
    return undefined;
  }
}

/**
 * @param {string[]} names
 * @param {string[]} taken
 */
function exportStatements(names, taken) {
  const seen = new SafeMap();
  for (let i = 0; i < taken.length; i++) seen.set(taken[i], true);
  let source = '';
  for (let i = 0; i < names.length; i++) {
    // A name with half a character cannot be exported.
    if (seen.has(names[i]) || require('../../rpc/safe/text').matches(/\p{Surrogate}/u, names[i])) continue;
    seen.set(names[i], true);
    const name = toJson(names[i]);
    source += `const v${i} = read(all, ${name}); export { v${i} as ${name} };`;
  }
  return source;
}

/** @param {Module} module */
function wasmFacade(module) {
  const { names, specifiers, instantiate, read } = require('./wasm').compileWasm(module.source);
  module.provided = { instantiate, read };
  let imports = '';
  let list = '';
  for (let i = 0; i < specifiers.length; i++) {
    imports += `import * as i${i} from ${toJson(specifiers[i])};`;
    list += `[${toJson(specifiers[i])}]: i${i},`;
  }
  return `${imports} const { instantiate, read } = import.meta.provided, all = instantiate({ ${list} }); ${exportStatements(names, [])}`;
}

/**
 * @param {Module} module
 * @param {Manner} manner
 * @param {ExportsOf} exportsOf
 */
function facadeOf(module, manner, exportsOf) {
  const { format } = module;
  if (format === 'wasm') return wasmFacade(module);
  // So that bad JSON fails before any of the graph runs.
  const value = format === 'commonjs' ? undefined : exportsOf(module);
  const names = format === 'commonjs' ? commonJsNames(module, manner) : format === 'builtin' ? keys(/** @type {object} */ (value)) : [];
  module.provided = { load: () => exportsOf(module), read: readExport };
  return names && `const { load, read } = import.meta.provided, all = load(); export default all; ${exportStatements(names, ['default'])}`;
}

/**
 * @param {Module} module
 * @param {Manner} manner
 * @param {ExportsOf} exportsOf
 * @returns {boolean} False until the host has answered.
 */
function prepare(module, manner, exportsOf) {
  if (module.format === 'detect') require('./commonjs').detectFormat(module);
  if (module.index >= 0) return true;
  const source = module.format === 'module' ? module.source : facadeOf(module, manner, exportsOf);
  if (source !== undefined) compileAndList(module, module.format === 'module' ? source : source + FACADE_NAME);
  return source !== undefined;
}

/** @param {import('./table').Attributes} attributes */
function typeIn(attributes) {
  const names = keys(attributes);
  for (let i = 0; i < names.length; i++) {
    const value = attributes[names[i]];
    if (names[i] === 'type' && (value === 'json' || value === 'text' || value === 'bytes')) continue;
    throw coded('ERR_IMPORT_ATTRIBUTE_UNSUPPORTED', `Import attribute "${names[i]}" with value "${value}" is not supported`, TypeError);
  }
  return names.length ? /** @type {'json' | 'text' | 'bytes'} */ (attributes.type) : '';
}

/**
 * @param {import('./table').Request} request
 * @param {string} referrer
 * @param {Manner} manner
 * @param {ExportsOf} exportsOf
 * @returns {Module | undefined} Undefined until the host has answered.
 */
function findImported({ specifier, attributes }, referrer, manner, exportsOf) {
  const type = typeIn(attributes);
  const module = fetchModule(specifier, referrer, type, manner);
  if (!module) return undefined;
  const { url, format } = module;
  if (format === 'json' && !type) {
    throw coded('ERR_IMPORT_ATTRIBUTE_MISSING', `Module "${url}" needs an import attribute of "type: json"`, TypeError);
  }
  if (type && format !== type) throw coded('ERR_IMPORT_ATTRIBUTE_TYPE_INCOMPATIBLE', `Module "${url}" is not of type "${type}"`, TypeError);
  return prepare(module, manner, exportsOf) ? module : undefined;
}

module.exports = { findImported, prepare };
