'use strict';
// A debugger in the host itself, shaped like the Session of node:inspector/promises.
const { EventEmitter } = require('node:events');
const { holdLoop } = require('../native/runtime');
const { Attachment } = require('./attachment');
const { coded } = require('../../rpc/errors');
const { ofType, optionsObject } = require('../validation/validate');

class InspectorSession extends EventEmitter {
  #connection;
  /** @type {Attachment | undefined} */
  #attachment;

  /** @param {import('../calls/connection').Connection} connection */
  constructor(connection) {
    super();
    this.#connection = connection;
    this.connect();
  }

  connect() {
    this.#attachment ??= new Attachment(this.#connection, {
      event: (message) => {
        // Every real event has its domain in its name, so a helper that lies cannot raise 'error'.
        if (message.method.includes('.')) this.emit(message.method, message);
        this.emit('inspectorNotification', message);
      },
      end: () => (this.#attachment = undefined),
      whenReady: (readMore) => readMore(),
    });
  }

  /**
   * @param {string} method
   * @param {unknown} [params]
   */
  async post(method, params) {
    ofType('method', method, 'string');
    const given = optionsObject('params', params);
    const attachment = this.#attachment;
    if (!attachment) throw coded('ERR_INSPECTOR_NOT_CONNECTED', 'The session is not connected');
    holdLoop(1);
    try {
      /** @type {import('./attachment').Reply} */
      const { result, error, cause } = await new Promise((resolve) => void attachment.request(method, given, resolve));
      if (cause) throw Object.assign(coded('ERR_INSPECTOR_CLOSED', `The session was closed: ${cause.message}`), { cause });
      if (error) throw coded('ERR_INSPECTOR_COMMAND', `Inspector error ${error.code}: ${error.message}`);
      return result;
    } finally {
      holdLoop(-1);
    }
  }

  disconnect() {
    this.#attachment?.end(new Error('It was disconnected'));
  }

  [Symbol.dispose]() {
    this.disconnect();
  }
}

module.exports = { InspectorSession };
