'use strict';

const { Blob, File } = require('./blob');
const {
  Uncloneable,
  defineInterface,
  definePairIteration,
  requireArguments,
  toUSVString,
  typeError,
  withPair,
} = require('./idl');

/** @typedef {[string, string | File]} Entry */

/**
 * @param {unknown} name
 * @param {unknown} value
 * @param {unknown} filename
 * @returns {Entry}
 */
function toEntry(name, value, filename) {
  const key = toUSVString(name);
  if (!(value instanceof Blob)) {
    if (filename === undefined) return [key, toUSVString(value)];
    throw typeError('ERR_INVALID_ARG_TYPE', 'A value with a file name must be a Blob');
  }
  if (value instanceof File && filename === undefined) return [key, value];
  const lastModified = value instanceof File ? value.lastModified : undefined;
  const file = new File([value], filename === undefined ? 'blob' : `${filename}`, {
    type: value.type,
    lastModified,
  });
  return [key, file];
}

/** @type {(form: FormData) => Entry[]} */
let entriesOf;

class FormData extends Uncloneable {
  /** @type {Entry[]} */
  #entries = [];

  static {
    entriesOf = (form) => form.#entries;
    definePairIteration(this, entriesOf);
  }

  /** @param {undefined} [form] */
  constructor(form = undefined) {
    super();
    if (form !== undefined) throw typeError('ERR_INVALID_ARG_TYPE', 'new FormData() takes no argument');
  }

  /**
   * @param {string} name
   * @param {unknown} value
   * @param {string} [filename]
   */
  append(name, value, filename = undefined) {
    requireArguments(arguments.length, 2, 'append()');
    this.#entries.push(toEntry(name, value, filename));
  }

  /** @param {string} name */
  delete(name) {
    requireArguments(arguments.length, 1, 'delete()');
    const key = toUSVString(name);
    this.#entries = this.#entries.filter((entry) => entry[0] !== key);
  }

  /** @param {string} name */
  get(name) {
    requireArguments(arguments.length, 1, 'get()');
    const key = toUSVString(name);
    return this.#entries.find((entry) => entry[0] === key)?.[1] ?? null;
  }

  /** @param {string} name */
  getAll(name) {
    requireArguments(arguments.length, 1, 'getAll()');
    const key = toUSVString(name);
    return this.#entries.filter((entry) => entry[0] === key).map((entry) => entry[1]);
  }

  /** @param {string} name */
  has(name) {
    requireArguments(arguments.length, 1, 'has()');
    const key = toUSVString(name);
    return this.#entries.some((entry) => entry[0] === key);
  }

  /**
   * @param {string} name
   * @param {unknown} value
   * @param {string} [filename]
   */
  set(name, value, filename = undefined) {
    requireArguments(arguments.length, 2, 'set()');
    const entry = toEntry(name, value, filename);
    this.#entries = withPair(this.#entries, entry);
  }
}
defineInterface(FormData);

module.exports = { FormData, entriesOf };
