'use strict';
// This environment as a host: starts the core on first use, routes the frames
// that it delivers, and decides whether the event loop stays alive.
const { closeSync, openSync } = require('node:fs');
const { devNull } = require('node:os');
const { runInThisContext } = require('node:vm');
const { isMainThread } = require('node:worker_threads');
const binding = require('./binding');
const { adoptBytes } = require('./foreign-bytes');
const { hasNoSnapshot } = require('./node-snapshot');
const { placeThreads } = require('./placement');
const { snapshotMode } = require('./snapshot-mode');
const { cloneError, threadError } = require('../../rpc/errors');
const { applyNotes } = require('../../rpc/notes');
const { claim, describe, revive } = require('../../rpc/outgoing');
const { refuseValue } = require('../../rpc/refusals');
const { applyV8Workarounds } = require('./v8-workarounds');

/** @typedef {(kind: number, flags: number, id: number, target: number, detail: number, invocation: number, value: any, references: object[] | undefined) => void} FrameHandler */

/** By link id, until they exit. A template's guest may have a Standby here. @type {Map<number, import('../calls/connection').Connection>} */
const connections = new Map();
/** For frames on the host's own link, by Kind. @type {Record<number, FrameHandler>} */
let ownHandlers = {};
/** For this host's ports and channels. Set once the core has started. @type {import('./binding').Link | undefined} */
let ownLink;
/** The own link's id is 0. */
let lastLinkId = 0;
let holds = 0;

const newLinkId = () => ++lastLinkId;

/** @param {Record<number, FrameHandler>} handlers */
function setOwnHandlers(handlers) {
  ownHandlers = handlers;
}

/** @param {number} ownCpus The default. */
function poolSize(ownCpus) {
  const text = process.env.NODE_GREEN_THREADS_POOL_SIZE;
  if (!text) return ownCpus;
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 1024) return Number(text);
  warn(`NODE_GREEN_THREADS_POOL_SIZE must be a whole number from 1 to 1024, not '${text}'. Using ${ownCpus}.`);
  return ownCpus;
}

/**
 * @param {string} message
 * @param {{ cause?: unknown, code?: string }} [details]
 */
function warn(message, details) {
  process.emitWarning(Object.assign(new Error(message), { name: 'GreenThreadWarning' }, details));
}

/** @type {(...args: [...Parameters<FrameHandler>, number]) => void} */
function dispatch(kind, flags, id, target, detail, invocation, value, references, linkId) {
  adoptBytes(value);
  if (linkId === 0) ownHandlers[kind]?.(kind, flags, id, target, detail, invocation, value, references);
  else connections.get(linkId)?.dispatch(kind, flags, id, target, detail, invocation, value);
}

/** Those of src/engine/codec.h that a host has. @type {Record<string, Function>} */
const hooks = {
  dispatch,
  claim,
  describe,
  cloneError,
  /** @type {(notes: unknown, linkId: number) => void} */
  applyNotes: (notes, linkId) => applyNotes(notes, connections.get(linkId)),
  refuseValue,
  /** @type {(descriptions: unknown, handles: number[], linkId: number) => object[]} */
  revive: (descriptions, handles, linkId) => revive(descriptions, handles, connections.get(linkId)),
};

/**
 * The binding closes this host once this function has been collected.
 * @param {string} name
 */
const findHook = (name) => hooks[name];

/** From the main context, since a test runner gives this one a copy of `process`, and expects it to be collected. */
function hookProcess() {
  const filename = 'host/native/process-hooks.js';
  const hooked = runInThisContext(`${binding.readSource(filename)}`, { filename: `green-threads:${filename}` });
  const module = runInThisContext('({})');
  hooked(undefined, undefined, module);
  module.exports(binding.setExitCode, binding.reclaimTraps);
}

/** Throws before anything has started, so that the next use can try again. */
function checkForDescriptor() {
  try {
    closeSync(openSync(devNull, 'r'));
  } catch (/** @type {any} */ error) {
    if (error.code === 'EMFILE' || error.code === 'ENFILE') throw error;
  }
}

/** Starts the core, unless it runs, and gives the host's own link. */
function ensureStarted() {
  if (ownLink) return ownLink;
  checkForDescriptor();
  const { ownCpus, processCpus } = placeThreads();
  applyV8Workarounds();
  if (hasNoSnapshot()) binding.assumeNoSnapshot();
  ownLink = binding.start(findHook, poolSize(ownCpus), processCpus, isMainThread);
  if (!ownLink) throw threadError('UNSUPPORTED', 'Isolates cannot be made in this build of Node.js, unless it is started with --no-node-snapshot');
  binding.setSnapshotMode(snapshotMode(warn));
  if (isMainThread && binding.claimProcess()) hookProcess();
  return ownLink;
}

/** @param {1 | -1} change To the number of things that keep the event loop alive. */
function holdLoop(change) {
  holds += change;
  if (holds === (change > 0 ? 1 : 0)) binding.keepAlive(holds > 0);
}

/**
 * @template T
 * @param {Promise<T>} promise
 */
function holdingLoop(promise) {
  holdLoop(1);
  return promise.finally(() => holdLoop(-1));
}

module.exports = { connections, ensureStarted, holdLoop, holdingLoop, newLinkId, setOwnHandlers, warn };
