'use strict';

// A guest's Request and Response as values of calls.

const { Limit, RefType } = require('../../rpc/protocol');
const { compound, kinds } = require('../../rpc/references');
const { copyBytes, sizeOf } = require('../../rpc/safe/bytes');
const { Body, isStream } = require('./body');
const { Headers, headersOf, pairsOfHeaders } = require('./headers');
const { INTERNAL } = require('./idl');

/** @typedef {import('../../rpc/references').Claim} Claim */
/** @typedef {import('../../rpc/references').Incoming} Incoming */
/** @typedef {import('../../rpc/peer').Peer} Peer */

/** @param {string | Uint8Array} source */
const isSmall = (source) => (typeof source === 'string' ? source.length : sizeOf(source)) <= Limit.CHUNK_BYTES;

/**
 * The text or bytes of a body that is small enough to go with its head.
 * @param {Body} body
 */
function wholeContent(body) {
  const source = body.peek();
  if (isStream(source) || !isSmall(source)) return undefined;
  return typeof source === 'string' ? source : copyBytes(source);
}

/**
 * @param {Body | null} body
 * @param {Peer} peer
 * @returns {Claim | undefined}
 */
function claimBody(body, peer) {
  if (!body) return undefined;
  const content = /** @type {any} */ (wholeContent(body));
  if (content !== undefined) return { describe: () => content, commit: () => body.markUsed() };
  const claim = require('../../rpc/streams').claimStream(body.stream, peer, true);
  return {
    ...claim,
    commit() {
      body.markUsed();
      claim.commit();
    },
  };
}

/**
 * @param {unknown} description
 * @param {Incoming} incoming
 */
function reviveBody(description, incoming) {
  if (description === undefined) return null;
  return Body.arriving(require('../../rpc/streams').reviveChunks(description, incoming, true));
}

/**
 * Large text or bytes cross as a stream, so only a header can tell the host's fetch() their length.
 * @param {Headers} headers
 * @param {Body | null} body
 */
function withLength(headers, body) {
  const source = body?.peek();
  if (source === undefined || isStream(source) || isSmall(source)) return headers;
  const copy = new Headers(headers);
  copy.set('content-length', `${typeof source === 'string' ? require('./services').utf8Length(source) : sizeOf(source)}`);
  return copy;
}

/** @param {import('./response').ResponseState} state */
function headOfResponse(state) {
  const { type, url, redirected, status, statusText } = state;
  return { type, url, redirected, status, statusText, headers: pairsOfHeaders(headersOf(state)) };
}

/**
 * @param {new (key: object, state: any) => object} Request
 * @param {(value: unknown) => import('./request').RequestState | undefined} stateOf
 */
function defineRequestKind(Request, stateOf) {
  kinds[RefType.REQUEST] = {
    claim(value, { peer }) {
      const state = stateOf(value);
      if (!peer || !state) return undefined;
      const { url, method, settings, body } = state;
      const signal = state.follows();
      const head = { url, method, headers: pairsOfHeaders(withLength(headersOf(state), body)), settings };
      return compound(RefType.REQUEST, head, [claimBody(body, peer), signal ? peer.signals.claim(signal) : undefined]);
    },
    revive({ 1: head, 2: body, 3: followed }, incoming) {
      require('./abort');
      const signal = kinds[RefType.SIGNAL].revive(followed, incoming);
      const headers = new Headers(head.headers);
      return new Request(INTERNAL, { ...head, headers, body: reviveBody(body, incoming), follows: () => signal });
    },
  };
}

/**
 * @param {new (key: object, state: any) => object} Response
 * @param {(value: unknown) => import('./response').ResponseState | undefined} stateOf
 */
function defineResponseKind(Response, stateOf) {
  kinds[RefType.RESPONSE] = {
    claim(value, { peer }) {
      const state = stateOf(value);
      if (!peer || !state) return undefined;
      return compound(RefType.RESPONSE, headOfResponse(state), [claimBody(state.body, peer)]);
    },
    revive: ({ 1: head, 2: body }, incoming) =>
      new Response(INTERNAL, { ...head, headers: new Headers(head.headers), body: reviveBody(body, incoming) }),
  };
}

module.exports = { defineRequestKind, defineResponseKind, wholeContent };
