'use strict';

const {
  Uncloneable,
  concatBytes,
  defineInterface,
  isObject,
  requireArguments,
  toDictionary,
  toEnum,
  toSequence,
  toUSVString,
  viewBytes,
} = require('./idl');
const { decodeUtf8, encodeUtf8, withoutByteOrderMark } = require('./utf8');

/** @param {unknown} type */
function toMediaType(type = '') {
  const text = `${type}`;
  return /[^ -~]/.test(text) ? '' : text.toLowerCase();
}

/**
 * Web IDL's [Clamp] rounds halves to even.
 * @param {unknown} value
 */
function toOffset(value) {
  const number = Number(value) || 0;
  return Math.abs(number % 1) === 0.5 ? 2 * Math.round(number / 2) : Math.round(number);
}

/** @type {(value: unknown) => Uint8Array | undefined} A blob's bytes, never to be changed. */
let bytesOfBlob;

class Blob extends Uncloneable {
  /** @type {Uint8Array} */
  #bytes;
  #type;

  static {
    bytesOfBlob = (value) => (isObject(value) && #bytes in value ? value.#bytes : undefined);
  }

  /**
   * @param {Iterable<unknown>} [parts]
   * @param {{type?: string, endings?: string}} [options]
   */
  constructor(parts = [], options = undefined) {
    super();
    const items = toSequence(parts, 'The parts');
    const { endings = 'transparent', type } = toDictionary(options, 'The options');
    const nativeEndings = toEnum(endings, ['transparent', 'native'], 'endings') === 'native';
    const chunks = items.map(
      (part) =>
        bytesOfBlob(part) ??
        viewBytes(part) ??
        encodeUtf8(nativeEndings ? `${part}`.replace(/\r\n?/g, '\n') : `${part}`),
    );
    const canShare = items.length === 1 && !viewBytes(items[0]);
    this.#bytes = canShare ? chunks[0] : concatBytes(chunks);
    this.#type = toMediaType(type);
  }

  get size() {
    return this.#bytes.length;
  }

  get type() {
    return this.#type;
  }

  slice(start = 0, end = Infinity, type = '') {
    const blob = new Blob([], { type });
    blob.#bytes = this.#bytes.subarray(toOffset(start), toOffset(end));
    return blob;
  }

  async arrayBuffer() {
    return this.#bytes.slice().buffer;
  }

  async bytes() {
    return this.#bytes.slice();
  }

  async text() {
    return withoutByteOrderMark(decodeUtf8(this.#bytes));
  }

  stream() {
    return require('./streams').streamOfBytes(this.#bytes);
  }
}
defineInterface(Blob);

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
    super(parts, options);
    const { lastModified = Date.now() } = toDictionary(options, 'The options');
    this.#name = toUSVString(name);
    this.#lastModified = Math.trunc(Number(lastModified)) || 0;
  }

  get name() {
    return this.#name;
  }

  get lastModified() {
    return this.#lastModified;
  }
}
defineInterface(File);

module.exports = { Blob, File, bytesOfBlob };
