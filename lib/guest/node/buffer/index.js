'use strict';
const { ASCII, LATIN1, MAX_STRING_LENGTH, UTF16, UTF8, findEncoding } = require('../support/encodings');
const { checkNumber, coded, invalidType } = require('../support/errors');
const { defineLazy } = require('../support/lazy');
const { unsupported } = require('../support/refusals');
const { Buffer, MAX_LENGTH, isAnyBuffer, settings } = require('./buffer');

/** @param {any} input */
function viewOf(input) {
  if (ArrayBuffer.isView(input)) return Buffer.from(input.buffer, input.byteOffset, input.byteLength);
  if (isAnyBuffer(input)) return Buffer.from(input);
  throw invalidType('input', 'an instance of ArrayBuffer, Buffer, or TypedArray', input);
}

/** @param {unknown} input */
function isUtf8(input) {
  const bytes = viewOf(input);
  const text = bytes.toString();
  return !text.includes('\ufffd') || bytes.equals(Buffer.from(text));
}

/** @type {AnyFunction} */
function transcode(source, from, to) {
  if (!(source instanceof Uint8Array)) throw invalidType('source', 'an instance of Buffer or Uint8Array', source);
  if (![from, to].every((name) => [ASCII, LATIN1, UTF8, UTF16].includes(findEncoding(name) ?? -1))) {
    throw coded('U_ILLEGAL_ARGUMENT_ERROR', 'Unable to transcode Buffer [U_ILLEGAL_ARGUMENT_ERROR]');
  }
  const text = viewOf(source).toString(from);
  const foreign = findEncoding(to) === ASCII ? /[\x80-\u{10ffff}]/gu : findEncoding(to) === LATIN1 && /[\u0100-\u{10ffff}]/gu;
  return Buffer.from(foreign ? text.replace(foreign, '?') : text, to);
}

/** @param {number} size */
function SlowBuffer(size) {
  return Buffer.alloc(size);
}
SlowBuffer.prototype = Object.create(Uint8Array.prototype);

module.exports = defineLazy({
  Buffer,
  SlowBuffer,
  transcode,
  isUtf8,
  isAscii: (/** @type {unknown} */ input) => viewOf(input).every((byte) => byte < 0x80),
  kMaxLength: MAX_LENGTH,
  kStringMaxLength: MAX_STRING_LENGTH,
  constants: Object.freeze({ MAX_LENGTH, MAX_STRING_LENGTH }),
  get INSPECT_MAX_BYTES() {
    return settings.inspectMaxBytes;
  },
  set INSPECT_MAX_BYTES(count) {
    settings.inspectMaxBytes = checkNumber(count, 'INSPECT_MAX_BYTES');
  },
  ...unsupported('buffer', 'resolveObjectURL isLatin1'),
}, {
  atob: () => require('../../web/base64').atob,
  btoa: () => require('../../web/base64').btoa,
  Blob: () => require('../../web/blob').Blob,
  File: () => require('../../web/blob').File,
});
