'use strict';
// A tenant's id often comes from a client, and goes into a path or a URL. So `load` is asked
// only about ids that can name nothing but one entry of a folder, or of an npm scope in it.

const MAX_LENGTH = 255;
/** It has no `%`, since a URL reads `%2e%2e` as `..`. */
const WORD = '[\\p{L}\\p{M}\\p{N}_@+=~-]+';
const ID = new RegExp(`^(?:@[\\w-]+/)?${WORD}(?:[.: ]${WORD})*$`, 'u');

/** @param {string} id */
const isValidId = (id) => id.length <= MAX_LENGTH && ID.test(id);

/**
 * A slice of a header keeps the whole header alive, and an id may be kept for long.
 * @param {string} id
 */
const copyOfId = (id) => Buffer.from(id).toString();

module.exports = { copyOfId, isValidId };
