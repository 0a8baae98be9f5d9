'use strict';

const { push } = require('../../rpc/intrinsics');
const { filter, find, map, some } = require('../../rpc/safe/lists');
const { isInstance } = require('../../rpc/safe/objects');
const { Blob, File } = require('./blob');
const {
  Uncloneable,
  defineInterface,
  definePairIteration,
  hideBases,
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
  if (!isInstance(value, Blob)) {
    if (filename === undefined) return [key, toUSVString(value)];
    throw typeError('ERR_INVALID_ARG_TYPE', 'A value with a file name must be a Blob');
  }
  if (isInstance(value, File) && filename === undefined) return [key, value];
  const lastModified = isInstance(value, File) ? value.lastModified : undefined;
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
    push(this.#entries, toEntry(name, value, filename));
  }

  /** @param {string} name */
  delete(name) {
    requireArguments(arguments.length, 1, 'delete()');
    const key = toUSVString(name);
    this.#entries = filter(this.#entries, (entry) => entry[0] !== key);
  }

  /** @param {string} name */
  get(name) {
    requireArguments(arguments.length, 1, 'get()');
    const key = toUSVString(name);
    return find(this.#entries, (entry) => entry[0] === key)?.[1] ?? null;
  }

  /** @param {string} name */
  getAll(name) {
    requireArguments(arguments.length, 1, 'getAll()');
    const key = toUSVString(name);
    return map(filter(this.#entries, (entry) => entry[0] === key), (entry) => entry[1]);
  }

  /** @param {string} name */
  has(name) {
    requireArguments(arguments.length, 1, 'has()');
    const key = toUSVString(name);
    return some(this.#entries, (entry) => entry[0] === key);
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
hideBases(module.exports);
