'use strict';
// Parses URLs with whatwg-url where Node does not export Ada, as on Windows. That package uses built-ins
// that a guest can replace, so such a guest can spoil its own URLs. The host parses for itself any that it is sent.

const { sliceText } = require('../../rpc/intrinsics');
const { exec, lowerCase } = require('../../rpc/safe/text');
const { runPackage } = require('../base/packages');

/** The standard says that any other name is only put in lower case. That spares most guests Unicode's tables. */
const NEEDS_TABLES = /[^\0-\x7f]|(?:^|\.)xn--/i;

/** @type {(name: string, options: object) => string | null} */
const toASCII = (name, options) => (exec(NEEDS_TABLES, name) ? runPackage('tr46/index.js', dependency).toASCII(name, options) : lowerCase(name));

/** @type {import('../base/packages').Dependency} */
function dependency(name) {
  if (name === 'tr46') return { toASCII };
  return name === 'punycode/' ? runPackage('punycode.js', dependency) : { ...require('./text-encoder'), ...require('./text-decoder') };
}

const standard = runPackage('whatwg-url/url-state-machine.js', dependency);

/** @type {(url: object, stateOverride: string, text: string) => void} */
const parseInto = (url, stateOverride, text) => void standard.basicURLParse(text, { url, stateOverride });

/** @type {(url: any, field: 'query' | 'fragment', mark: string, value: string) => void} */
function setTail(url, field, mark, value) {
  url[field] = value ? '' : null;
  if (value) parseInto(url, field, value[0] === mark ? sliceText(value, 1) : value);
}

/** @type {Record<string, (url: any, value: string) => unknown>} */
const SETTERS = {
  protocol: (url, value) => parseInto(url, 'scheme start', `${value}:`),
  username: (url, value) => standard.cannotHaveAUsernamePasswordPort(url) || standard.setTheUsername(url, value),
  password: (url, value) => standard.cannotHaveAUsernamePasswordPort(url) || standard.setThePassword(url, value),
  host: (url, value) => standard.hasAnOpaquePath(url) || parseInto(url, 'host', value),
  hostname: (url, value) => standard.hasAnOpaquePath(url) || parseInto(url, 'hostname', value),
  port(url, value) {
    if (!value) url.port = null;
    else if (!standard.cannotHaveAUsernamePasswordPort(url)) parseInto(url, 'port', value);
  },
  pathname(url, value) {
    if (standard.hasAnOpaquePath(url)) return;
    url.path = [];
    parseInto(url, 'path start', value);
  },
  search: (url, value) => setTail(url, 'query', '?', value),
  hash: (url, value) => setTail(url, 'fragment', '#', value),
};

/** @type {import('./services').UrlParser['parseUrl']} */
function parseUrl(input, base) {
  const baseURL = base === undefined ? undefined : standard.basicURLParse(base);
  const url = baseURL === null ? null : standard.basicURLParse(input, { baseURL });
  return url ? standard.serializeURL(url) : undefined;
}

/** @type {import('./services').UrlParser['updateUrl']} */
function updateUrl(href, part, value) {
  const url = standard.basicURLParse(href);
  if (url) SETTERS[part](url, value);
  return url ? standard.serializeURL(url) : undefined;
}

module.exports = { parseUrl, updateUrl };
