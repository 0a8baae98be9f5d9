'use strict';

/**
 * Those of one connection (RFC 9110, 7.6.1), which a guest has if it forwards a request. With `Host` it
 * could also reach another site at an allowed address.
 */
const OF_THE_CONNECTION = ['connection', 'expect', 'host', 'keep-alive', 'proxy-authorization', 'proxy-connection', 'te', 'trailer', 'transfer-encoding', 'upgrade'];

/** @param {Headers} headers Of an outgoing request. */
function endToEndHeaders(headers) {
  const kept = new Headers(headers);
  for (const name of OF_THE_CONNECTION) kept.delete(name);
  return kept;
}

module.exports = { endToEndHeaders };
