'use strict';
// The events package is Node 11's module. This adds what has come since.
const { abortError, checkFunction, checkSignal, coded, invalidType, outOfRange } = require('./support/errors');
const { defineLazy } = require('./support/lazy');
const { loadPackage } = require('./support/packages');
const { notSupported } = require('./support/refusals');
const { addTick } = require('./support/runtime');

const EventEmitter = loadPackage('events.js');
const { prototype, init } = EventEmitter;
const { addListener, prependListener, removeListener, once: addOnce, prependOnceListener, listenerCount } = prototype;

const errorMonitor = Symbol('events.errorMonitor');
const captureRejectionSymbol = Symbol.for('nodejs.rejection');
const CAPTURES = Symbol('kCapture');

/** @type {AnyFunction} */
function reportRejection(emitter, error, type, args) {
  if (typeof emitter[captureRejectionSymbol] === 'function') return void emitter[captureRejectionSymbol](error, type, ...args);
  emitter[CAPTURES] = false;
  try {
    emitter.emit('error', error);
  } finally {
    emitter[CAPTURES] = true;
  }
}

/** @type {AnyFunction} */
function callListener(emitter, listener, type, args) {
  const result = Reflect.apply(listener, emitter, args);
  if (result != null && emitter[CAPTURES] && typeof result.then === 'function') {
    result.then(undefined, (/** @type {unknown} */ error) => addTick(reportRejection, [emitter, error, type, args]));
  }
}

/** The package's own check has no code. @type {(method: AnyFunction) => AnyFunction} */
const checked = (method) => function withListener(type, listener) {
  return method.call(this, type, checkFunction(listener, 'listener'));
};

/** @type {(count: any, name: string) => number} */
function checkCount(count, name) {
  if (typeof count !== 'number') throw invalidType(name, 'of type number', count);
  if (!(count >= 0)) throw outOfRange(name, '>= 0', count);
  return count;
}

Object.assign(prototype, { [CAPTURES]: false }, /** @type {Functions} */ ({
  emit(type, ...args) {
    if (type === 'error' && this._events?.[errorMonitor]) this.emit(errorMonitor, ...args);
    const found = this._events?.[type];
    if (typeof found === 'function') callListener(this, found, type, args);
    else if (found) for (const listener of found.slice()) callListener(this, listener, type, args);
    else if (type !== 'error') return false;
    else if (args[0] instanceof Error) throw args[0];
    else throw Object.assign(coded('ERR_UNHANDLED_ERROR', `Unhandled error. (${require('./util/inspect').inspect(args[0])})`), { context: args[0] });
    return true;
  },
  addListener: checked(addListener),
  prependListener: checked(prependListener),
  removeListener: checked(removeListener),
  once: checked(addOnce),
  prependOnceListener: checked(prependOnceListener),
  listenerCount(type, listener) {
    return listener == null ? listenerCount.call(this, type) : this.listeners(type).filter((/** @type {unknown} */ each) => each === listener).length;
  },
  setMaxListeners(count) {
    this._maxListeners = checkCount(count, 'setMaxListeners');
    return this;
  },
}));
Object.assign(prototype, { on: prototype.addListener, off: prototype.removeListener });

/** Listens to an EventEmitter or an EventTarget, and gives a function that stops. @type {(source: any, type: unknown, listener: AnyFunction) => () => void} */
function listen(source, type, listener) {
  const isEmitter = typeof source?.on === 'function';
  if (!isEmitter && typeof source?.addEventListener !== 'function') throw invalidType('emitter', 'an instance of EventEmitter', source);
  source[isEmitter ? 'on' : 'addEventListener'](type, listener);
  return () => source[isEmitter ? 'removeListener' : 'removeEventListener'](type, listener);
}

/** @type {(source: any, type: unknown, signal: AbortSignal | undefined, onEvent: AnyFunction, onError: AnyFunction) => (() => void)[]} */
function listenUntilFailure(source, type, signal, onEvent, onError) {
  if (checkSignal(signal)?.aborted) throw abortError(signal?.reason);
  const stops = [listen(source, type, onEvent)];
  if (type !== 'error' && typeof source.on === 'function') stops.push(listen(source, 'error', onError));
  if (signal) stops.push(listen(signal, 'abort', () => onError(abortError(signal.reason))));
  return stops;
}

/** @type {AnyFunction} */
function on(source, type, { signal, close = [], highWaterMark = Infinity, lowWaterMark = 1 } = {}) {
  /** @type {unknown[][]} */
  let events = [];
  let taken = 0;
  /** @type {{ resolve: AnyFunction, reject: AnyFunction }[]} */
  const waiting = [];
  /** @type {unknown[]} */
  const failures = [];
  let isPaused = false;
  let isOver = false;
  const END = { value: undefined, done: true };

  const finish = () => {
    isOver = true;
    for (const stop of stops.splice(0)) stop();
    for (const { resolve } of waiting.splice(0)) resolve(END);
    return Promise.resolve(END);
  };
  /** @param {unknown} error */
  const fail = (error) => {
    if (waiting.length) waiting.shift()?.reject(error);
    else failures.push(error);
    finish();
  };
  const stops = listenUntilFailure(source, type, signal, (...value) => {
    if (waiting.length) return void waiting.shift()?.resolve({ value, done: false });
    if (events.push(value) - taken <= highWaterMark || isPaused) return;
    isPaused = true;
    source.pause();
  }, fail);
  for (const name of close) stops.push(listen(source, name, finish));

  return {
    __proto__: Object.getPrototypeOf(Object.getPrototypeOf(async function* () {}).prototype),
    next() {
      if (taken < events.length) {
        const value = events[taken++];
        if (taken * 2 >= events.length) [events, taken] = [events.slice(taken), 0];
        if (isPaused && events.length - taken < lowWaterMark) {
          isPaused = false;
          source.resume();
        }
        return Promise.resolve({ value, done: false });
      }
      if (failures.length) return Promise.reject(failures.pop());
      return isOver ? Promise.resolve(END) : new Promise((resolve, reject) => void waiting.push({ resolve, reject }));
    },
    return: finish,
    throw: fail,
  };
}

/** An EventTarget warns at no count, so its own is only remembered. */
const targetLimits = new WeakMap();

Object.assign(EventEmitter, { errorMonitor, captureRejectionSymbol, usingDomains: false, on }, /** @type {Functions} */ ({
  init(options) {
    init.call(this);
    if (options?.captureRejections) this[CAPTURES] = true;
  },
  once: (source, type, options) => new Promise((resolve, reject) => {
    /** @type {(settle: AnyFunction, outcome: unknown) => void} */
    const finish = (settle, outcome) => {
      for (const stop of stops) stop();
      settle(outcome);
    };
    const stops = listenUntilFailure(source, type, options?.signal, (...args) => finish(resolve, args), (error) => finish(reject, error));
  }),
  addAbortListener(signal, listener) {
    checkSignal(signal ?? null, 'signal');
    checkFunction(listener, 'listener');
    if (signal.aborted) require('../base/timers').queueMicrotask(() => listener());
    else signal.addEventListener('abort', listener, { once: true });
    return { [Symbol.dispose]: () => signal.removeEventListener('abort', listener) };
  },
  getEventListeners(source, type) {
    if (typeof source?.listeners === 'function') return source.listeners(type);
    if (typeof source?.addEventListener === 'function') throw notSupported('events.getEventListeners() of an EventTarget');
    throw invalidType('emitter', 'an instance of EventEmitter or EventTarget', source);
  },
  getMaxListeners: (source) => source.getMaxListeners?.() ?? targetLimits.get(source) ?? EventEmitter.defaultMaxListeners,
  setMaxListeners(count = EventEmitter.defaultMaxListeners, ...sources) {
    checkCount(count, 'setMaxListeners');
    if (sources.length === 0) EventEmitter.defaultMaxListeners = count;
    for (const source of sources) {
      if (typeof source.setMaxListeners === 'function') source.setMaxListeners(count);
      else targetLimits.set(source, count);
    }
  },
}));

/** The package's constructor takes no options. @type {any} */
const Emitter = function EventEmitter(/** @type {unknown} */ options) {
  // @ts-expect-error -- Packages call it on objects of their own.
  Emitter.init.call(this, options);
};
for (const key of Object.keys(EventEmitter)) Object.defineProperty(Emitter, key, /** @type {any} */ (Object.getOwnPropertyDescriptor(EventEmitter, key)));
Object.assign(Emitter, { prototype, EventEmitter: Emitter });
prototype.constructor = Emitter;
Object.defineProperty(Emitter, 'captureRejections', { enumerable: true, get: () => prototype[CAPTURES], set(value) { prototype[CAPTURES] = value; } });

function makeEmitterResource() {
  const { AsyncResource } = require('./async_hooks');
  return class EventEmitterAsyncResource extends Emitter {
    /** @param {any} options */
    constructor(options) {
      super(options);
      this.asyncResource = Object.assign(new AsyncResource(options?.name ?? new.target.name), { eventEmitter: this });
      this.asyncId = this.asyncResource.asyncId();
      this.triggerAsyncId = this.asyncResource.triggerAsyncId();
    }

    /** @param {unknown[]} args */
    emit(...args) {
      return this.asyncResource.runInAsyncScope(super.emit, this, ...args);
    }

    emitDestroy() {
      this.asyncResource.emitDestroy();
    }
  };
}

module.exports = defineLazy(Emitter, { EventEmitterAsyncResource: makeEmitterResource });
