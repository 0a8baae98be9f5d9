'use strict';
const { invalidType, outOfRange } = require('../../rpc/errors');
const { SafeMap, WeakRef, deref, isArray, isSafeInteger, iteratorSymbol, arrayFrom, newRegistry, push } = require('../../rpc/intrinsics');
const { RefType } = require('../../rpc/protocol');
const realm = require('../../rpc/realm');
const { kinds } = require('../../rpc/references');
const { signalKind } = require('../../rpc/signals');
const { Event, EventTarget, defineHandler, dispatch, hasListeners, targetState } = require('./events');
const { expose, illegalConstructor, showMembers } = require('./interface');
const { setBackgroundTimeout } = require('../base/timers');

const INTERNAL = {};

/**
 * @typedef {object} SignalState
 * @property {boolean} aborted
 * @property {unknown} reason
 * @property {Map<Function, true> | undefined} algorithms Run before the event, where no listener can stop them.
 * @property {Map<WeakRef<AbortSignal>, AbortSignal | undefined> | undefined} dependents Held only while they are listened to.
 * @property {AbortSignal[] | undefined} sources For one made by any().
 * @property {((isHeard: boolean) => void) | undefined} tell Whoever will abort it, and need hold it only while it is listened to.
 */

/** @type {(signal: AbortSignal) => SignalState} */
let stateOf;
/** @type {(value: unknown) => boolean} */
let isSignal;

const collector = newRegistry((/** @type {() => void} */ forget) => forget());

/** @param {AbortSignal} signal */
function tellIfHeard(signal) {
  const { algorithms, dependents, tell } = stateOf(signal);
  tell?.(!!algorithms?.size || !!dependents?.size || hasListeners(signal, 'abort'));
}

/** @type {NonNullable<import('../../rpc/realm').SignalTools['watchListeners']>} */
function watchListeners(signal, tell) {
  stateOf(signal).tell = tell;
  targetState(signal).onListener = targetState(signal).onRemoval = () => tellIfHeard(signal);
}

/**
 * @param {AbortSignal} signal
 * @param {unknown} given
 */
function abort(signal, given) {
  if (stateOf(signal).aborted) return;
  const reason = given === undefined ? realm.newDOMException('This operation was aborted', 'AbortError') : given;
  const affected = [signal];
  stateOf(signal).dependents?.forEach((_, reference) => {
    const dependent = deref(reference);
    if (dependent && !stateOf(dependent).aborted) push(affected, dependent);
  });
  stateOf(signal).dependents = undefined;
  for (let i = 0; i < affected.length; i++) {
    stateOf(affected[i]).aborted = true;
    stateOf(affected[i]).reason = reason;
  }
  for (let i = 0; i < affected.length; i++) {
    const { algorithms } = stateOf(affected[i]);
    algorithms?.forEach((_, algorithm) => algorithm());
    algorithms?.clear();
    // Its other sources can let go of it.
    stateOf(affected[i]).tell?.(false);
    stateOf(affected[i]).tell = undefined;
    dispatch(affected[i], new Event('abort'));
  }
}

/** This and the next stand apart, so that they close over no dependent. @type {(sources: AbortSignal[], reference: WeakRef<AbortSignal>) => (isHeard: boolean) => void} */
const holderOf = (sources, reference) => (isHeard) => {
  for (let i = 0; i < sources.length; i++) stateOf(sources[i]).dependents?.set(reference, isHeard ? deref(reference) : undefined);
};

/** @type {(sources: AbortSignal[], reference: WeakRef<AbortSignal>) => () => void} */
const forgetterOf = (sources, reference) => () => {
  for (let i = 0; i < sources.length; i++) {
    stateOf(sources[i]).dependents?.delete(reference);
    tellIfHeard(sources[i]);
  }
};

/**
 * @param {AbortSignal} signal
 * @param {AbortSignal[]} given
 */
function follow(signal, given) {
  /** @type {AbortSignal[]} */
  const sources = (stateOf(signal).sources = []);
  const reference = new WeakRef(signal);
  for (let i = 0; i < given.length; i++) {
    const roots = stateOf(given[i]).sources ?? [given[i]];
    for (let k = 0; k < roots.length; k++) {
      const dependents = (stateOf(roots[k]).dependents ??= new SafeMap());
      if (dependents.has(reference)) continue;
      dependents.set(reference, undefined);
      push(sources, roots[k]);
      tellIfHeard(roots[k]);
    }
  }
  watchListeners(signal, holderOf(sources, reference));
  collector.register(signal, forgetterOf(sources, reference));
}

class AbortSignal extends EventTarget {
  /** @type {SignalState} */
  #state = { aborted: false, reason: undefined, algorithms: undefined, dependents: undefined, sources: undefined, tell: undefined };

  /** @param {unknown} [key] */
  constructor(key = undefined) {
    if (key !== INTERNAL) throw illegalConstructor();
    super();
  }

  get aborted() {
    return this.#state.aborted;
  }

  get reason() {
    return this.#state.reason;
  }

  throwIfAborted() {
    if (this.#state.aborted) throw this.#state.reason;
  }

  /** @param {unknown} [reason] */
  static abort(reason = undefined) {
    const signal = new AbortSignal(INTERNAL);
    abort(signal, reason);
    return signal;
  }

  /** @param {number} delay */
  static timeout(delay) {
    if (typeof delay !== 'number') throw invalidType('delay', 'a number', delay);
    if (!isSafeInteger(delay) || delay < 0) throw outOfRange('delay', 'an integer, 0 or more', delay);
    const signal = new AbortSignal(INTERNAL);
    setBackgroundTimeout(() => abort(signal, realm.newDOMException('The operation was aborted due to timeout', 'TimeoutError')), delay);
    return signal;
  }

  /** @param {any} signals */
  static any(signals) {
    if (!isArray(signals) && (typeof signals !== 'object' || typeof signals?.[iteratorSymbol] !== 'function')) {
      throw invalidType('signals', 'an array', signals);
    }
    const list = isArray(signals) ? signals : arrayFrom(signals);
    for (let i = 0; i < list.length; i++) if (!isSignal(list[i])) throw invalidType(`signals[${i}]`, 'an AbortSignal', list[i]);
    const signal = new AbortSignal(INTERNAL);
    for (let i = 0; i < list.length; i++) if (stateOf(list[i]).aborted) abort(signal, stateOf(list[i]).reason);
    if (!signal.#state.aborted) follow(signal, list);
    return signal;
  }

  static {
    stateOf = (signal) => signal.#state;
    isSignal = (value) => typeof value === 'object' && value !== null && #state in value;
    defineHandler(this, 'abort');
    showMembers(this, 'aborted');
    expose(this);
  }
}

class AbortController {
  #signal = new AbortSignal(INTERNAL);

  get signal() {
    return this.#signal;
  }

  /** @param {unknown} [reason] */
  abort(reason = undefined) {
    abort(this.#signal, reason);
  }

  static {
    expose(this);
    showMembers(this, 'signal');
  }
}

/** @type {import('../../rpc/realm').SignalTools} */
const signalTools = {
  isSignal,
  isAborted: (signal) => stateOf(signal).aborted,
  reasonOf: (signal) => stateOf(signal).reason,
  listen(signal, listener) {
    (stateOf(signal).algorithms ??= new SafeMap()).set(listener, true);
    tellIfHeard(signal);
  },
  unlisten(signal, listener) {
    stateOf(signal).algorithms?.delete(listener);
    tellIfHeard(signal);
  },
  watchListeners,
  create: () => new AbortSignal(INTERNAL),
  abort,
};

kinds[RefType.SIGNAL] = signalKind;

module.exports = { AbortController, AbortSignal, signalTools };
