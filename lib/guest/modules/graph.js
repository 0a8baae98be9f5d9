'use strict';
// Fetches module graphs from the host, a level at a time, and runs them.
const { Promise, SafeMap, promiseThen, push } = require('../../rpc/intrinsics');
const { COMPUTED_EXPORTS, MailHold, TOP_LEVEL } = require('../../rpc/protocol');
const { runningInvocation } = require('../base/exports');
const native = require('../base/native');
const { findImported } = require('./facades');
const { link } = require('./link');
const { awaitAnswers, sendQuestions, startLookup } = require('./questions');
const { evaluateLinked } = require('./table');

/** @typedef {import('./table').Attributes} Attributes */
/** @typedef {import('./table').Module} Module */
/** @typedef {import('./table').Request} Request */

/**
 * One import, from its specifier to its namespace.
 * @typedef {object} Job
 * @property {Map<unknown, true>} seen The modules whose requests it has taken up.
 * @property {number} open How many of those requests have no module yet. -1 once it has failed.
 * @property {number} invocation
 * @property {() => void} onFetched
 * @property {(error: unknown) => void} onError
 */

/**
 * One request of a job's. An answer wakes only the lookups that wait for it, so no graph is walked twice.
 * @typedef {object} Lookup
 * @property {Job} job
 * @property {Request} request
 * @property {string} referrer
 * @property {number} awaited How many questions it waits for.
 */

let isFetchingMain = false;

/** @type {import('./facades').ExportsOf} */
const exportsOf = (module) => require('./require').exportsOf(module);

/**
 * @param {Module} module
 * @param {(namespace: any) => void} onDone
 * @param {(error: unknown) => void} onError
 */
function evaluate(module, onDone, onError) {
  link(module);
  evaluateLinked(module, onDone, onError);
}

/**
 * @param {Job} job
 * @param {{ url: string, requests: Request[] }} module
 * @param {Lookup[]} ready
 */
function takeUp(job, module, ready) {
  const { requests, url } = module;
  job.seen.set(module, true);
  job.open += requests.length;
  for (let i = 0; i < requests.length; i++) push(ready, { job, request: requests[i], referrer: url, awaited: 0 });
}

/**
 * @param {Lookup} lookup
 * @param {Lookup[]} ready Gets the lookups that this one leads to.
 */
function step(lookup, ready) {
  const { job, request } = lookup;
  try {
    startLookup();
    const target = (request.target ??= findImported(request, lookup.referrer, 'waits', exportsOf));
    if (!target) {
      awaitAnswers(lookup);
      return;
    }
    if (!target.linked && !job.seen.has(target)) takeUp(job, target, ready);
    if (--job.open === 0) job.onFetched();
  } catch (error) {
    job.open = -1;
    job.onError(error);
  }
}

/** @param {Lookup[]} ready */
function advance(ready) {
  const outer = native.swapInvocation(0);
  for (let i = 0; i < ready.length; i++) {
    if (ready[i].job.open < 0) continue;
    native.swapInvocation(ready[i].job.invocation);
    step(ready[i], ready);
  }
  // Other imports may need the same answers, so no cancellation may stop them.
  native.swapInvocation(isFetchingMain ? TOP_LEVEL : 0);
  sendQuestions(advance);
  native.swapInvocation(outer);
}

/**
 * @param {{ url: string, requests: Request[] }} root Has a request or more.
 * @param {number} invocation
 * @param {Job['onFetched']} onFetched
 * @param {Job['onError']} onError
 */
function startJob(root, invocation, onFetched, onError) {
  /** @type {Lookup[]} */
  const ready = [];
  takeUp({ seen: new SafeMap(), open: 0, invocation, onFetched, onError }, root, ready);
  advance(ready);
}

/**
 * @param {{ url: string, requests: Request[] }} root
 * @param {Job['onFetched']} onFetched
 * @param {Job['onError']} onError
 */
function startMainJob(root, onFetched, onError) {
  isFetchingMain = true;
  native.holdMail(MailHold.ALL_BUT_ANSWERS);
  startJob(root, TOP_LEVEL, () => {
    isFetchingMain = false;
    native.holdMail(MailHold.NOTHING);
    onFetched();
  }, onError);
}

/**
 * @param {Module} root
 * @param {(namespace: any) => void} onDone
 * @param {(error: unknown) => void} onError
 */
function fetchAndRun(root, onDone, onError) {
  startMainJob(root, () => evaluate(root, onDone, onError), onError);
}

/**
 * For a main module that the guest has to ask for: CommonJS or TypeScript.
 * @param {string} url
 * @param {(namespace: any) => void} onDone
 * @param {(error: unknown) => void} onError
 */
function fetchMain(url, onDone, onError) {
  /** @type {Request} */
  const request = { specifier: url, attributes: {}, target: undefined };
  const onRun = (/** @type {any} */ namespace) => {
    try {
      onDone(request.target?.format === 'commonjs' ? { [COMPUTED_EXPORTS]: require('./entry').entryExports(namespace.default) } : namespace);
    } catch (error) {
      onError(error);
    }
  };
  startMainJob({ url, requests: [request] }, () => evaluate(/** @type {Module} */ (request.target), onRun, onError), onError);
}

const settled = new Promise((resolve) => resolve(undefined));

/**
 * @param {string} specifier
 * @param {unknown} referrer
 * @param {Attributes} attributes
 */
function importDynamically(specifier, referrer, attributes) {
  const invocation = runningInvocation();
  return new Promise((resolve, onError) => {
    /** @type {Request} */
    const request = { specifier, attributes, target: undefined };
    const root = { url: typeof referrer === 'string' ? referrer : '', requests: [request] };
    const onFetched = () => evaluate(/** @type {Module} */ (request.target), resolve, onError);
    // In a microtask, since the importer may still be evaluating, and may be part of the graph.
    promiseThen(settled, () => startJob(root, invocation, onFetched, onError));
  });
}

module.exports = { fetchAndRun, fetchMain, importDynamically };
