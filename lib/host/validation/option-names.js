'use strict';
// The name of every option, by the object that holds it. Any other name is refused, since a
// mistyped limit would be no limit.
const { unknownOption } = require('../../rpc/errors');

/**
 * @typedef {object} OptionSet
 * @property {string} place Where these go, for whoever gives one somewhere else.
 * @property {string[]} names
 */

const CALL_LIMITS = ['timeoutMs', 'maxCpuTimeMs', 'signal', 'onusage'];

/** @satisfies {Record<string, OptionSet>} */
const OPTIONS = {
  resourceLimits: {
    place: "a guest's resourceLimits",
    names: ['maxTaskCpuTimeMs', 'maxCpuTimeMs', 'maxMemoryMb', 'maxOldGenerationSizeMb', 'maxYoungGenerationSizeMb', 'maxQueuedMb'],
  },
  thread: {
    place: 'the options of new GreenThread()',
    names: [
      'type',
      'filename',
      'lineOffset',
      'columnOffset',
      'env',
      'exposeError',
      'stubs',
      'fetch',
      'modules',
      'resolve',
      'load',
      'nodeCompat',
      'resourceLimits',
      'callLimits',
      'uncaught',
      'broadcastScopes',
      'console',
      'codeGeneration',
      'isolation',
      'isolateGroup',
      'inspect',
    ],
  },
  codeGeneration: { place: "a guest's codeGeneration", names: ['strings', 'wasm'] },
  call: { place: 'the options of a call', names: [...CALL_LIMITS, 'transfer'] },
  evaluate: { place: 'the options of evaluate()', names: [...CALL_LIMITS, 'transfer', 'filename', 'lineOffset', 'columnOffset', 'bindings'] },
  fetch: { place: 'the options of fetch()', names: CALL_LIMITS },
  callLimits: { place: "a guest's callLimits", names: ['timeoutMs', 'maxCpuTimeMs'] },
  close: { place: 'the options of close()', names: ['timeoutMs'] },
  getHeapSnapshot: { place: 'the options of getHeapSnapshot()', names: ['exposeInternals', 'exposeNumericValues'] },
  postMessage: { place: 'the options of postMessage()', names: ['transfer'] },
  packages: { place: 'the options of packages()', names: ['root', 'allow', 'conditions', 'alias', 'typescript'] },
  allowOrigins: { place: 'the options of allowOrigins()', names: ['maxRedirects', 'maxBodyBytes'] },
  webSockets: { place: "a tenant's webSockets", names: ['maxSockets', 'maxMessageBytes', 'maxQueuedBytes'] },
  sharedTier: { place: 'the options of a SharedIsolate or SharedProcess', names: ['resourceLimits'] },
  warmPool: { place: 'the options of setWarmPoolSize()', names: ['resourceLimits', 'isolateGroup', 'isolation'] },
  stallPolicy: { place: 'the options of setStallPolicy()', names: ['timeoutMs', 'extraThreads', 'fallbackAction', 'onstall'] },
  unresponsive: { place: 'the options of setUnresponsiveTimeouts()', names: ['gracePeriodMs', 'abortTimeoutMs'] },
  inspector: { place: 'the options of openInspector()', names: ['port'] },
  // These are filled in below.
  templateStart: { place: 'the options of template.start()', names: /** @type {string[]} */ ([]) },
  templateCall: { place: 'the options of template.call()', names: /** @type {string[]} */ ([]) },
  templateEvaluate: { place: 'the options of template.evaluate()', names: /** @type {string[]} */ ([]) },
  tenants: { place: 'the options of new Tenants()', names: /** @type {string[]} */ ([]) },
  tenant: { place: "what a Tenants' load gives", names: /** @type {string[]} */ ([]) },
  templateTenant: { place: "what a Tenants' load gives with a template", names: /** @type {string[]} */ ([]) },
  // The web's fetch() takes these beside the URL.
  request: { place: 'new Request(url, init)', names: ['method', 'headers', 'body'] },
};

/** The options of a guest that its source's top level cannot have seen. */
const OF_EACH_GUEST = ['env', 'stubs', 'console', 'fetch', 'resourceLimits', 'callLimits', 'uncaught', 'broadcastScopes', 'isolation', 'inspect'];
OPTIONS.templateStart.names = OPTIONS.thread.names.filter((name) => OF_EACH_GUEST.includes(name));
OPTIONS.templateCall.names = [...OPTIONS.templateStart.names, ...OPTIONS.call.names];
OPTIONS.templateEvaluate.names = [...OPTIONS.templateStart.names, ...OPTIONS.evaluate.names];

const OF_EACH_TENANT = ['maxInFlight', 'maxBodyBytes', 'webSockets'];
OPTIONS.tenants.names = [...OPTIONS.thread.names, ...OF_EACH_TENANT, 'maxRunning', 'idleMs', 'startTimeoutMs'];
OPTIONS.tenant.names = [...OPTIONS.thread.names, ...OF_EACH_TENANT, 'source', 'file', 'template'];
OPTIONS.templateTenant.names = [...OPTIONS.templateStart.names, ...OF_EACH_TENANT, 'source', 'file', 'template'];

/**
 * Leaves out the words that say only that it is a limit, so that `memoryLimit` is near `maxMemoryMb`.
 * @param {string} name In lower case.
 */
const subjectOf = (name) => name.replace(/^max|limits?|m[sb]$|[_-]/g, '');

/**
 * How much two names differ: from 0, for equal ones, to 2.
 * @param {string} a
 * @param {string} b
 */
function unlikeness(a, b) {
  const { distance } = require('fastest-levenshtein');
  /** Letters that are only missing count less, since people shorten names. @type {(x: string, y: string) => number} */
  const share = (x, y) => (distance(x, y) - Math.abs(x.length - y.length) / 4) / Math.max(x.length, y.length, 1);
  [a, b] = [a.toLowerCase(), b.toLowerCase()];
  return share(a, b) + share(subjectOf(a), subjectOf(b));
}

/**
 * @param {string} key
 * @param {OptionSet} own Wins a tie.
 */
function cureFor(key, own) {
  // Several names hold this word, and this is the one that contains a guest.
  if (key === 'limits' && own.names.includes('resourceLimits')) return cureFor('resourcelimits', own);
  // A tenant's own names, such as `file`, are common words that say little of what was meant.
  const others = Object.values(OPTIONS).filter((set) => set !== OPTIONS.tenant && set !== OPTIONS.templateTenant);
  const candidates = [own, ...others]
    .flatMap((set) => set.names.map((name) => ({ set, name, score: unlikeness(key, name) })))
    // A faint likeness is no reason to send someone to another function.
    .filter(({ set, score }) => set === own || score < 0.95);
  const { set, name } = candidates.reduce((best, next) => (next.score < best.score ? next : best));
  if (set === own) return `Remove it, or use the nearest one, "${name}"`;
  return `${name === key ? 'It' : `The nearest one, "${name}",`} goes in ${set.place}. The options here are ${own.names.join(', ')}`;
}

/**
 * @param {string} name
 * @param {object} options
 * @param {OptionSet} set
 */
function refuseUnknown(name, options, set) {
  // Not Object.keys(), which would make an array for every call.
  for (const key in options) {
    if (!set.names.includes(key) && Object.hasOwn(options, key)) throw unknownOption(`${name}.${key}`, cureFor(key, set));
  }
}

module.exports = { OPTIONS, refuseUnknown };
