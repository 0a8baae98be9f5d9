'use strict';
// A guest's modules. This is enough to run one that imports nothing; graph.js fetches graphs.
const { SafeMap, promiseThen, push } = require('../../rpc/intrinsics');
const { main } = require('../base/exports');
const native = require('../base/native');

/** @typedef {Record<string, string>} Attributes */

/** @typedef {{ specifier: string, attributes: Attributes, target: Module | undefined }} Request */

/**
 * src/engine/modules.cc reads `indices`.
 * @typedef {object} Module
 * @property {string} url
 * @property {any} source Text or bytes. An ES module's goes once it is compiled.
 * @property {'module' | 'commonjs' | 'detect' | 'json' | 'text' | 'bytes' | 'wasm' | 'builtin'} format
 * @property {import('../../host/services/packages/commonjs').Outline | undefined} outline If it may be CommonJS.
 * @property {Function | undefined} wrapper CommonJS, compiled.
 * @property {boolean} needsProcess As an ES module, it is lent a `process`.
 * @property {object | undefined} provided What its facade needs.
 * @property {{ value: unknown } | undefined} required What require() gave for an ES module.
 * @property {number} index -1 until it, or its facade, is compiled.
 * @property {string} compiledFrom Until it is linked.
 * @property {Record<string, Record<string, number>>} indices By the import's type, and then its specifier.
 * @property {Request[]} requests
 * @property {boolean} linked
 */

/** By URL. @type {Map<string, Module>} */
const modules = new SafeMap();

/** fetch.js serves this itself. */
const PROCESS_URL = 'green-threads:process';

/** @type {(url: string, source: unknown, format: Module['format']) => Module} */
const newModule = (url, source, format) => ({
  url, source, format, outline: undefined, wrapper: undefined, needsProcess: false, provided: undefined, required: undefined,
  index: -1, compiledFrom: '', indices: /** @type {any} */ ({ __proto__: null }), requests: [], linked: false,
});

/**
 * @param {Module} module
 * @param {string} source
 */
function compile(module, source) {
  module.index = native.compileModule(source, module.url, module)[0];
}

/**
 * @param {Module} module Gets its requests.
 * @param {string} source
 * @returns {void}
 */
function compileAndList(module, source) {
  if (module.needsProcess && !module.provided) {
    module.needsProcess = false;
    try {
      return compileAndList(module, `${source}\n;import process from '${PROCESS_URL}';`);
    } catch {
      // It declares a `process` of its own, or has a fault that shows again below.
    }
  }
  const isMain = module.url === main.url;
  const compiled = native.compileModule(source, module.url, module, isMain ? main.lineOffset : 0, isMain ? main.columnOffset : 0);
  /** @type {Request[]} */
  const requests = [];
  for (let i = 1; i < compiled.length; i += 2) push(requests, { specifier: compiled[i], attributes: compiled[i + 1], target: undefined });
  module.requests = requests;
  module.compiledFrom = source;
  module.index = compiled[0];
  if (!module.provided) module.source = '';
  return undefined;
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
  compileAndList(root, source);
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
  root.compiledFrom = '';
  evaluateLinked(root, onDone, onError);
}

module.exports = { PROCESS_URL, addMain, compile, compileAndList, evaluateLinked, modules, newModule, runAlone };
