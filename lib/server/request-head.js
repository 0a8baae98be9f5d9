'use strict';
// What a guest is told of a node:http or node:http2 request: its URL and its headers.
const { coded } = require('../rpc/errors');
const { CONNECTION_HEADERS, namedByConnection } = require('./connection-headers');

/** @typedef {import('node:http').IncomingMessage & { stream?: import('node:http2').ServerHttp2Stream }} Incoming */

const AUTHORITY = /^(?:[\w.~-]+|\[[\da-f:.]+\])(?::\d*)?$/i;
const ABSOLUTE_FORM = /^https?:\/\/([^/?#]*)(.*)$/i;
/** A path and query that a URL parser would leave as they are. */
const SERIALIZED_TARGET = /^(?:\/(?!\.|%2e)[\w.~!$&()*+,;=:@%-]*)+(?:\?[\w.~!$&()*+,;=:@%/?[\]-]*)?$/i;
const MAX_AUTHORITY_LENGTH = 260;
const MAX_KNOWN_ORIGINS = 4096;

/** Serialized origins by authority, for `http` and for `https`. @type {Map<string, string>[]} */
const origins = [new Map(), new Map()];
/** A guest can give its errors any fields, so the statuses are kept here. @type {WeakMap<object, number>} */
const statuses = new WeakMap();

/**
 * An error that is the client's doing.
 * @param {number} status
 * @param {string} message
 */
function clientError(status, message) {
  const error = status === 413 ? coded('ERR_OUT_OF_RANGE', message, RangeError) : coded('ERR_INVALID_ARG_VALUE', message, TypeError);
  statuses.set(error, status);
  return error;
}

/**
 * @param {unknown} error
 * @returns {number | undefined} 400, 413 or 501, if the request itself was at fault.
 */
const statusOfClientError = (error) => statuses.get(/** @type {object} */ (error));

/**
 * @param {boolean} isSecure
 * @param {string} authority
 */
function originOf(isSecure, authority) {
  const known = origins[+isSecure];
  let origin = known.get(authority);
  if (origin) return origin;
  const text = `${isSecure ? 'https' : 'http'}://${authority}`;
  if (authority.length > MAX_AUTHORITY_LENGTH || !AUTHORITY.test(authority) || !URL.canParse(text)) throw clientError(400, 'The request has no valid host');
  if (known.size >= MAX_KNOWN_ORIGINS) known.clear();
  known.set(authority, (origin = new URL(text).origin));
  return origin;
}

/** @param {Incoming} req */
function hasSeveralHosts({ rawHeaders }) {
  let count = 0;
  for (let i = 0; i < rawHeaders.length; i += 2) if (rawHeaders[i].length === 4 && rawHeaders[i].toLowerCase() === 'host') count++;
  return count > 1;
}

/**
 * The target URI, as RFC 9112 section 3.3 rebuilds it.
 * @param {Incoming} req
 */
function urlOf(req) {
  const { headers } = req;
  if (hasSeveralHosts(req)) throw clientError(400, 'The request has more than one Host header');
  let authority = /** @type {string} */ (headers[':authority'] ?? headers.host ?? 'localhost');
  let target = req.url ?? '';
  if (target === '*' && req.method === 'OPTIONS') {
    target = '/';
  } else if (target[0] !== '/') {
    const absolute = ABSOLUTE_FORM.exec(target);
    if (!absolute) throw clientError(400, 'The request has no valid target');
    [, authority, target] = absolute;
  }
  const origin = originOf(/** @type {any} */ (req.socket)?.encrypted === true, authority);
  return SERIALIZED_TARGET.test(target) ? origin + target : new URL(origin + target.split('#', 1)[0]).href;
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function lineOf(name, value) {
  const text = `${value}`;
  // Node's parser lets none through, but middleware may have put one there.
  if (text.includes('\n')) throw clientError(400, 'A header holds a line break');
  return `\n${name}:${text}`;
}

/**
 * The headers that a client has marked as being for this connection only. It cannot so remove one that middleware has set.
 * @param {Incoming} req
 */
function optionsOfConnection({ headers, rawHeaders }) {
  const named = namedByConnection(headers.connection);
  if (!named) return undefined;
  const sent = new Set();
  for (let i = 0; i < rawHeaders.length; i += 2) {
    const name = rawHeaders[i].toLowerCase();
    if (named.has(name) && name !== 'host' && headers[name] === rawHeaders[i + 1]) sent.add(name);
  }
  return sent;
}

/**
 * From `req.headers`, so that what middleware has added or deleted counts.
 * @param {Incoming} req
 * @param {boolean} dropsBody
 * @returns {string} As lib/guest/web/headers.js reads them.
 */
function headerLinesOf(req, dropsBody) {
  const { headers } = req;
  const options = optionsOfConnection(req);
  let lines = headers.host === undefined && headers[':authority'] ? lineOf('host', headers[':authority']) : '';
  for (const name of Object.keys(headers)) {
    const value = headers[name];
    if (value === undefined || name[0] === ':' || CONNECTION_HEADERS.has(name) || options?.has(name)) continue;
    if (name === 'expect' || (dropsBody && name === 'content-length')) continue;
    if (!Array.isArray(value)) lines += lineOf(name.toLowerCase(), value);
    else if (name !== 'set-cookie') lines += lineOf(name.toLowerCase(), value.join(', '));
    else for (const each of value) lines += lineOf(name, each);
  }
  return lines;
}

module.exports = { clientError, headerLinesOf, statusOfClientError, urlOf };
