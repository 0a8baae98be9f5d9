'use strict';
// A guest's modules. This is enough to run one that imports nothing; graph.js fetches graphs.
const { SafeMap, promiseThen, push } = require('../../rpc/intrinsics');
const native = require('../base/native');

/** @typedef {Record<string, string>} Attributes */

/** @typedef {{ specifier: string, attributes: Attributes, target: Module | undefined }} Request */

/**
 * src/engine/modules.cc reads `url`, `provided` and `indices`.
 * @typedef {object} Module
 * @property {string} url
 * @property {string} source
 * @property {import('./graph').Loaded['format']} format
 * @property {unknown} provided What the generated source of JSON or CommonJS exports.
 * @property {import('./commonjs').Script | undefined} script
 * @property {number} index -1 until it is compiled.
 * @property {Record<string, number>} indices
 * @property {Request[]} requests
 * @property {boolean} linked
 */

/** By URL. @type {Map<string, Module>} */
const modules = new SafeMap();

/** @type {(url: string, source: string, format: Module['format']) => Module} */
const newModule = (url, source, format) =>
  ({ url, source, format, provided: undefined, script: undefined, index: -1, indices: /** @type {any} */ ({ __proto__: null }), requests: [], linked: false });

/**
 * @param {Module} module
 * @param {string} source
 */
function compile(module, source) {
  const compiled = native.compileModule(source, module.url, module);
  module.index = compiled[0];
  return compiled;
}

/** @param {Module} module Gets its requests. */
function compileAndList(module) {
  const compiled = compile(module, module.source);
  for (let i = 1; i < compiled.length; i += 2) {
    push(module.requests, { specifier: compiled[i], attributes: compiled[i + 1], target: undefined });
  }
}

/**
 * @param {Module} module
 * @param {(namespace: any) => void} onDone
 * @param {(error: unknown) => void} onError
 */
function evaluateLinked(module, onDone, onError) {
  const evaluation = /** @type {[Promise<unknown>, any]} */ (native.evaluateModule(module.index));
  promiseThen(evaluation[0], () => onDone(evaluation[1]), onError);
}

/**
 * @param {string} source
 * @param {string} url
 */
function addMain(source, url) {
  const root = newModule(url, source, 'module');
  compileAndList(root);
  modules.set(url, root);
  return root;
}

/**
 * @param {Module} root A module that imports nothing.
 * @param {(namespace: any) => void} onDone
 * @param {(error: unknown) => void} onError
 */
function runAlone(root, onDone, onError) {
  native.linkModule(root.index);
  root.linked = true;
  root.source = '';
  evaluateLinked(root, onDone, onError);
}

module.exports = { addMain, compile, compileAndList, evaluateLinked, modules, newModule, runAlone };
