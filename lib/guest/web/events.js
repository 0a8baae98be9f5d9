'use strict';
// The DOM's events, for targets that are in no tree.
const { invalidType } = require('../../rpc/errors');
const { SafeMap, apply, define, getPrototypeOf, global, push, setPrototypeOf, toStringTagSymbol } = require('../../rpc/intrinsics');
const realm = require('../../rpc/realm');
const { Branded, hideBrand } = require('../../rpc/references');
const { copyMembers } = require('../../rpc/safe/objects');
const { escalate, isForgiven } = require('../base/uncaught');
const { now } = require('./clock');
const { expose, hideBases, missingArgument, showMembers } = require('./interface');

/** @typedef {{ callback: any, capture: boolean, once: boolean, passive: boolean, order: number, detach: (() => void) | undefined }} Listener */

/**
 * @typedef {object} EventState
 * @property {string} type
 * @property {boolean} bubbles
 * @property {boolean} cancelable
 * @property {boolean} composed
 * @property {boolean} trusted
 * @property {boolean} prevented
 * @property {boolean} stopped
 * @property {boolean} stoppedNow
 * @property {boolean} passive
 * @property {boolean} dispatching
 * @property {EventTarget | null} target
 * @property {number} time
 */

let listenersAdded = 0;

/** @type {(value: unknown) => EventState | undefined} */
let stateOf;

/** @param {unknown} init */
function checkInit(init) {
  if (init !== undefined && init !== null && typeof init !== 'object' && typeof init !== 'function') throw invalidType('options', 'an object', init);
  return /** @type {any} */ (init ?? { __proto__: null });
}

/** @param {EventState} state */
function cancel(state) {
  state.prevented ||= state.cancelable && !state.passive;
}

/**
 * What the legacy `init…Event` methods share. False while the event is being dispatched, when they do nothing.
 * @type {(event: Event, type: unknown, bubbles: unknown, cancelable: unknown) => boolean}
 */
let reinitialize;

class Event {
  /** @type {EventState} */
  #state;

  /**
   * @param {unknown} type
   * @param {unknown} [init]
   */
  constructor(type, init = undefined) {
    if (arguments.length === 0) throw missingArgument('type');
    const name = `${type}`;
    const { bubbles, cancelable, composed } = checkInit(init);
    this.#state = {
      type: name, bubbles: !!bubbles, cancelable: !!cancelable, composed: !!composed, trusted: false, prevented: false,
      stopped: false, stoppedNow: false, passive: false, dispatching: false, target: null, time: now(),
    };
  }

  get type() { return this.#state.type; }
  get bubbles() { return this.#state.bubbles; }
  get cancelable() { return this.#state.cancelable; }
  get composed() { return this.#state.composed; }
  get isTrusted() { return this.#state.trusted; }
  get timeStamp() { return this.#state.time; }
  get defaultPrevented() { return this.#state.prevented; }
  get target() { return this.#state.target; }
  get srcElement() { return this.#state.target; }
  get currentTarget() { return this.#state.dispatching ? this.#state.target : null; }
  get eventPhase() { return this.#state.dispatching ? 2 : 0; }
  get returnValue() { return !this.#state.prevented; }
  set returnValue(value) { if (this.#state && !value) cancel(this.#state); }
  get cancelBubble() { return this.#state.stopped; }
  set cancelBubble(value) { this.#state.stopped ||= !!value; }

  composedPath() {
    return this.#state.dispatching ? [this.#state.target] : [];
  }

  preventDefault() {
    cancel(this.#state);
  }

  stopPropagation() {
    this.#state.stopped = true;
  }

  stopImmediatePropagation() {
    this.#state.stopped = this.#state.stoppedNow = true;
  }

  /** @param {unknown} type */
  initEvent(type, bubbles = false, cancelable = false) {
    if (arguments.length === 0) throw missingArgument('type');
    reinitialize(this, type, bubbles, cancelable);
  }

  static {
    reinitialize = (event, type, bubbles, cancelable) => {
      const state = event.#state;
      const name = `${type}`;
      if (state.dispatching) return false;
      state.type = name;
      state.bubbles = !!bubbles;
      state.cancelable = !!cancelable;
      state.trusted = state.prevented = state.stopped = state.stoppedNow = false;
      state.target = null;
      return true;
    };
    showMembers(this, 'type defaultPrevented cancelable timeStamp');
    stateOf = (value) => (typeof value === 'object' && value !== null && #state in value ? value.#state : undefined);
    expose(this, { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 });
  }
}

/**
 * @typedef {object} TargetState
 * @property {Listeners | undefined} capturing
 * @property {Listeners | undefined} bubbling
 * @property {Map<string, { value: unknown, listener: Listener }> | undefined} handlers
 * @property {((type: string) => void) | undefined} onListener
 * @property {(() => void) | undefined} onRemoval
 */

/** By type, then by callback, in the order of their adding. @typedef {Map<string, Map<unknown, Listener>>} Listeners */

/** @returns {TargetState} */
const newTargetState = () => ({ capturing: undefined, bubbling: undefined, handlers: undefined, onListener: undefined, onRemoval: undefined });

const globalState = newTargetState();

/** @type {(target: EventTarget) => TargetState} */
let targetState;

/**
 * The receiver of a method. As Web IDL says, none means the global.
 * @param {any} self
 * @returns {EventTarget}
 */
function toTarget(self) {
  const target = self ?? global;
  targetState(target);
  return target;
}

/** @type {(target: EventTarget, type: string, capture: boolean) => Map<unknown, Listener> | undefined} */
const listenersOf = (target, type, capture) => (capture ? targetState(target).capturing : targetState(target).bubbling)?.get(type);

/** @type {(target: EventTarget, type: string, callback: unknown, capture: boolean) => Listener | undefined} */
const findListener = (target, type, callback, capture) => listenersOf(target, type, capture)?.get(callback);

/** @type {(target: EventTarget, type: string) => boolean} */
const hasListeners = (target, type) => (listenersOf(target, type, false) ?? listenersOf(target, type, true)) !== undefined;

/**
 * @param {EventTarget} target
 * @param {string} type
 * @param {unknown} callback
 * @returns {Listener}
 */
function addListener(target, type, callback, capture = false, once = false, passive = false) {
  const state = targetState(target);
  const byType = capture ? (state.capturing ??= new SafeMap()) : (state.bubbling ??= new SafeMap());
  const listener = { callback, capture, once, passive, order: ++listenersAdded, detach: undefined };
  let listeners = byType.get(type);
  if (!listeners) byType.set(type, (listeners = new SafeMap()));
  listeners.set(callback, listener);
  state.onListener?.(type);
  return listener;
}

/**
 * @param {EventTarget} target
 * @param {string} type
 * @param {Listener | undefined} listener
 */
function removeListener(target, type, listener) {
  const listeners = listener && listenersOf(target, type, listener.capture);
  if (!listener || !listeners || listeners.get(listener.callback) !== listener) return;
  listeners.delete(listener.callback);
  const state = targetState(target);
  if (!listeners.size) (listener.capture ? state.capturing : state.bubbling)?.delete(type);
  listener.detach?.();
  state.onRemoval?.();
}

/**
 * The global's `on…` handlers are plain properties, so that a script may declare them. They are looked up for each event.
 * @param {string} type
 * @returns {Function | undefined}
 */
function globalHandler(type) {
  if (type !== 'message' && type !== 'error' && type !== 'unhandledrejection' && type !== 'rejectionhandled') return undefined;
  const handler = /** @type {any} */ (global)[`on${type}`];
  return typeof handler === 'function' ? handler : undefined;
}

/** @param {string} type */
const isHeardGlobally = (type) => hasListeners(/** @type {any} */ (global), type) || globalHandler(type) !== undefined;

/**
 * @param {any} event
 * @param {EventState} state
 */
function callGlobalHandler(event, state) {
  const handler = globalHandler(state.type);
  if (!handler) return;
  // As HTML has it, `onerror` alone takes the event's parts, and cancels it with true.
  const isError = state.type === 'error' && event[toStringTagSymbol] === 'ErrorEvent';
  const args = isError ? [event.message, event.filename, event.lineno, event.colno, event.error] : [event];
  if (apply(handler, global, args) === isError) cancel(state);
}

/**
 * A listener's error ends the guest only once the other listeners have run.
 * @param {any} target
 * @param {Event} event
 * @param {boolean} trusted
 * @param {unknown[]} [results] Gets what each listener returns.
 */
function dispatch(target, event, trusted = true, results = undefined) {
  const state = /** @type {EventState} */ (stateOf(event));
  const lastAdded = listenersAdded;
  // An error in hearing of an error is not announced again.
  const isReport = target === global && trusted && state.type === 'error';
  /** @type {{ error: unknown } | undefined} */
  let failure;
  /** @param {any} callback */
  const call = (callback) => {
    try {
      const result = typeof callback === 'function' ? apply(callback, target, [event]) : callback.handleEvent(event);
      if (results) push(results, result);
    } catch (error) {
      if (isReport || !isForgiven(error)) failure ??= { error };
    }
  };
  /** @param {Listener} listener */
  const invoke = (listener) => {
    if (state.stoppedNow || listener.order > lastAdded) return;
    if (listener.once) removeListener(target, state.type, listener);
    state.passive = listener.passive;
    call(listener.callback);
    state.passive = false;
  };
  state.trusted = trusted;
  state.target = target;
  state.dispatching = true;
  if (!state.stopped) listenersOf(target, state.type, true)?.forEach(invoke);
  if (!state.stopped) {
    if (target === global) call(() => callGlobalHandler(event, state));
    listenersOf(target, state.type, false)?.forEach(invoke);
  }
  state.dispatching = state.stopped = state.stoppedNow = false;
  if (failure) escalate(failure.error);
  return !state.prevented;
}

/** @param {any} options */
const capturesIn = (options) => !!(typeof options === 'object' && options !== null ? options.capture : options);

class EventTarget extends Branded {
  #state = newTargetState();

  constructor() {
    super();
  }

  /**
   * @param {unknown} type
   * @param {unknown} callback
   * @param {any} [options]
   */
  addEventListener(type, callback, options = undefined) {
    const target = toTarget(this);
    if (arguments.length < 2) throw missingArgument('listener');
    const name = `${type}`;
    const capture = capturesIn(options);
    const { once, passive, signal } = typeof options === 'object' && options !== null ? options : checkInit(undefined);
    const signals = signal === undefined ? undefined : realm.signals();
    if (signals && !signals.isSignal(signal)) throw invalidType('options.signal', 'an AbortSignal', signal);
    if (callback === null || callback === undefined) return;
    if (typeof callback !== 'function' && typeof callback !== 'object') throw invalidType('listener', 'a function', callback);
    if (signals?.isAborted(signal) || findListener(target, name, callback, capture)) return;
    const listener = addListener(target, name, callback, capture, !!once, !!passive);
    if (!signals) return;
    const remove = () => removeListener(target, name, listener);
    signals.listen(signal, remove);
    listener.detach = () => signals.unlisten(signal, remove);
  }

  /**
   * @param {unknown} type
   * @param {unknown} callback
   * @param {unknown} [options]
   */
  removeEventListener(type, callback, options = undefined) {
    const target = toTarget(this);
    if (arguments.length < 2) throw missingArgument('listener');
    const name = `${type}`;
    removeListener(target, name, findListener(target, name, callback, capturesIn(options)));
  }

  /** @param {Event} event */
  dispatchEvent(event) {
    const target = toTarget(this);
    const state = stateOf(event);
    if (!state) throw invalidType('event', 'an Event', event);
    if (state.dispatching) throw realm.newDOMException('The event is already being dispatched', 'InvalidStateError');
    return dispatch(target, event, false);
  }

  static {
    targetState = (target) => (/** @type {object} */ (target) === global ? globalState : target.#state);
    hideBrand(this);
    expose(this);
  }
}

/**
 * Defines an `on…` property.
 * @param {Function} Class
 * @param {string} type
 */
function defineHandler(Class, type) {
  copyMembers(Class.prototype, {
    get [`on${type}`]() {
      return targetState(/** @type {any} */ (this)).handlers?.get(type)?.value ?? null;
    },
    set [`on${type}`](/** @type {unknown} */ value) {
      setHandler(/** @type {any} */ (this), type, value);
    },
  });
}

/**
 * @param {EventTarget} target
 * @param {string} type
 * @param {unknown} value
 */
function setHandler(target, type, value) {
  const handlers = (targetState(target).handlers ??= new SafeMap());
  const known = handlers.get(type);
  if (typeof value !== 'function') {
    removeListener(target, type, known?.listener);
    handlers.delete(type);
  } else if (known) {
    known.value = value;
  } else {
    /** @param {Event} event */
    const forward = (event) => {
      const result = apply(/** @type {any} */ (handlers.get(type)).value, target, [event]);
      if (result === false) cancel(/** @type {EventState} */ (stateOf(event)));
      return result;
    };
    handlers.set(type, { value, listener: addListener(target, type, forward) });
  }
}

// No code can ask whether the global is an EventTarget before this file has loaded. Its tag stays as it was.
const globalPrototype = getPrototypeOf(global);
if (globalPrototype && setPrototypeOf(globalPrototype, EventTarget.prototype)) define(globalPrototype, toStringTagSymbol, undefined, false);

const { addEventListener, dispatchEvent, removeEventListener } = EventTarget.prototype;

module.exports = {
  Event, EventTarget, addEventListener, checkInit, defineHandler, dispatch, dispatchEvent, hasListeners, isHeardGlobally, reinitialize, removeEventListener, targetState,
};
hideBases(module.exports);
