'use strict';

// Content-Type, as the MIME Sniffing and Fetch standards read it.

const { SafeMap, sliceText } = require('../../rpc/intrinsics');
const { eachMatch, exec, lowerCase, matches, replaceMatches, trimEnd } = require('../../rpc/safe/text');
const { TOKEN } = require('./idl');

const ESSENCE = /^[\t\n\r ]*([!#$%&'*+.^_`|~\w-]+\/[!#$%&'*+.^_`|~\w-]+)[\t\n\r ]*(?=;|$)/;
const PARAMETER = /;[\t\n\r ]*([^;=]*)(?:="((?:[^"\\]|\\[^]?)*)[^;]*|=([^;]*))?/g;
const LIST_ITEM = /(?:[^",]|"(?:[^"\\]|\\[^]?)*"?)+/g;

/** @typedef {{essence: string, parameters: Map<string, string>}} MediaType */

/**
 * @param {string} text
 * @returns {MediaType | undefined}
 */
function parseOne(text) {
  const essence = exec(ESSENCE, text);
  if (!essence) return undefined;
  const parameters = new SafeMap();
  eachMatch(sliceText(text, essence[0].length), PARAMETER, ({ 1: key, 2: quoted, 3: bare }) => {
    const name = lowerCase(key);
    const value = quoted === undefined ? trimEnd(bare ?? '') || undefined : replaceMatches(quoted, /\\[^]/g, (escape) => escape[1]);
    if (value === undefined || matches(/[^\t -~\x80-\xff]/, value)) return;
    if (matches(TOKEN, key) && !parameters.has(name)) parameters.set(name, value);
  });
  return { essence: lowerCase(essence[1]), parameters };
}

/**
 * Of several types in one header, the last counts.
 * @param {string | null} header
 */
function parseMediaType(header) {
  /** @type {MediaType | undefined} */
  let found;
  /** @type {string | undefined} */
  let charset;
  eachMatch(header ?? '', LIST_ITEM, ({ 0: item }) => {
    const type = parseOne(item);
    if (!type || type.essence === '*/*') return;
    if (type.essence !== found?.essence) charset = type.parameters.get('charset');
    else if (charset && !type.parameters.has('charset')) type.parameters.set('charset', charset);
    found = type;
  });
  return found;
}

/** @param {MediaType} type */
function serializeMediaType({ essence, parameters }) {
  let text = essence;
  parameters.forEach((value, name) => {
    text += `;${name}=${matches(TOKEN, value) ? value : `"${replaceMatches(value, /["\\]/g, (found) => `\\${found}`)}"`}`;
  });
  return text;
}

module.exports = { parseMediaType, serializeMediaType };
