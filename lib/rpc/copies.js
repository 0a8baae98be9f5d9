'use strict';
// The web's classes that are only data. Each crosses as a description from which the other side makes one of its own.
const { cloneError } = require('./errors');
const { isArray, push } = require('./intrinsics');
const { RefType } = require('./protocol');
const { isBytes } = require('./safe/bytes');

/**
 * What differs between the sides.
 * @typedef {object} WebClasses
 * @property {(value: object, outgoing: import('./outgoing').Outgoing) => string | undefined} nameOf Of its class, if it may be copied.
 * @property {(name: string) => any} classNamed
 * @property {(blob: any) => Uint8Array} bytesOf In a buffer that holds nothing else.
 * @property {(name: string, data: any) => void} check Throws for what would cost too much to make.
 */

/**
 * @typedef {object} Form
 * @property {(value: any, web: WebClasses) => unknown} write
 * @property {(data: any, Class: any, web: WebClasses) => object} read
 */

const malformed = () => cloneError('A reference is malformed');

/**
 * Takes only a string, since converting a forged object to one could take exponential time.
 * @param {unknown} value
 */
function text(value) {
  if (typeof value !== 'string') throw malformed();
  return value;
}

/**
 * @param {any} source
 * @param {(value: any) => unknown} write
 */
function writePairs(source, write) {
  /** @type {unknown[]} */
  const pairs = [];
  source.forEach((/** @type {unknown} */ value, /** @type {unknown} */ name) => push(pairs, [`${name}`, write(value)]));
  return pairs;
}

/**
 * @param {unknown} pairs
 * @param {any} target
 * @param {(data: unknown) => unknown} read
 */
function readPairs(pairs, target, read) {
  if (!isArray(pairs)) throw malformed();
  for (let i = 0; i < pairs.length; i++) target.append(text(pairs[i]?.[0]), read(pairs[i][1]));
  return target;
}

/** @param {any} data */
function partsOf(data) {
  if (!isBytes(data?.bytes)) throw malformed();
  return [data.bytes];
}

/** @type {Record<string, Form>} */
const FORMS = /** @type {any} */ ({ __proto__: null });
FORMS.URL = { write: (url) => `${url.href}`, read: (href, URL) => new URL(text(href)) };
// The constructor drops one question mark.
FORMS.URLSearchParams = { write: (params) => `?${params}`, read: (query, Params) => new Params(text(query)) };
FORMS.Headers = { write: (headers) => writePairs(headers, (value) => `${value}`), read: (pairs, Headers) => readPairs(pairs, new Headers(), text) };
FORMS.Blob = {
  write: (blob, web) => ({ bytes: web.bytesOf(blob), type: `${blob.type}` }),
  read: (data, Blob) => new Blob(partsOf(data), { type: text(data.type) }),
};
FORMS.File = {
  write: (file, web) => ({ bytes: web.bytesOf(file), type: `${file.type}`, name: `${file.name}`, lastModified: +file.lastModified }),
  read(data, File) {
    if (typeof data?.lastModified !== 'number') throw malformed();
    return new File(partsOf(data), text(data.name), { type: text(data.type), lastModified: data.lastModified });
  },
};
FORMS.FormData = {
  write: (form, web) => writePairs(form, (value) => (typeof value === 'string' ? value : FORMS.File.write(value, web))),
  read: (pairs, FormData, web) =>
    readPairs(pairs, new FormData(), (data) => (typeof data === 'string' ? data : FORMS.File.read(data, web.classNamed('File'), web))),
};

/**
 * @param {WebClasses} web
 * @returns {Required<import('./references').RefKind>}
 */
function newCopyKind(web) {
  return {
    claim(value, outgoing) {
      const name = web.nameOf(value, outgoing);
      if (!name || !FORMS[name]) return undefined;
      const data = FORMS[name].write(value, web);
      return { describe: () => [RefType.COPY, name, data] };
    },
    revive({ 1: name, 2: data }) {
      if (!FORMS[text(name)]) throw malformed();
      web.check(name, data);
      return FORMS[name].read(data, web.classNamed(name), web);
    },
  };
}

module.exports = { newCopyKind };
