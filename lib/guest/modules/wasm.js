'use strict';
// A WebAssembly module as an ES module: its imports are specifiers, and its instance's exports are its own.
const { SafeMap, getPrototypeOf, push } = require('../../rpc/intrinsics');
const native = require('../base/native');

// A context that is to be saved has no WebAssembly, and its source could catch the error that follows.
native.refuseToSave('The source imports a WebAssembly module, which a snapshot cannot hold');
const { WebAssembly } = require('../guards/wasm');

/** @param {Uint8Array} bytes */
function compileWasm(bytes) {
  const { Global, Instance, Module } = WebAssembly;
  const compiled = new Module(bytes);
  const imports = Module.imports(compiled);
  const exports = Module.exports(compiled);
  const seen = new SafeMap();
  /** @type {string[]} */
  const specifiers = [];
  /** @type {string[]} */
  const names = [];
  for (let i = 0; i < imports.length; i++) {
    if (!seen.has(imports[i].module)) push(specifiers, imports[i].module);
    seen.set(imports[i].module, true);
  }
  for (let i = 0; i < exports.length; i++) push(names, exports[i].name);
  return {
    names,
    specifiers,
    instantiate: (/** @type {object} */ namespaces) => new Instance(compiled, namespaces).exports,
    /** As in Node, a global is exported as its value. @type {(all: any, name: string) => unknown} */
    read: (all, name) => (getPrototypeOf(all[name]) === Global.prototype ? all[name].value : all[name]),
  };
}

module.exports = { compileWasm };
