'use strict';
// Links a graph of ES modules that has been fetched whole.
const { SafeMap, hasOwn, push } = require('../../rpc/intrinsics');
const native = require('../base/native');
const { compile } = require('./table');

/** @typedef {import('./table').Module} Module */

/**
 * Lists `root`, and the modules that it leads to through those that are wanted.
 * @param {Module} root
 * @param {(request: import('./table').Request, importer: Module) => Module | undefined} follow Gives the target, if it is wanted.
 */
function listGraph(root, follow) {
  const list = [root];
  const seen = new SafeMap();
  seen.set(root, true);
  for (let at = 0; at < list.length; at++) {
    const { requests } = list[at];
    for (let i = 0; i < requests.length; i++) {
      const target = follow(requests[i], list[at]);
      if (target && !seen.has(target)) push(list, (seen.set(target, true), target));
    }
  }
  return list;
}

/** @param {Module[]} list */
function setIndices(list) {
  for (let at = 0; at < list.length; at++) {
    const { requests, indices } = list[at];
    for (let i = 0; i < requests.length; i++) {
      const { specifier, attributes, target } = requests[i];
      const ofType = (indices[hasOwn(attributes, 'type') ? attributes.type : ''] ??= /** @type {any} */ ({ __proto__: null }));
      ofType[specifier] = /** @type {Module} */ (target).index;
    }
  }
}

/** @param {Module} module */
function link(module) {
  if (module.linked) return;
  const list = listGraph(module, ({ target }) => (target?.linked ? undefined : target));
  setIndices(list);
  if (native.linkModule(module.index) && module.requests.length) {
    // V8 cannot safely terminate a module that is asynchronous only through its
    // imports. Which those are is known only now, so the graph is made again.
    /** @type {string[]} */
    const sources = [];
    for (let i = 0; i < list.length; i++) {
      const { index, requests, compiledFrom } = list[i];
      push(sources, requests.length && native.linkModule(index) ? `${compiledFrom}\n;await 0` : compiledFrom);
    }
    for (let i = 0; i < list.length; i++) compile(list[i], sources[i]);
    setIndices(list);
    native.linkModule(module.index);
  }
  for (let i = 0; i < list.length; i++) {
    list[i].linked = true;
    list[i].compiledFrom = '';
  }
}

module.exports = { link, listGraph };
