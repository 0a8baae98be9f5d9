'use strict';
// Checks the options of a GreenThread and of its calls.
const { NO_OPTIONS } = require('./caller');
const { GuestConsole } = require('./console');
const { readIsolateGroup } = require('./isolate-group');
const { readIsolation } = require('./isolation');
const { moduleServices, toUrl } = require('./module-host');
const { readLimits } = require('./resource-limits');
const { invalidType } = require('./rpc/errors');
const { toTransferList } = require('./rpc/outgoing');
const { SourceMaps } = require('./source-maps');
const { number, ofType, oneOf, optional, optionsObject } = require('./validate');

/** @param {unknown} value */
function readThreadOptions(value) {
  const options = optionsObject('options', value);
  const { type = 'script', broadcastScopes = [] } = options;
  const isModule = oneOf('options.type', type, ['script', 'module']) === 'module';
  const given = options.filename instanceof URL ? options.filename.href : optional('options.filename', options.filename, 'string');
  if (!Array.isArray(broadcastScopes)) throw invalidType('options.broadcastScopes', 'an array of strings', broadcastScopes);
  const codeGeneration = optionsObject('options.codeGeneration', options.codeGeneration);
  const sourceMaps = new SourceMaps();
  const limits = readLimits(options.resourceLimits);
  return {
    isModule,
    /** @type {string} */
    filename: isModule ? (given === undefined ? 'file:///green-thread.js' : toUrl('options.filename', given)) : (given ?? 'green-thread.js'),
    env: options.env,
    limits,
    sourceMaps,
    services: moduleServices(options, sourceMaps),
    /** @type {string[]} */
    scopes: [...new Set(Array.from(broadcastScopes, (name, i) => ofType(`options.broadcastScopes[${i}]`, name, 'string')))],
    console: new GuestConsole(options.console),
    strings: optional('options.codeGeneration.strings', codeGeneration.strings, 'boolean') ?? true,
    wasm: optional('options.codeGeneration.wasm', codeGeneration.wasm, 'boolean') ?? true,
    group: readIsolateGroup(options.isolateGroup),
    tier: readIsolation(options, limits),
  };
}

/**
 * @param {unknown} value
 * @returns {import('./caller').CallOptions}
 */
function readCallOptions(value) {
  if (value === undefined) return NO_OPTIONS;
  const { timeoutMs = 0, maxCpuTimeMs = 0, signal, transfer } = optionsObject('options', value);
  if (signal !== undefined && !(signal instanceof AbortSignal)) throw invalidType('options.signal', 'an AbortSignal', signal);
  return {
    timeoutMs: timeoutMs === Infinity ? 0 : number('options.timeoutMs', timeoutMs),
    cpuMs: maxCpuTimeMs === Infinity ? 0 : number('options.maxCpuTimeMs', maxCpuTimeMs),
    signal,
    transfer: transfer === undefined ? undefined : toTransferList({ transfer }),
  };
}

module.exports = { readCallOptions, readThreadOptions };
