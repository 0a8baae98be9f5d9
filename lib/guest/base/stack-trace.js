'use strict';
// Keeps the runtime's frames out of a guest's stack traces.
const { SafeWeakMap, captureStackTrace, indexOfText, sliceText, uncurry } = require('../../rpc/intrinsics');

const RUNTIME_FILE = 'green-threads:';
const FRAME = '\n    at ';
// eslint-disable-next-line runtime/no-replaceable -- No guest code has run yet.
const errorToString = uncurry(Error.prototype.toString);

/**
 * Drops the runtime's own frames, and those of the built-ins that it called.
 * @param {string} stack
 */
function withoutRuntimeFrames(stack) {
  let kept = '';
  let builtIns = '';
  let from = 0;
  for (let at; (at = indexOfText(stack, FRAME, from)) !== -1; ) {
    const next = indexOfText(stack, '\n', at + 1);
    const end = next === -1 ? stack.length : next;
    const line = sliceText(stack, at, end);
    if (at > from) {
      kept += builtIns + sliceText(stack, from, at);
      builtIns = '';
    }
    if (sliceText(line, -13) === '(<anonymous>)') {
      builtIns += line;
    } else {
      if (indexOfText(line, RUNTIME_FILE) === -1) kept += builtIns + line;
      builtIns = '';
    }
    from = end;
  }
  return kept + builtIns + sliceText(stack, from);
}

/**
 * V8's own format, less the runtime's frames.
 * @param {object} error
 * @param {unknown[]} sites
 */
function prepareStackTrace(error, sites) {
  let stack = '<error>';
  try {
    stack = errorToString(error);
  } catch {
    // Its name or message has no text.
  }
  for (let i = 0; i < sites.length; i++) stack += `${FRAME}${sites[i]}`;
  return withoutRuntimeFrames(stack);
}

/** Where each error of a sync() function was thrown. @type {WeakMap<object, { stack?: unknown }> | undefined} */
let callSites;

/** @param {object} error The guest sees no frames in it, but its host will if the error goes back there. */
function noteCallSite(error) {
  const site = { __proto__: null, stack: undefined };
  captureStackTrace(site);
  (callSites ??= new SafeWeakMap()).set(error, site);
}

/** @type {import('../../rpc/realm').Realm['trimStack']} */
function stackForHost(stack, error) {
  const site = callSites?.get(error)?.stack;
  const framesAt = typeof site === 'string' ? indexOfText(site, FRAME) : -1;
  return withoutRuntimeFrames(framesAt < 0 ? stack : stack + sliceText(site, framesAt));
}

module.exports = { noteCallSite, prepareStackTrace, stackForHost };
