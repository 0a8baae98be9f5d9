'use strict';
// The host's half of a guest's global fetch(); lib/guest/web/fetch.js is the other.
const { coded, invalidType } = require('../../rpc/errors');

/**
 * @param {(request: Request) => unknown} fetch The option.
 * @returns {import('../../rpc/peer').Service}
 */
function fetchService(fetch) {
  /** @param {unknown} response */
  function check(response) {
    if (response instanceof Response) return response;
    throw coded('ERR_INVALID_RETURN_VALUE', 'The option "fetch" must give a Response', TypeError);
  }
  return {
    givesData: false,
    run(/** @type {unknown} */ request) {
      if (!(request instanceof Request)) throw invalidType('request', 'a Request', request);
      const result = /** @type {any} */ (fetch(request));
      // An answer that is ready goes at once, so that callSync() can be served.
      return typeof result?.then === 'function' ? Promise.resolve(result).then(check) : check(result);
    },
  };
}

module.exports = { fetchService };
