'use strict';
// Writes the arguments of the commonest calls in the form of src/engine/flat.h: short primitives, and plain objects
// of those. That spares both sides V8's serializer, and the host its walk. None of the user's code runs meanwhile.
const { endianness } = require('node:os');
const { isProxy } = require('node:util').types;
const binding = require('./binding');
const { ObjectPrototype, getPrototypeOf, isArray, keys, lookupGetter } = require('../../rpc/intrinsics');

const Tag = /* GT_FLAT_TAGS */ { UNDEFINED: 0, NULL: 1, TRUE: 2, FALSE: 3, NUMBER: 4, TEXT: 5, LIST: 6, RECORD: 7 };
const MAX_ITEMS = /* GT_MAX_FLAT_ITEMS */ 8;
const MAX_FIELDS = /* GT_MAX_FLAT_FIELDS */ 16;
/** A length takes one byte. */
const MAX_LENGTH = 255;
/** Node copies a longer text faster than a loop does. */
const LONGEST_LOOPED = 32;
const PAST_LATIN_1 = /[\u0100-\uffff]/;
const IS_LITTLE_ENDIAN = endianness() === 'LE';

/** The addon reads these in place. */
const bytes = binding.flatBytes;
const view = new DataView(bytes.buffer, bytes.byteOffset);

// Each of these writes from `at`, and gives where it ended, or 0 if the value does not fit the form.

/** @type {(text: string, at: number) => number} */
function writeText(text, at) {
  const { length } = text;
  if (length > MAX_LENGTH) return 0;
  bytes[at++] = length;
  if (length > LONGEST_LOOPED) return PAST_LATIN_1.test(text) ? 0 : at + bytes.write(text, at, length, 'latin1');
  for (let i = 0; i < length; i++) {
    const unit = text.charCodeAt(i);
    if (unit > 0xff) return 0;
    bytes[at++] = unit;
  }
  return at;
}

/** @type {(value: unknown, at: number) => number} */
function writePrimitive(value, at) {
  // Whatever is written before the next one then fits too.
  if (at > bytes.length - 4 * MAX_LENGTH) return 0;
  if (typeof value === 'number') {
    bytes[at] = Tag.NUMBER;
    view.setFloat64(at + 1, value, IS_LITTLE_ENDIAN);
    return at + 9;
  }
  if (typeof value === 'string') {
    bytes[at] = Tag.TEXT;
    return writeText(value, at + 1);
  }
  if (typeof value === 'boolean') bytes[at] = value ? Tag.TRUE : Tag.FALSE;
  else if (value === undefined) bytes[at] = Tag.UNDEFINED;
  else if (value === null) bytes[at] = Tag.NULL;
  else return 0;
  return at + 1;
}

/** @type {(names: string[], at: number) => number} */
function writeKeys(names, at) {
  const start = at + 1;
  let end = start;
  for (let i = 0; i < names.length; i++) {
    end = writeText(names[i], end);
    if (!end || end - start > MAX_LENGTH) return 0;
  }
  bytes[at] = end - start;
  return end;
}

/** @type {(object: any, at: number) => number} */
function writeRecord(object, at) {
  if (getPrototypeOf(object) !== ObjectPrototype || isArray(object)) return 0;
  const names = keys(object);
  // Indices come first among keys.
  if (!names.length || names.length > MAX_FIELDS || (names[0] >= '0' && names[0] < ':')) return 0;
  bytes[at] = Tag.RECORD;
  at = writeKeys(names, at + 1);
  for (let i = 0; at && i < names.length; i++) at = lookupGetter(object, names[i]) ? 0 : writePrimitive(object[names[i]], at);
  // A Map, say, may have been given that prototype. This is the dearest check, so it comes last.
  return at && binding.typeOf(object) === 'other' ? at : 0;
}

/** @type {(args: unknown[], takesRecords: boolean) => number} */
function writeList(args, takesRecords) {
  if (args.length > MAX_ITEMS) return 0;
  bytes[0] = Tag.LIST;
  let at = 1;
  for (let i = 0; at && i < args.length; i++) {
    const item = args[i];
    if (typeof item !== 'object' || item === null) at = writePrimitive(item, at);
    // One that is passed twice must arrive as one object.
    else at = takesRecords && !isProxy(item) && args.indexOf(item) === i ? writeRecord(item, at) : 0;
  }
  return at;
}

/** @type {NonNullable<import('../../rpc/realm').Realm['sendFlatCall']>} */
function sendFlatCall(peer, flags, id, target, method, args, cpuMs) {
  // With deep stubs, even a plain object may be an iterable.
  const size = writeList(args, !peer.isDeep);
  return size ? binding.sendFlatCall(peer.link, flags, id, target, method, size, cpuMs) : undefined;
}

module.exports = { sendFlatCall };
