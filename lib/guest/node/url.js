'use strict';
// The `url` package is the legacy API.
const { URL } = require('../web/url');
const { URLSearchParams } = require('../web/url-search-params');
const { loadBuiltin } = require('./index');
const { constructible } = require('./support/constructible');
const { checkString, coded, invalidType } = require('./support/errors');
const { defineLazy, lazyGlobals } = require('./support/lazy');
const { loadPackage } = require('./support/packages');

/** @type {any} */
let loaded;
const legacy = () => (loaded ??= loadPackage('url.js'));

/** @param {any} url */
function checkFileUrl(url) {
  if (typeof url === 'string') url = new URL(url);
  if (!url?.href || !url.protocol) throw invalidType('path', 'of type string or an instance of URL', url);
  if (url.protocol !== 'file:') throw coded('ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file', TypeError);
  return url;
}

/** @type {AnyFunction} */
function fileURLToPath(url, options) {
  const { hostname, pathname } = checkFileUrl(url);
  if ((options?.windows ? /%2f|%5c/i : /%2f/i).test(pathname)) throw coded('ERR_INVALID_FILE_URL_PATH', 'File URL path must not include encoded / characters', TypeError);
  const path = decodeURIComponent(pathname);
  if (options?.windows) return (hostname ? `//${hostname}${path}` : path.slice(1)).replaceAll('/', '\\');
  if (hostname) throw coded('ERR_INVALID_FILE_URL_HOST', 'File URL host must be "localhost" or empty on linux', TypeError);
  return path;
}

/** @type {AnyFunction} */
function pathToFileURL(path, options) {
  checkString(path, 'path');
  const full = options?.windows ? loadBuiltin('path').win32.resolve(path).replaceAll('\\', '/') : loadBuiltin('path').resolve(path);
  const slash = (options?.windows ? /[\\/]$/ : /\/$/).test(path) && !full.endsWith('/') ? '/' : '';
  const escaped = full.replace(/[\0- %#?[\\\]^|~]/g, (/** @type {string} */ mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
  return new URL(`${full.startsWith('//') ? 'file:' : full[0] === '/' ? 'file://' : 'file:///'}${escaped}${slash}`);
}

/** @param {unknown} domain */
const domainToASCII = (domain) => (/[/:@?#\\]/.test(`${domain}`) || !URL.canParse(`ws://${domain}`) ? '' : new URL(`ws://${domain}`).hostname);

/** @type {AnyFunction} */
function formatStandard({ href }, { auth = true, fragment = true, search = true, unicode = false } = {}) {
  const url = new URL(href);
  if (!auth) url.username = url.password = '';
  if (!fragment) url.hash = '';
  if (!search) url.search = '';
  return unicode && url.hostname ? url.href.replace(url.hostname, () => loadBuiltin('punycode').toUnicode(url.hostname)) : url.href;
}

/** @type {Functions} */
const functions = {
  parse: (url, ...flags) => legacy().parse(url instanceof legacy().Url ? url : checkString(url, 'url'), ...flags),
  resolve: (from, to) => legacy().resolve(from, to),
  resolveObject: (from, to) => legacy().resolveObject(from, to),
  format(url, options) {
    if (typeof url !== 'string' && (typeof url !== 'object' || url === null)) throw invalidType('urlObject', 'of type object or string', url);
    return url instanceof URL ? formatStandard(url, options) : legacy().format(url);
  },
  domainToASCII,
  domainToUnicode: (domain) => loadBuiltin('punycode').toUnicode(domainToASCII(domain)),
  fileURLToPath,
  fileURLToPathBuffer: (url) => loadBuiltin('querystring').unescapeBuffer(checkFileUrl(url).pathname),
  pathToFileURL,
  urlToHttpOptions(url) {
    const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
    return {
      __proto__: null,
      ...url,
      protocol,
      hostname: hostname?.replace(/^\[(.*)\]$/, '$1'),
      hash,
      search,
      pathname,
      path: `${pathname || ''}${search || ''}`,
      href,
      ...(port && { port: Number(port) }),
      ...((username || password) && { auth: `${decodeURIComponent(username)}:${decodeURIComponent(password)}` }),
    };
  },
};

module.exports = lazyGlobals(defineLazy({ ...constructible(functions), URL, URLSearchParams }, { Url: () => legacy().Url }), 'URLPattern');
