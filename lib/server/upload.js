'use strict';
// The body of a node:http or node:http2 request, as a source of chunks for a guest.
const { coded } = require('../rpc/errors');
const { clientError } = require('./request-head');

/** @typedef {import('./request-head').Incoming} Incoming */
/** @typedef {import('./response-head').Outgoing} Outgoing */
/** @typedef {import('../rpc/streams').ReadResult} ReadResult */

/** @param {number} maxBytes */
const tooLarge = (maxBytes) => clientError(413, `The request's body is larger than maxBodyBytes, which is ${maxBytes}`);

/**
 * @param {Incoming} req
 * @param {number} maxBytes
 * @returns {number} The body's length, or Infinity if its head does not say.
 */
function declaredLength(req, maxBytes) {
  const { 'content-length': length, 'transfer-encoding': coding } = req.headers;
  if (coding !== undefined && coding.toLowerCase() !== 'chunked') throw clientError(501, 'The request has a transfer coding other than chunked');
  if (length === undefined && coding === undefined && (req.stream?.endAfterHeaders ?? true)) return 0;
  const size = length === undefined ? Infinity : Number(length);
  if (size < Infinity && size > maxBytes) throw tooLarge(maxBytes);
  if (size > 0 && req.readableDidRead) {
    throw coded('ERR_INVALID_STATE', "The request's body has already been read. Keep body parsers away from requests that go to a green thread", TypeError);
  }
  return size;
}

/**
 * Node sends 100 Continue at once, unless the server has a 'checkContinue' listener.
 * @param {Incoming} req
 * @param {any} res
 */
const awaitsContinue = (req, res) =>
  req.headers.expect !== undefined && !res.headersSent && (res.stream ? !res.stream.sentInfoHeaders?.length : res._expect_continue && !res._sent100);

class Upload {
  #req;
  #res;
  #maxBytes;
  #exchange;
  #size = 0;
  #isListening = false;
  #isCancelled = false;
  /** Tries again the read that waits. @type {(() => void) | undefined} */
  #retry;

  /**
   * @param {Incoming} req
   * @param {Outgoing} res
   * @param {number} maxBytes
   * @param {{ fail(error: unknown): void, noteProgress(): void }} exchange
   */
  constructor(req, res, maxBytes, exchange) {
    this.#req = req;
    this.#res = res;
    this.#maxBytes = maxBytes;
    this.#exchange = exchange;
  }

  getReader() {
    return this;
  }

  #wake = () => {
    const retry = this.#retry;
    this.#retry = undefined;
    retry?.();
  };

  /** @returns {ReadResult | Promise<ReadResult>} */
  read() {
    const req = this.#req;
    if (this.#isCancelled) return { done: true };
    if (!this.#isListening) {
      this.#isListening = true;
      req.on('readable', this.#wake).on('end', this.#wake);
      if (awaitsContinue(req, this.#res)) this.#res.writeContinue();
    }
    const value = req.read();
    if (value !== null) return this.#count(value);
    // node:http2 also ends a body that was cut short. That read waits until the exchange hears of the close.
    if (req.readableEnded && !req.aborted) return { done: true };
    return new Promise((resolve) => void (this.#retry = () => resolve(this.read())));
  }

  /** @param {Buffer} value */
  #count(value) {
    this.#size += value.length;
    if (this.#size > this.#maxBytes) this.#exchange.fail(tooLarge(this.#maxBytes));
    else this.#exchange.noteProgress();
    return { done: this.#isCancelled, value };
  }

  /** Drops the rest, as Node does with a body that nobody reads, so that the connection can take its next request. */
  cancel() {
    this.#isCancelled = true;
    if (this.#isListening) this.#req.off('readable', this.#wake).off('end', this.#wake).on('data', () => {});
    this.#isListening = false;
    this.#wake();
  }
}

module.exports = { Upload, awaitsContinue, declaredLength };
