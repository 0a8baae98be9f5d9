'use strict';

// FormData to and from the bytes of a body.

const { SafeMap, decodeURIComponent, indexOfText, originals, push, sliceText } = require('../../rpc/intrinsics');
const { Uint8Array, concatBytes, copyBytes, sizeOf, subarray } = require('../../rpc/safe/bytes');
const { each } = require('../../rpc/safe/lists');
const { eachMatch, exec, hexOf, lowerCase, matches, replaceMatches, split, trim } = require('../../rpc/safe/text');
const native = require('../base/native');
const { decodeBase64 } = require('./base64');
const { File, blobOver, bytesOfBlob } = require('./blob');
const { FormData, entriesOf } = require('./form-data');
const { typeError } = require('./idl');
const { parseMediaType } = require('./media-type');
const services = require('./services');
const { fillRandom } = require('./random');
const { parseQuery } = require('./url-search-params');
const { decodeUtf8, encodeUtf8, withoutByteOrderMark } = require('./utf8');

const { encodeURIComponent } = originals;

const MAX_HELD_RATIO = 16;
const DISPOSITION_PARAMETER = /;\s*([\w*]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))/g;

/** @param {string} text */
const withCrlf = (text) => replaceMatches(text, /\r\n?|\n/g, '\r\n');
/** @param {string} name */
const escapeName = (name) => replaceMatches(name, /["\r\n]/g, encodeURIComponent);
/** @param {string} name */
const unescapeName = (name) => replaceMatches(name, /%(?:22|0d|0a)/gi, decodeURIComponent);

/** @param {FormData} form */
function encodeForm(form) {
  const random = fillRandom(new Uint8Array(16));
  let boundary = '----formdata-';
  for (let at = 0; at < 16; at++) boundary += hexOf(random[at]);
  /** @type {Uint8Array[]} */
  const chunks = [];
  const entries = entriesOf(form);
  for (let i = 0; i < entries.length; i++) {
    const { 0: name, 1: value } = entries[i];
    const head = `--${boundary}\r\nContent-Disposition: form-data; name="${escapeName(withCrlf(name))}"`;
    if (typeof value === 'string') {
      push(chunks, encodeUtf8(`${head}\r\n\r\n${withCrlf(value)}\r\n`));
      continue;
    }
    const type = value.type || 'application/octet-stream';
    push(chunks, encodeUtf8(`${head}; filename="${escapeName(value.name)}"\r\nContent-Type: ${type}\r\n\r\n`));
    push(chunks, /** @type {Uint8Array} */ (bytesOfBlob(value)));
    push(chunks, encodeUtf8('\r\n'));
  }
  push(chunks, encodeUtf8(`--${boundary}--\r\n`));
  return { source: concatBytes(chunks), type: `multipart/form-data; boundary=${boundary}` };
}

/** @param {string} reason */
function malformed(reason) {
  return typeError('ERR_INVALID_ARG_VALUE', `The body is not a form: ${reason}`);
}

/** @param {string} head The header lines of one part. */
function parsePartHead(head) {
  const headers = new SafeMap();
  each(split(head, '\r\n'), (line) => {
    const colon = indexOfText(line, ':');
    if (colon < 0) throw malformed('a header of a part has no colon');
    headers.set(lowerCase(trim(sliceText(line, 0, colon))), trim(sliceText(line, colon + 1)));
  });
  const disposition = headers.get('content-disposition') ?? '';
  const parameters = new SafeMap();
  eachMatch(disposition, DISPOSITION_PARAMETER, ({ 1: key, 2: quoted, 3: bare }) => {
    parameters.set(lowerCase(key), unescapeName(quoted ?? bare));
  });
  if (!matches(/^form-data\s*;/i, disposition) || !parameters.has('name')) {
    throw malformed('a part has no name');
  }
  const extended = exec(/^utf-8'[^']*'(.*)/i, parameters.get('filename*') ?? '')?.[1];
  return {
    name: parameters.get('name'),
    filename: extended ? parseQuery(`=${replaceMatches(extended, /[+&]/g, encodeURIComponent)}`)[0][1] : parameters.get('filename'),
    type: headers.get('content-type') ?? 'text/plain',
    isBase64: lowerCase(headers.get('content-transfer-encoding') ?? '') === 'base64',
  };
}

/**
 * @param {Uint8Array} bytes
 * @param {string} boundary
 * @param {FormData} form
 */
function appendParts(bytes, boundary, form) {
  const size = sizeOf(bytes);
  /** @type {(word: Uint8Array, from: number) => number} */
  const find = (word, from) => {
    let found = -2 - from;
    // A long search comes back in steps, with where to go on.
    while (found < -1) found = native.findBytes(bytes, 0, size, word, 0, sizeOf(word), -2 - found, false);
    return found;
  };
  /** @type {(text: string, at: number) => boolean} */
  const has = (text, at) => services.readLatin1(subarray(bytes, at, at + text.length)) === text;
  const blankLine = encodeUtf8('\r\n\r\n');
  const delimiter = encodeUtf8(`\r\n--${boundary}`);
  let at = has(`--${boundary}`, 0) ? -2 : find(delimiter, 0);
  if (at === -1) throw malformed('its boundary is missing');
  for (at += sizeOf(delimiter); !has('--', at); ) {
    const headEnd = find(blankLine, at);
    const end = find(delimiter, headEnd + 2);
    if (!has('\r\n', at) || headEnd < 0 || end < 0) throw malformed('a part is cut short');
    const { name, filename, type, isBase64 } = parsePartHead(decodeUtf8(subarray(bytes, at + 2, headEnd)));
    const part = subarray(bytes, headEnd + 4, end);
    const content = isBase64 ? decodeBase64(services.readLatin1(part)) : part;
    if (!content) throw malformed('a part is not valid base64');
    // A large file is a view of the body. A small one that is kept must not hold all of that.
    if (filename === undefined) form.append(name, withoutByteOrderMark(decodeUtf8(content)));
    else form.append(name, new File([blobOver(sizeOf(content) * MAX_HELD_RATIO < size ? copyBytes(content) : content)], filename, { type }));
    at = end + sizeOf(delimiter);
  }
}

/**
 * @param {Uint8Array} bytes
 * @param {string | null} contentType
 */
function decodeForm(bytes, contentType) {
  const type = parseMediaType(contentType);
  const form = new FormData();
  if (type?.essence === 'application/x-www-form-urlencoded') {
    each(parseQuery(decodeUtf8(bytes)), ({ 0: name, 1: value }) => form.append(name, value));
    return form;
  }
  const boundary = type?.essence === 'multipart/form-data' && type.parameters.get('boundary');
  if (!boundary) {
    throw malformed(
      'its Content-Type is neither application/x-www-form-urlencoded nor multipart/form-data with a boundary',
    );
  }
  appendParts(bytes, boundary, form);
  return form;
}

module.exports = { decodeForm, encodeForm };
