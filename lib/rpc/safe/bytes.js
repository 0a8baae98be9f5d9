'use strict';
// What the runtime needs of typed arrays, in forms that a guest cannot replace. Even `length` is a getter.
const { apply, originals, uncurry } = require('../intrinsics');
const { isInstance } = require('./objects');

const { SharedArrayBuffer, Uint8Array } = originals;

/** @type {(view: ArrayBufferView) => ArrayBufferLike} */
const bufferOf = uncurry(originals.bufferOf);
/** @type {(view: ArrayBufferView) => number} */
const offsetOf = uncurry(originals.offsetOf);
/** In bytes. @type {(view: ArrayBufferView) => number} */
const sizeOf = uncurry(originals.sizeOf);
/** Its class, or undefined for what is no typed array. @type {(value: unknown) => string | undefined} */
const typedArrayName = uncurry(originals.typedArrayName);
/** @type {(target: Uint8Array, source: Uint8Array, offset?: number) => void} */
const setBytes = uncurry(originals.setBytes);

/** @type {(value: unknown) => value is Uint8Array} */
const isBytes = (value) => typedArrayName(value) === 'Uint8Array';

/** @type {(value: unknown) => value is SharedArrayBuffer} */
const isShared = (value) => isInstance(value, SharedArrayBuffer);

/** @type {(index: number, size: number) => number} */
const clamp = (index, size) => (index < 0 ? (index < -size ? 0 : size + index) : index < size ? index : size);

/** @type {(bytes: Uint8Array, start?: number, end?: number) => Uint8Array} */
function subarray(bytes, start = 0, end = Infinity) {
  const size = sizeOf(bytes);
  const from = clamp(start, size);
  const length = clamp(end, size) - from;
  return length > 0 ? new Uint8Array(bufferOf(bytes), offsetOf(bytes) + from, length) : new Uint8Array(0);
}

/** The copy is never shared. @type {(bytes: Uint8Array, start?: number, end?: number) => Uint8Array} */
const copyBytes = (bytes, start = 0, end = Infinity) => new Uint8Array(start === 0 && end >= sizeOf(bytes) ? bytes : subarray(bytes, start, end));

/** @param {readonly number[]} values */
function bytesOf(values) {
  const bytes = new Uint8Array(values.length);
  for (let i = 0; i < values.length; i++) bytes[i] = values[i];
  return bytes;
}

/** @param {readonly Uint8Array[]} chunks */
function concatBytes(chunks) {
  let size = 0;
  for (let i = 0; i < chunks.length; i++) size += sizeOf(chunks[i]);
  const all = new Uint8Array(size);
  for (let i = 0, offset = 0; i < chunks.length; offset += sizeOf(chunks[i++])) setBytes(all, chunks[i], offset);
  return all;
}

/** @param {ArrayBufferLike} buffer */
const bufferSize = (buffer) => apply(isShared(buffer) ? originals.sharedSize : originals.bufferSize, buffer, []);

/**
 * A view of the bytes of a buffer or of another view, else undefined.
 * @param {any} value
 * @returns {Uint8Array | undefined}
 */
function viewBytes(value) {
  // A detached buffer counts as empty, and allows no view.
  if (typedArrayName(value)) return sizeOf(value) ? new Uint8Array(bufferOf(value), offsetOf(value), sizeOf(value)) : new Uint8Array(0);
  if (originals.isView(value)) {
    const buffer = apply(originals.dataBuffer, value, []);
    return bufferSize(buffer) ? new Uint8Array(buffer, apply(originals.dataOffset, value, []), apply(originals.dataSize, value, [])) : new Uint8Array(0);
  }
  if (!isInstance(value, originals.ArrayBuffer) && !isShared(value)) return undefined;
  return bufferSize(value) ? new Uint8Array(value) : new Uint8Array(0);
}

module.exports = {
  Uint8Array, bufferOf, bufferSize, bytesOf, concatBytes, copyBytes, isBytes, isShared, setBytes, sizeOf, subarray, typedArrayName, viewBytes,
};
