'use strict';
// Fetches module graphs from the host, a level at a time, and runs them. Every
// answer is kept, failures too, so the host is asked each question once.
const { coded, tooMany } = require('../../rpc/errors');
const { Promise, SafeMap, errorClasses, keys, parseJson, promiseThen, push } = require('../../rpc/intrinsics');
const { HostService, Limit, MailHold, TOP_LEVEL } = require('../../rpc/protocol');
const { compile, compileAndList, evaluateLinked, modules, newModule } = require('./table');
const native = require('../base/native');

const { TypeError } = errorClasses;
const host = () => require('../base/host').host;

/** @typedef {import('./table').Attributes} Attributes */
/** @typedef {import('./table').Module} Module */
/** @typedef {import('./table').Request} Request */

/**
 * @typedef {object} Question
 * @property {unknown[]} args
 * @property {'new' | 'answered' | 'failed'} state
 * @property {any} value The answer, or the error.
 * @property {Lookup[]} waiters
 */

/**
 * The host's answer to a LOAD.
 * @typedef {object} Loaded
 * @property {string} url Where it really is.
 * @property {string} source
 * @property {'module' | 'json' | 'commonjs'} format
 * @property {import('../../host/services/packages/commonjs').Outline | undefined} outline
 */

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

/** @type {Map<string, Question>} */
const questions = new SafeMap();
/** By HostService. @type {Question[][]} */
const unasked = [[], []];
/** The open questions that the current lookup has met. @type {Question[]} */
let unanswered = [];
let isFetchingMain = false;

/** @param {Loaded} loaded */
function addModule({ url, source, format, outline }) {
  const module = newModule(url, source, format);
  if (format === 'json') {
    try {
      module.provided = parseJson(source);
    } catch (error) {
      throw new errorClasses.SyntaxError(`${url}: ${/** @type {Error} */ (error).message}`);
    }
    module.source = 'export default import.meta.provided';
  }
  if (outline) require('./commonjs').addScript(module, outline, fetchModule);
  else compileAndList(module);
  modules.set(url, module);
  return module;
}

/**
 * @param {Question} question
 * @param {[boolean, unknown]} answer
 */
function noteAnswer(question, answer) {
  question.value = answer[0] ? answer[1] : host().receiveThrown(answer[1]);
  question.state = answer[0] ? 'answered' : 'failed';
}

/**
 * The question's answer, or undefined if it has yet to come.
 * @param {number} service
 * @param {string} key
 * @param {unknown[]} args
 * @param {boolean} blocks Wait for it, as require() must.
 */
function ask(service, key, args, blocks) {
  let question = questions.get(key);
  if (!question) {
    if (questions.size >= Limit.MODULES * 8 || modules.size >= Limit.MODULES) throw tooMany('modules');
    question = { args, state: 'new', value: undefined, waiters: [] };
    if (!blocks) {
      push(unasked[service], question);
      questions.set(key, question);
    }
  }
  if (blocks && question.state === 'new') {
    noteAnswer(question, /** @type {any} */ (host().callBlocking(0, [[args]], service))[0]);
    questions.set(key, question);
  }
  if (question.state === 'failed') throw question.value;
  if (question.state === 'answered') return question;
  push(unanswered, question);
  return undefined;
}

/** @param {Attributes} attributes */
function typeIn(attributes) {
  const names = keys(attributes);
  for (let i = 0; i < names.length; i++) {
    if (names[i] === 'type' && attributes.type === 'json') continue;
    const message = `Import attribute "${names[i]}" with value "${attributes[names[i]]}" is not supported`;
    throw coded('ERR_IMPORT_ATTRIBUTE_UNSUPPORTED', message, TypeError);
  }
  return names.length ? 'json' : '';
}

/**
 * @param {string} specifier
 * @param {string} referrer
 * @param {'json' | 'require' | ''} type
 * @returns {Module | undefined}
 */
function fetchModule(specifier, referrer, type, blocks = false) {
  const url = ask(HostService.RESOLVE, `${type}:${referrer.length}:${referrer}${specifier}`, [specifier, referrer, type], blocks)?.value;
  if (url === undefined) return undefined;
  let module = modules.get(url);
  if (!module) {
    const loaded = ask(HostService.LOAD, `load:${url}`, [url, type], blocks);
    if (!loaded) return undefined;
    if (!loaded.value) throw coded('ERR_MODULE_NOT_FOUND', `Cannot find module '${specifier}' (${url}) imported from ${referrer}`);
    module = modules.get(loaded.value.url) ?? addModule(loaded.value);
    modules.set(url, module);
    loaded.value = undefined;
  }
  return module;
}

/**
 * @param {Request} request
 * @param {string} referrer
 * @returns {Module | undefined}
 */
function find({ specifier, attributes }, referrer) {
  const type = typeIn(attributes);
  const module = fetchModule(specifier, referrer, type);
  if (!module) return undefined;
  const { url, format } = module;
  if (format === 'json' && !type) {
    throw coded('ERR_IMPORT_ATTRIBUTE_MISSING', `Module "${url}" needs an import attribute of "type: json"`, TypeError);
  }
  if (format !== 'json' && type) throw coded('ERR_IMPORT_ATTRIBUTE_TYPE_INCOMPATIBLE', `Module "${url}" is not of type "json"`, TypeError);
  if (module.index < 0) {
    const facade = require('./commonjs').facadeOf(module);
    if (facade === undefined) return undefined;
    compile(module, (module.source = facade));
  }
  return module;
}

/**
 * Lists the modules under `root` that are not linked yet. All have been fetched.
 * @param {Module} root
 */
function listGraph(root) {
  const list = [root];
  const seen = new SafeMap();
  seen.set(root, true);
  for (let at = 0; at < list.length; at++) {
    const { requests } = list[at];
    for (let i = 0; i < requests.length; i++) {
      const target = /** @type {Module} */ (requests[i].target);
      if (!target.linked && !seen.has(target)) push(list, (seen.set(target, true), target));
    }
  }
  return list;
}

/**
 * @param {Question} question Has its outcome.
 * @param {Lookup[]} ready
 */
function wakeWaiters(question, ready) {
  const { waiters } = question;
  question.waiters = [];
  for (let i = 0; i < waiters.length; i++) if (--waiters[i].awaited === 0) push(ready, waiters[i]);
}

/**
 * @param {number} service
 * @param {Question[]} batch
 */
function send(service, batch) {
  /** @type {unknown[]} */
  const list = [];
  for (let i = 0; i < batch.length; i++) push(list, batch[i].args);
  /** @type {(answers: any[] | undefined, error?: unknown) => void} */
  const settle = (answers, error) => {
    /** @type {Lookup[]} */
    const ready = [];
    for (let i = 0; i < batch.length; i++) {
      const question = batch[i];
      // A require() may have asked the same meanwhile.
      if (question.state === 'new' && !answers) {
        question.state = 'failed';
        question.value = error;
      } else if (question.state === 'new' && answers && i < answers.length) {
        noteAnswer(question, answers[i]);
      }
      if (question.state === 'new') push(unasked[service], question);
      else wakeWaiters(question, ready);
    }
    advance(ready);
  };
  try {
    host().startCall(0, service, [list], { resolve: settle, reject: (error) => settle(undefined, error) });
  } catch (error) {
    settle(undefined, error);
  }
}

function sendQuestions() {
  for (let service = 0; service < unasked.length; service++) {
    const waiting = unasked[service];
    unasked[service] = [];
    for (let at = 0; at < waiting.length; ) {
      /** @type {Question[]} */
      const batch = [];
      while (at < waiting.length && batch.length < Limit.MODULE_BATCH) push(batch, waiting[at++]);
      send(service, batch);
    }
  }
}

/** @param {Module[]} list */
function setIndices(list) {
  for (let at = 0; at < list.length; at++) {
    const { requests, indices } = list[at];
    for (let i = 0; i < requests.length; i++) indices[requests[i].specifier] = /** @type {Module} */ (requests[i].target).index;
  }
}

/** @param {Module} module */
function link(module) {
  if (module.linked) return;
  const list = listGraph(module);
  setIndices(list);
  if (native.linkModule(module.index) && module.requests.length) {
    // V8 cannot safely terminate a module that is asynchronous only through its
    // imports. Which those are is known only now, so the graph is made again.
    /** @type {string[]} */
    const sources = [];
    for (let i = 0; i < list.length; i++) {
      const { index, requests, source } = list[i];
      push(sources, requests.length && native.linkModule(index) ? `${source}\n;await 0` : source);
    }
    for (let i = 0; i < list.length; i++) compile(list[i], sources[i]);
    setIndices(list);
    native.linkModule(module.index);
  }
  for (let i = 0; i < list.length; i++) {
    list[i].linked = true;
    list[i].source = '';
  }
}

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
    unanswered = [];
    const target = (request.target ??= find(request, lookup.referrer));
    if (!target) {
      lookup.awaited = unanswered.length;
      for (let i = 0; i < unanswered.length; i++) push(unanswered[i].waiters, lookup);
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
  sendQuestions();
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
 * @param {Module} root
 * @param {(namespace: any) => void} onDone
 * @param {(error: unknown) => void} onError
 */
function fetchAndRun(root, onDone, onError) {
  isFetchingMain = true;
  native.holdMail(MailHold.ALL_BUT_ANSWERS);
  const onFetched = () => {
    isFetchingMain = false;
    native.holdMail(MailHold.NOTHING);
    evaluate(root, onDone, onError);
  };
  startJob(root, TOP_LEVEL, onFetched, onError);
}

const settled = new Promise((resolve) => resolve(undefined));

/**
 * @param {string} specifier
 * @param {unknown} referrer
 * @param {Attributes} attributes
 */
function importDynamically(specifier, referrer, attributes) {
  const invocation = native.swapInvocation(0);
  native.swapInvocation(invocation);
  return new Promise((resolve, onError) => {
    /** @type {Request} */
    const request = { specifier, attributes, target: undefined };
    const root = { url: typeof referrer === 'string' ? referrer : '', requests: [request] };
    const onFetched = () => evaluate(/** @type {Module} */ (request.target), resolve, onError);
    // In a microtask, since the importer may still be evaluating, and may be part of the graph.
    promiseThen(settled, () => startJob(root, invocation, onFetched, onError));
  });
}

module.exports = { fetchAndRun, fetchModule, importDynamically };
