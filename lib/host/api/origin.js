'use strict';

/** What lib/templates/ and lib/server/ give the constructor of GreenThread in place of a source. */
class Origin {
  /** Undefined if a template has run it. @type {string | undefined} */
  source;
  /** A guest that was started ahead of need. @type {import('../tiers/isolation').Placed | undefined} */
  placed;
  /** Listing a module's exports copies them, and a guest for one call has no use for that. */
  listsExports = false;
  settings;
  onPreludeOver;

  /**
   * @param {import('./options').Settings} settings
   * @param {(outcome: number) => void} onPreludeOver Takes an Outcome.
   */
  constructor(settings, onPreludeOver) {
    this.settings = settings;
    this.onPreludeOver = onPreludeOver;
  }
}

module.exports = { Origin };
