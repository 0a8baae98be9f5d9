'use strict';
// Bytes on their way to and from the services in src/web/.
const { bufferOf, copyBytes, isShared, viewBytes } = require('../../../rpc/safe/bytes');
const { Buffer } = require('../buffer/buffer');
const { invalidType } = require('./errors');

/**
 * The result is never shared memory, which the services refuse.
 * @param {unknown} value
 * @param {string} name
 * @param {any} [encoding]
 * @returns {Uint8Array}
 */
function toBytes(value, name, encoding) {
  if (typeof value === 'string') return Buffer.from(value, encoding === 'buffer' ? undefined : encoding);
  const bytes = viewBytes(value);
  if (!bytes) throw invalidType(name, 'of type string or an instance of ArrayBuffer, Buffer, TypedArray, or DataView', value);
  return isShared(bufferOf(bytes)) ? copyBytes(bytes) : bytes;
}

/** As toBytes(), where Node takes no bare ArrayBuffer. @type {typeof toBytes} */
function toData(value, name, encoding) {
  if (typeof value === 'string' || ArrayBuffer.isView(value)) return toBytes(value, name, encoding);
  throw invalidType(name, 'of type string or an instance of Buffer, TypedArray, or DataView', value);
}

/**
 * A Buffer over the same memory, or its text.
 * @param {Uint8Array} bytes
 * @param {any} [encoding]
 * @returns {any}
 */
function toOutput(bytes, encoding) {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return encoding && encoding !== 'buffer' ? buffer.toString(encoding) : buffer;
}

module.exports = { toBytes, toData, toOutput };
