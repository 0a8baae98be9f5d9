'use strict';
// Channel and select(), over src/core/message/channel.h.
const { Promise, SafeMap, asyncIteratorSymbol, isArray, isSafeInteger, keys, push, rejected, resolved } = require('./intrinsics');
const { abortError, interrupted, invalidType, invalidValue, outOfRange, statusError, threadError, unknownOption } = require('./errors');
const { handleCollector, newHandle, request } = require('./handles');
const { sendData, toTransferList } = require('./outgoing');
const { Flag, Kind, Limit, RefType, Status } = require('./protocol');
const realm = require('./realm');
const { Branded, hideBrand, kinds } = require('./references');

/** @typedef {{ channel: Channel, puts: boolean, value: unknown, transfer: unknown[] | undefined }} Case */

/**
 * @typedef {object} Wait
 * @property {(value: any) => void} resolve
 * @property {(error: unknown) => void} reject
 * @property {Channel[]} channels Held, so that their handles outlive the wait.
 * @property {'put' | 'take' | 'select'} form
 * @property {boolean} puts
 * @property {any} signal
 * @property {(() => void) | undefined} onAbort
 */

/** @type {Map<number, Wait>} */
const waits = new SafeMap();
let lastWaitId = 0;
let waitingPuts = 0;
/** The handle for the next Channel to adopt, while one that was received is constructed. Otherwise 0. */
let arriving = 0;
/** @type {(value: unknown) => number} 0 for anything but a Channel. */
let handleOf;

/**
 * @param {any} options
 * @param {boolean} [takesTransfer]
 */
function signalOf(options, takesTransfer = false) {
  if (options === undefined) return undefined;
  if (typeof options !== 'object' || options === null) throw invalidType('options', 'an object', options);
  const names = keys(options);
  if (names.length === 0 && realm.signals().isSignal(options)) {
    throw invalidType('options', 'an object such as { signal }, and not the signal itself', options);
  }
  for (let i = 0; i < names.length; i++) {
    if (names[i] === 'signal' || (takesTransfer && names[i] === 'transfer')) continue;
    const cure = `Remove it, or use ${takesTransfer ? '"transfer" or ' : ''}"signal", which can be an AbortSignal.timeout()`;
    throw unknownOption(`options.${names[i]}`, cure);
  }
  const { signal } = options;
  if (signal !== undefined && !realm.signals().isSignal(signal)) throw invalidType('options.signal', 'an AbortSignal', signal);
  return signal;
}

/** @param {number} id */
function endWait(id) {
  const wait = waits.get(id);
  if (!wait) return undefined;
  waits.delete(id);
  if (wait.puts) waitingPuts--;
  if (wait.onAbort) realm.signals().unlisten(wait.signal, wait.onAbort);
  return wait;
}

/** @param {number} id Of a wait that never began. */
function forget(id) {
  endWait(id);
  request(Kind.CHANNEL_WITHDRAW, id, 0);
}

/** @param {number} id */
const withdrawer = (id) => () => request(Kind.CHANNEL_WITHDRAW, id, 0);

/**
 * @param {Case[]} cases
 * @param {Wait['form']} form
 * @param {any} signal
 * @param {number} [flags]
 * @returns {Promise<any>}
 */
function begin(cases, form, signal, flags = 0) {
  if (signal && realm.signals().isAborted(signal)) return rejected(abortError(realm.signals().reasonOf(signal)));
  return new Promise((resolve, reject) => {
    const id = ++lastWaitId;
    /** @type {Wait} */
    const wait = { resolve, reject, channels: [], form, puts: false, signal, onAbort: undefined };
    for (let i = 0; i < cases.length; i++) {
      push(wait.channels, cases[i].channel);
      wait.puts ||= cases[i].puts;
    }
    waits.set(id, wait);
    if (wait.puts) waitingPuts++;
    try {
      for (let i = 0; i < cases.length; i++) {
        const { channel, puts, value, transfer } = cases[i];
        const kind = puts ? Kind.CHANNEL_PUT : Kind.CHANNEL_TAKE;
        const status = sendData(realm.ownLink, kind, i + 1 < cases.length ? Flag.MORE : flags, id, handleOf(channel), value, transfer);
        // The guest is closing, so the wait never settles. The value stays in the channel for another taker.
        if (status === Status.CLOSING) return forget(id);
        if (status !== Status.OK) throw statusError(status);
      }
    } catch (error) {
      forget(id);
      throw error;
    }
    // The core decides a race between the signal and a value, so neither is lost.
    if (signal && waits.has(id)) realm.signals().listen(signal, (wait.onAbort = withdrawer(id)));
  });
}

/**
 * @param {number} id
 * @param {number} flags
 * @param {number} index
 * @param {unknown} value
 */
function onChannelDone(id, flags, index, value) {
  const wait = endWait(id);
  if (!wait) return;
  const done = (flags & Flag.CLOSED) !== 0;
  if (flags & Flag.UNREADABLE) {
    wait.reject(value);
  } else if (flags & Flag.CANCELLED) {
    const wasAborted = wait.signal && realm.signals().isAborted(wait.signal);
    wait.reject(wasAborted ? abortError(realm.signals().reasonOf(wait.signal)) : interrupted());
  } else if (wait.form === 'put') {
    if (done) wait.reject(threadError('CHANNEL_CLOSED', 'The channel is closed'));
    else wait.resolve(undefined);
  } else {
    wait.resolve(wait.form === 'take' ? { done, value } : { channel: wait.channels[index], done, value });
  }
}

/** @type {(channel: Channel, signal: unknown, flags?: number) => Promise<any>} */
const take = (channel, signal, flags) => begin([{ channel, puts: false, value: undefined, transfer: undefined }], 'take', signal, flags);

class Channel extends Branded {
  #handle = arriving;

  constructor(capacity = 0) {
    super();
    arriving = 0;
    if (!this.#handle) {
      if (typeof capacity !== 'number') throw invalidType('capacity', 'a number', capacity);
      if (!isSafeInteger(capacity) || capacity < 0) throw outOfRange('capacity', 'an integer, 0 or more', capacity);
      realm.onNewChannel?.();
      request(Kind.CHANNEL_NEW, (this.#handle = newHandle()), 0, capacity);
    }
    handleCollector.register(this, this.#handle);
  }

  /**
   * @param {unknown} value
   * @param {{ signal?: unknown, transfer?: unknown[] }} [options]
   */
  put(value, options = undefined) {
    const signal = signalOf(options, true);
    return begin([{ channel: this, puts: true, value, transfer: toTransferList(options) }], 'put', signal);
  }

  /** @param {{ signal?: unknown }} [options] */
  take(options = undefined) {
    return take(this, signalOf(options));
  }

  close() {
    request(Kind.CHANNEL_CLOSE, 0, this.#handle);
  }

  [asyncIteratorSymbol]() {
    return {
      next: () => take(this, undefined, Flag.ITERATES),
      return: (/** @type {unknown} */ value) => resolved({ done: true, value }),
      [asyncIteratorSymbol]() {
        return this;
      },
    };
  }

  static {
    handleOf = (value) => (typeof value === 'object' && value !== null && #handle in value ? value.#handle : 0);
    hideBrand(this);
  }
}

/**
 * @param {unknown[]} operations
 * @param {{ signal?: unknown }} [options]
 */
function select(operations, options = undefined) {
  if (!isArray(operations)) throw invalidType('operations', 'an array', operations);
  if (operations.length === 0) throw invalidValue('operations', 'an array of one operation or more', operations.length);
  if (operations.length > Limit.SELECT_CASES) throw outOfRange('operations.length', `at most ${Limit.SELECT_CASES}`, operations.length);
  /** @type {Case[]} */
  const cases = [];
  for (let i = 0; i < operations.length; i++) {
    /** @type {any} */
    const operation = operations[i];
    const puts = isArray(operation);
    const channel = puts ? operation[0] : operation;
    if (!handleOf(channel)) throw invalidType(`operations[${i}]`, 'a Channel, or a Channel and a value', operation);
    push(cases, { channel, puts, value: puts ? operation[1] : undefined, transfer: undefined });
  }
  return begin(cases, 'select', signalOf(options));
}

kinds[RefType.CHANNEL] = {
  claim(value) {
    if (!handleOf(value)) return undefined;
    return {
      describe(outgoing) {
        outgoing.attach(handleOf(value));
        outgoing.peer?.onLent();
        outgoing.peer?.onBorrowed();
        return [RefType.CHANNEL];
      },
    };
  },
  revive(_, incoming) {
    incoming.peer?.onBorrowed();
    arriving = incoming.nextHandle() || newHandle();
    return new Channel();
  },
};

module.exports = { Channel, hasWaitingPuts: () => waitingPuts > 0, hasWaits: () => waits.size > 0, onChannelDone, select };
