'use strict';
// Checks the options of Tenants, and what its `load` gives.
const { readThreadOptions } = require('../host/api/options');
const { fileServers } = require('../host/services/module-urls');
const { OPTIONS } = require('../host/validation/option-names');
const { knownOptions, number, ofType, optionsObject } = require('../host/validation/validate');
const { Template } = require('../templates/template');
const { coded, invalidType, invalidValue } = require('../rpc/errors');

const DEFAULTS = { maxRunning: 1000, idleMs: 60_000, startTimeoutMs: 10_000, maxInFlight: 1024, maxBodyBytes: 128 * 2 ** 20 };
const CALL_LIMITS = { timeoutMs: 30_000, maxCpuTimeMs: 1000 };
const SOCKET_LIMITS = { maxSockets: 1024, maxMessageBytes: 2 ** 20, maxQueuedBytes: 32 * 2 ** 20 };
const CODE = ['source', 'file', 'template'];

/**
 * Later ones win, but never with `undefined`. Inherited options count, as they do for a GreenThread.
 * @param {(Record<string, any> | undefined)[]} layers
 * @param {string[]} names
 * @returns {Record<string, any>}
 */
function merge(layers, names) {
  const values = names.map((name) => [name, layers.findLast((layer) => layer?.[name] !== undefined)?.[name]]);
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}

/**
 * @param {string} owner
 * @param {Record<string, any>} options
 * @param {string} name
 * @param {number} fallback
 * @returns {number} Infinity for no limit.
 */
function readLimit(owner, options, name, fallback) {
  const value = options[name];
  if (value === undefined) return fallback;
  return number(`${owner}.${name}`, value, { integer: value !== Infinity && !name.endsWith('Ms') }) || Infinity;
}

/**
 * @param {string} owner
 * @param {Record<string, any>} options
 * @param {typeof SOCKET_LIMITS} fallback
 */
function readSocketLimits(owner, options, fallback) {
  const given = knownOptions(`${owner}.webSockets`, options.webSockets, 'webSockets');
  /** @param {keyof typeof SOCKET_LIMITS} name */
  const limit = (name) => readLimit(`${owner}.webSockets`, given, name, fallback[name]);
  return { maxSockets: limit('maxSockets'), maxMessageBytes: limit('maxMessageBytes'), maxQueuedBytes: limit('maxQueuedBytes') };
}

/** @param {unknown} value */
function readTenantsOptions(value) {
  const options = knownOptions('options', value, 'tenants');
  const load = ofType('options.load', options.load, 'function');
  if (fileServers.has(load)) throw invalidValue('options.load', 'the function that finds a tenant. Spread packages() into what that gives, not here', load);
  const guest = merge([options], OPTIONS.thread.names.filter((name) => name !== 'load'));
  // A mistake shows now, and not as a 500 for each tenant.
  readThreadOptions({ type: 'module', ...guest });
  /** @param {keyof typeof DEFAULTS} name */
  const limit = (name) => readLimit('options', options, name, DEFAULTS[name]);
  return {
    /** @type {(id: string) => unknown} */
    load,
    guest,
    /** How long a request waits for a start. @type {number} */
    waitMs: guest.callLimits?.timeoutMs ?? CALL_LIMITS.timeoutMs,
    maxRunning: limit('maxRunning'),
    idleMs: limit('idleMs'),
    startTimeoutMs: limit('startTimeoutMs'),
    maxInFlight: limit('maxInFlight'),
    maxBodyBytes: limit('maxBodyBytes'),
    socketLimits: readSocketLimits('options', options, SOCKET_LIMITS),
  };
}

/** @typedef {ReturnType<typeof readTenantsOptions>} Settings */

/**
 * @param {unknown} value What `load` gave.
 * @param {Settings} settings
 */
function readDescription(value, settings) {
  const name = 'load(id)';
  const isObject = typeof value === 'object' && !Array.isArray(value);
  if (!isObject || CODE.filter((key) => optionsObject(name, value)[key] !== undefined).length !== 1) {
    throw coded('ERR_INVALID_RETURN_VALUE', 'The option load must give an object with one of source, file and template, or undefined for no such tenant', TypeError);
  }
  const own = knownOptions(name, value, 'tenant');
  const { source, file, template } = own;
  if (template !== undefined && !(template instanceof Template)) throw invalidType(`${name}.template`, 'a Template', template);
  // The rest shaped its source's top level, which has run.
  if (template) knownOptions(name, own, 'templateTenant');
  const layers = [settings.guest, own];
  /** @param {'resourceLimits' | 'callLimits'} key */
  const limits = (key) => merge([settings.guest[key], knownOptions(`${name}.${key}`, own[key], key)], OPTIONS[key].names);
  return {
    source,
    file,
    /** @type {Template | undefined} */
    template,
    options: merge(layers, OPTIONS[template ? 'templateTenant' : 'thread'].names.filter((key) => OPTIONS.thread.names.includes(key))),
    resourceLimits: limits('resourceLimits'),
    callLimits: limits('callLimits'),
    maxInFlight: readLimit(name, own, 'maxInFlight', settings.maxInFlight),
    maxBodyBytes: readLimit(name, own, 'maxBodyBytes', settings.maxBodyBytes),
    socketLimits: readSocketLimits(name, own, settings.socketLimits),
  };
}

/** @typedef {ReturnType<typeof readDescription>} Description */

module.exports = { CALL_LIMITS, merge, readDescription, readTenantsOptions };
