'use strict';
// The DOM's events, for targets that are in no tree.
const { invalidType } = require('../../rpc/errors');
const { SafeMap, apply, arrayFrom, defineProperty, now, push } = require('../../rpc/intrinsics');
const realm = require('../../rpc/realm');
const { Branded, hideBrand } = require('../../rpc/references');
const { reportUncaught } = require('../base/uncaught');
const { expose, missingArgument } = require('./interface');

/** @typedef {{ callback: any, capture: boolean, once: boolean, passive: boolean, removed: boolean, detach: (() => void) | undefined }} Listener */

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
 * @property {Map<string, Listener[]>} listeners Each list is replaced, never changed, on a removal.
 * @property {Map<string, { value: unknown, listener: Listener }>} handlers
 * @property {((type: string) => void) | undefined} onListener
 */

/** @type {(target: EventTarget) => TargetState} */
let targetState;

/**
 * @param {EventTarget} target
 * @param {string} type
 * @param {unknown} callback
 * @param {boolean} capture
 */
function findListener(target, type, callback, capture) {
  const list = targetState(target).listeners.get(type) ?? [];
  for (let i = 0; i < list.length; i++) if (list[i].callback === callback && list[i].capture === capture) return list[i];
  return undefined;
}

/**
 * @param {EventTarget} target
 * @param {string} type
 * @param {unknown} callback
 * @returns {Listener}
 */
function addListener(target, type, callback, capture = false, once = false, passive = false) {
  const { listeners, onListener } = targetState(target);
  const listener = { callback, capture, once, passive, removed: false, detach: undefined };
  const list = listeners.get(type);
  if (list) push(list, listener);
  else listeners.set(type, [listener]);
  onListener?.(type);
  return listener;
}

/**
 * @param {EventTarget} target
 * @param {string} type
 * @param {Listener | undefined} listener
 */
function removeListener(target, type, listener) {
  if (!listener || listener.removed) return;
  listener.removed = true;
  listener.detach?.();
  const { listeners } = targetState(target);
  const list = listeners.get(type) ?? [];
  /** @type {Listener[]} */
  const kept = [];
  for (let i = 0; i < list.length; i++) if (!list[i].removed) push(kept, list[i]);
  if (kept.length) listeners.set(type, kept);
  else listeners.delete(type);
}

/**
 * @param {EventTarget} target
 * @param {Event} event
 * @param {boolean} trusted
 */
function dispatch(target, event, trusted = true) {
  const state = /** @type {EventState} */ (stateOf(event));
  const list = targetState(target).listeners.get(state.type) ?? [];
  const count = list.length;
  state.trusted = trusted;
  state.target = target;
  state.dispatching = true;
  for (let phase = 0; phase < 2 && !state.stopped; phase++) {
    for (let i = 0; i < count && !state.stoppedNow; i++) {
      const listener = list[i];
      if (listener.removed || listener.capture !== (phase === 0)) continue;
      if (listener.once) removeListener(target, state.type, listener);
      state.passive = listener.passive;
      try {
        const { callback } = listener;
        if (typeof callback === 'function') apply(callback, target, [event]);
        else callback.handleEvent(event);
      } catch (error) {
        reportUncaught(error);
      }
    }
  }
  state.dispatching = state.passive = state.stopped = state.stoppedNow = false;
  return !state.prevented;
}

/** @param {any} options */
const capturesIn = (options) => !!(typeof options === 'object' && options !== null ? options.capture : options);

class EventTarget extends Branded {
  /** @type {TargetState} */
  #state = { listeners: new SafeMap(), handlers: new SafeMap(), onListener: undefined };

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
      return targetState(this).handlers.get(type)?.value ?? null;
    },
    /** @this {EventTarget} @param {unknown} value */
    set(value) {
      const { handlers } = targetState(this);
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

module.exports = { Event, EventTarget, MessageEvent, defineHandler, dispatch, newMessageEvent, targetState };
