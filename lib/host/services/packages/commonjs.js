'use strict';

// What can be known of a CommonJS module without running it.

const { parse } = require('cjs-module-lexer');

const MAX_CACHED_CHARACTERS = 16 * 1024 * 1024;

/**
 * @typedef {object} Outline
 * @property {string[]} exports
 * @property {string[]} reexports
 * @property {string[]} requires A guess, for fetching ahead: a wrong one costs only time.
 * @property {string[]} windowMembers Each `name` of `window.name`.
 * @property {boolean} hasModuleSyntax
 */

/** @type {Map<string, Outline>} */
const cache = new Map();
let cachedCharacters = 0;

/** @param {string} source */
function likelyRequires(source) {
  const found = Array.from(source.matchAll(/(?<![\w$.])require\((['"])([^'"\\\n]{1,256})\1\)/g), (match) => match[2]);
  // NODE_ENV is 'production', so a package's large development build is never run.
  return [...new Set(found)].filter((specifier) => !specifier.includes('.development'));
}

/**
 * @param {string} source
 * @returns {Outline}
 */
function analyse(source) {
  try {
    const { exports, reexports } = parse(source);
    const names = exports.filter((name) => name !== 'default' && !/\p{Surrogate}/u.test(name));
    const windowMembers = [...new Set(source.match(/(?<=\bwindow\.)[\w$]+/g))];
    return { exports: names, reexports, requires: likelyRequires(source), windowMembers, hasModuleSyntax: false };
  } catch (error) {
    // V8 reports any other fault, and better, when the guest compiles the module.
    const { code } = /** @type {{ code?: string }} */ (error);
    return { exports: [], reexports: [], requires: [], windowMembers: [], hasModuleSyntax: code === 'ERR_LEXER_ESM_SYNTAX' };
  }
}

/** @param {string} source */
function outline(source) {
  let known = cache.get(source);
  if (known) return known;
  known = analyse(source);
  cachedCharacters += source.length;
  if (cachedCharacters > MAX_CACHED_CHARACTERS) {
    cache.clear();
    cachedCharacters = source.length;
  }
  cache.set(source, known);
  return known;
}

module.exports = { outline };
