'use strict';
// Every guest's navigator says the same, so it tells nothing of the host.
const { originals } = require('../../rpc/intrinsics');
const { INTERNAL, defineInterface, requireInternal } = require('./idl');

const { freeze } = originals;

class Navigator {
  #facts = { hardwareConcurrency: 1, languages: freeze(['en-US']), platform: '', userAgent: 'green-threads' };

  /** @param {unknown} [key] */
  constructor(key = undefined) {
    requireInternal(key);
  }

  get hardwareConcurrency() { return this.#facts.hardwareConcurrency; }
  get language() { return this.#facts.languages[0]; }
  get languages() { return this.#facts.languages; }
  get platform() { return this.#facts.platform; }
  get userAgent() { return this.#facts.userAgent; }
}
defineInterface(Navigator, 'hardwareConcurrency language languages platform userAgent');

module.exports = { Navigator, navigator: new Navigator(INTERNAL) };
