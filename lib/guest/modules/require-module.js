'use strict';
// require() of an ES module.
const { coded } = require('../../rpc/errors');
const { promiseThen } = require('../../rpc/intrinsics');
const native = require('../base/native');
const { findImported, prepare } = require('./facades');
const { link, listGraph } = require('./link');
const { compileAndList, newModule } = require('./table');

/** @typedef {import('./table').Module} Module */

/** As in Node: code that was compiled from an ES module takes `default` for the default export only if it sees this mark. */
const MARKED = 'export * from "original"; export { default } from "original"; export const __esModule = true;';

/** @param {Module} module Linked, with no top-level await under it. */
function evaluateNow(module) {
  const evaluation = /** @type {[Promise<unknown>, any]} */ (native.evaluateModule(module.index));
  promiseThen(evaluation[0], undefined, () => {});
  native.rethrowModuleError(module.index);
  return evaluation[1];
}

/** @param {Module} module Has run. */
function marked(module) {
  const facade = newModule(module.url, MARKED, 'module');
  compileAndList(facade, MARKED);
  for (let i = 0; i < facade.requests.length; i++) facade.requests[i].target = module;
  link(facade);
  return evaluateNow(facade);
}

/**
 * @param {Module} root
 * @param {import('./facades').ExportsOf} exportsOf
 * @param {(module: Module) => boolean} isRunning For CommonJS.
 */
function requireModule(root, exportsOf, isRunning) {
  if (root.required) return root.required.value;
  prepare(root, 'blocks', exportsOf);
  const list = listGraph(root, (request, importer) => {
    const target = (request.target ??= /** @type {Module} */ (findImported(request, importer.url, 'blocks', exportsOf)));
    return native.moduleProgress(target.index) === 'done' ? undefined : target;
  });
  for (let i = 0; i < list.length; i++) {
    // V8 fails a check if it is made to evaluate a graph that reaches into one that it is evaluating.
    if (native.moduleProgress(list[i].index) === 'running' || (list[i].format === 'commonjs' && isRunning(list[i]))) {
      throw coded('ERR_REQUIRE_CYCLE_MODULE', `Cannot require() the ES module ${root.url} in a cycle with ${list[i].url}`);
    }
  }
  link(root);
  if (native.linkModule(root.index)) {
    throw coded('ERR_REQUIRE_ASYNC_MODULE', `Cannot require() ${root.url}, since it or one of its imports has top-level await. Use import()`);
  }
  const namespace = evaluateNow(root);
  const isPlain = !('default' in namespace) || '__esModule' in namespace;
  root.required = { value: 'module.exports' in namespace ? namespace['module.exports'] : isPlain ? namespace : marked(root) };
  return root.required.value;
}

module.exports = { requireModule };
