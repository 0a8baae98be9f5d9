'use strict';

const { Uint8Array, concatBytes, copyBytes, sizeOf, subarray } = require('../../rpc/safe/bytes');
const { hasText, matches, startsWith } = require('../../rpc/safe/text');
const { defineInterface, toBytes, toDictionary, typeError } = require('./idl');
const { decodeUtf8, encodeUtf8, unfinishedUtf8, withoutByteOrderMark } = require('./utf8');

/**
 * Decodes a run of bytes, or gives undefined if `fatal` and they are malformed.
 * With `stream`, `rest` is what to put in front of the next run.
 * @callback Decode
 * @param {Uint8Array} bytes
 * @param {boolean} stream
 * @param {boolean} fatal
 * @returns {{text: string, rest?: Uint8Array} | undefined}
 */

/** @type {Decode} */
function decodeUtf8Run(bytes, stream, fatal) {
  const end = sizeOf(bytes) - (stream ? unfinishedUtf8(bytes) : 0);
  const whole = end === sizeOf(bytes) ? bytes : subarray(bytes, 0, end);
  const text = decodeUtf8(whole);
  if (fatal && hasText(text, '\ufffd')) {
    // A U+FFFD that was in the input encodes back to the same bytes.
    const again = encodeUtf8(text);
    if (sizeOf(again) !== end) return undefined;
    for (let at = 0; at < end; at++) if (again[at] !== whole[at]) return undefined;
  }
  return { text, rest: end < sizeOf(bytes) ? copyBytes(bytes, end) : undefined };
}

class TextDecoder {
  #encoding = 'utf-8';
  #decode = decodeUtf8Run;
  #fatal;
  #ignoreBOM;
  #started = false;
  /** @type {Uint8Array | undefined} */
  #rest;

  /**
   * @param {string} [label]
   * @param {{fatal?: boolean, ignoreBOM?: boolean}} [options]
   */
  constructor(label = 'utf-8', options = undefined) {
    const name = `${label}`;
    const { fatal, ignoreBOM } = toDictionary(options, 'The options');
    this.#fatal = !!fatal;
    this.#ignoreBOM = !!ignoreBOM;
    if (matches(/^utf-?8$/i, name)) return;
    this.#encoding = require('./encodings/labels').encodingOf(name);
    if (this.#encoding !== 'utf-8') this.#decode = require('./encodings/decoders').decoderFor(this.#encoding);
  }

  get encoding() {
    return this.#encoding;
  }

  get fatal() {
    return this.#fatal;
  }

  get ignoreBOM() {
    return this.#ignoreBOM;
  }

  /**
   * @param {ArrayBuffer | ArrayBufferView} [input]
   * @param {{stream?: boolean}} [options]
   */
  decode(input = new Uint8Array(0), options = undefined) {
    const stream = !!toDictionary(options, 'The options').stream;
    const fresh = toBytes(input, 'The input');
    const bytes = this.#rest ? concatBytes([this.#rest, fresh]) : fresh;
    const run = this.#decode(bytes, stream, this.#fatal);
    const started = this.#started;
    this.#rest = run?.rest;
    this.#started = stream && (started || !!run?.text);
    if (!run) {
      throw typeError(
        'ERR_ENCODING_INVALID_ENCODED_DATA',
        `The data is not valid ${this.#encoding}`,
      );
    }
    const keepMark = started || this.#ignoreBOM || !startsWith(this.#encoding, 'utf-');
    return keepMark ? run.text : withoutByteOrderMark(run.text);
  }
}
defineInterface(TextDecoder, 'encoding fatal ignoreBOM');

module.exports = { TextDecoder };
