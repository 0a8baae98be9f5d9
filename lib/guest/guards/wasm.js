'use strict';
// V8 would compile and instantiate on its own threads, where no limit applies,
// so the asynchronous functions are made of the synchronous ones.
const { Promise, WebAssembly, apply, define, getOwnPropertyDescriptor, hasOwn, indexOfText, keys, lookupGetter, promiseThen, sliceText } = require('../../rpc/intrinsics');
const native = require('../base/native');
const { argument, guardConstructor, guardMethod } = require('./wrap');

const PAGE_BYTES = 65536;
const MOST_PAGES = 65536;

/**
 * A memory's first size, or 0 if it is invalid or only the guest's code could tell.
 * @param {any} descriptor
 */
function statedPages(descriptor) {
  if (typeof descriptor !== 'object' || descriptor === null || native.typeOf(descriptor) === 'proxy') return 0;
  const property = getOwnPropertyDescriptor(descriptor, 'initial');
  const pages = property && hasOwn(property, 'value') ? property.value : 0;
  return typeof pages === 'number' && pages > 0 && pages <= MOST_PAGES ? pages : 0;
}

function guardMemory() {
  const { hold } = require('./off-heap');
  const { prototype } = WebAssembly.Memory;
  const exportsOf = lookupGetter(WebAssembly.Instance.prototype, 'exports');
  guardConstructor(WebAssembly, 'Memory', (make, args) => {
    // Once it is made, an interrupt may find the guest over its limit before hold() can throw.
    native.makeRoom(statedPages(argument(args, 0)) * PAGE_BYTES);
    return hold(make());
  });
  guardConstructor(WebAssembly, 'Module', (make) => hold(make()));
  guardConstructor(WebAssembly, 'Instance', (make, args) => {
    const module = argument(args, 0);
    const cost = native.instanceCost(module, countImportedMemories(module));
    native.makeRoom(cost);
    const instance = make();
    native.hold(instance, cost);
    // A memory may outlive the instance that exports it.
    const exported = apply(exportsOf, instance, []);
    const names = keys(exported);
    for (let i = 0; i < names.length; i++) hold(exported[names[i]]);
    return instance;
  });
  guardMethod(prototype, 'grow', (original, memory, args) => {
    if (native.offHeapOwner(memory) !== memory || !memory) return apply(original, memory, args);
    hold(memory);
    // A 64-bit memory takes a BigInt.
    const given = argument(args, 0);
    const pages = typeof given === 'object' ? -(-given) : given;
    const count = +`${typeof pages === 'symbol' ? 0 : pages}`;
    if (count > 0 && count < 2 ** 32) native.makeRoom(count * PAGE_BYTES);
    return apply(original, memory, [pages]);
  });
}

guardMemory();

const { Instance, Module } = WebAssembly;
const importsOf = Module.imports;

/** @param {any} value */
function isModule(value) {
  if (native.typeOf(value) !== 'opaque') return false;
  try {
    return !!importsOf(value);
  } catch {
    return false;
  }
}

/** @param {any} module */
function countImportedMemories(module) {
  const imports = isModule(module) ? importsOf(module) : [];
  let count = 0;
  for (let i = 0; i < imports.length; i++) if (imports[i].kind === 'memory') count++;
  return count;
}

/**
 * Runs a constructor, whose errors then name the function that the guest called.
 * @param {string} caller
 * @param {any} Class
 * @param {unknown} first
 * @param {unknown} [second]
 */
function constructFor(caller, Class, first, second) {
  try {
    return new Class(first, second);
  } catch (error) {
    const prefix = `WebAssembly.${Class === Module ? 'Module' : 'Instance'}()`;
    const message = native.typeOf(/** @type {any} */ (error)) === 'error' && /** @type {Error} */ (error).message;
    if (typeof message === 'string' && indexOfText(message, prefix) === 0) {
      define(/** @type {Error} */ (error), 'message', `WebAssembly.${caller}()${sliceText(message, prefix.length)}`, false);
    }
    throw error;
  }
}

/** @type {(run: () => unknown) => Promise<any>} */
const attempt = (run) => new Promise((resolve) => resolve(run()));

guardMethod(WebAssembly, 'compile', (_original, _self, args) =>
  attempt(() => constructFor('compile', Module, argument(args, 0), argument(args, 1))),
);

guardMethod(WebAssembly, 'instantiate', (_original, _self, args) => {
  const source = argument(args, 0);
  const imports = argument(args, 1);
  if (isModule(source)) return attempt(() => constructFor('instantiate', Instance, source, imports));
  const compiled = attempt(() => constructFor('instantiate', Module, source, argument(args, 2)));
  return promiseThen(compiled, (/** @type {object} */ module) => ({ module, instance: constructFor('instantiate', Instance, module, imports) }));
});

module.exports = { WebAssembly };
