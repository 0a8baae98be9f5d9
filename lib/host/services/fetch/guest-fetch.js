'use strict';
// The host's half of a guest's global fetch(); lib/guest/web/fetch.js is the other.
const { finished } = require('node:stream');
const { coded, invalidType, threadError, tooMany } = require('../../../rpc/errors');
const realm = require('../../../rpc/realm');
const { endToEndHeaders } = require('./request-headers');

/** Each may hold one of the host's sockets. */
const MAX_OPEN_REQUESTS = 1024;

const ignore = () => {};

/** One guest's outgoing requests. It is that guest's service for HostService.FETCH. */
class GuestFetch {
  givesData = false;
  /**
   * From the call until the response's body ends. Each entry holds its Requests, since Node's
   * signal of a Request stops following another once that is collected.
   * @type {Set<{ controller: AbortController, given: Request, request: Request }>}
   */
  #open = new Set();

  /** @param {(request: Request) => unknown} fetch The option. */
  constructor(fetch) {
    this.hook = fetch;
  }

  run = (/** @type {unknown} */ given) => {
    if (!(given instanceof Request)) throw invalidType('request', 'a Request', given);
    if (this.#open.size >= MAX_OPEN_REQUESTS) {
      given.body?.cancel().catch(ignore);
      throw tooMany('calls of fetch() and unread responses');
    }
    const { request, close } = this.#begin(given);
    /** @param {unknown} error */
    const fail = (error) => {
      close();
      throw error;
    };
    /** @param {unknown} response */
    const pass = (response) => {
      if (!(response instanceof Response)) return fail(coded('ERR_INVALID_RETURN_VALUE', 'The option "fetch" must give a Response', TypeError));
      if (response.type === 'error') return fail(new TypeError('fetch failed'));
      if (request.signal.aborted) {
        response.body?.cancel(request.signal.reason).catch(ignore);
        return fail(request.signal.reason);
      }
      if (response.body) finished(/** @type {any} */ (response.body), close);
      else close();
      return response;
    };
    try {
      const result = /** @type {any} */ ((0, this.hook)(request));
      // An answer that is ready goes at once, so that callSync() can be served.
      return typeof result?.then === 'function' ? Promise.resolve(result).then(pass, fail) : pass(result);
    } catch (error) {
      return fail(error);
    }
  };

  /** @param {Request} given */
  #begin(given) {
    const { signal, referrer, referrerPolicy } = given;
    const controller = new AbortController();
    const request = new Request(given, { headers: endToEndHeaders(given.headers), signal: controller.signal, referrer, referrerPolicy });
    const entry = { controller, given, request };
    const close = () => {
      this.#open.delete(entry);
      realm.signals().unlisten(signal, onAbort);
    };
    const onAbort = () => controller.abort(signal.reason);
    this.#open.add(entry);
    if (signal.aborted) onAbort();
    else realm.signals().listen(signal, onAbort);
    return { request, close };
  }

  /** The guest has exited. */
  end() {
    for (const { controller } of this.#open) controller.abort(threadError('EXITED', 'The green thread has exited'));
    this.#open.clear();
  }
}

module.exports = { GuestFetch };
