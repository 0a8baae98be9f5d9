'use strict';

const { sliceText } = require('../../rpc/intrinsics');
const { bufferOf, isBytes, isShared, setBytes, sizeOf } = require('../../rpc/safe/bytes');
const { codeAt } = require('../../rpc/safe/text');
const { defineInterface, requireArguments, typeError } = require('./idl');
const services = require('./services');
const { encodeUtf8 } = require('./utf8');

class TextEncoder {
  // Each member reads it, so as to refuse a receiver of another class.
  #encoding = 'utf-8';

  get encoding() {
    return this.#encoding;
  }

  encode(input = '') {
    void this.#encoding;
    return encodeUtf8(`${input}`);
  }

  /**
   * @param {string} source
   * @param {Uint8Array} destination
   */
  encodeInto(source, destination) {
    void this.#encoding;
    requireArguments(arguments.length, 2, 'encodeInto()');
    const text = `${source}`;
    if (!isBytes(destination)) {
      throw typeError('ERR_INVALID_ARG_TYPE', 'The destination must be a Uint8Array');
    }
    const read = unitsThatFit(text, sizeOf(destination));
    if (!isShared(bufferOf(destination))) {
      return { read, written: services.writeUtf8(sliceText(text, 0, read), destination) };
    }
    const bytes = encodeUtf8(sliceText(text, 0, read));
    setBytes(destination, bytes);
    return { read, written: sizeOf(bytes) };
  }
}
defineInterface(TextEncoder, 'encoding');

/**
 * @param {string} text
 * @param {number} room In bytes.
 */
function unitsThatFit(text, room) {
  if (text.length * 3 <= room) return text.length;
  let read = 0;
  while (read < text.length) {
    const unit = codeAt(text, read);
    const isPair = (unit & 0xfc00) === 0xd800 && (codeAt(text, read + 1) & 0xfc00) === 0xdc00;
    room -= unit < 0x80 ? 1 : unit < 0x800 ? 2 : isPair ? 4 : 3;
    if (room < 0) break;
    read += isPair ? 2 : 1;
  }
  return read;
}

module.exports = { TextEncoder };
