'use strict';

const { now, originals } = require('../../rpc/intrinsics');
const { bufferOf, concatBytes, copyBytes, sizeOf, subarray, viewBytes } = require('../../rpc/safe/bytes');
const { map } = require('../../rpc/safe/lists');
const { lowerCase, matches, replaceMatches } = require('../../rpc/safe/text');
const { Uncloneable, defineInterface, hideBases, isObject, requireArguments, toDictionary, toEnum, toSequence, toUSVString } = require('./idl');
const { decodeUtf8, encodeUtf8, withoutByteOrderMark } = require('./utf8');

const { Number, round, trunc } = originals;

/** @param {unknown} type */
function toMediaType(type = '') {
  const text = `${type}`;
  return matches(/[^ -~]/, text) ? '' : lowerCase(text);
}

/**
 * Web IDL's [Clamp] rounds halves to even.
 * @param {unknown} value
 */
function toOffset(value) {
  const number = Number(value) || 0;
  return number % 1 === 0.5 || number % 1 === -0.5 ? 2 * round(number / 2) : round(number);
}

/** @type {(value: unknown) => Uint8Array | undefined} A blob's bytes, never to be changed. */
let bytesOfBlob;
/** @type {(bytes: Uint8Array) => Blob} With no copy, so the bytes must never be changed. */
let blobOver;

/** @param {unknown} parts */
const toParts = (parts) => toSequence(parts, 'The parts', (part) => (bytesOfBlob(part) || viewBytes(part) ? part : `${part}`));

class Blob extends Uncloneable {
  /** @type {Uint8Array} */
  #bytes;
  #type;

  static {
    bytesOfBlob = (value) => (isObject(value) && #bytes in value ? value.#bytes : undefined);
    blobOver = (bytes) => {
      const blob = new Blob();
      blob.#bytes = bytes;
      return blob;
    };
  }

  /**
   * @param {Iterable<unknown>} [parts]
   * @param {{type?: string, endings?: string}} [options]
   */
  constructor(parts = [], options = undefined) {
    super();
    const items = toParts(parts);
    const given = toDictionary(options, 'The options');
    const { endings = 'transparent' } = given;
    const nativeEndings = toEnum(endings, ['transparent', 'native'], 'endings') === 'native';
    const type = toMediaType(given.type);
    const chunks = map(items, (part) => bytesOfBlob(part) ?? viewBytes(part) ?? encodeUtf8(nativeEndings ? replaceMatches(part, /\r\n?/g, '\n') : part));
    const canShare = items.length === 1 && !viewBytes(items[0]);
    this.#bytes = canShare ? chunks[0] : concatBytes(chunks);
    this.#type = type;
  }

  get size() {
    return sizeOf(this.#bytes);
  }

  get type() {
    return this.#type;
  }

  slice(start = 0, end = Infinity, type = '') {
    const blob = new Blob([], { type });
    blob.#bytes = subarray(this.#bytes, toOffset(start), toOffset(end));
    return blob;
  }

  async arrayBuffer() {
    return bufferOf(copyBytes(this.#bytes));
  }

  async bytes() {
    return copyBytes(this.#bytes);
  }

  async text() {
    return withoutByteOrderMark(decodeUtf8(this.#bytes));
  }

  stream() {
    return require('./streams').streamOfBytes(this.#bytes);
  }

  textStream() {
    const stream = require('./streams').streamOfBytes(this.#bytes);
    return stream.pipeThrough(new (require('./text-streams').TextDecoderStream)());
  }
}
defineInterface(Blob, 'size type');

class File extends Blob {
  #name;
  #lastModified;

  /**
   * @param {Iterable<unknown>} parts
   * @param {string} name
   * @param {{type?: string, endings?: string, lastModified?: number}} [options]
   */
  constructor(parts, name, options = undefined) {
    requireArguments(arguments.length, 2, 'new File()');
    const items = toParts(parts);
    const text = toUSVString(name);
    super(items, options);
    const { lastModified = now() } = toDictionary(options, 'The options');
    this.#name = text;
    this.#lastModified = trunc(Number(lastModified)) || 0;
  }

  get name() {
    return this.#name;
  }

  get lastModified() {
    return this.#lastModified;
  }
}
defineInterface(File, 'size type name lastModified');

module.exports = { Blob, File, blobOver, bytesOfBlob };
hideBases(module.exports);
