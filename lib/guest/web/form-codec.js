'use strict';

// FormData to and from the bytes of a body.

const { decodeBase64 } = require('./base64');
const { File, bytesOfBlob } = require('./blob');
const { FormData, entriesOf } = require('./form-data');
const { concatBytes, typeError } = require('./idl');
const { parseMediaType } = require('./media-type');
const services = require('./services');
const { fillRandom } = require('./random');
const { parseQuery } = require('./url-search-params');
const { decodeUtf8, encodeUtf8, withoutByteOrderMark } = require('./utf8');

const DISPOSITION_PARAMETER = /;\s*([\w*]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))/g;

/** @param {string} text */
const withCrlf = (text) => text.replace(/\r\n?|\n/g, '\r\n');
/** @param {string} name */
const escapeName = (name) => name.replace(/["\r\n]/g, encodeURIComponent);
/** @param {string} name */
const unescapeName = (name) => name.replace(/%(?:22|0d|0a)/gi, decodeURIComponent);

/** @param {FormData} form */
function encodeForm(form) {
  const random = fillRandom(new Uint32Array(4));
  const boundary = `----formdata-${random.join('')}`;
  const chunks = [];
  for (const [name, value] of entriesOf(form)) {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name="${escapeName(withCrlf(name))}"`;
    if (typeof value === 'string') {
      chunks.push(encodeUtf8(`${head}\r\n\r\n${withCrlf(value)}\r\n`));
      continue;
    }
    const type = value.type || 'application/octet-stream';
    chunks.push(
      encodeUtf8(`${head}; filename="${escapeName(value.name)}"\r\nContent-Type: ${type}\r\n\r\n`),
      /** @type {Uint8Array} */ (bytesOfBlob(value)),
      encodeUtf8('\r\n'),
    );
  }
  chunks.push(encodeUtf8(`--${boundary}--\r\n`));
  return { source: concatBytes(chunks), type: `multipart/form-data; boundary=${boundary}` };
}

/** @param {string} reason */
function malformed(reason) {
  return typeError('ERR_INVALID_ARG_VALUE', `The body is not a form: ${reason}`);
}

/** @param {string} head The header lines of one part. */
function parsePartHead(head) {
  const headers = new Map();
  for (const line of head.split('\r\n')) {
    const colon = line.indexOf(':');
    if (colon < 0) throw malformed('a header of a part has no colon');
    headers.set(line.slice(0, colon).trim().toLowerCase(), line.slice(colon + 1).trim());
  }
  const disposition = headers.get('content-disposition') ?? '';
  const parameters = new Map();
  for (const [, key, quoted, bare] of disposition.matchAll(DISPOSITION_PARAMETER)) {
    parameters.set(key.toLowerCase(), unescapeName(quoted ?? bare));
  }
  if (!/^form-data\s*;/i.test(disposition) || !parameters.has('name')) {
    throw malformed('a part has no name');
  }
  const extended = /^utf-8'[^']*'(.*)/i.exec(parameters.get('filename*') ?? '')?.[1];
  return {
    name: parameters.get('name'),
    filename: extended ? parseQuery(`=${extended.replace(/[+&]/g, encodeURIComponent)}`)[0][1] : parameters.get('filename'),
    type: headers.get('content-type') ?? 'text/plain',
    isBase64: headers.get('content-transfer-encoding')?.toLowerCase() === 'base64',
  };
}

/**
 * @param {Uint8Array} bytes
 * @param {string} boundary
 * @param {FormData} form
 */
function appendParts(bytes, boundary, form) {
  // One character a byte, so that V8's string search finds byte offsets.
  const text = services.readLatin1(bytes);
  const delimiter = `\r\n--${boundary}`;
  let at = text.startsWith(delimiter.slice(2)) ? -2 : text.indexOf(delimiter);
  if (at === -1) throw malformed('its boundary is missing');
  for (at += delimiter.length; !text.startsWith('--', at); ) {
    const headEnd = text.indexOf('\r\n\r\n', at);
    const end = text.indexOf(delimiter, headEnd + 2);
    if (!text.startsWith('\r\n', at) || headEnd < 0 || end < 0) throw malformed('a part is cut short');
    const { name, filename, type, isBase64 } = parsePartHead(decodeUtf8(bytes.subarray(at + 2, headEnd)));
    const content = isBase64 ? decodeBase64(text.slice(headEnd + 4, end)) : bytes.subarray(headEnd + 4, end);
    if (!content) throw malformed('a part is not valid base64');
    form.append(
      name,
      filename === undefined ? withoutByteOrderMark(decodeUtf8(content)) : new File([content], filename, { type }),
    );
    at = end + delimiter.length;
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
    for (const [name, value] of parseQuery(decodeUtf8(bytes))) form.append(name, value);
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
