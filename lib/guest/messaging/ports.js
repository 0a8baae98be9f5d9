'use strict';
// MessageChannel and MessagePort, over src/core/message/port.h.
const { cloneError, statusError } = require('../../rpc/errors');
const { dropHandle, handleCollector, newHandle, request } = require('../../rpc/handles');
const { SafeMap, push } = require('../../rpc/intrinsics');
const { sendData, toTransferList } = require('../../rpc/outgoing');
const { Flag, Kind, PortMode, RefType, Status } = require('../../rpc/protocol');
const realm = require('../../rpc/realm');
const { kinds } = require('../../rpc/references');
const { newMessageEvent } = require('../web/event-classes');
const { Event, EventTarget, defineHandler, dispatch, targetState } = require('../web/events');
const { expose, illegalConstructor, missingArgument, showMembers } = require('../web/interface');
const { setTimeout } = require('../base/timers');

const INTERNAL = {};

/** The ports and BroadcastChannels that have listeners, by handle. This keeps them from being collected. @type {Map<number, EventTarget>} */
const receivers = new SafeMap();

/** @type {(value: object) => value is MessagePort} */
let isPort;
/** 0 once it is closed or transferred. @type {(port: MessagePort) => number} */
let handleOf;
/** @type {(port: MessagePort) => void} */
let detach;

/** @param {MessagePort} port */
function start(port) {
  if (!handleOf(port)) return;
  receivers.set(handleOf(port), port);
  request(Kind.PORT_START, 0, handleOf(port), PortMode.STARTED);
}

/**
 * @param {number} handle
 * @param {unknown} value
 * @param {unknown[]} [transfer]
 */
function post(handle, value, transfer) {
  const status = sendData(undefined, Kind.PORT_POST, 0, 0, handle, value, transfer);
  if (status !== Status.OK && status !== Status.CLOSED) throw statusError(status);
}

class MessagePort extends EventTarget {
  #handle;

  /**
   * @param {unknown} [key]
   * @param {number} [handle]
   */
  constructor(key = undefined, handle = 0) {
    if (key !== INTERNAL) throw illegalConstructor();
    super();
    this.#handle = handle;
    handleCollector.register(this, handle, this);
    targetState(this).onListener = (type) => {
      if (type === 'message') start(this);
      if (type !== 'close' || !this.#handle || receivers.has(handle)) return;
      receivers.set(handle, this);
      // The other end may have closed before there was a listener. This has the core say so again.
      request(Kind.PORT_START, 0, handle, PortMode.PAUSED);
    };
  }

  /**
   * @param {unknown} value
   * @param {unknown} [transfer]
   */
  postMessage(value, transfer = undefined) {
    if (arguments.length === 0) throw missingArgument('value');
    const list = toTransferList(transfer);
    for (let i = 0; list && i < list.length; i++) if (list[i] === this) throw cloneError('A port cannot be transferred through itself');
    post(this.#handle, value, list);
  }

  start() {
    start(this);
  }

  close() {
    if (!this.#handle) return;
    dropHandle(this.#handle);
    detach(this);
    setTimeout(() => dispatch(this, new Event('close')));
  }

  static {
    isPort = (value) => #handle in value;
    handleOf = (port) => port.#handle;
    detach = (port) => {
      receivers.delete(port.#handle);
      handleCollector.unregister(port);
      port.#handle = 0;
    };
    defineHandler(this, 'message');
    defineHandler(this, 'messageerror');
    defineHandler(this, 'close');
    expose(this);
  }
}

class MessageChannel {
  #port1;
  #port2;

  constructor() {
    const first = newHandle();
    const second = newHandle();
    request(Kind.PORT_PAIR, first, second);
    this.#port1 = new MessagePort(INTERNAL, first);
    this.#port2 = new MessagePort(INTERNAL, second);
  }

  get port1() {
    return this.#port1;
  }

  get port2() {
    return this.#port2;
  }

  static {
    expose(this);
    showMembers(this, 'port1 port2');
  }
}

/** @param {object[]} references */
function portsAmong(references) {
  /** @type {object[]} */
  const ports = [];
  for (let i = 0; i < references.length; i++) if (isPort(references[i])) push(ports, references[i]);
  return ports;
}

/**
 * @param {number} kind
 * @param {number} flags
 * @param {number} handle
 * @param {unknown} value
 * @param {object[] | undefined} references
 */
function onPortFrame(kind, flags, handle, value, references) {
  const receiver = receivers.get(handle);
  if (!receiver) return;
  if (kind === Kind.PORT_MESSAGE) {
    const type = flags & (Flag.UNREADABLE | Flag.REJECTED) ? 'messageerror' : 'message';
    const data = flags & Flag.REJECTED && typeof value === 'string' ? cloneError(value) : value;
    dispatch(receiver, newMessageEvent(type, data, references ? portsAmong(references) : []));
  } else if (isPort(receiver)) {
    dropHandle(handle);
    detach(receiver);
    dispatch(receiver, new Event('close'));
  }
}

realm.claimTransfer = (item, outgoing) => {
  if (!isPort(item)) return false;
  const check = () => {
    if (!handleOf(item)) throw cloneError('A MessagePort in the transfer list is closed, or has been transferred');
  };
  check();
  outgoing.add(item, {
    describe() {
      check();
      outgoing.attach(handleOf(item));
      return [RefType.PORT];
    },
    commit: () => detach(item),
  });
  return true;
};

kinds[RefType.PORT] = {
  claim: undefined,
  revive: (_, incoming) => new MessagePort(INTERNAL, incoming.nextHandle()),
};

module.exports = { MessageChannel, MessagePort, onPortFrame, portsAmong, post, receivers };
