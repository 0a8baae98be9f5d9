'use strict';
// Node's fetch() decompresses a body, but leaves the headers that describe the compressed one.

const [major, minor] = `${process.versions.undici}`.split('.').map(Number);
const UNDONE = ['gzip', 'x-gzip', 'deflate', 'br', ...(major > 7 || (major === 7 && minor >= 11) ? ['zstd'] : [])];

/**
 * The headers that agree with the bytes of a response's body.
 * @param {Response} response
 * @returns {[string, string][]}
 */
function decodedHeaders({ type, body, headers }) {
  // A response that a program has constructed has the type 'default', and the bytes that it was given.
  const codings = type !== 'default' && body ? headers.get('content-encoding') : null;
  const isDecoded = codings?.toLowerCase().split(',').every((coding) => UNDONE.includes(coding.trim()));
  return isDecoded ? [...headers].filter(([name]) => name !== 'content-encoding' && name !== 'content-length') : [...headers];
}

module.exports = { decodedHeaders };
