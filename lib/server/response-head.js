'use strict';
// Checks a guest's status and headers, and writes them to a node:http or node:http2 response.
const { eachHeader } = require('../host/calls/exchanges');
const { coded } = require('../rpc/errors');
const { CONNECTION_HEADERS, namedByConnection } = require('./connection-headers');

/** @typedef {import('node:http').ServerResponse & { stream?: import('node:http2').ServerHttp2Stream }} Outgoing */
/** @typedef {import('../host/calls/exchanges').Head} Head */

const LINES = /^(?:\n[!#$%&'*+.^_`|~a-z\d-]+:[\t -~\x80-\xff]*)*$/;
const REASON = /^[\t -~\x80-\xff]*$/;
const LENGTH = /^\d{1,15}$/;

/**
 * @param {string} lines
 * @returns {Record<string, any>} `set-cookie` is a list.
 */
function toHeaders(lines) {
  if (!LINES.test(lines)) throw coded('ERR_INVALID_CHAR', 'A header of the response holds a character that HTTP does not allow', TypeError);
  /** @type {Record<string, any>} */
  const headers = {};
  let connection;
  eachHeader(lines, (name, value) => {
    if (name === 'set-cookie') (headers[name] ??= []).push(value);
    else if (!CONNECTION_HEADERS.has(name)) headers[name] = value;
    else if (name === 'connection') connection = value;
  });
  namedByConnection(connection)?.forEach((name) => delete headers[name]);
  return headers;
}

/**
 * The Content-Length to send, as RFC 9110 section 8.6 has it. A guest's own is taken only where no body could
 * disagree with it: handlers copy it from one response to another that has a changed body.
 * @param {string | undefined} method
 * @param {number} status
 * @param {string | undefined} declared
 * @param {number | null | undefined} size Null if there is no body; undefined if it is a stream.
 */
function lengthToSend(method, status, declared, size) {
  if (status === 204) return undefined;
  if (status === 205) return 0;
  if (status !== 304 && method !== 'HEAD') return size === null ? 0 : size;
  // Some frameworks answer HEAD with an empty body, and the length of a full one.
  if (status !== 304 && size) return size;
  return declared !== undefined && LENGTH.test(declared) ? Number(declared) : undefined;
}

/**
 * Leaves `res` untouched if it throws.
 * @param {Outgoing} res
 * @param {string | undefined} method
 * @param {Head} head
 * @param {number | null | undefined} size As for lengthToSend().
 * @returns {boolean} Whether the response may have a body.
 */
function writeHead(res, method, { status, statusText, lines }, size) {
  if (status < 200 || status > 599) throw coded('ERR_INVALID_RETURN_VALUE', 'The fetch handler gave a network error, or a status that cannot be sent', TypeError);
  if (statusText && !REASON.test(statusText)) throw coded('ERR_INVALID_CHAR', 'statusText holds a character that HTTP does not allow', TypeError);
  const headers = toHeaders(lines);
  const declared = headers['content-length'];
  const length = lengthToSend(method, status, declared, size);
  // It goes last: Node garbles a Content-Disposition beyond ASCII that follows it.
  if (declared !== undefined) delete headers['content-length'];
  if (length !== undefined) headers['content-length'] = length;
  const ownCookies = headers['set-cookie'] && res.getHeader('set-cookie');
  if (ownCookies) headers['set-cookie'] = [ownCookies, headers['set-cookie']].flat();
  if (statusText && !res.stream) res.writeHead(status, statusText, headers);
  else res.writeHead(status, headers);
  return method !== 'HEAD' && status !== 204 && status !== 205 && status !== 304;
}

module.exports = { toHeaders, writeHead };
