'use strict';
// String methods that a guest cannot replace. The originals that take a pattern would look up
// its `exec`, or a symbol of its prototype.
const { indexOfText, originals, push, sliceText, uncurry } = require('../intrinsics');
const { join } = require('./lists');

/** @type {(text: string, index: number) => number} */
const codeAt = uncurry(originals.charCodeAt);
/** @type {(text: string) => string} */
const lowerCase = uncurry(originals.toLowerCase);
/** @type {(text: string) => string} */
const upperCase = uncurry(originals.toUpperCase);
/** @type {(pattern: RegExp, text: string) => RegExpExecArray | null} */
const exec = uncurry(originals.exec);

/** @type {(pattern: RegExp, text: string) => boolean} */
const matches = (pattern, text) => exec(pattern, text) !== null;

/** @type {(text: string, part: string) => boolean} */
const hasText = (text, part) => indexOfText(text, part) >= 0;

/** @type {(text: string, part: string) => boolean} */
const startsWith = (text, part) => sliceText(text, 0, part.length) === part;

/** @type {(text: string, part: string) => boolean} */
const endsWith = (text, part) => sliceText(text, -part.length) === part;

/** @type {(text: string, separator: string) => string[]} */
function split(text, separator) {
  /** @type {string[]} */
  const parts = [];
  let from = 0;
  for (let at; (at = indexOfText(text, separator, from)) >= 0; from = at + separator.length) push(parts, sliceText(text, from, at));
  push(parts, sliceText(text, from));
  return parts;
}

/** @type {(text: string, part: string, replacement: string) => string} */
const replaceText = (text, part, replacement) => (hasText(text, part) ? join(split(text, part), replacement) : text);

/**
 * @param {string} text
 * @param {RegExp} pattern Global, and never matches nothing.
 * @param {(match: RegExpExecArray) => void} visit
 */
function eachMatch(text, pattern, visit) {
  for (let from = 0; ; ) {
    pattern.lastIndex = from;
    const match = exec(pattern, text);
    if (!match) return;
    from = pattern.lastIndex;
    visit(match);
  }
}

/**
 * @param {string} text
 * @param {RegExp} pattern As for eachMatch().
 * @param {string | ((found: string) => string)} replacement A `$` in it is not special.
 */
function replaceMatches(text, pattern, replacement) {
  let result = '';
  let from = 0;
  eachMatch(text, pattern, (match) => {
    result += sliceText(text, from, match.index) + (typeof replacement === 'string' ? replacement : replacement(match[0]));
    from = match.index + match[0].length;
  });
  return from ? result + sliceText(text, from) : text;
}

/** @param {string} text */
function trimEnd(text) {
  let end = text.length;
  while (end > 0 && matches(/\s/, text[end - 1])) end--;
  return sliceText(text, 0, end);
}

/** @param {string} text */
const trim = (text) => trimEnd(sliceText(text, exec(/\S/, text)?.index ?? text.length));

/** @param {number} byte */
const hexOf = (byte) => '0123456789abcdef'[byte >> 4] + '0123456789abcdef'[byte & 15];

module.exports = {
  codeAt, eachMatch, endsWith, exec, hasText, hexOf, lowerCase, matches, replaceMatches, replaceText, split, startsWith, trim, trimEnd, upperCase,
};
