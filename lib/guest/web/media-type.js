'use strict';

// Content-Type, as the MIME Sniffing and Fetch standards read it.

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
  const essence = ESSENCE.exec(text);
  if (!essence) return undefined;
  const parameters = new Map();
  for (const [, key, quoted, bare] of text.slice(essence[0].length).matchAll(PARAMETER)) {
    const name = key.toLowerCase();
    const value = quoted?.replace(/\\([^])/g, '$1') ?? (bare?.trimEnd() || undefined);
    if (value === undefined || /[^\t -~\x80-\xff]/.test(value)) continue;
    if (TOKEN.test(key) && !parameters.has(name)) parameters.set(name, value);
  }
  return { essence: essence[1].toLowerCase(), parameters };
}

/**
 * Of several types in one header, the last counts.
 * @param {string | null} header
 */
function parseMediaType(header) {
  let found;
  let charset;
  for (const item of header?.match(LIST_ITEM) ?? []) {
    const type = parseOne(item);
    if (!type || type.essence === '*/*') continue;
    if (type.essence !== found?.essence) charset = type.parameters.get('charset');
    else if (charset && !type.parameters.has('charset')) type.parameters.set('charset', charset);
    found = type;
  }
  return found;
}

/** @param {MediaType} type */
function serializeMediaType({ essence, parameters }) {
  let text = essence;
  for (const [name, value] of parameters) {
    text += `;${name}=${TOKEN.test(value) ? value : `"${value.replace(/["\\]/g, '\\$&')}"`}`;
  }
  return text;
}

module.exports = { parseMediaType, serializeMediaType };
