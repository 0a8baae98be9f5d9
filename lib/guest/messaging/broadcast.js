'use strict';
const { threadError } = require('../../rpc/errors');
const { dropHandle, newHandle, request } = require('../../rpc/handles');
const { Kind } = require('../../rpc/protocol');
const realm = require('../../rpc/realm');
const { EventTarget, defineHandler } = require('../web/events');
const { expose, missingArgument } = require('../web/interface');
const { post, receivers } = require('./ports');
const { topics } = require('./topics');

class BroadcastChannel extends EventTarget {
  #name;
  #handle = newHandle();

  /** @param {unknown} name */
  constructor(name) {
    if (arguments.length === 0) throw missingArgument('name');
    super();
    this.#name = `${name}`;
    const topic = topics.get(this.#name);
    if (!topic) throw threadError('BROADCAST_SCOPE', `The name '${this.#name}' is not among this green thread's broadcastScopes`);
    request(Kind.TOPIC_JOIN, this.#handle, topic);
    receivers.set(this.#handle, this);
  }

  get name() {
    return this.#name;
  }

  /** @param {unknown} value */
  postMessage(value) {
    if (arguments.length === 0) throw missingArgument('value');
    if (!this.#handle) throw realm.newDOMException('The BroadcastChannel is closed', 'InvalidStateError');
    post(this.#handle, value);
  }

  close() {
    receivers.delete(this.#handle);
    dropHandle(this.#handle);
    this.#handle = 0;
  }

  static {
    defineHandler(this, 'message');
    defineHandler(this, 'messageerror');
    expose(this);
  }
}

module.exports = { BroadcastChannel };
