'use strict';
// Hands the core the files that run inside guests.
const { isAscii } = require('node:buffer');
const { readFileSync, readdirSync } = require('node:fs');
const { join, sep } = require('node:path');
const binding = require('./binding');
const { statusError } = require('../../rpc/errors');
const { Status } = require('../../rpc/protocol');

const LIB = join(__dirname, '..', '..');
const PREFIX = Buffer.from('(function (exports, require, module) {');
const SUFFIX = Buffer.from('\n})');

/** @returns {Map<string, Buffer>} By the name that guest files require each by. */
function readGuestSources() {
  const sources = new Map();
  for (const folder of ['guest', 'rpc']) {
    for (const file of readdirSync(join(LIB, folder), { recursive: true, encoding: 'utf8' })) {
      if (file.endsWith('.js')) sources.set(`${folder}/${file.replaceAll(sep, '/')}`, readFileSync(join(LIB, folder, file)));
    }
  }
  // Last, since Node remembers a package.json that it could not open as missing.
  return sources.set('web-streams-polyfill', readFileSync(require.resolve('web-streams-polyfill')));
}

/** @param {Map<string, Buffer>} sources */
function defineGuestSources(sources) {
  for (const [name, source] of sources) {
    const bytes = Buffer.concat([PREFIX, source, SUFFIX]);
    const isTwoByte = !isAscii(bytes);
    const text = isTwoByte ? Buffer.from(bytes.toString(), 'utf16le') : bytes;
    if (!binding.defineSource(name, text, isTwoByte)) throw statusError(Status.NO_MEMORY);
  }
}

module.exports = { defineGuestSources, readGuestSources };
