'use strict';

const { defineInterface, isShared, requireArguments, typeError } = require('./idl');
const services = require('./services');
const { encodeUtf8 } = require('./utf8');

class TextEncoder {
  get encoding() {
    return 'utf-8';
  }

  encode(input = '') {
    return encodeUtf8(`${input}`);
  }

  /**
   * @param {string} source
   * @param {Uint8Array} destination
   */
  encodeInto(source, destination) {
    requireArguments(arguments.length, 2, 'encodeInto()');
    const text = `${source}`;
    if (!(destination instanceof Uint8Array)) {
      throw typeError('ERR_INVALID_ARG_TYPE', 'The destination must be a Uint8Array');
    }
    const read = unitsThatFit(text, destination.length);
    if (!isShared(destination.buffer)) {
      return { read, written: services.writeUtf8(text.slice(0, read), destination) };
    }
    const bytes = encodeUtf8(text.slice(0, read));
    destination.set(bytes);
    return { read, written: bytes.length };
  }
}
defineInterface(TextEncoder);

/**
 * @param {string} text
 * @param {number} room In bytes.
 */
function unitsThatFit(text, room) {
  if (text.length * 3 <= room) return text.length;
  let read = 0;
  while (read < text.length) {
    const point = /** @type {number} */ (text.codePointAt(read));
    room -= point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    if (room < 0) break;
    read += point < 0x10000 ? 1 : 2;
  }
  return read;
}

module.exports = { TextEncoder };
