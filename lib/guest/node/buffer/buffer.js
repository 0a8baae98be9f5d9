'use strict';
// The Buffer class. There is no pool: a clone of a Buffer copies all of its ArrayBuffer.
const { LATIN1, NAMES, UTF16, UTF8, findEncoding, readText, sizeOfText, toEncoding } = require('../support/encodings');
const { checkInteger, checkNumber, checkString, coded, invalidType, invalidValue, outOfRange } = require('../support/errors');
const { classOf, compareBytes, findBytes, sendAsBuffers, textToBytes } = require('../support/runtime');
const { numberMethods, outOfBounds } = require('./numbers');

const MAX_LENGTH = Number.MAX_SAFE_INTEGER;
/** V8 keeps an array of this size in its heap, unless native code writes to it. */
const SMALL = 64;
const BYTES = 'an instance of Buffer or Uint8Array';
const settings = { inspectMaxBytes: 50 };

class Bytes extends Uint8Array {
  /** Faster than the default, which spreads its arguments. @param {any} [from] @param {number} [offset] @param {number} [length] */
  constructor(from, offset, length) {
    super(from, offset, length);
  }
}

/** @type {any} */
const Buffer = function Buffer(/** @type {any} */ value, /** @type {any} */ encodingOrOffset, /** @type {any} */ length) {
  if (typeof value !== 'number') return statics.from(value, encodingOrOffset, length);
  if (typeof encodingOrOffset === 'string') throw invalidType('string', 'of type string', value);
  return allocate(value);
};

const isAnyBuffer = (/** @type {unknown} */ value) => classOf(value).endsWith('ArrayBuffer');

/** @type {(value: any, name: string) => Uint8Array} */
function checkBytes(value, name) {
  if (!(value instanceof Uint8Array)) throw invalidType(name, BYTES, value);
  return value;
}

/** @param {any} size */
function allocate(size) {
  if (!(checkNumber(size, 'size') >= 0 && size <= MAX_LENGTH)) throw outOfRange('size', `>= 0 && <= ${MAX_LENGTH}`, size);
  return new Bytes(size);
}

/** @param {string} text */
function fromShortAscii(text) {
  const bytes = new Bytes(text.length);
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    if (unit > 0x7f) return undefined;
    bytes[i] = unit;
  }
  return bytes;
}

/** @type {(text: string, encoding: number) => Uint8Array} */
function fromText(text, encoding) {
  const short = text.length <= SMALL && encoding <= LATIN1 && fromShortAscii(text);
  if (short) return short;
  const bytes = new Bytes(sizeOfText(text, encoding));
  const size = textToBytes(bytes, 0, bytes.length, encoding, text);
  return size === bytes.length ? bytes : new Bytes(bytes.subarray(0, size));
}

/** @type {AnyFunction} */
function fromArrayBuffer(buffer, offset, length) {
  offset = +offset || 0;
  if (offset > buffer.byteLength) throw outOfBounds('offset');
  if (length !== undefined) length = length > 0 ? +length : 0;
  if (length > buffer.byteLength - offset) throw outOfBounds('length');
  return new Bytes(buffer, offset, length);
}

/** @param {any} list */
function fromList(list) {
  if (ArrayBuffer.isView(list) && 'length' in list) return new Bytes(list);
  const bytes = new Bytes(typeof list.length === 'number' && list.length > 0 ? list.length : 0);
  if (bytes.length) bytes.set(list);
  return bytes;
}

/** @type {AnyFunction} */
function fill(bytes, value, offset, end, encoding) {
  if (typeof value === 'string') {
    if (offset === undefined || typeof offset === 'string') [encoding, offset, end] = [offset, 0, undefined];
    else if (typeof end === 'string') [encoding, end] = [end, undefined];
    encoding = encoding == null || encoding === '' ? UTF8 : toEncoding(checkString(encoding, 'encoding'));
  }
  const start = offset === undefined ? 0 : checkInteger(offset, 'offset', 0);
  end = offset === undefined || end === undefined ? bytes.length : checkInteger(end, 'end', 0, bytes.length);
  if (start >= end) return bytes;
  if (value === '' || (typeof value !== 'string' && !ArrayBuffer.isView(value))) return Uint8Array.prototype.fill.call(bytes, +value & 255, start, end);
  const pattern = typeof value === 'string' ? fromText(value, encoding) : new Bytes(value.buffer, value.byteOffset, value.byteLength);
  if (pattern.length === 0) throw invalidValue('value', value);
  bytes.set(pattern.subarray(0, end - start), start);
  for (let done = pattern.length; done < end - start; done *= 2) bytes.copyWithin(start + done, start, Math.min(start + done, end - done));
  return bytes;
}

/** @type {(bytes: Uint8Array, value: any, offset: any, encoding: any, backward: boolean) => number} */
function search(bytes, value, offset, encoding, backward) {
  if (typeof offset === 'string') [encoding, offset] = [offset, undefined];
  const { length } = bytes;
  let from = Math.trunc(+offset);
  if (Number.isNaN(from)) from = backward ? length : 0;
  if (from < 0) from += length;
  let word = value;
  if (typeof value === 'number') word = Bytes.of(value);
  else if (typeof value === 'string') word = fromText(value, toEncoding(encoding));
  else if (!(value instanceof Uint8Array)) throw invalidType('value', `one of type number or string or ${BYTES}`, value);
  if (word.length === 0) return Math.min(Math.max(from, 0), length);
  if (from < 0 && backward) return -1;
  const isWide = typeof value !== 'number' && encoding !== undefined && findEncoding(encoding) === UTF16;
  const size = isWide ? word.length - (word.length % 2) : word.length;
  from = Math.min(Math.max(from, 0), length);
  if (isWide) from -= from % 2;
  while (from >= 0) {
    const at = findBytes(bytes, 0, length, word, 0, size, from, backward);
    if (at < -1) from = -2 - at;
    else if (at >= 0 && isWide && at % 2) from = at + (backward ? -1 : 1);
    else return at;
  }
  return -1;
}

/** @type {(bytes: Uint8Array, size: number) => Uint8Array} */
function swap(bytes, size) {
  if (bytes.length % size) throw coded('ERR_INVALID_BUFFER_SIZE', `Buffer size must be a multiple of ${size * 8}-bits`, RangeError);
  for (let at = 0; at < bytes.length; at += size) {
    for (let low = at, high = at + size - 1; low < high; low++, high--) {
      const byte = bytes[low];
      bytes[low] = bytes[high];
      bytes[high] = byte;
    }
  }
  return bytes;
}

/** @type {(value: any, name: string, max?: number) => number} */
function toOffset(value, name, max = Infinity) {
  const offset = Number.isFinite(+value) ? Math.floor(value) : 0;
  if (offset < 0 || offset > max) throw outOfRange(name, max === Infinity ? '>= 0' : `>= 0 && <= ${max}`, offset);
  return offset;
}

/** @type {Functions} */
const statics = {
  // Packages call those that make a buffer with `new`, which a method or an arrow would refuse.
  from: function (value, encodingOrOffset, length) {
    if (typeof value === 'string') return fromText(value, typeof encodingOrOffset === 'string' && encodingOrOffset ? toEncoding(encodingOrOffset) : UTF8);
    if (typeof value === 'object' && value !== null) {
      if (isAnyBuffer(value)) return fromArrayBuffer(value, encodingOrOffset, length);
      const inner = value.valueOf?.();
      if (inner != null && inner !== value && (typeof inner === 'string' || typeof inner === 'object')) return statics.from(inner, encodingOrOffset, length);
      if (value.length !== undefined || isAnyBuffer(value.buffer)) return fromList(value);
      if (value.type === 'Buffer' && Array.isArray(value.data)) return fromList(value.data);
      const text = value[Symbol.toPrimitive]?.('string');
      if (typeof text === 'string') return statics.from(text, encodingOrOffset);
    }
    throw invalidType('value', 'of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object', value);
  },
  copyBytesFrom(view, offset = 0, length = undefined) {
    if (classOf(view) !== 'TypedArray') throw invalidType('view', 'an instance of TypedArray', view);
    const part = view.subarray(checkInteger(offset, 'offset', 0), length === undefined ? undefined : offset + checkInteger(length, 'length', 0));
    return new Bytes(new Uint8Array(part.buffer, part.byteOffset, part.byteLength));
  },
  of: (...items) => new Bytes(items),
  alloc: function (size, value, encoding) {
    return (value === undefined || value === 0 || !(size > 0) ? allocate(size) : fill(allocate(size), value, 0, Math.trunc(size), encoding));
  },
  allocUnsafe: function (size) {
    return allocate(size);
  },
  allocUnsafeSlow: function (size) {
    return allocate(size);
  },
  isBuffer: (value) => value instanceof Buffer,
  compare: (a, b) => compareBytes(checkBytes(a, 'buf1'), 0, a.length, checkBytes(b, 'buf2'), 0, b.length),
  isEncoding: (name) => typeof name === 'string' && findEncoding(name) !== undefined,
  concat: function (list, length) {
    if (!Array.isArray(list)) throw invalidType('list', 'an instance of Array', list);
    if (list.length === 0) return new Bytes(0);
    let total = 0;
    for (let i = 0; i < list.length; i++) total += (list[i] instanceof Uint8Array ? list[i] : checkBytes(list[i], `list[${i}]`)).length;
    const bytes = new Bytes(length === undefined ? total : checkInteger(length, 'length', 0));
    for (let i = 0, at = 0; i < list.length && at < bytes.length; at += list[i++].length) {
      if (list[i].length) bytes.set(list[i].length > bytes.length - at ? list[i].subarray(0, bytes.length - at) : list[i], at);
    }
    return bytes;
  },
  byteLength(value, encoding) {
    if (typeof value === 'string') return sizeOfText(value, (encoding && findEncoding(encoding)) || UTF8);
    if (ArrayBuffer.isView(value) || isAnyBuffer(value)) return value.byteLength;
    throw invalidType('string', 'of type string or an instance of Buffer or ArrayBuffer', value);
  },
};

/** @type {Functions} */
const methods = {
  /** @type {AnyFunction} */
  toString(encoding, start, end) {
    const { length } = this;
    start = start > 0 ? Math.trunc(start) : 0;
    end = end === undefined || end > length ? length : Math.trunc(end) || 0;
    return end > start ? readText(this, start, end, toEncoding(encoding)) : '';
  },
  write(text, offset, length, encoding) {
    if (offset === undefined) length = encoding = undefined;
    else if (typeof offset === 'string' && length === undefined) [encoding, offset] = [offset, undefined];
    else if (typeof length === 'string') [encoding, length] = [length, undefined];
    const start = offset === undefined ? 0 : checkInteger(offset, 'offset', 0, this.length);
    const end = length === undefined ? this.length : start + checkInteger(length, 'length', 0, this.length);
    return textToBytes(this, start, end, toEncoding(encoding || undefined), checkString(text, 'string'));
  },
  toJSON() {
    return { type: 'Buffer', data: Array.from(this) };
  },
  equals(other) {
    return checkBytes(other, 'otherBuffer').length === this.length && compareBytes(this, 0, this.length, other, 0, other.length) === 0;
  },
  compare(target, targetStart = 0, targetEnd = target?.length, sourceStart = 0, sourceEnd = undefined) {
    if (sourceEnd === undefined) sourceEnd = this.length;
    checkBytes(target, 'target');
    checkInteger(targetStart, 'targetStart', 0);
    checkInteger(targetEnd, 'targetEnd', 0, target.length);
    return compareBytes(this, checkInteger(sourceStart, 'sourceStart', 0), checkInteger(sourceEnd, 'sourceEnd', 0, this.length), target, targetStart, targetEnd);
  },
  copy(target, targetStart = 0, sourceStart = 0, sourceEnd = Number.MAX_SAFE_INTEGER) {
    if (!ArrayBuffer.isView(target)) throw invalidType('target', BYTES, target);
    const to = target instanceof Uint8Array ? target : new Uint8Array(target.buffer, target.byteOffset, target.byteLength);
    const at = toOffset(targetStart, 'targetStart');
    const start = toOffset(sourceStart, 'sourceStart', this.length);
    const size = Math.min(Math.min(toOffset(sourceEnd, 'sourceEnd'), this.length) - start, to.length - at);
    if (size <= 0) return 0;
    to.set(size === this.length ? this : new Uint8Array(this.buffer, this.byteOffset + start, size), at);
    return size;
  },
  indexOf(value, offset, encoding) {
    return search(this, value, offset, encoding, false);
  },
  lastIndexOf(value, offset, encoding) {
    return search(this, value, offset, encoding, true);
  },
  includes(value, offset, encoding) {
    return search(this, value, offset, encoding, false) !== -1;
  },
  fill(value, offset, end, encoding) {
    return fill(this, value, offset, end, encoding);
  },
  slice(start, end) {
    return this.subarray(start, end);
  },
  swap16() {
    return swap(this, 2);
  },
  swap32() {
    return swap(this, 4);
  },
  swap64() {
    return swap(this, 8);
  },
  inspect() {
    const shown = Math.min(settings.inspectMaxBytes, this.length);
    const rest = this.length - shown;
    const digits = this.toString('hex', 0, shown).replace(/..(?!$)/g, '$& ');
    return `<${this.constructor.name} ${digits}${rest ? ` ... ${rest} more byte${rest > 1 ? 's' : ''}` : ''}>`;
  },
};

// Node does not document utf8Slice(), hexWrite() and the like, but packages use them for speed.
NAMES.forEach((name, encoding) => {
  const prefix = encoding === UTF16 ? 'ucs2' : name;
  methods[`${prefix}Slice`] = function slice(start = 0, end = undefined) {
    end ??= this.length;
    if (start < 0 || end > this.length) throw outOfRange('index', `>= 0 && <= ${this.length}`, start < 0 ? start : end);
    return readText(this, start, end, encoding);
  };
  methods[`${prefix}Write`] = function write(text, offset = 0, length = Infinity) {
    if (offset < 0 || offset > this.length) throw outOfBounds('offset');
    return textToBytes(this, offset, offset + Math.min(length, this.length), encoding, checkString(text, 'string'));
  };
});

Buffer.prototype = Bytes.prototype;
Object.assign(Object.setPrototypeOf(Buffer, Uint8Array), { poolSize: 8192 }, statics);
Object.defineProperty(Buffer, Symbol.species, { value: Bytes, configurable: true });
// Defined, since a guest may have frozen the prototypes that these override.
Object.defineProperties(Buffer.prototype, {
  ...Object.getOwnPropertyDescriptors({
    ...numberMethods, ...methods, toLocaleString: methods.toString, [Symbol.for('nodejs.util.inspect.custom')]: methods.inspect,
  }),
  constructor: { value: Buffer },
  parent: { enumerable: true, get: /** @type {AnyFunction} */ function parent() { return this instanceof Buffer ? this.buffer : undefined; } },
  offset: { enumerable: true, get: /** @type {AnyFunction} */ function offset() { return this instanceof Buffer ? this.byteOffset : undefined; } },
});
sendAsBuffers(Buffer.prototype);

module.exports = { Buffer: /** @type {BufferConstructor} */ (Buffer), MAX_LENGTH, isAnyBuffer, settings };
