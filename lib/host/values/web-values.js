'use strict';
// Node's Request, Response, streams and DOMException as values of calls.
const { isUint8Array } = require('node:util').types;
const { cloneError, coded } = require('../../rpc/errors');
const { Limit, RefType } = require('../../rpc/protocol');
const { compound } = require('../../rpc/references');
const { signalKind } = require('../../rpc/signals');
const { claimStream, invalidState, newStreamKind, reviveStream } = require('../../rpc/streams');
const { newWritableKind } = require('../../rpc/writable-streams');
const { decodedHeaders } = require('./decoded-headers');

/** @typedef {import('../../rpc/references').Incoming} Incoming */

const REQUEST_SETTINGS = ['cache', 'credentials', 'integrity', 'keepalive', 'mode', 'redirect', 'referrer', 'referrerPolicy'];

/**
 * Their state is out of V8's sight, so it would clone each as an empty object. Those that are
 * claimed neither below nor in web-copies.js are refused.
 */
const WEB_CLASSES = new Set([
  'Request', 'Response', 'ReadableStream',
  'AbortController', 'Blob', 'CryptoKey', 'File', 'FormData', 'Headers', 'TransformStream', 'URL', 'URLSearchParams', 'WritableStream',
]);

/**
 * Reading one of these globals makes Node load it, so the tag is asked first.
 * @param {any} value
 * @param {string} name
 */
const isA = (value, name) => value?.[Symbol.toStringTag] === name && value instanceof Reflect.get(globalThis, name);

/** @param {any} value */
function isWebValue(value) {
  const tag = value[Symbol.toStringTag];
  return WEB_CLASSES.has(tag) && isA(value, tag);
}

/** @param {Request | Response} message */
function usableBody({ body, bodyUsed }) {
  if (bodyUsed || body?.locked) throw invalidState('The body has already been read, or is locked');
  return /** @type {import('../../rpc/streams').Stream | null} */ (body);
}

/**
 * @param {Request | Response} message
 * @param {import('../../rpc/peer').Peer} peer
 */
function claimBody(message, peer) {
  const body = usableBody(message);
  return body ? claimStream(body, peer, true) : undefined;
}

/**
 * A body is text or bytes if it came whole. Text becomes bytes, which imply no Content-Type.
 * @param {unknown} description
 * @returns {any}
 */
function wholeBody(description) {
  if (description === undefined) return null;
  if (typeof description === 'string') return Buffer.from(description);
  if (isUint8Array(description)) return description;
  throw cloneError('A body is malformed');
}

/**
 * @param {unknown} description
 * @param {Incoming} incoming
 */
function reviveBody(description, incoming) {
  return Array.isArray(description) ? reviveStream(ReadableStream, description, incoming, true) : wholeBody(description);
}

/**
 * Node's constructors check what a guest's head says, but would convert any value
 * to a string, and take any time over it. So its shape and size are checked first.
 * @param {unknown[]} fields
 * @param {unknown} headers
 */
function checkHead(fields, headers) {
  if (!Array.isArray(headers)) throw cloneError('The headers are malformed');
  let size = headers.length > Limit.HEADERS ? Infinity : 0;
  for (let i = 0; i < headers.length && size <= Limit.HEAD_LENGTH; i++) {
    const pair = headers[i];
    if (!Array.isArray(pair) || pair.length !== 2) throw cloneError('The headers are malformed');
    size += lengthOf(pair[0]) + lengthOf(pair[1]);
  }
  for (const field of fields) size += lengthOf(field);
  if (size <= Limit.HEAD_LENGTH) return;
  const limits = `${Limit.HEADERS} headers, and ${Limit.HEAD_LENGTH} characters with its URL`;
  throw coded('ERR_OUT_OF_RANGE', `A request, a response or a Headers from a guest may have ${limits}`, RangeError);
}

/** @param {unknown} field */
function lengthOf(field) {
  if (typeof field === 'string') return field.length;
  if (typeof field === 'number' || typeof field === 'boolean') return 0;
  throw cloneError('A request or response is malformed');
}

/**
 * Node's constructor cannot say where a response came from, so the object and its clones say it themselves.
 * @param {Response} response
 * @param {string} url
 * @param {boolean} redirected
 * @returns {Response}
 */
function withOrigin(response, url, redirected) {
  const clone = () => withOrigin(Response.prototype.clone.call(response), url, redirected);
  return Object.defineProperties(response, {
    url: { value: url, configurable: true },
    redirected: { value: redirected, configurable: true },
    clone: { value: clone, configurable: true, writable: true },
  });
}

/**
 * @param {any} head
 * @param {any} body
 */
function newResponse({ type, url, redirected, status, statusText, headers }, body) {
  checkHead([url ?? '', status, statusText], headers);
  if (type === 'error') return Response.error();
  const response = new Response(body, { status, statusText, headers });
  return url ? withOrigin(response, `${url}`, redirected === true) : response;
}

const streamKind = newStreamKind((value) => isA(value, 'ReadableStream'), () => ReadableStream);
const writableKind = newWritableKind((value) => isA(value, 'WritableStream'), () => WritableStream);

/** @type {import('../../rpc/references').RefKind} */
const requestKind = {
  claim(request, { peer }) {
    if (!peer || !isA(request, 'Request')) return undefined;
    const { url, method, headers, signal } = request;
    const settings = Object.fromEntries(REQUEST_SETTINGS.map((name) => [name, request[name]]));
    const head = { url, method, headers: [...headers], settings };
    return compound(RefType.REQUEST, head, [claimBody(request, peer), peer.signals.claim(signal)]);
  },
  revive([, { url, method, headers, settings }, body, signal], incoming) {
    const known = Object.fromEntries(REQUEST_SETTINGS.map((name) => [name, settings[name]]));
    checkHead([url, method, ...Object.values(known)], headers);
    // A guest's URLs are serialized. Parsing others could take time quadratic in their length.
    if (/[^ -~]/.test(url + known.referrer)) throw cloneError('A URL is malformed');
    return new Request(url, {
      ...known,
      method,
      headers,
      body: reviveBody(body, incoming),
      duplex: 'half',
      signal: signal && signalKind.revive(signal, incoming),
    });
  },
};

/** @type {import('../../rpc/references').RefKind} */
const responseKind = {
  claim(response, { peer }) {
    if (!peer || !isA(response, 'Response')) return undefined;
    const { type, url, redirected, status, statusText } = response;
    const head = { type, url, redirected, status, statusText, headers: decodedHeaders(response) };
    return compound(RefType.RESPONSE, head, [claimBody(response, peer)]);
  },
  revive: ([, head, body], incoming) => newResponse(head, reviveBody(body, incoming)),
};

/** @type {import('../../rpc/references').RefKind} */
const domExceptionKind = {
  claim: (value) => (value instanceof DOMException ? { describe: () => [RefType.DOM_EXCEPTION, value.message, value.name] } : undefined),
  revive: ([, message, name]) => new DOMException(typeof message === 'string' ? message : '', typeof name === 'string' ? name : 'Error'),
};

module.exports = { checkHead, domExceptionKind, isWebValue, newResponse, requestKind, responseKind, streamKind, usableBody, wholeBody, withOrigin, writableKind };
