'use strict';
// Loads the package as Jest does: in a context of its own, with a registry of its own.
const { readFileSync } = require('node:fs');
const { createRequire, isBuiltin } = require('node:module');
const { dirname } = require('node:path');
const vm = require('node:vm');

/**
 * Runs `main(library)` in a new context. That has Node's globals but no timers, and with `lendsBytes` the
 * main context's Uint8Array and ArrayBuffer.
 */
function runInContext(main, { lendsBytes = true } = {}) {
  const own = vm.runInNewContext('Object.getOwnPropertyNames(globalThis)');
  const names = Object.getOwnPropertyNames(globalThis).filter((name) => /^[A-Z]/.test(name) && !own.includes(name));
  const globals = { process, console, structuredClone, queueMicrotask, ...(lendsBytes && { Uint8Array, ArrayBuffer }) };
  for (const name of names) Object.defineProperty(globals, name, { get: () => globalThis[name] });
  const parsingContext = vm.createContext(globals);
  const modules = new Map();

  function load(filename) {
    if (isBuiltin(filename) || /\.json$|node_modules/.test(filename)) return require(filename);
    if (!modules.has(filename)) {
      const module = vm.runInContext('({ exports: {} })', parsingContext);
      modules.set(filename, module);
      const { resolve } = createRequire(filename);
      const parameters = ['module', 'exports', 'require', '__filename', '__dirname'];
      const run = vm.compileFunction(readFileSync(filename, 'utf8'), parameters, { filename, parsingContext });
      run(module, module.exports, Object.assign((id) => load(resolve(id)), { resolve }), filename, dirname(filename));
    }
    return modules.get(filename).exports;
  }

  return vm.runInContext(`(${main})`, parsingContext)(load(require.resolve('../..')), require);
}

module.exports = { runInContext };
