'use strict';

// Ada, the parser that Node's own URL uses, does the parsing. It runs to its end
// whatever the guest's CPU limit, so its input is bounded here.

const { typeError } = require('./idl');
const services = require('./services');

const MAX_URL_LENGTH = /* GT_MAX_URL_LENGTH */ (2 * 1024 * 1024);
// Punycode takes time quadratic in the length of a host.
const MAX_AUTHORITY_LENGTH = 8192;

const AUTHORITY = /^[\0- ]*(?:(?:https?|wss?|ftp|file):[/\\]*|[/\\]{2,})([^/\\?#]*)/i;
// In a serialized URL every delimiter is unambiguous.
const SERIALIZED =
  /^([^:]+:)(?:\/\/(?:([^:@/?#]*):?([^@/?#]*)@)?(\[[^\]]*\]|[^:/?#]*):?(\d*)|\/\.(?=\/\/))?([^?#]*)(\?[^#]*)?(#.*)?$/;

/** @param {string} input */
function isWithinLimits(input) {
  if (input.length <= MAX_AUTHORITY_LENGTH) return true;
  if (input.length > MAX_URL_LENGTH) return false;
  const authority = AUTHORITY.exec(input.replace(/[\t\n\r]+/g, ''));
  return !authority || authority[1].length <= MAX_AUTHORITY_LENGTH;
}

/**
 * The serialized URL, or undefined if there is none.
 * @param {string} input
 * @param {string} [base]
 */
function tryParseUrl(input, base) {
  if (!isWithinLimits(input) || !isWithinLimits(base ?? '')) return undefined;
  return services.parseUrl(input, base);
}

/**
 * @param {string} input
 * @param {string} [base]
 */
function parseUrl(input, base) {
  const href = tryParseUrl(input, base);
  if (href !== undefined) return href;
  const error = isWithinLimits(input) && isWithinLimits(base ?? '')
    ? typeError('ERR_INVALID_URL', 'Invalid URL')
    : tooLong();
  throw Object.assign(error, base === undefined ? { input } : { input, base });
}

function tooLong() {
  return typeError(
    'ERR_INVALID_URL',
    `Invalid URL: the limit is ${MAX_URL_LENGTH} characters, and ${MAX_AUTHORITY_LENGTH} for its host and credentials`,
  );
}

/**
 * Runs one of URL's setters. A value that it refuses changes nothing.
 * @param {string} href
 * @param {string} part
 * @param {string} value
 */
function updateUrl(href, part, value) {
  const limit = part.startsWith('host') ? MAX_AUTHORITY_LENGTH : MAX_URL_LENGTH;
  if (value.length > limit || !isWithinLimits(href)) throw tooLong();
  const updated = services.updateUrl(href, part, value) ?? href;
  // "/." keeps a path from reading as a host. Some versions of Ada leave it in once there is one.
  return href.includes(':/.//') ? (tryParseUrl(updated) ?? updated) : updated;
}

/** @param {string} href */
function splitUrl(href) {
  const [, protocol, username = '', password = '', hostname = '', port = '', pathname, query = '', fragment = ''] =
    /** @type {RegExpExecArray} */ (SERIALIZED.exec(href));
  return {
    protocol,
    username,
    password,
    hostname,
    port,
    pathname,
    search: query === '?' ? '' : query,
    hash: fragment === '#' ? '' : fragment,
  };
}

module.exports = { parseUrl, splitUrl, tryParseUrl, updateUrl };
