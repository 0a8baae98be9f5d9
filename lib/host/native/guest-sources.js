'use strict';
// Hands the core the files that run inside guests and helper processes. They are read as the package
// loads, so that they match its binary whatever becomes of its folder.
const { isAscii } = require('node:buffer');
const { readFileSync, readdirSync } = require('node:fs');
const { join, sep } = require('node:path');
const binding = require('./binding');
const { statusError } = require('../../rpc/errors');
const { Status } = require('../../rpc/protocol');

const LIB = join(__dirname, '..', '..');
const HELPER_MAIN = 'host/tiers/helper-main.js';
const PREFIX = Buffer.from('(function (exports, require, module) {');
const SUFFIX = Buffer.from('\n})');

/**
 * @param {string} name What guest files require it by.
 * @param {string} path
 */
function defineSource(name, path) {
  const bytes = Buffer.concat([PREFIX, readFileSync(path), SUFFIX]);
  const isTwoByte = !isAscii(bytes);
  const text = isTwoByte ? Buffer.from(bytes.toString(), 'utf16le') : bytes;
  if (!binding.defineSource(name, text, isTwoByte)) throw statusError(Status.NO_MEMORY);
}

function defineGuestSources() {
  // An earlier load, in any thread, has got to the last of them.
  if (binding.readSource(HELPER_MAIN)) return;
  defineSource('web-streams-polyfill', require.resolve('web-streams-polyfill'));
  defineSource('cjs-module-lexer', require.resolve('cjs-module-lexer'));
  for (const folder of ['guest', 'rpc', 'host/native']) {
    for (const file of readdirSync(join(LIB, folder), { recursive: true, encoding: 'utf8' })) {
      if (file.endsWith('.js')) defineSource(`${folder}/${file.replaceAll(sep, '/')}`, join(LIB, folder, file));
    }
  }
  defineSource(HELPER_MAIN, join(LIB, HELPER_MAIN));
}

module.exports = { HELPER_MAIN, defineGuestSources };
