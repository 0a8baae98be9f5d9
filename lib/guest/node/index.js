'use strict';
// Node's modules and globals, for a guest with `nodeCompat`. Names have no `node:`.
const { define, global } = require('../../rpc/intrinsics');

/** @type {Record<string, () => unknown>} */
const builtins = /** @type {any} */ ({
  __proto__: null,
  module: () => ({ createRequire: require('../modules/require').createRequire }),
  process: () => /** @type {any} */ (global).process,
});

/** @param {string} name */
const isBuiltin = (name) => name in builtins;

/** @param {string} name */
const loadBuiltin = (name) => builtins[name]();

function installGlobals() {
  define(global, 'global', global, false);
  define(global, 'process', { env: { NODE_ENV: 'production' }, argv: [], version: '', versions: {}, cwd: () => '/' }, false);
}

module.exports = { installGlobals, isBuiltin, loadBuiltin };
