'use strict';

// What can be known of a CommonJS module without running it.

const { parse } = require('cjs-module-lexer');
const { Recent } = require('../recent');

/** A longer source would keep the event loop waiting, so a guest that needs its names lexes it itself. */
const MAX_LEXED = 1024 * 1024;

/**
 * @typedef {object} Outline
 * @property {{ exports: string[], reexports: string[] } | undefined} names
 * @property {string[]} requires A guess, for fetching ahead: a wrong one costs only time.
 * @property {string[]} windowMembers Each `name` of `window.name`.
 */

/** By source. @type {Recent<Outline>} */
const outlines = new Recent(32 * 1024 * 1024);

/** @param {string} source */
function likelyRequires(source) {
  const found = Array.from(source.matchAll(/(?<![\w$.])require\((['"])([^'"\\\n]{1,256})\1\)/g), (match) => match[2]);
  // NODE_ENV is 'production', so a package's large development build is never run.
  return [...new Set(found)].filter((specifier) => !specifier.includes('.development'));
}

/** @param {string} source */
function namesIn(source) {
  try {
    return source.length > MAX_LEXED ? undefined : parse(source);
  } catch {
    // It is an ES module, or has a fault that V8 reports better.
    return { exports: [], reexports: [] };
  }
}

/** @param {string} source */
function outline(source) {
  let known = outlines.get(source);
  if (!known) {
    const windowMembers = [...new Set(Array.from(source.matchAll(/\bwindow\.([\w$]+)/g), (match) => match[1]))];
    outlines.set(source, (known = { names: namesIn(source), requires: likelyRequires(source), windowMembers }), 256);
  }
  return known;
}

module.exports = { outline };
