'use strict';
// CommonJS modules. Each runs when it is first required. For `import` it gets a
// facade: a generated ES module that requires it, and exports what the host's
// lexer found.
const { coded } = require('../../rpc/errors');
const {
  SafeMap, apply, decodeURIComponent, errorClasses, getOwnPropertyDescriptor, global, indexOfText, lastIndexOfText, promiseThen, push, resolved,
  sliceText, toJson,
} = require('../../rpc/intrinsics');
const { callGuest } = require('../base/uncaught');
const native = require('../base/native');

/** @typedef {import('./table').Module} Module */
/**
 * Gives the module that a specifier names. Unless it `blocks`, it gives undefined until the host has answered.
 * @typedef {(specifier: string, referrer: string, type: 'require', blocks?: boolean) => Module | undefined} FetchModule
 */

/**
 * @typedef {object} Script
 * @property {string} source
 * @property {import('../../host/services/packages/commonjs').Outline} outline
 * @property {FetchModule} fetchModule Serves its require().
 * @property {{ exports: any } | undefined} instance Set while it runs, and once it has.
 * @property {number | undefined} runningFor The invocation, until it has run to its end.
 * @property {Record<'requires' | 'reexports', Walk | undefined>} walks Where each stands, while its facade waits for the host.
 */

/** `open` has a specifier and its referrer for each edge not yet followed. @typedef {{ list: Module[], seen: Map<Module, true>, open: string[] }} Walk */

// Two scopes, so that a module may declare its own `process`. On one line, to
// keep line numbers; in parentheses, so that V8 compiles it into the code cache.
const HEAD = ') { return (function (exports, require, module, __filename, __dirname) {';
const TAIL = '\n}); })';

/** The parts of `process` that code written for bundlers takes for granted. */
const process = {
  env: { NODE_ENV: 'production' },
  browser: true,
  argv: [],
  version: '',
  versions: {},
  cwd: () => '/',
  nextTick(/** @type {Function} */ callback, /** @type {unknown[]} */ ...args) {
    promiseThen(resolved(undefined), () => callGuest(callback, undefined, args));
  },
};

/**
 * @param {Module} module
 * @param {Script['outline']} outline
 * @param {FetchModule} fetchModule
 */
function addScript(module, outline, fetchModule) {
  const source = sliceText(module.source, 0, 2) === '#!' ? `//${sliceText(module.source, 2)}` : module.source;
  module.script = { source, outline, fetchModule, instance: undefined, runningFor: undefined, walks: { requires: undefined, reexports: undefined } };
  module.source = '';
}

/**
 * Many packages know only Node.js and browsers, and tell them apart by `window`.
 * A module gets a `window` if the guest has every member of it that the module names.
 * @param {Script} script
 */
function getsWindow({ outline: { windowMembers } }) {
  for (let i = 0; i < windowMembers.length; i++) if (!(windowMembers[i] in global)) return false;
  return windowMembers.length > 0;
}

/** @param {string} url */
function filenameOf(url) {
  try {
    return sliceText(url, 0, 8) === 'file:///' ? decodeURIComponent(sliceText(url, 7)) : url;
  } catch {
    return url;
  }
}

/**
 * What follows the name in "Cannot find module 'name': reason", if anything does.
 * @param {string} message
 */
function reasonIn(message) {
  const at = indexOfText(message, "': ");
  return at < 0 ? '' : sliceText(message, at + 1);
}

/**
 * @param {unknown} specifier
 * @param {string} referrer
 * @param {FetchModule} fetchModule
 */
function findRequired(specifier, referrer, fetchModule) {
  if (typeof specifier !== 'string') throw coded('ERR_INVALID_ARG_TYPE', 'require() takes a string', errorClasses.TypeError);
  try {
    return /** @type {Module} */ (fetchModule(specifier, referrer, 'require', true));
  } catch (error) {
    const code = /** @type {any} */ (error)?.code;
    if (code !== 'ERR_MODULE_NOT_FOUND' && code !== 'ERR_UNSUPPORTED_ESM_URL_SCHEME') throw error;
    const why = code === 'ERR_MODULE_NOT_FOUND' ? reasonIn(`${/** @type {any} */ (error).message}`) : ': a green thread has no Node.js modules';
    // Packages test for this code around optional dependencies.
    throw coded('MODULE_NOT_FOUND', `Cannot find module '${specifier}' required by ${referrer}${why}`);
  }
}

/**
 * @param {string} referrer
 * @param {FetchModule} fetchModule
 */
function makeRequire(referrer, fetchModule) {
  /** @param {unknown} specifier */
  function requireModule(specifier) {
    const module = findRequired(specifier, referrer, fetchModule);
    if (module.format !== 'module') return module.script ? run(module.url, module.script) : module.provided;
    throw coded('ERR_REQUIRE_ESM', `${module.url} is an ES module, so ${referrer} must use import() for it`);
  }
  requireModule.resolve = (/** @type {unknown} */ specifier) => filenameOf(findRequired(specifier, referrer, fetchModule).url);
  return requireModule;
}

/**
 * @param {string} url
 * @param {Script} script
 */
function run(url, script) {
  const invocation = native.swapInvocation(0);
  native.swapInvocation(invocation);
  // A module that this invocation left unfinished is in a cycle. One that another left was terminated, and runs again.
  if (script.instance && (script.runningFor ?? invocation) === invocation) return script.instance.exports;
  const wrapped = `(function (process, global${getsWindow(script) ? ', window' : ''}${HEAD}${script.source}${TAIL}`;
  const body = /** @type {Function} */ (native.runScript(wrapped, url))(process, global, global);
  const filename = filenameOf(url);
  const instance = { id: filename, filename, exports: {}, loaded: false, require: makeRequire(url, script.fetchModule) };
  script.runningFor = invocation;
  script.instance = instance;
  try {
    const folder = sliceText(filename, 0, lastIndexOfText(filename, '/')) || '/';
    apply(body, instance.exports, [instance.exports, instance.require, instance, filename, folder]);
  } catch (error) {
    script.instance = undefined;
    throw error;
  }
  instance.loaded = true;
  script.runningFor = undefined;
  script.source = '';
  return instance.exports;
}

/**
 * Lists `root` and the CommonJS modules that it leads to, or gives undefined
 * while some are still to be fetched.
 * @param {Module} root
 * @param {'requires' | 'reexports'} edge
 */
function reach(root, edge) {
  const { walks, fetchModule } = /** @type {Script} */ (root.script);
  /** @type {Walk} */
  const { list, seen, open } = walks[edge] ?? { list: [], seen: new SafeMap(), open: [] };
  // A walk that is cut off halfway starts afresh.
  walks[edge] = undefined;
  /** @param {Module} module */
  const add = (module) => {
    const specifiers = /** @type {Script} */ (module.script).outline[edge];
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
      const target = fetchModule(open[at], open[at + 1], 'require');
      if (target?.script && !seen.has(target)) add(target);
      if (target) continue;
      push(stillOpen, open[at]);
      push(stillOpen, open[at + 1]);
    } catch {
      // It fails again if that require() ever runs.
    }
  }
  walks[edge] = { list, seen, open: stillOpen };
  return stillOpen.length ? undefined : list;
}

/** @param {Module[]} modules */
function exportNames(modules) {
  /** @type {string[]} */
  const names = [];
  const seen = new SafeMap();
  for (let at = 0; at < modules.length; at++) {
    const { exports } = /** @type {Script} */ (modules[at].script).outline;
    for (let i = 0; i < exports.length; i++) if (!seen.has(exports[i])) push(names, (seen.set(exports[i], true), exports[i]));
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
 * @param {Module} module
 * @returns {string | undefined} The facade's source, once all that it may need has been fetched.
 */
function facadeOf(module) {
  const required = reach(module, 'requires');
  const reexported = reach(module, 'reexports');
  if (!required || !reexported) return undefined;
  /** @type {Script} */ (module.script).walks = { requires: undefined, reexports: undefined };
  const names = exportNames(reexported);
  module.provided = { load: () => run(module.url, /** @type {Script} */ (module.script)), read: readExport };
  let source = 'const { load, read } = import.meta.provided, all = load(); export default all;';
  for (let i = 0; i < names.length; i++) {
    const name = toJson(names[i]);
    source += `const v${i} = read(all, ${name}); export { v${i} as ${name} };`;
  }
  return source;
}

module.exports = { addScript, facadeOf };
