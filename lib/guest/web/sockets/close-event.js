'use strict';
const { Event, checkInit } = require('../events');
const { toUSVString } = require('../idl');
const { expose, missingArgument, showMembers } = require('../interface');

class CloseEvent extends Event {
  #code;
  #reason;
  #wasClean;

  /**
   * @param {unknown} type
   * @param {unknown} [init]
   */
  constructor(type, init = undefined) {
    if (arguments.length === 0) throw missingArgument('type');
    super(type, init);
    const { code, reason = '', wasClean } = checkInit(init);
    this.#code = code & 0xffff;
    this.#reason = toUSVString(reason);
    this.#wasClean = !!wasClean;
  }

  get code() { return this.#code; }
  get reason() { return this.#reason; }
  get wasClean() { return this.#wasClean; }

  static {
    expose(this);
    showMembers(this, 'type code reason wasClean');
  }
}

module.exports = { CloseEvent };
