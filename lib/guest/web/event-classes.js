'use strict';
// The subclasses of Event.
const { invalidType } = require('../../rpc/errors');
const { originals, toStringTagSymbol } = require('../../rpc/intrinsics');
const { itemsOf } = require('../../rpc/safe/lists');
const { Event, checkInit, reinitialize } = require('./events');
const { expose, missingArgument, showMembers } = require('./interface');

const { freeze } = originals;

/** @type {(type: string, data: unknown, ports: object[]) => MessageEvent} */
let newMessageEvent;

/**
 * Goes by the tag, since ports are a layer above this.
 * @param {any} port
 * @param {string} name
 */
function toPort(port, name) {
  if (port?.[toStringTagSymbol] === 'MessagePort') return port;
  throw invalidType(name, 'a MessagePort', port);
}

/** @param {unknown} ports */
function toPorts(ports) {
  const list = typeof ports === 'object' && ports !== null && itemsOf(ports, (port) => toPort(port, 'ports'));
  if (list) return freeze(list);
  throw invalidType('ports', 'an array', ports);
}

class MessageEvent extends Event {
  /** @type {unknown} */
  #data;
  /** @type {readonly object[]} */
  #ports = [];
  #origin = '';
  #lastEventId = '';
  /** @type {unknown} */
  #source;

  /**
   * @param {unknown} type
   * @param {unknown} [init]
   */
  constructor(type, init = undefined) {
    if (arguments.length === 0) throw missingArgument('type');
    super(type, init);
    const { data = null, lastEventId = '', origin = '', ports = [], source = null } = checkInit(init);
    this.#fill(data, origin, lastEventId, source, ports);
  }

  /** @type {(data: unknown, origin: unknown, lastEventId: unknown, source: unknown, ports: unknown) => void} */
  #fill(data, origin, lastEventId, source, ports) {
    this.#data = data;
    this.#origin = `${origin}`;
    this.#lastEventId = `${lastEventId}`;
    this.#source = source === null ? null : toPort(source, 'source');
    this.#ports = toPorts(ports);
  }

  get data() { return this.#data; }
  get ports() { return this.#ports; }
  get origin() { return this.#origin; }
  get lastEventId() { return this.#lastEventId; }
  get source() { return this.#source; }

  /** @param {unknown} type */
  initMessageEvent(type, bubbles = false, cancelable = false, data = null, origin = '', lastEventId = '', source = null, /** @type {unknown} */ ports = []) {
    if (arguments.length === 0) throw missingArgument('type');
    if (reinitialize(this, type, bubbles, cancelable)) this.#fill(data, origin, lastEventId, source, ports);
  }

  static {
    expose(this);
    showMembers(this, 'type data ports');
    newMessageEvent = (type, data, ports) => {
      const event = new MessageEvent(type);
      event.#data = data;
      if (ports.length) event.#ports = freeze(ports);
      return event;
    };
  }
}

class CustomEvent extends Event {
  /** @type {unknown} */
  #detail;

  /**
   * @param {unknown} type
   * @param {unknown} [init]
   */
  constructor(type, init = undefined) {
    if (arguments.length === 0) throw missingArgument('type');
    super(type, init);
    this.#detail = checkInit(init).detail ?? null;
  }

  get detail() { return this.#detail; }

  /** @param {unknown} type */
  initCustomEvent(type, bubbles = false, cancelable = false, detail = null) {
    if (arguments.length === 0) throw missingArgument('type');
    if (reinitialize(this, type, bubbles, cancelable)) this.#detail = detail;
  }

  static {
    expose(this);
    showMembers(this, 'type detail defaultPrevented cancelable timeStamp');
  }
}

class ErrorEvent extends Event {
  #message;
  #filename;
  #lineno;
  #colno;
  #error;

  /**
   * @param {unknown} type
   * @param {unknown} [init]
   */
  constructor(type, init = undefined) {
    if (arguments.length === 0) throw missingArgument('type');
    super(type, init);
    const { colno, error, filename = '', lineno, message = '' } = checkInit(init);
    this.#colno = colno >>> 0;
    this.#error = error;
    this.#filename = `${filename}`;
    this.#lineno = lineno >>> 0;
    this.#message = `${message}`;
  }

  get message() { return this.#message; }
  get filename() { return this.#filename; }
  get lineno() { return this.#lineno; }
  get colno() { return this.#colno; }
  get error() { return this.#error; }

  static {
    expose(this);
    showMembers(this, 'type message filename lineno colno error');
  }
}

class PromiseRejectionEvent extends Event {
  #promise;
  #reason;

  /**
   * @param {unknown} type
   * @param {unknown} init
   */
  constructor(type, init) {
    super(type, init);
    const { promise, reason } = checkInit(init);
    if ((typeof promise !== 'object' && typeof promise !== 'function') || promise === null) throw invalidType('options.promise', 'an object', promise);
    this.#promise = promise;
    this.#reason = reason;
  }

  get promise() { return this.#promise; }
  get reason() { return this.#reason; }

  static {
    expose(this);
    showMembers(this, 'type promise reason');
  }
}

module.exports = { CustomEvent, ErrorEvent, MessageEvent, PromiseRejectionEvent, newMessageEvent };
