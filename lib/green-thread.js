'use strict';
const { EventEmitter } = require('node:events');
const { setImmediate } = require('node:timers');
const { inspect } = require('node:util');
const binding = require('./host/native/binding');
const { afterRunningTime } = require('./host/native/running-time');
const { connections, ensureStarted, holdLoop, newLinkId, warn } = require('./host/native/runtime');
const { Topic } = require('./host/values/broadcast-bridge');
const { NO_OPTIONS } = require('./host/calls/caller');
const { Connection } = require('./host/calls/connection');
const { publish } = require('./host/services/diagnostics');
const { requestExports } = require('./host/calls/exports');
const { Exchanges } = require('./host/calls/exchanges');
const { fetchFrom, toRequest } = require('./host/calls/fetch');
const { reportNoUsage } = require('./host/calls/meter');
const { evaluation } = require('./host/api/evaluation');
const { readCallOptions, readPostOptions, readSource, readThreadOptions } = require('./host/api/options');
const { Origin } = require('./host/api/origin');
const { reportStall } = require('./host/api/policies');
const { place } = require('./host/tiers/isolation');
const { reportSpill } = require('./host/tiers/spill');
const { receivers } = require('./host/values/port-bridge');
const { coded, invalidType, statusError, threadError } = require('./rpc/errors');
const { Outgoing, sendData } = require('./rpc/outgoing');
const { COMPUTED_EXPORTS, Flag, GuestService, HostService, Kind, Reason, Status, TOP_LEVEL } = require('./rpc/protocol');
const { knownOptions, number, ofType, optionsObject } = require('./host/validation/validate');

const profiling = () => require('./host/api/profiling');

/** @type {(thread: GreenThread) => Connection} */
let connectionOf;
/** Throws if the thread is closing. @type {(thread: GreenThread) => Exchanges} */
let exchangesOf;

/**
 * @param {unknown} name
 * @param {unknown} args
 */
function exportCall(name, args) {
  ofType('name', name, 'string');
  if (!Array.isArray(args)) throw invalidType('args', 'an array', args);
  const list = new Array(args.length + 1);
  list[0] = name;
  for (let i = 0; i < args.length; i++) list[i + 1] = args[i];
  return list;
}

class GreenThread extends EventEmitter {
  #connection;
  #link;
  #isolation;
  /** @type {Exchanges | undefined} */
  #exchanges;
  #filename;
  #sourceMaps;
  /** @type {Topic[]} */
  #topics = [];
  /** @type {Promise<any> | undefined} */
  #exports;
  #exportsPending = false;
  #exportsWanted = false;
  /** @type {number | undefined} */
  #exitCode;
  /** @type {Promise<number> | undefined} */
  #exited;
  /** @type {((code: number) => void) | undefined} */
  #resolveExited;
  /** @type {(() => void) | undefined} */
  #cancelCloseTimer;
  /** A SharedIsolate goes on growing after this guest has left it. @type {number | undefined} */
  #finalPeak;
  /** Only with `inspect`. @type {(() => void) | undefined} */
  #unlist;
  #started = false;
  #closing = false;
  #holdsLoop = false;
  #hasWarnedOfUncaught = false;

  /**
   * @param {string | ArrayBuffer | ArrayBufferView | Origin} given
   * @param {unknown} [options]
   */
  constructor(given, options) {
    super();
    const origin = given instanceof Origin ? given : undefined;
    const source = origin ? origin.source : readSource(given);
    const settings = origin ? origin.settings : readThreadOptions(options);
    const { limits, filename, isModule, env, strings, wasm } = settings;
    ensureStarted();
    const { id, link, isolation, isInspected, spillCause } = origin?.placed ?? place(newLinkId(), settings);

    this.#link = link;
    this.#isolation = isolation;
    settings.services[HostService.RESPOND] = { run: (exchange, part, value) => this.#exchanges?.receive(exchange, part, value), givesData: true };
    settings.services[HostService.PULL_BODY] = { run: (exchange, cancelReason) => this.#exchanges?.pull(exchange, cancelReason), givesData: true };
    this.#filename = filename;
    this.#sourceMaps = settings.sourceMaps;
    this.#connection = new Connection(id, link, settings.services, { memory: settings.tier.memory ?? limits.memory, queued: limits.queued }, {
      message: (flags, value) => void this.emit(flags & Flag.UNREADABLE ? 'messageerror' : 'message', value),
      console: (method, args) => settings.console.write(method, args, this.#sourceMaps),
      droppedOutput: (count) => settings.console.noteDropped(count),
      stall: (runningMs) => reportStall(this, link, runningMs),
      limit: (scope, error) => publish('limit', { thread: this, filename, scope, error }),
      leftoverStopped: (error) => (settings.reportsUncaught ? this.#onUncaught(error) : this.#report('error', error, 'had code stopped')),
      uncaught: (error) => this.#onUncaught(error),
      stopped: (abandoned) => this.#onStopped(abandoned),
      exit: (code) => (settings.modules.end(), settings.guestFetch?.end(), this.#onExit(code)),
      preludeOver: origin?.onPreludeOver,
      mapStack: (stack) => this.#sourceMaps.apply(stack),
    });
    this.#connection.isolate = (!isInspected && settings.tier.sharedIsolate) || this.#connection;
    this.#connection.exposeError = settings.exposeError;
    this.#connection.callLimits = settings.callLimits;
    this.#connection.thread = this;
    this.#connection.isDeep = settings.isDeep;
    try {
      for (const name of settings.scopes) this.#topics.push(Topic.acquire(name));
      const hasEnv = env !== undefined;
      const main = source === undefined ? undefined : settings.modules.start(filename, source);
      // As start() in lib/guest/main.js takes it. A new isolate reads a list much sooner than an object.
      const startup = [
        main?.source, filename, settings.offsets.lineOffset, settings.offsets.columnOffset, isModule, main?.format, main?.nodeCompat, COMPUTED_EXPORTS,
        hasEnv, settings.guestFetch !== undefined, settings.reportsUncaught, settings.isDeep, strings, wasm, env, this.#topics,
      ];
      // With nothing but primitives in it, the value needs no walk.
      const status = hasEnv || this.#topics.length
        ? new Outgoing(this.#connection).send(link, Kind.START, Flag.UNBOUNDED, 0, 0, 0, TOP_LEVEL, startup)
        : binding.send(link, Kind.START, Flag.UNBOUNDED, 0, 0, 0, TOP_LEVEL, startup);
      if (status !== Status.OK) throw statusError(status);
    } catch (error) {
      binding.stop(link, Reason.TERMINATED);
      throw error;
    }
    if (isModule && (origin?.listsExports ?? true)) this.#requestExports();
    if (isInspected) this.#unlist = require('./host/inspector/targets').addTarget({ filename, connection: this.#connection });
    this.ref();
    this.#started = true;
    publish('start', { thread: this, filename });
    if (spillCause) reportSpill(this, filename, spillCause);
  }

  /**
   * @param {string | URL} path
   * @param {unknown} [options]
   */
  static fromFile(path, options) {
    const main = require('./host/services/packages/main-file').readMainFile(path, optionsObject('options', options));
    return new this(main.source, main.options);
  }

  #requestExports() {
    this.#exportsPending = true;
    this.#exports = requestExports(this.#connection, () => (this.#exportsPending = false));
    this.#exports.catch(() => {});
  }

  /** @param {boolean} abandoned */
  #onStopped(abandoned) {
    const { failure, failureWasSeen, calls } = this.#connection;
    if (abandoned) {
      publish('abandon', { thread: this, filename: this.#filename, error: failure?.error });
      warn(`The green thread ${this.#filename} could not be stopped, and its isolate was abandoned. Its memory may never be freed.`);
    }
    if (!failure) return;
    const unwatched = this.#exportsPending && !this.#exportsWanted ? 1 : 0;
    const isKnown = failureWasSeen || calls.size > unwatched;
    if (!isKnown || this.listenerCount('error') > 0) this.#report('error', failure.error, 'failed');
  }

  /** @param {unknown} error */
  #onUncaught(error) {
    // A guest can throw without end, so it gets one warning.
    if (this.listenerCount('uncaught') > 0) return void this.emit('uncaught', error);
    if (!this.#hasWarnedOfUncaught) this.#report('uncaught', error, 'had its first uncaught error');
    this.#hasWarnedOfUncaught = true;
    return undefined;
  }

  /**
   * @param {'error' | 'uncaught'} event
   * @param {unknown} error
   * @param {string} what Happened to the guest.
   */
  #report(event, error, what) {
    if (this.listenerCount(event) > 0) return void this.emit(event, error);
    const text = error instanceof Error ? error.stack : inspect(error);
    return warn(`The green thread ${this.#filename} ${what}, with no '${event}' listener: ${text}`, { cause: error });
  }

  /** @param {number} code */
  #onExit(code) {
    this.unref();
    this.#exitCode = code;
    if (this.#isolation === 'shared-isolate') this.#finalPeak = this.usage().peakMemoryBytes;
    this.#cancelCloseTimer?.();
    this.#unlist?.();
    for (const topic of this.#topics) topic.release();
    this.#resolveExited?.(code);
    if (this.#started) publish('exit', { thread: this, filename: this.#filename, code, error: this.#connection.failure?.error });
    this.emit('exit', code);
  }

  #whenExited() {
    this.ref();
    return (this.#exited ??= new Promise((resolve) => {
      if (this.#exitCode === undefined) this.#resolveExited = resolve;
      else resolve(this.#exitCode);
    }));
  }

  /** @param {import('./host/calls/caller').CallOptions} settings Of the call that it would refuse. */
  #closingError(settings) {
    if (!this.#closing || this.#exitCode !== undefined) return undefined;
    reportNoUsage(settings);
    return threadError('CLOSING', 'The green thread is closing');
  }

  /**
   * @param {number} service
   * @param {unknown[]} args
   * @param {unknown} options
   */
  #call(service, args, options) {
    const settings = readCallOptions(options, service === GuestService.CALL_EXPORT ? 'call' : 'evaluate');
    const refusal = this.#closingError(settings);
    if (refusal) this.#connection.onUnsent(args);
    return refusal ? Promise.reject(refusal) : this.#connection.call(0, service, args, settings);
  }

  /**
   * @param {number} service
   * @param {unknown[]} args
   * @param {unknown} options
   */
  #callSync(service, args, options) {
    const settings = readCallOptions(options, service === GuestService.CALL_EXPORT ? 'call' : 'evaluate');
    const refusal = this.#closingError(settings);
    if (refusal) throw (this.#connection.onUnsent(args), refusal);
    return this.#connection.callSync(service, args, settings);
  }

  get exports() {
    this.#exportsWanted = true;
    return this.#exports;
  }

  get isolation() {
    return this.#isolation;
  }

  get exitCode() {
    return this.#exitCode;
  }

  /**
   * @param {unknown} value
   * @param {unknown} [transfer]
   */
  postMessage(value, transfer) {
    const list = readPostOptions(transfer);
    if (this.#closing || this.#exitCode !== undefined) return;
    const status = sendData(this.#link, Kind.MESSAGE, 0, 0, 0, value, list, () => this.#connection, this.#connection.exposeError);
    if (status !== Status.OK) throw statusError(status);
  }

  /**
   * @param {string} source
   * @param {unknown} [options]
   */
  evaluate(source, options) {
    return this.#call(...evaluation(readSource(source), options, this.#sourceMaps), options);
  }

  /**
   * @param {string} source
   * @param {unknown} [options]
   */
  evaluateSync(source, options) {
    return this.#callSync(...evaluation(readSource(source), options, this.#sourceMaps), options);
  }

  /**
   * @param {string} name
   * @param {unknown[]} [args]
   * @param {unknown} [options]
   */
  call(name, args = [], options = undefined) {
    return this.#call(GuestService.CALL_EXPORT, exportCall(name, args), options);
  }

  /**
   * @param {string} name
   * @param {unknown[]} [args]
   * @param {unknown} [options]
   */
  callSync(name, args = [], options = undefined) {
    return this.#callSync(GuestService.CALL_EXPORT, exportCall(name, args), options);
  }

  /**
   * @param {unknown} input
   * @param {unknown} [options]
   */
  fetch(input, options) {
    const request = toRequest(input);
    const settings = readCallOptions(options, 'fetch');
    const refusal = this.#closingError(settings);
    if (refusal) return Promise.reject(refusal);
    return fetchFrom(exchangesOf(this), request, settings, (error) => this.#onUncaught(error));
  }

  usage() {
    const [cpuTime, memoryBytes, tasks, queuedBytes, peak] = binding.usage(this.#link);
    return { cpuTimeMs: cpuTime / 1e6, memoryBytes, peakMemoryBytes: this.#finalPeak ?? peak, tasks, queuedBytes };
  }

  inspectorSession() {
    if (!this.#unlist) throw coded('ERR_INSPECTOR_NOT_ACTIVE', "A green thread can be debugged only if it was made with inspect: true or 'wait'");
    return new (require('./host/inspector/session').InspectorSession)(this.#connection);
  }

  startCpuProfile() {
    return profiling().startCpuProfile(this.#connection);
  }

  /** @param {unknown} [options] */
  getHeapSnapshot(options) {
    return profiling().getHeapSnapshot(this.#connection, options);
  }

  getHeapStatistics() {
    return profiling().getHeapStatistics(this.#connection);
  }

  terminate() {
    binding.stop(this.#link, Reason.TERMINATED);
    return this.#whenExited();
  }

  async [Symbol.asyncDispose]() {
    await this.terminate();
  }

  /** @param {unknown} [options] */
  close(options) {
    const { timeoutMs = 5000 } = knownOptions('options', options, 'close');
    number('options.timeoutMs', timeoutMs);
    if (!this.#closing && this.#exitCode === undefined) {
      this.#closing = true;
      const send = () => binding.send(this.#link, Kind.CLOSE, Flag.FORCED, 0, Math.min(timeoutMs, 2 ** 40), 0, 0);
      // What was posted on Node's ports must go first, and a whole turn of the event loop relays it.
      if (receivers.size) setImmediate(setImmediate, send);
      else send();
      if (timeoutMs < 2 ** 31) this.#cancelCloseTimer = afterRunningTime(timeoutMs, () => this.terminate(), this.#link);
    }
    return this.#whenExited();
  }

  ref() {
    if (!this.#holdsLoop && this.#exitCode === undefined) holdLoop(1);
    this.#holdsLoop = this.#exitCode === undefined;
    return this;
  }

  unref() {
    if (this.#holdsLoop) holdLoop(-1);
    this.#holdsLoop = false;
    return this;
  }

  static {
    connectionOf = (thread) => thread.#connection;
    exchangesOf = (thread) => {
      const refusal = thread.#closingError(NO_OPTIONS);
      if (refusal) throw refusal;
      return (thread.#exchanges ??= new Exchanges(thread.#connection));
    };
  }
}

async function terminateAll() {
  await Promise.all([...connections.values()].map((connection) => connection.thread?.terminate()));
}

module.exports = { GreenThread, connectionOf, exchangesOf, exportCall, terminateAll };
