'use strict';
// Finds a source's map without parsing it, as ECMA-426 allows: only comments that no code follows count.

const MAP_MARKER = 'sourceMappingURL=';
const NAME_MARKER = 'sourceURL=';
const MAX_TRAILING_LINES = 1000;
const MAX_NAME = 1024;

/**
 * @param {string} line Trimmed.
 * @returns {string | undefined} What the comment that ends it says after the marker.
 */
function urlIn(line) {
  const at = line.lastIndexOf(MAP_MARKER);
  const opening = at < 0 ? undefined : /\/([/*])[#@]\s*$/.exec(line.slice(Math.max(at - 16, 0), at));
  if (!opening || (opening[1] === '*' && !line.endsWith('*/'))) return undefined;
  const url = line.slice(at + MAP_MARKER.length, opening[1] === '*' ? -2 : undefined).trim();
  // A quote may close a string, or a template, that the seeming comment is in.
  return (at === opening[0].length ? /`/ : /['"`]/).test(url) ? undefined : url;
}

/** @param {string} source */
function findMapUrl(source) {
  // Searching backwards is much slower, and most sources have none.
  if (!source.includes(MAP_MARKER)) return undefined;
  let rest = source.trimEnd();
  for (let lines = 0; rest && lines < MAX_TRAILING_LINES; lines++) {
    const start = rest.lastIndexOf('\n') + 1;
    const line = rest.slice(start).trim();
    const url = urlIn(line);
    if (url !== undefined) return url;
    const isComment = line.startsWith('//') || (line.startsWith('/*') && line.indexOf('*/') === line.length - 2);
    if (!isComment || line.includes('`')) return undefined;
    rest = rest.slice(0, start).trimEnd();
  }
  return undefined;
}

/**
 * @param {string} source
 * @returns {string | undefined} The name that V8 gives it in stacks, if it names itself.
 */
function findSourceUrl(source) {
  if (!source.includes(NAME_MARKER)) return undefined;
  const at = source.lastIndexOf(NAME_MARKER);
  return /^\/\/[#@]\ssourceURL=\s*([^\s'"]+)\s*$/m.exec(source.slice(Math.max(at - 4, 0), at + MAX_NAME))?.[1];
}

/** @param {string} url */
function decodeDataUrl(url) {
  const comma = url.indexOf(',');
  const data = url.slice(comma + 1);
  return /;base64$/i.test(url.slice(0, comma)) ? Buffer.from(data, 'base64').toString() : decodeURIComponent(data);
}

module.exports = { decodeDataUrl, findMapUrl, findSourceUrl };
