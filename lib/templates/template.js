'use strict';
const binding = require('../host/native/binding');
const { ensureStarted } = require('../host/native/runtime');
const { readSource, readThreadOptions } = require('../host/api/options');
const { Origin } = require('../host/api/origin');
const { SharedIsolate } = require('../host/tiers/isolation');
const { OPTIONS } = require('../host/validation/option-names');
const { knownOptions, number, optionsObject } = require('../host/validation/validate');
const { GreenThread, connectionOf } = require('../green-thread');
const { holdingLoop } = require('../host/native/runtime');
const { makeSnapshot, record } = require('./making');
const { Outcome, Role } = require('./protocol');
const { WarmGuests } = require('./warm-guests');
const { coded, statusError, threadError } = require('../rpc/errors');

/** @typedef {import('../host/api/options').Settings} Settings */

const INTERNAL = {};
const NO_MEMORY_LIMITS = { maxMemoryMb: undefined, maxOldGenerationSizeMb: undefined, maxYoungGenerationSizeMb: undefined };

/** @type {(template: Template) => Record<string, any>} */
let optionsOf;

/**
 * Splits the options of one call into those of its guest, and the rest.
 * @param {unknown} value
 * @param {'templateCall' | 'templateEvaluate'} kind
 */
function split(value, kind) {
  /** @type {Record<string, unknown>[]} */
  const parts = [{}, {}];
  for (const [name, option] of Object.entries(knownOptions('options', value, kind))) {
    parts[OPTIONS.templateStart.names.includes(name) ? 0 : 1][name] = option;
  }
  return parts;
}

class Template {
  #handle;
  #options;
  #sourceMaps;
  /** @type {string | undefined} */
  #replayReason;
  /** The guests that are making a snapshot. @type {Set<import('./standby').Standby>} */
  #atWork = new Set();
  #warm = new WarmGuests(() => this.#settingsFor({}, Role.WARM), (outcome) => this.#onPreludeOver(outcome, undefined));
  #isClosed = false;

  /**
   * @param {object} key
   * @param {Record<string, any>} options
   * @param {Settings} settings
   */
  constructor(key, options, settings) {
    if (key !== INTERNAL) throw coded('ERR_ILLEGAL_CONSTRUCTOR', 'Use Template.create() or Template.fromFile()', TypeError);
    const handle = binding.newTemplate();
    if (typeof handle === 'number') throw statusError(handle);
    this.#handle = handle;
    this.#options = { ...options, resourceLimits: { ...options.resourceLimits }, callLimits: { ...options.callLimits } };
    this.#sourceMaps = settings.sourceMaps;
  }

  /**
   * @param {string | ArrayBuffer | ArrayBufferView} source
   * @param {unknown} [options]
   */
  static async create(source, options) {
    const text = readSource(source);
    const settings = readThreadOptions(options);
    ensureStarted();
    const template = new this(INTERNAL, optionsObject('options', options), settings);
    try {
      await record(template.#handle, text, settings);
    } catch (error) {
      await template.close();
      throw error;
    }
    template.#replayReason = settings.tier.name === 'process'
      ? 'Each guest has a helper process to itself, and a snapshot cannot leave its process'
      : await holdingLoop(makeSnapshot(template.#handle, settings, template.#atWork));
    return template;
  }

  /**
   * @param {string | URL} path
   * @param {unknown} [options]
   */
  static async fromFile(path, options) {
    const main = require('../host/services/packages/main-file').readMainFile(path, optionsObject('options', options));
    return this.create(main.source, main.options);
  }

  get mode() {
    return this.#replayReason === undefined ? 'snapshot' : 'replay';
  }

  get replayReason() {
    return this.#replayReason;
  }

  #checkOpen() {
    if (this.#isClosed) throw threadError('TEMPLATE_CLOSED', 'The template is closed');
  }

  /**
   * @param {Record<string, any>} own The options of start().
   * @param {number} role
   * @returns {Settings}
   */
  #settingsFor(own, role) {
    /** @type {Record<string, any>} */
    const options = { ...this.#options };
    for (const name of Object.keys(own)) if (own[name] !== undefined) options[name] = own[name];
    options.resourceLimits = { ...this.#options.resourceLimits, ...(own.isolation instanceof SharedIsolate && NO_MEMORY_LIMITS) };
    options.callLimits = { ...this.#options.callLimits };
    for (const kind of ['resourceLimits', 'callLimits']) {
      for (const [name, limit] of Object.entries(optionsObject(`options.${kind}`, own[kind]))) {
        if (limit !== undefined) options[kind][name] = limit;
      }
    }
    /** @type {Settings} */
    const settings = readThreadOptions(options);
    settings.sourceMaps.inherited = this.#sourceMaps;
    settings.template = this.#handle;
    settings.role = role;
    return settings;
  }

  /**
   * A process that has no snapshot yet, such as a helper that guests spill to, asks for one, as does a template that
   * has learned what its guests compile. It is made under the template's own limits, as the first was.
   * @param {number} outcome
   * @param {unknown} isolation The option of the guest that asks.
   */
  #onPreludeOver(outcome, isolation) {
    if (outcome !== Outcome.WANTS_IMAGE || this.#isClosed || this.#atWork.size) return;
    makeSnapshot(this.#handle, this.#settingsFor({ isolation }, Role.SAVE), this.#atWork);
  }

  /**
   * @param {Record<string, any>} own
   * @param {boolean} listsExports
   */
  #start(own, listsExports) {
    this.#checkOpen();
    const { isolation, resourceLimits } = own;
    const settings = this.#settingsFor(own, Role.RUN);
    const origin = new Origin(settings, (outcome) => this.#onPreludeOver(outcome, isolation));
    const warm = isolation === undefined && resourceLimits === undefined && !settings.inspect ? this.#warm.take() : undefined;
    origin.placed = warm?.placed;
    origin.listsExports = listsExports;
    const thread = new GreenThread(origin);
    warm?.passOnQuestions();
    return thread;
  }

  /** @param {unknown} [options] */
  start(options) {
    return this.#start(knownOptions('options', options, 'templateStart'), true);
  }

  /**
   * @param {Record<string, any>} own
   * @param {(thread: GreenThread) => Promise<unknown>} use
   */
  async #once(own, use) {
    const thread = this.#start(own, false);
    let hasStreams = false;
    try {
      const result = await use(thread);
      hasStreams = connectionOf(thread).stubs.sizes.imports > 0;
      return result;
    } finally {
      // Closing waits for a stream in the result to be read.
      if (hasStreams) thread.close();
      else thread.terminate();
    }
  }

  /**
   * @param {string} name
   * @param {unknown[]} [args]
   * @param {unknown} [options]
   */
  async call(name, args = [], options = undefined) {
    const [own, rest] = split(options, 'templateCall');
    return await this.#once(own, (thread) => thread.call(name, args, rest));
  }

  /**
   * @param {string} source
   * @param {unknown} [options]
   */
  async evaluate(source, options) {
    const [own, rest] = split(options, 'templateEvaluate');
    return await this.#once(own, (thread) => thread.evaluate(source, rest));
  }

  /** @param {number} size */
  setWarmPoolSize(size) {
    number('size', size, { max: 1024, integer: true });
    this.#checkOpen();
    return holdingLoop(this.#warm.resize(size));
  }

  async close() {
    this.#isClosed = true;
    for (const guest of this.#atWork) guest.stop();
    binding.closeTemplate(this.#handle);
    await this.#warm.resize(0);
  }

  async [Symbol.asyncDispose]() {
    await this.close();
  }

  static {
    optionsOf = (template) => template.#options;
  }
}

module.exports = { Template, optionsOf };
