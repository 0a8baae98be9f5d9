'use strict';
// Each host has one topic in the core for each name that its guests may use, and
// joins it to Node's BroadcastChannel. The core reaches that host's guests, and
// Node everybody else, other hosts' bridges included: so each gets one copy.
const { BroadcastChannel } = require('node:worker_threads');
const { receivers, relay } = require('./port-bridge');
const { dropHandle, newHandle, request } = require('../../rpc/handles');
const { Flag, Kind, PortMode, RefType } = require('../../rpc/protocol');
const { Branded } = require('../../rpc/references');

/** @type {Map<string, Topic>} */
const topics = new Map();

class Topic extends Branded {
  #name;
  #handle = newHandle();
  #member = newHandle();
  #channel;
  #users = 0;

  /** @param {string} name */
  constructor(name) {
    super();
    this.#name = name;
    request(Kind.TOPIC_NEW, this.#handle, 0);
    request(Kind.TOPIC_JOIN, this.#member, this.#handle);
    receivers.set(this.#member, this);
    this.#channel = new BroadcastChannel(name);
    this.#channel.onmessage = (/** @type {any} */ event) => relay(Kind.PORT_POST, this.#member, event.data);
    this.#channel.unref();
  }

  /** @param {string} name */
  static acquire(name) {
    const topic = topics.get(name) ?? new Topic(name);
    topics.set(name, topic);
    topic.#users++;
    return topic;
  }

  release() {
    if (--this.#users > 0) return;
    topics.delete(this.#name);
    // What the last guest posted may still be queued. The core closes the member once that has been read.
    request(Kind.PORT_START, 0, this.#member, PortMode.DRAINING);
    dropHandle(this.#handle);
  }

  /**
   * @param {number} flags
   * @param {unknown} value
   */
  receive(flags, value) {
    try {
      if (!(flags & Flag.UNREADABLE)) this.#channel.postMessage(value);
    } catch {
      // Nested too deeply for Node to clone, which has no way to tell its receivers.
    }
  }

  close() {
    receivers.delete(this.#member);
    dropHandle(this.#member);
    this.#channel.close();
  }

  /** @type {import('../../rpc/references').RefKind} */
  static kind = {
    claim: (value) =>
      #name in value ? { describe: (outgoing) => (outgoing.attach(value.#handle), [RefType.TOPIC, value.#name]) } : undefined,
    revive: () => ({}),
  };
}

module.exports = { Topic };
