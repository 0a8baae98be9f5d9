'use strict';
// allowOrigins(): a fetch() that reaches the listed origins only. It follows redirects itself, by
// the Fetch standard's "HTTP-redirect fetch", so as to check each before anything is sent there.
const { coded, invalidType, invalidValue, threadError } = require('../../../rpc/errors');
const { knownOptions, number } = require('../../validation/validate');
const { decodedHeaders } = require('../../values/decoded-headers');
const { withOrigin } = require('../../values/web-values');
const { limited, requestBody } = require('./bodies');
const { endToEndHeaders } = require('./request-headers');

/** @typedef {{ origins: Set<string>, maxRedirects: number, maxBodyBytes: number }} Policy */
/** @typedef {{ url: URL, method: string, headers: Headers, body: Uint8Array | ReadableStream<Uint8Array> | null }} Hop */

const REDIRECT_STATUSES = [301, 302, 303, 307, 308];
const CREDENTIALS = ['authorization', 'cookie'];
const OF_THE_BODY = ['content-encoding', 'content-language', 'content-length', 'content-location', 'content-type'];

/** A response's Request, since Node's signal of a Request stops following another once that is collected. @type {WeakMap<object, Request>} */
const requestOf = new WeakMap();

const ignore = () => {};

/** The origin of a `blob:` URL is that of the URL inside it, so the scheme is checked too. @param {URL} url */
const isHttp = ({ protocol }) => protocol === 'http:' || protocol === 'https:';

/** @param {string} message */
const badRedirect = (message) => threadError('BAD_REDIRECT', message, TypeError);

/**
 * @param {unknown} value
 * @param {number} index
 */
function readOrigin(value, index) {
  const name = `origins[${index}]`;
  if (typeof value !== 'string' && !(value instanceof URL)) throw invalidType(name, 'a string or a URL', value);
  const url = URL.canParse(`${value}`) ? new URL(value) : undefined;
  // To ignore a path would grant more than the list seems to.
  if (url && isHttp(url) && url.href === `${url.origin}/` && !/[*,]/.test(url.host)) return url.origin;
  throw invalidValue(name, "an origin such as 'https://example.com:8443', with no path, credentials or wildcard", `${value}`);
}

/**
 * @param {URL} url
 * @param {Policy} policy
 */
function checkUrl(url, { origins }) {
  if (!isHttp(url)) throw coded('ERR_ACCESS_DENIED', 'fetch() may reach only http: and https: URLs', TypeError);
  if (!origins.has(url.origin)) throw coded('ERR_ACCESS_DENIED', `fetch() may not reach ${url.origin}, which is not an allowed origin`, TypeError);
}

/**
 * @param {Request} request
 * @param {Policy} policy
 * @returns {Promise<Hop>}
 */
async function firstHop(request, policy) {
  const url = new URL(request.url);
  checkUrl(url, policy);
  // Node would check it by holding the whole response, of any size.
  if (request.integrity) throw invalidValue('integrity', 'empty, since allowOrigins() does not check it', request.integrity);
  const headers = endToEndHeaders(request.headers);
  const length = /^\d+$/.test(`${headers.get('content-length')}`) ? Number(headers.get('content-length')) : undefined;
  request.signal.throwIfAborted();
  const body = request.body && (await requestBody(request.body, length, policy.maxBodyBytes, request.signal));
  if (!(body instanceof ReadableStream)) headers.delete('content-length');
  return { url, method: request.method, headers, body };
}

/**
 * @param {Hop} hop
 * @param {number} status
 * @param {string} location
 * @param {Policy} policy
 * @returns {Hop}
 */
function nextHop(hop, status, location, policy) {
  // A header's characters are its bytes.
  const target = Buffer.from(location, 'latin1').toString();
  if (!URL.canParse(target, hop.url.href)) throw badRedirect("A redirect's Location is not a URL");
  const url = new URL(target, hop.url);
  checkUrl(url, policy);
  if (url.username || url.password) throw badRedirect("A redirect's Location holds credentials");
  const headers = new Headers(hop.headers);
  if (url.origin !== hop.url.origin) for (const name of CREDENTIALS) headers.delete(name);
  if (status === 303 ? hop.method !== 'GET' && hop.method !== 'HEAD' : status < 303 && hop.method === 'POST') {
    for (const name of OF_THE_BODY) headers.delete(name);
    return { url, method: 'GET', headers, body: null };
  }
  if (hop.body instanceof ReadableStream) throw badRedirect('A redirect asks for the body again, which was a stream or had more than 1 MB');
  return { ...hop, url, headers };
}

/**
 * @param {Request} request
 * @param {Policy} policy
 */
async function follow(request, policy) {
  const { cache, referrer, referrerPolicy, signal } = request;
  let hop = await firstHop(request, policy);
  for (let redirects = 0; ; redirects++) {
    const { url, ...parts } = hop;
    const init = { ...parts, cache, referrer, referrerPolicy, signal, duplex: 'half', redirect: 'manual' };
    const response = await fetch(url, /** @type {RequestInit} */ (init));
    const isRedirect = REDIRECT_STATUSES.includes(response.status) && request.redirect !== 'manual';
    const location = response.headers.get('location');
    if (!isRedirect || (location === null && request.redirect === 'follow')) return { response, redirected: redirects > 0 };
    response.body?.cancel().catch(ignore);
    if (location === null || request.redirect === 'error') throw badRedirect("The response is a redirect, and the request's redirect mode is 'error'");
    if (redirects >= policy.maxRedirects) throw badRedirect(`There are more redirects than maxRedirects, which is ${policy.maxRedirects}`);
    hop = nextHop(hop, response.status, location, policy);
  }
}

/**
 * @param {Request} request
 * @param {Policy} policy
 */
async function fetchWithin(request, policy) {
  const { response, redirected } = await follow(request, policy).catch((error) => {
    if (!request.body?.locked) request.body?.cancel(error).catch(ignore);
    // Node wraps the error of a request's body.
    throw error?.cause?.code === 'ERR_OUT_OF_RANGE' ? error.cause : error;
  });
  const { status, statusText, url } = response;
  const headers = decodedHeaders(response);
  const body = response.body && limited(response.body.getReader(), 'response', policy.maxBodyBytes);
  if (body) requestOf.set(body, request);
  try {
    // A reason phrase is free text, and Node's parser lets more through than its constructor does.
    return withOrigin(new Response(body, { status, statusText: statusText.replace(/[^\t -~\x80-\xff]/g, ''), headers }), url, redirected);
  } catch (error) {
    body?.cancel(error).catch(ignore);
    throw error;
  }
}

/**
 * @param {unknown} origins
 * @param {unknown} [options]
 */
function allowOrigins(origins, options) {
  if (!Array.isArray(origins)) throw invalidType('origins', 'an array of origins', origins);
  const { maxRedirects = 20, maxBodyBytes = 128 << 20 } = knownOptions('options', options, 'allowOrigins');
  /** @type {Policy} */
  const policy = {
    origins: new Set(Array.from(origins, readOrigin)),
    maxRedirects: number('options.maxRedirects', maxRedirects, { integer: true }),
    maxBodyBytes: number('options.maxBodyBytes', maxBodyBytes),
  };
  return async (/** @type {Request | URL | string} */ input, /** @type {RequestInit | undefined} */ init = undefined) =>
    fetchWithin(input instanceof Request && init === undefined ? input : new Request(input, init), policy);
}

module.exports = { allowOrigins };
