'use strict';
// node-inspect-extracted is Node's own code, less what only V8 can tell it. It is large, so it loads on first use.
const { loadPackage } = require('../support/packages');
const { unsupported } = require('../support/refusals');
const { classOf, promiseState, withoutTraps } = require('../support/runtime');

const custom = Symbol.for('nodejs.util.inspect.custom');
/** @type {unknown} */
const standIn = unsupported('globalThis', 'FinalizationRegistry').FinalizationRegistry;

/** @type {any} */
let extracted;

/** Without this, the package would call every promise pending. @type {AnyFunction} */
function inspectPromise(depth, options, inspectInner) {
  if (classOf(this) !== 'Promise' || depth < 0) return this;
  const { state, value } = promiseState(this);
  if (state === 'pending') return this;
  const shown = inspectInner(value, { ...options, depth: Math.min(depth ?? Infinity, 16) - 1 });
  return `Promise { ${state === 'rejected' ? '<rejected> ' : ''}${shown} }`;
}

function load() {
  if (extracted) return extracted;
  Reflect.defineProperty(Promise.prototype, custom, { value: inspectPromise, writable: true, configurable: true });
  // The package extends this class as it loads, and never uses it. A guest in a shared isolate has none.
  if (!globalThis.FinalizationRegistry) Reflect.set(globalThis, 'FinalizationRegistry', standIn);
  extracted = withoutTraps(() => loadPackage('inspect.js'));
  if (Reflect.get(globalThis, 'FinalizationRegistry') === standIn) Reflect.deleteProperty(globalThis, 'FinalizationRegistry');
  return extracted;
}

/** @type {any} */
const inspect = (/** @type {unknown[]} */ ...args) => load().inspect(...args);
inspect.custom = custom;
for (const name of ['colors', 'styles', 'defaultOptions']) {
  Object.defineProperty(inspect, name, { enumerable: true, get: () => load().inspect[name], set(value) { load().inspect[name] = value; } });
}

/** @type {Functions} */
const formatters = {
  format: (...args) => load().format(...args),
  formatWithOptions: (...args) => load().formatWithOptions(...args),
  stripVTControlCharacters: (text) => load().stripVTControlCharacters(text),
};

module.exports = { inspect, formatters };
