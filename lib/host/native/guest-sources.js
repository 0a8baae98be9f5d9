'use strict';
// Hands the core the files that run inside guests and helper processes. They are read as the package
// loads, so that they match its binary whatever becomes of its folder.
const { isAscii } = require('node:buffer');
const { readFileSync, readdirSync } = require('node:fs');
const { dirname, join, sep } = require('node:path');
const binding = require('./binding');
const { statusError } = require('../../rpc/errors');
const { Status } = require('../../rpc/protocol');

const LIB = join(__dirname, '..', '..');
const HELPER_MAIN = 'host/tiers/helper-main.js';
const PREFIX = Buffer.from('(function (exports, require, module) {');
/** In sloppy code, a guest's function could read its caller's arguments. */
const STRICT_PREFIX = Buffer.from(`${PREFIX}'use strict';`);
const SUFFIX = Buffer.from('\n})');

/**
 * @param {string} name What guest files require it by.
 * @param {string} path
 */
function defineSource(name, path, prefix = PREFIX) {
  const bytes = Buffer.concat([prefix, readFileSync(path), SUFFIX]);
  const isTwoByte = !isAscii(bytes);
  const text = isTwoByte ? Buffer.from(bytes.toString(), 'utf16le') : bytes;
  if (!binding.defineSource(name, text, isTwoByte)) throw statusError(Status.NO_MEMORY);
}

/** For lib/guest/web/portable-url.js. */
function defineUrlParser() {
  const folder = dirname(require.resolve('whatwg-url/lib/infra.js'));
  // A script may have classes of these names.
  const withEncoding = Buffer.from(`${STRICT_PREFIX}const { TextEncoder, TextDecoder } = require('encoding');`);
  for (const file of ['url-state-machine.js', 'infra.js', 'encoding.js', 'percent-encoding.js']) {
    defineSource(`npm/whatwg-url/${file}`, join(folder, file), withEncoding);
  }
  const tr46 = dirname(require.resolve('tr46', { paths: [folder] }));
  for (const file of ['index.js', 'lib/regexes.js', 'lib/statusMapping.js']) defineSource(`npm/tr46/${file}`, join(tr46, file), STRICT_PREFIX);
  defineSource('npm/tr46/lib/mappingTable.json.js', join(tr46, 'lib/mappingTable.json'), Buffer.from(`${STRICT_PREFIX}module.exports =`));
  defineSource('npm/punycode.js', require.resolve('punycode/'), STRICT_PREFIX);
}

function defineGuestSources() {
  // An earlier load, in any thread, has got to the last of them.
  if (binding.readSource(HELPER_MAIN)) return;
  defineSource('web-streams-polyfill', require.resolve('web-streams-polyfill'));
  // A script may have a `URL` of its own.
  const withUrl = Buffer.from(`${PREFIX}'use strict';const { URL } = require('guest/web/url.js');`);
  defineSource('urlpattern-polyfill/urlpattern', require.resolve('urlpattern-polyfill/urlpattern'), withUrl);
  defineSource('cjs-module-lexer', require.resolve('cjs-module-lexer'));
  if (!binding.hasUrlParser) defineUrlParser();
  for (const folder of ['guest', 'rpc', 'host/native']) {
    for (const file of readdirSync(join(LIB, folder), { recursive: true, encoding: 'utf8' })) {
      if (file.endsWith('.js')) defineSource(`${folder}/${file.replaceAll(sep, '/')}`, join(LIB, folder, file));
    }
  }
  defineSource(HELPER_MAIN, join(LIB, HELPER_MAIN));
}

let hasPackages = false;

/**
 * Adds the packages behind Node's modules, which most hosts never need. lib/guest/node/support/packages.js
 * loads them. They name no native, so they need not match the binary.
 */
function definePackageSources() {
  if (hasPackages) return;
  /** @type {(name: string, path: string) => void} */
  const define = (name, path) => defineSource(`npm/${name}`, path, STRICT_PREFIX);
  /** @type {(name: string, folder: string) => void} */
  const defineFolder = (name, folder) => {
    for (const file of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
      if (file.endsWith('.js') && !/^(examples|node_modules)/.test(file)) define(`${name}/${file.replaceAll(sep, '/')}`, join(folder, file));
    }
  };
  // With the slash, these name the packages and not Node's own modules.
  define('events.js', require.resolve('events/'));
  define('punycode.js', require.resolve('punycode/'));
  define('url.js', require.resolve('url/'));
  define('path.js', require.resolve('path-browserify'));
  define('inspect.js', require.resolve('node-inspect-extracted'));
  defineFolder('parse-args', dirname(require.resolve('@pkgjs/parseargs')));
  defineFolder('streams/lib', dirname(require.resolve('readable-stream/lib/stream.js')));
  hasPackages = true;
}

module.exports = { HELPER_MAIN, defineGuestSources, definePackageSources };
