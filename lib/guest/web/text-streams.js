'use strict';

const { sliceText } = require('../../rpc/intrinsics');
const { codeAt } = require('../../rpc/safe/text');
const { defineInterface, toBytes } = require('./idl');
const { TransformStream } = require('./streams');
const { TextDecoder } = require('./text-decoder');
const { encodeUtf8 } = require('./utf8');

class TextEncoderStream {
  #encoding = 'utf-8';
  #transform;

  constructor() {
    // A chunk may end in the middle of a surrogate pair.
    let held = '';
    this.#transform = new TransformStream({
      transform(chunk, controller) {
        const text = `${held}${chunk}`;
        const end = (codeAt(text, text.length - 1) & 0xfc00) === 0xd800 ? text.length - 1 : text.length;
        held = sliceText(text, end);
        if (end > 0) controller.enqueue(encodeUtf8(sliceText(text, 0, end)));
      },
      flush(controller) {
        if (held !== '') controller.enqueue(encodeUtf8(held));
      },
    });
  }

  get encoding() {
    return this.#encoding;
  }

  get readable() {
    return this.#transform.readable;
  }

  get writable() {
    return this.#transform.writable;
  }
}
defineInterface(TextEncoderStream, 'encoding readable writable');

class TextDecoderStream {
  #decoder;
  #transform;

  /**
   * @param {string} [label]
   * @param {{fatal?: boolean, ignoreBOM?: boolean}} [options]
   */
  constructor(label = 'utf-8', options = undefined) {
    const decoder = new TextDecoder(label, options);
    this.#decoder = decoder;
    this.#transform = new TransformStream({
      transform(chunk, controller) {
        const text = decoder.decode(toBytes(chunk, 'A chunk'), { stream: true });
        if (text !== '') controller.enqueue(text);
      },
      flush(controller) {
        const text = decoder.decode();
        if (text !== '') controller.enqueue(text);
      },
    });
  }

  get encoding() {
    return this.#decoder.encoding;
  }

  get fatal() {
    return this.#decoder.fatal;
  }

  get ignoreBOM() {
    return this.#decoder.ignoreBOM;
  }

  get readable() {
    return this.#transform.readable;
  }

  get writable() {
    return this.#transform.writable;
  }
}
defineInterface(TextDecoderStream, 'encoding fatal ignoreBOM readable writable');

module.exports = { TextDecoderStream, TextEncoderStream };
