'use strict';
// The DOM's events, for targets that are in no tree.
const { invalidType } = require('../../rpc/errors');
const { SafeMap, apply, arrayFrom, defineProperty, now } = require('../../rpc/intrinsics');
const realm = require('../../rpc/realm');
const { Branded, hideBrand } = require('../../rpc/references');
const { reportUncaught } = require('../base/uncaught');
const { expose, missingArgument } = require('./interface');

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

const startedAt = now();
let listenersAdded = 0;

/** @type {(value: unknown) => EventState | undefined} */
let stateOf;
/** @type {(type: string, data: unknown, ports: object[]) => MessageEvent} */
let newMessageEvent;

/** @param {unknown} init */
function checkInit(init) {
  if (init !== undefined && init !== null && typeof init !== 'object') throw invalidType('options', 'an object', init);
  return /** @type {any} */ (init ?? { __proto__: null });
}

class Event {
  /** @type {EventState} */
  #state;

  /**
   * @param {unknown} type
   * @param {unknown} [init]
   */
  constructor(type, init = undefined) {
    if (arguments.length === 0) throw missingArgument('type');
    const { bubbles, cancelable, composed } = checkInit(init);
    this.#state = {
      type: `${type}`, bubbles: !!bubbles, cancelable: !!cancelable, composed: !!composed, trusted: false, prevented: false,
      stopped: false, stoppedNow: false, passive: false, dispatching: false, target: null, time: now() - startedAt,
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
  get cancelBubble() { return this.#state.stopped; }
  set cancelBubble(value) { this.#state.stopped ||= !!value; }

  composedPath() {
    return this.#state.dispatching ? [this.#state.target] : [];
  }

  preventDefault() {
    this.#state.prevented ||= this.#state.cancelable && !this.#state.passive;
  }

  stopPropagation() {
    this.#state.stopped = true;
  }

  stopImmediatePropagation() {
    this.#state.stopped = this.#state.stoppedNow = true;
  }

  static {
    stateOf = (value) => (typeof value === 'object' && value !== null && #state in value ? value.#state : undefined);
    expose(this, { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 });
  }
}

class MessageEvent extends Event {
  #data;
  #ports;
  #origin;
  #lastEventId;
  #source;

  /**
   * @param {unknown} type
   * @param {unknown} [init]
   */
  constructor(type, init = undefined) {
    if (arguments.length === 0) throw missingArgument('type');
    super(type, init);
    const { data = null, ports, origin = '', lastEventId = '', source = null } = checkInit(init);
    this.#data = data;
    this.#ports = ports === undefined ? [] : arrayFrom(ports);
    this.#origin = `${origin}`;
    this.#lastEventId = `${lastEventId}`;
    this.#source = source;
  }

  get data() { return this.#data; }
  get ports() { return this.#ports; }
  get origin() { return this.#origin; }
  get lastEventId() { return this.#lastEventId; }
  get source() { return this.#source; }

  static {
    expose(this);
    newMessageEvent = (type, data, ports) => {
      const event = new MessageEvent(type);
      event.#data = data;
      event.#ports = ports;
      return event;
    };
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

/** @type {(target: EventTarget) => TargetState} */
let targetState;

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
 * @param {EventTarget} target
 * @param {Event} event
 * @param {boolean} trusted
 */
function dispatch(target, event, trusted = true) {
  const state = /** @type {EventState} */ (stateOf(event));
  const lastAdded = listenersAdded;
  /** @param {Listener} listener */
  const invoke = (listener) => {
    if (state.stoppedNow || listener.order > lastAdded) return;
    if (listener.once) removeListener(target, state.type, listener);
    state.passive = listener.passive;
    try {
      const { callback } = listener;
      if (typeof callback === 'function') apply(callback, target, [event]);
      else callback.handleEvent(event);
    } catch (error) {
      reportUncaught(error);
    }
  };
  state.trusted = trusted;
  state.target = target;
  state.dispatching = true;
  if (!state.stopped) listenersOf(target, state.type, true)?.forEach(invoke);
  if (!state.stopped) listenersOf(target, state.type, false)?.forEach(invoke);
  state.dispatching = state.passive = state.stopped = state.stoppedNow = false;
  return !state.prevented;
}

/** @param {any} options */
const capturesIn = (options) => !!(typeof options === 'object' && options !== null ? options.capture : options);

class EventTarget extends Branded {
  /** @type {TargetState} */
  #state = { capturing: undefined, bubbling: undefined, handlers: undefined, onListener: undefined, onRemoval: undefined };

  constructor() {
    super();
  }

  /**
   * @param {unknown} type
   * @param {unknown} callback
   * @param {any} [options]
   */
  addEventListener(type, callback, options = undefined) {
    if (arguments.length < 2) throw missingArgument('listener');
    const name = `${type}`;
    const capture = capturesIn(options);
    const { once, passive, signal } = typeof options === 'object' && options !== null ? options : checkInit(undefined);
    const signals = signal === undefined ? undefined : realm.signals();
    if (signals && !signals.isSignal(signal)) throw invalidType('options.signal', 'an AbortSignal', signal);
    if (callback === null || callback === undefined) return;
    if (typeof callback !== 'function' && typeof callback !== 'object') throw invalidType('listener', 'a function', callback);
    if (signals?.isAborted(signal) || findListener(this, name, callback, capture)) return;
    const listener = addListener(this, name, callback, capture, !!once, !!passive);
    if (!signals) return;
    const remove = () => removeListener(this, name, listener);
    signals.listen(signal, remove);
    listener.detach = () => signals.unlisten(signal, remove);
  }

  /**
   * @param {unknown} type
   * @param {unknown} callback
   * @param {unknown} [options]
   */
  removeEventListener(type, callback, options = undefined) {
    if (arguments.length < 2) throw missingArgument('listener');
    const name = `${type}`;
    removeListener(this, name, findListener(this, name, callback, capturesIn(options)));
  }

  /** @param {Event} event */
  dispatchEvent(event) {
    const state = stateOf(event);
    if (!state) throw invalidType('event', 'an Event', event);
    if (state.dispatching) throw realm.newDOMException('The event is already being dispatched', 'InvalidStateError');
    return dispatch(this, event, false);
  }

  static {
    targetState = (target) => target.#state;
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
  defineProperty(Class.prototype, `on${type}`, /** @type {any} */ ({
    __proto__: null,
    enumerable: true,
    configurable: true,
    /** @this {EventTarget} */
    get() {
      return targetState(this).handlers?.get(type)?.value ?? null;
    },
    /** @this {EventTarget} @param {unknown} value */
    set(value) {
      const handlers = (targetState(this).handlers ??= new SafeMap());
      const known = handlers.get(type);
      if (typeof value !== 'function') {
        removeListener(this, type, known?.listener);
        handlers.delete(type);
      } else if (known) {
        known.value = value;
      } else {
        const forward = (/** @type {Event} */ event) => apply(/** @type {any} */ (handlers.get(type)).value, this, [event]);
        const listener = addListener(this, type, forward);
        handlers.set(type, { value, listener });
      }
    },
  }));
}

module.exports = { Event, EventTarget, MessageEvent, defineHandler, dispatch, hasListeners, newMessageEvent, targetState };
