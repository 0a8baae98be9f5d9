'use strict';
// The headers that frame a message or steer its connection (RFC 9110 section 7.6.1), and pass neither way.
// A guest that could set them could pass off the end of its body as the next response.

const CONNECTION_HEADERS = new Set(['connection', 'http2-settings', 'keep-alive', 'proxy-connection', 'te', 'trailer', 'transfer-encoding', 'upgrade']);

/**
 * @param {string | undefined} connection The value of that header.
 * @returns {Set<string> | undefined} The further headers that it names.
 */
function namedByConnection(connection) {
  if (connection === undefined || connection === 'keep-alive' || connection === 'close') return undefined;
  return new Set(connection.toLowerCase().split(',').map((name) => name.trim()));
}

module.exports = { CONNECTION_HEADERS, namedByConnection };
