'use strict';
// A guest's part in making a template's snapshot, and in starting from one (src/core/guest/prelude.h).
//
// The context that is saved lacks some built-ins, and V8 cannot save the objects of some others. The source must
// never see a difference. So each of those is a trap here, and touching one has the template replay.
const {
  ObjectPrototype, SafeMap, apply, define, defineProperty, getOwnPropertyDescriptor, getPrototypeOf, global, hasOwn, keys, lookupGetter, push, registryMethods, setPrototypeOf,
} = require('../rpc/intrinsics');
const { main } = require('./base/exports');
const { isLoaded } = require('./base/loader');
const native = require('./base/native');

/* eslint-disable runtime/no-replaceable -- This file is loaded before any guest code runs. */
const { deleteProperty, isExtensible } = Reflect;
const FunctionPrototype = Function.prototype;
const readStack = getOwnPropertyDescriptor(new Error(), 'stack')?.get;
/* eslint-enable runtime/no-replaceable */

const Step = /* GT_PRELUDE_STEPS */ { WATCH: 0, TIDY: 1, SEAL: 2, RESUME: 3 };

/** @typedef {{ owner: object, key: PropertyKey, label: string, descriptor?: PropertyDescriptor, get?: () => unknown }} Property */

/** Each has the descriptor that its trap replaced, if any. One with `get` has that getter for a trap. @type {Property[]} */
let traps = [];
/** V8 will add these again, but the source may use them. Each gets the descriptor that the source left. @type {Property[]} */
let carried = [];
/** V8 looks for these as it restores the context, and trusts what it finds. @type {Property[]} */
let pillars = [];
/** The runtime's objects that own something outside the heap, by their tokens. @type {Map<unknown, object>} */
const registered = new SafeMap();
/** The enumerable globals that the source left. @type {Map<string, unknown>} */
const ownGlobals = new SafeMap();
const { register, unregister } = registryMethods;
let isWatching = false;
/** @type {(() => void) | undefined} */
let resumeClock;

/** @type {(owner: object, key: PropertyKey) => PropertyDescriptor | undefined} */
function descriptorOf(owner, key) {
  const descriptor = getOwnPropertyDescriptor(owner, key);
  if (descriptor) setPrototypeOf(descriptor, null);
  return descriptor;
}

/** @param {Property} trap */
const setTrap = ({ owner, key, label }) => native.setTrap(owner, key, `The source uses ${label}, which a snapshot cannot hold`);

/** @param {unknown} value */
const isError = (value) => native.classOf(value) === 'NativeError';

/**
 * Node's inspect() copies the methods of all the built-ins as it loads. Of those that have traps, it calls only one.
 * @template T
 * @param {() => T} load
 */
function withoutTraps(load) {
  /** @type {Property[]} */
  const lifted = [];
  for (let i = 0; i < traps.length; i++) {
    const { owner, key, label, get } = traps[i];
    if (owner === global || get || !native.isTrap(owner, key) || !isExtensible(owner) || !deleteProperty(owner, key)) continue;
    push(lifted, traps[i]);
    if (label === 'Error.isError') define(owner, key, isError, false);
  }
  try {
    return load();
  } finally {
    for (let i = 0; i < lifted.length; i++) {
      deleteProperty(lifted[i].owner, lifted[i].key);
      setTrap(lifted[i]);
    }
  }
}

/* eslint-disable runtime/no-replaceable -- No guest code has run yet. */

// Libraries keep this function to call later, so reading it is no harm. A bound function prints as native code.
function watchRandom() {
  const { random } = Math;
  const watched = (() => {
    if (isWatching) native.refuseToSave('The source calls Math.random(), and every guest would get the same number');
    return random();
  }).bind(undefined);
  defineProperty(watched, 'name', { value: 'random' });
  Math.random = watched;
}

// V8 aborts if a registry has work to do as it is saved, so nothing in one may be collected.
function watchRegistries() {
  registryMethods.register = (/** @type {object} */ target, /** @type {unknown} */ _, token = target) => registered.set(token, target);
  registryMethods.unregister = (/** @type {unknown} */ token) => registered.delete(token);
}

// Node 22 lacks this getter here, and `flags` reads it, as a split() by a pattern does.
const readSource = lookupGetter(RegExp.prototype, 'source');
/** @this {unknown} */
function unicodeSets() {
  // It throws for the same receivers.
  apply(readSource, this, []);
  return native.hasUnicodeSets(this);
}

/** @param {object} lazyGlobals */
function watch(lazyGlobals) {
  const { findMissing, findOwners } = require('./built-ins');
  const list = native.finishedBuiltIns();
  if (!list) return native.refuseToSave('Snapshots do not work in this process');
  // The constructor is the guarded one.
  define(global, 'SharedArrayBuffer', native.newSharedBuffer().constructor, false);
  Error.stackTraceLimit = 20;
  carried = [{ owner: global, key: 'SharedArrayBuffer', label: 'SharedArrayBuffer' }, { owner: Error, key: 'stackTraceLimit', label: 'Error' }];

  traps = findMissing(lazyGlobals, list);
  for (const [name, owner] of findOwners(lazyGlobals)) {
    if (name === 'globalThis' || name === 'SharedArrayBuffer' || !hasOwn(global, name)) continue;
    pillars.push({ owner: global, key: name, label: name, descriptor: descriptorOf(global, name) });
    if (hasOwn(owner, 'prototype')) pillars.push({ owner, key: 'prototype', label: name, descriptor: descriptorOf(owner, 'prototype') });
  }
  const unsavable = [
    { owner: global, key: 'Intl', label: 'Intl' },
    { owner: FinalizationRegistry.prototype, key: 'register', label: 'FinalizationRegistry.prototype.register' },
    { owner: global.Atomics ?? {}, key: 'waitAsync', label: 'Atomics.waitAsync' },
  ];
  for (const each of unsavable) {
    if (hasOwn(each.owner, each.key)) traps.push({ ...each, descriptor: descriptorOf(each.owner, each.key) });
  }
  for (const trap of traps) {
    setPrototypeOf(trap, null);
    deleteProperty(trap.owner, trap.key);
    if (trap.label === 'RegExp.prototype.unicodeSets') defineProperty(trap.owner, trap.key, { get: (trap.get = unicodeSets), configurable: true });
    else setTrap(trap);
  }
  for (const each of carried) setPrototypeOf(each, null);
  // Few guests of a template can do without these.
  require('./services');
  require('./guards/wrap');
  require('./web/navigator');
  void [native.compileCommonJs, native.send];
  watchRandom();
  watchRegistries();
  isWatching = true;
  main.withoutTraps = withoutTraps;
  return undefined;
}

/* eslint-enable runtime/no-replaceable */

/**
 * Deleting a property makes an object a hash table, in which V8 inlines no method. It turns a prototype back into
 * a fast object when it lists its keys.
 * @param {object} object
 */
function makeFast(object) {
  // Anything else behind it may be a proxy of the source's.
  const parent = getPrototypeOf(object);
  if (object === global || (parent !== ObjectPrototype && (parent !== FunctionPrototype || getPrototypeOf(parent) !== ObjectPrototype))) return;
  for (const key in { __proto__: object }) void key;
}

/**
 * Leaves the built-ins as V8 expects to find them. Runs none of the source's code.
 * @returns {string | undefined} The name of one that the source has changed too much for that.
 */
function removeTraps() {
  for (let i = 0; i < traps.length; i++) {
    const { owner, key, label, descriptor, get } = traps[i];
    const isIntact = get ? descriptorOf(owner, key)?.get === get : native.isTrap(owner, key);
    if (!isIntact || !isExtensible(owner) || !deleteProperty(owner, key)) return label;
    if (descriptor) defineProperty(owner, key, descriptor);
    makeFast(owner);
  }
  for (let i = 0; i < carried.length; i++) {
    const { owner, key, label } = carried[i];
    carried[i].descriptor = descriptorOf(owner, key);
    if (!isExtensible(owner) || !deleteProperty(owner, key)) return label;
    makeFast(owner);
  }
  for (let i = 0; i < pillars.length; i++) {
    const { owner, key, label, descriptor } = pillars[i];
    if (descriptorOf(owner, key)?.value !== descriptor?.value) return label;
  }
  return undefined;
}

/** @param {(name: string, value: unknown) => void} visit */
function eachGlobal(visit) {
  const names = keys(global);
  for (let i = 0; i < names.length; i++) visit(names[i], descriptorOf(global, names[i])?.value);
}

function pauseClock() {
  if (isLoaded('guest/web/clock.js')) resumeClock ??= require('./web/clock').pauseClock();
}

// An error lets go of its frames as its stack is first read.
function tidy() {
  // Searching the heap takes a while, which is no part of the source's time.
  pauseClock();
  native.visitStackHolders((holder) => {
    try {
      if (readStack && descriptorOf(holder, 'stack')?.get === readStack) apply(readStack, holder, []);
    } catch {
      native.refuseToSave('The source leaves an error whose stack cannot be read');
    }
  });
}

function seal() {
  isWatching = false;
  main.withoutTraps = undefined;
  const changed = removeTraps();
  if (changed) return native.refuseToSave(`The source changes ${changed}, which V8 sets up after a snapshot is read`);
  if (registered.size) return native.refuseToSave('The source leaves an object that holds something outside the heap');
  registryMethods.register = register;
  registryMethods.unregister = unregister;
  traps = pillars = [];
  eachGlobal((name, value) => ownGlobals.set(name, value));
  pauseClock();
  return native.checkHeap();
}

/** Runs none of the source's code, which must not meet what V8 has just added. */
function resume() {
  // A flag of the host's may have had V8 declare functions such as gc().
  eachGlobal((name, value) => {
    if (typeof value === 'function' && value !== ownGlobals.get(name)) defineProperty(global, name, /** @type {any} */ ({ __proto__: null, value: ownGlobals.get(name) }));
  });
  ownGlobals.clear();
  for (let i = 0; i < carried.length; i++) {
    const { owner, key, descriptor } = carried[i];
    // V8 takes a global that has been overwritten for a variable, and inlines nothing of it.
    if (owner === global || !descriptor) deleteProperty(owner, key);
    if (descriptor) defineProperty(owner, key, descriptor);
  }
  resumeClock?.();
}

/**
 * @param {number} step
 * @param {object} lazyGlobals
 * @param {() => void} guardLateBuiltIns
 */
function takeStep(step, lazyGlobals, guardLateBuiltIns) {
  if (step === Step.WATCH) return watch(lazyGlobals);
  if (step === Step.TIDY) return tidy();
  if (step === Step.SEAL) return seal();
  resume();
  return guardLateBuiltIns();
}

module.exports = { takeStep };
