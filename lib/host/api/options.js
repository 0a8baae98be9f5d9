'use strict';
// Checks the options of a GreenThread and of its calls.
const { NO_OPTIONS } = require('../calls/caller');
const { GuestConsole } = require('../services/console');
const { GuestFetch } = require('../services/fetch/guest-fetch');
const { readIsolateGroup } = require('../tiers/isolate-group');
const { readIsolation } = require('../tiers/isolation');
const { ModuleHost } = require('../services/module-host');
const { toUrl } = require('../services/module-urls');
const { readLimits } = require('../validation/resource-limits');
const { invalidType } = require('../../rpc/errors');
const { toTransferList } = require('../../rpc/outgoing');
const { HostService } = require('../../rpc/protocol');
const { SourceMaps } = require('../services/source-maps');
const { isSource, sourceText } = require('../services/source-text');
const { knownOptions, number, ofType, oneOf, optional } = require('../validation/validate');

/** @typedef {ReturnType<typeof readThreadOptions> & import('../tiers/isolation').FromTemplate} Settings */

/** @param {unknown} source */
function readSource(source) {
  if (!isSource(source)) throw invalidType('source', 'a string or bytes', source);
  return sourceText(source, 'The source');
}

/**
 * @param {string} name
 * @param {unknown} value
 */
const readCallLimit = (name, value) => (value === undefined ? undefined : value === Infinity ? 0 : number(name, value));

/**
 * @param {unknown} value
 * @returns {import('../calls/caller').CallLimits}
 */
function readCallLimits(value) {
  const { timeoutMs, maxCpuTimeMs } = knownOptions('options.callLimits', value, 'callLimits');
  return { timeoutMs: readCallLimit('options.callLimits.timeoutMs', timeoutMs), cpuMs: readCallLimit('options.callLimits.maxCpuTimeMs', maxCpuTimeMs) };
}

/** Leaves room for the source's own lines and columns in V8's 31-bit integers. */
const OFFSET = { min: -(2 ** 29), max: 2 ** 29, integer: true };

/** @param {Record<string, unknown>} options */
const readOffsets = ({ lineOffset = 0, columnOffset = 0 }) =>
  ({ lineOffset: number('options.lineOffset', lineOffset, OFFSET), columnOffset: number('options.columnOffset', columnOffset, OFFSET) });

/** @param {unknown} value */
function readThreadOptions(value) {
  const options = knownOptions('options', value, 'thread');
  const { type = 'script', uncaught = 'exit', broadcastScopes = [] } = options;
  const isModule = oneOf('options.type', type, ['script', 'module', 'module-typescript']) !== 'script';
  const given = options.filename instanceof URL ? options.filename.href : optional('options.filename', options.filename, 'string');
  if (!Array.isArray(broadcastScopes)) throw invalidType('options.broadcastScopes', 'an array of strings', broadcastScopes);
  const codeGeneration = knownOptions('options.codeGeneration', options.codeGeneration, 'codeGeneration');
  const sourceMaps = new SourceMaps();
  const limits = readLimits(options.resourceLimits);
  const modules = new ModuleHost(options, sourceMaps);
  const services = modules.services();
  const fetch = optional('options.fetch', options.fetch, 'function');
  const guestFetch = fetch ? (services[HostService.FETCH] = new GuestFetch(fetch)) : undefined;
  return {
    isModule,
    /** @type {string} */
    filename: isModule ? (given === undefined ? 'file:///green-thread.js' : toUrl('options.filename', given)) : (given ?? 'green-thread.js'),
    offsets: readOffsets(options),
    env: options.env,
    exposeError: optional('options.exposeError', options.exposeError, 'function'),
    isDeep: oneOf('options.stubs', options.stubs ?? 'direct', ['direct', 'deep']) === 'deep',
    limits,
    callLimits: readCallLimits(options.callLimits),
    reportsUncaught: oneOf('options.uncaught', uncaught, ['exit', 'report']) === 'report',
    sourceMaps,
    modules,
    services,
    guestFetch,
    /** @type {string[]} */
    scopes: [...new Set(Array.from(broadcastScopes, (name, i) => ofType(`options.broadcastScopes[${i}]`, name, 'string')))],
    console: new GuestConsole(options.console),
    strings: optional('options.codeGeneration.strings', codeGeneration.strings, 'boolean') ?? true,
    wasm: optional('options.codeGeneration.wasm', codeGeneration.wasm, 'boolean') ?? true,
    group: readIsolateGroup(options.isolateGroup),
    inspect: options.inspect === undefined ? 0 : require('../inspector/targets').readInspect(options.inspect),
    tier: readIsolation(options, limits),
  };
}

/**
 * @param {unknown} value
 * @param {'call' | 'evaluate' | 'fetch'} kind
 * @returns {import('../calls/caller').CallOptions}
 */
function readCallOptions(value, kind) {
  if (value === undefined) return NO_OPTIONS;
  const { timeoutMs, maxCpuTimeMs, onusage, signal, transfer } = knownOptions('options', value, kind);
  if (signal !== undefined && !(signal instanceof AbortSignal)) throw invalidType('options.signal', 'an AbortSignal', signal);
  return {
    timeoutMs: readCallLimit('options.timeoutMs', timeoutMs),
    cpuMs: readCallLimit('options.maxCpuTimeMs', maxCpuTimeMs),
    onusage: optional('options.onusage', onusage, 'function'),
    signal,
    transfer: transfer === undefined ? undefined : toTransferList({ transfer }),
  };
}

/** @param {unknown} value A transfer list, or options that hold one. */
function readPostOptions(value) {
  if (typeof value === 'object' && value !== null && !(Symbol.iterator in value)) knownOptions('options', value, 'postMessage');
  return toTransferList(value);
}

module.exports = { readCallOptions, readOffsets, readPostOptions, readSource, readThreadOptions };
