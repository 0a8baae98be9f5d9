'use strict';
// Buffer's methods that read and write numbers.
const { checkInteger, checkNumber, coded, invalidType, outOfRange } = require('../support/errors');

const scratchBytes = new Uint8Array(8);
/** @type {any} */
const scratch = new DataView(scratchBytes.buffer);

/** @param {string} [name] */
const outOfBounds = (name) =>
  coded('ERR_BUFFER_OUT_OF_BOUNDS', name ? `"${name}" is outside of buffer bounds` : 'Attempt to access memory outside buffer bounds', RangeError);

/** @type {(bytes: Uint8Array, offset: any, size: number) => void} */
function checkOffset(bytes, offset, size) {
  if (typeof offset === 'number' && bytes[offset] !== undefined && offset + size <= bytes.length) return;
  if (Math.floor(checkNumber(offset, 'offset')) !== offset) throw outOfRange('offset', 'an integer', offset);
  throw bytes.length < size ? outOfBounds() : outOfRange('offset', `>= 0 and <= ${bytes.length - size}`, offset);
}

/** The number of values of each size. */
const SPANS = [1, 2 ** 8, 2 ** 16, 2 ** 24, 2 ** 32, 2 ** 40, 2 ** 48];

/** @type {(bytes: Uint8Array, offset: number, size: number, isSigned: boolean, isLittle: boolean) => number} */
function readInteger(bytes, offset, size, isSigned, isLittle) {
  checkOffset(bytes, offset, size);
  let value = 0;
  for (let i = 0; i < size; i++) value = value * 256 + bytes[offset + (isLittle ? size - 1 - i : i)];
  return isSigned && value >= SPANS[size] / 2 ? value - SPANS[size] : value;
}

/** @type {(bytes: Uint8Array, value: number, offset: number, size: number, isSigned: boolean, isLittle: boolean) => number} */
function writeInteger(bytes, value, offset, size, isSigned, isLittle) {
  const min = isSigned ? -SPANS[size] / 2 : 0;
  const max = min + SPANS[size] - 1;
  if (value < min || value > max) throw outOfRange('value', `>= ${min} and <= ${max}`, value);
  checkOffset(bytes, offset, size);
  const high = size > 4 ? Math.floor(value / 2 ** 32) : 0;
  for (let i = 0; i < size; i++) bytes[offset + (isLittle ? i : size - 1 - i)] = i < 4 ? value >> (8 * i) : high >> (8 * i - 32);
  return offset + size;
}

/** @type {Functions} */
const numberMethods = {};

/** @type {(name: string, read: AnyFunction, write: AnyFunction) => void} */
function add(name, read, write) {
  for (const spelling of [name, name.replace('UInt', 'Uint')]) {
    numberMethods[`read${spelling}`] = read;
    numberMethods[`write${spelling}`] = write;
  }
}

/** @type {(name: string, size: number, isSigned: boolean, isLittle: boolean) => void} */
const addInteger = (name, size, isSigned, isLittle) => add(
  name,
  function read(offset = 0) { return readInteger(this, offset, size, isSigned, isLittle); },
  function write(value, offset = 0) { return writeInteger(this, +value, offset, size, isSigned, isLittle); },
);

/** @type {(name: string, isSigned: boolean, isLittle: boolean) => void} */
const addAnySize = (name, isSigned, isLittle) => add(
  name,
  function read(offset, size) { return readInteger(this, checkNumber(offset, 'offset'), checkInteger(size, 'byteLength', 1, 6), isSigned, isLittle); },
  function write(value, offset, size) { return writeInteger(this, +value, offset, checkInteger(size, 'byteLength', 1, 6), isSigned, isLittle); },
);

/** @type {(name: string, type: string, size: number, isLittle: boolean, convert: AnyFunction) => void} */
function addByDataView(name, type, size, isLittle, convert) {
  const [get, set] = [scratch[`get${type}`], scratch[`set${type}`]];
  add(name, function read(offset = 0) {
    checkOffset(this, offset, size);
    for (let i = 0; i < size; i++) scratchBytes[i] = this[offset + i];
    return get.call(scratch, 0, isLittle);
  }, function write(value, offset = 0) {
    value = convert(value);
    checkOffset(this, offset, size);
    set.call(scratch, 0, value, isLittle);
    for (let i = 0; i < size; i++) this[offset + i] = scratchBytes[i];
    return offset + size;
  });
}

/** @type {(min: bigint) => AnyFunction} */
const bigIntFrom = (min) => (value) => {
  if (value < min || value >= min + 2n ** 64n) throw outOfRange('value', `>= ${min}n and < ${min + 2n ** 64n}n`, value);
  if (typeof value !== 'bigint') throw invalidType('value', 'of type bigint', value);
  return value;
};

addInteger('Int8', 1, true, true);
addInteger('UInt8', 1, false, true);
for (const order of ['LE', 'BE']) {
  const isLittle = order === 'LE';
  for (const type of ['Int', 'UInt']) {
    addInteger(`${type}16${order}`, 2, type === 'Int', isLittle);
    addInteger(`${type}32${order}`, 4, type === 'Int', isLittle);
    addAnySize(type + order, type === 'Int', isLittle);
  }
  addByDataView(`Float${order}`, 'Float32', 4, isLittle, (value) => +value);
  addByDataView(`Double${order}`, 'Float64', 8, isLittle, (value) => +value);
  addByDataView(`BigInt64${order}`, 'BigInt64', 8, isLittle, bigIntFrom(-(2n ** 63n)));
  addByDataView(`BigUInt64${order}`, 'BigUint64', 8, isLittle, bigIntFrom(0n));
}

module.exports = { numberMethods, outOfBounds };
