'use strict';
// Checks what the module hooks give.
const { isAbsolute } = require('node:path');
const { coded } = require('../../rpc/errors');
const { isThenable } = require('../../rpc/peer');
const { toUrl } = require('./module-urls');
const { isSource, sourceText } = require('./source-text');

const FORMATS = /** @type {const} */ ([
  'module', 'commonjs', 'detect', 'json', 'text', 'bytes', 'wasm', 'module-typescript', 'commonjs-typescript', 'detect-typescript',
]);

/** @typedef {typeof FORMATS[number]} Format */
/** `needsProcess` is packages()'s own. @typedef {{ source: any, format: Format, url?: string, needsProcess?: boolean }} LoadResult */

/**
 * Stays synchronous unless the hook does not, so that callSync() can load modules.
 * @param {any} result
 * @param {(value: any) => unknown} next
 */
const andThen = (result, next) => (isThenable(result) ? Promise.resolve(result).then(next) : next(result));

/** @type {(hook: string, wanted: string) => Error} */
const badResult = (hook, wanted) => coded('ERR_INVALID_RETURN_VALUE', `${hook} must give ${wanted}, or undefined`, TypeError);
/** @type {(hook: string, property: string, wanted: string) => Error} */
const badProperty = (hook, property, wanted) =>
  coded('ERR_INVALID_RETURN_PROPERTY_VALUE', `The "${property}" from ${hook} must be ${wanted}`, TypeError);

/**
 * @param {string} hook
 * @param {unknown} value
 */
function readUrl(hook, value) {
  const url = value instanceof URL ? value.href : value;
  if (typeof url !== 'string' || !(isAbsolute(url) || URL.canParse(url))) throw badProperty(hook, 'url', 'an absolute URL');
  return toUrl('url', url);
}

/** @param {any} result */
function readResolved(result) {
  if (result === undefined) return undefined;
  if (typeof result !== 'object' || result === null) throw badResult('resolve()', 'an object with "url"');
  return readUrl('resolve()', result.url);
}

/**
 * A copy, since the guest must not share the host's memory.
 * @param {string | ArrayBuffer | ArrayBufferView} source
 */
function bytesOf(source) {
  if (typeof source === 'string') return new TextEncoder().encode(source);
  return new Uint8Array(ArrayBuffer.isView(source) ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength) : new Uint8Array(source));
}

/**
 * @param {string} hook
 * @param {string} asked
 * @param {any} result
 * @param {string} type The import's. Whatever is served can be had as 'text' or 'bytes'.
 * @returns {Required<LoadResult> | undefined}
 */
function readLoaded(hook, asked, result, type) {
  if (result === undefined) return undefined;
  if (typeof result !== 'object' || result === null) throw badResult(hook, 'an object with "source"');
  const { source, format: given = 'module' } = result;
  if (!FORMATS.includes(given)) throw badProperty(hook, 'format', `one of '${FORMATS.join("', '")}'`);
  if (!isSource(source)) throw badProperty(hook, 'source', 'a string or bytes');
  if (given === 'wasm' && typeof source === 'string') throw badProperty(hook, 'source', "bytes, if the format is 'wasm'");
  const url = result.url === undefined ? asked : readUrl(hook, result.url);
  const format = type === 'text' || type === 'bytes' ? type : given;
  const content = format === 'bytes' || format === 'wasm' ? bytesOf(source) : sourceText(source, url);
  return { url, source: content, format, needsProcess: result.needsProcess === true };
}

module.exports = { andThen, readLoaded, readResolved };
