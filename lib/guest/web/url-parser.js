'use strict';

// Ada, the parser that Node's own URL uses, does the parsing. It runs to its end
// whatever the guest's CPU limit, so its input is bounded here.

const { define } = require('../../rpc/intrinsics');
const { exec, hasText, replaceMatches, startsWith } = require('../../rpc/safe/text');
const { typeError } = require('./idl');
const services = require('./services');

const parser = services.parseUrl ? /** @type {import('./services').UrlParser} */ (services) : require('./portable-url');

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
  const authority = exec(AUTHORITY, replaceMatches(input, /[\t\n\r]+/g, ''));
  return !authority || authority[1].length <= MAX_AUTHORITY_LENGTH;
}

/**
 * The serialized URL, or undefined if there is none.
 * @param {string} input
 * @param {string} [base]
 */
function tryParseUrl(input, base) {
  if (!isWithinLimits(input) || !isWithinLimits(base ?? '')) return undefined;
  return parser.parseUrl(input, base);
}

/**
 * @param {string} input
 * @param {string} [base]
 */
function parseUrl(input, base) {
  const href = base === undefined && input.length <= MAX_AUTHORITY_LENGTH ? parser.parseUrl(input, base) : tryParseUrl(input, base);
  if (href !== undefined) return href;
  const error = isWithinLimits(input) && isWithinLimits(base ?? '')
    ? typeError('ERR_INVALID_URL', 'Invalid URL')
    : tooLong();
  define(error, 'input', input);
  if (base !== undefined) define(error, 'base', base);
  throw error;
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
  const limit = startsWith(part, 'host') ? MAX_AUTHORITY_LENGTH : MAX_URL_LENGTH;
  if (value.length > limit || !isWithinLimits(href)) throw tooLong();
  const updated = parser.updateUrl(href, part, value) ?? href;
  // "/." keeps a path from reading as a host. Some versions of Ada leave it in once there is one.
  return hasText(href, ':/.//') ? (tryParseUrl(updated) ?? updated) : updated;
}

/** @param {string} href */
function splitUrl(href) {
  const { 1: protocol, 2: username = '', 3: password = '', 4: hostname = '', 5: port = '', 6: pathname, 7: query = '', 8: fragment = '' } =
    /** @type {RegExpExecArray} */ (exec(SERIALIZED, href));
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
