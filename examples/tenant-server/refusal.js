'use strict';

/** An error that says which HTTP status answers it. */
class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

module.exports = { Refusal };
