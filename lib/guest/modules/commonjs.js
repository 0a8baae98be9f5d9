'use strict';
// Compiles CommonJS, and tells it from an ES module as Node does: by what V8 can parse.
const { errorClasses, getPrototypeOf, global, promiseThen, resolved, sliceText } = require('../../rpc/intrinsics');
const { main } = require('../base/exports');
const native = require('../base/native');
const { compileAndList, modules, newModule } = require('./table');

/** @typedef {import('./table').Module} Module */

// Two scopes, so that a module may declare its own `process`. In parentheses, so that V8
// compiles it into the code cache. The engine does not count the first line.
const headWith = (/** @type {string} */ names) => `(function (${names}) { return (function (exports, require, module, __filename, __dirname) {\n`;
const usualHead = () => headWith(main.builtins ? '' : 'process, global');
const TAIL = '\n}); })';

/** Without `nodeCompat`: the parts of `process` that code written for bundlers takes for granted. */
const bundlerProcess = {
  env: { NODE_ENV: 'production' },
  browser: true,
  argv: [],
  version: '',
  versions: {},
  cwd: () => '/',
  nextTick(/** @type {Function} */ callback, /** @type {unknown[]} */ ...args) {
    promiseThen(resolved(undefined), () => require('../base/uncaught').callGuest(callback, undefined, args));
  },
};

/**
 * @param {string} head
 * @param {string} wrapped Starts with it.
 * @param {string} url
 * @param {boolean} mayBeModule
 */
function compileWrapper(head, wrapped, url, mayBeModule) {
  if (url !== main.url || !(main.lineOffset || main.columnOffset)) return native.compileCommonJs(wrapped, url, mayBeModule);
  // V8 moves the columns of the first line only, so the source must start on that.
  const oneLine = `${sliceText(head, 0, -1)} ${sliceText(wrapped, head.length)}`;
  return native.compileCommonJs(oneLine, url, mayBeModule, main.lineOffset + 1, main.columnOffset - head.length);
}

/** @param {Module} module It may never run, so its text is moved off the guest's heap now. */
function wrapSource(module) {
  let { source } = module;
  // V8 takes a `#!` line only at the very start.
  if (typeof source === 'string' && sliceText(source, 0, 2) === '#!') source = `//${sliceText(source, 2)}`;
  else if (source[0] === 0x23 && source[1] === 0x21) source[0] = source[1] = 0x2f;
  module.source = native.shareSource(usualHead(), source, TAIL, module.url);
}

/** @param {Module} module */
const bareSource = (module) => sliceText(module.source, usualHead().length, -TAIL.length);

/**
 * Many packages know only Node.js and browsers, and tell them apart by `window`.
 * A module gets a `window` if the guest has every member of it that the module names.
 * @param {Module} module
 */
function getsWindow({ outline }) {
  if (main.builtins || !outline) return false;
  const { windowMembers } = outline;
  for (let i = 0; i < windowMembers.length; i++) if (!(windowMembers[i] in global)) return false;
  return windowMembers.length > 0;
}

/**
 * @param {Module} module
 * @returns {Function} Takes `exports`, `require`, `module`, `__filename` and `__dirname`.
 */
function bodyOf(module) {
  if (getsWindow(module)) {
    const head = headWith('process, global, window');
    return /** @type {Function} */ (compileWrapper(head, head + bareSource(module) + TAIL, module.url, false))(bundlerProcess, global, global);
  }
  return (module.wrapper ??= /** @type {Function} */ (compileWrapper(usualHead(), module.source, module.url, false)))(bundlerProcess, global);
}

/** @param {Module} module */
function compileAsModule(module) {
  compileAndList(module, bareSource(module));
  module.outline = undefined;
  module.format = 'module';
}

/** @param {Module} module Its format is 'detect', and becomes 'commonjs' or 'module'. */
function detectFormat(module) {
  try {
    module.wrapper = compileWrapper(usualHead(), module.source, module.url, true);
  } catch (error) {
    if (getPrototypeOf(/** @type {object} */ (error)) !== errorClasses.SyntaxError.prototype) throw error;
    // Top-level await, or a declaration of `require` or the like.
    try {
      return compileAsModule(module);
    } catch {
      throw error;
    }
  }
  if (!module.wrapper) return compileAsModule(module);
  module.format = 'commonjs';
  return undefined;
}

/**
 * @param {string} source
 * @param {string} url
 * @returns {Module | undefined} Undefined if it is CommonJS, which needs an outline from the host.
 */
function addMainIfModule(source, url) {
  const root = newModule(url, source, 'detect');
  wrapSource(root);
  detectFormat(root);
  if (root.format !== 'module') return undefined;
  modules.set(url, root);
  return root;
}

module.exports = { addMainIfModule, bareSource, bodyOf, detectFormat, wrapSource };
