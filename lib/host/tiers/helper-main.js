'use strict';
// What a helper process runs. Node's event loop never turns in it.
// lib/host/native/helper-launch.js calls this file with the addon as `exports`, and with Node's own require().
const binding = /** @type {import('../native/binding')} */ (/** @type {unknown} */ (exports));
binding.ignoreServiceSignals();
const { posix } = require('node:path');

/** @type {Map<string, { exports: any }>} */
const modules = new Map([['host/native/binding.js', { exports: binding }]]);

/**
 * Runs one of the files that the host has sent.
 * @param {string} name
 */
function load(name) {
  let module = modules.get(name);
  if (!module) {
    modules.set(name, (module = { exports: {} }));
    const source = binding.readSource(name);
    if (!source) throw new Error(`A helper is not sent ${name}`);
    const find = (/** @type {string} */ id) => (id.startsWith('.') ? load(posix.join(name, '..', `${id}.js`)) : require(id));
    (0, eval)(source)(module.exports, find, module);
  }
  return module.exports;
}

/** @type {import('../native/runtime')} */
const { ensureStarted } = load('host/native/runtime.js');

ensureStarted();
// These read files on first use, which the process is about to give up.
new Date().toString();
new Intl.DateTimeFormat().format();
// A SIGUSR1 that came before it was ignored has opened Node's inspector.
/** @type {any} */ (process)._debugEnd?.();
binding.serveHost();
