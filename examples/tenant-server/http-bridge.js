'use strict';

// Between node:http's messages and Fetch's.

const { once } = require('node:events');
const { validateHeaderValue } = require('node:http');
const { Refusal } = require('./refusal');

const HOST = /^[a-z\d.-]+(?::\d+)?$/i;

// These frame a message or steer its connection. A tenant that could set them
// could pass off the end of its body as the next response.
const SERVER_HEADERS = new Set([
  'connection',
  'content-length',
  'keep-alive',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
]);

/**
 * Reads only as the tenant does. Cancelling it leaves the socket open for the response.
 * @param {import('node:http').IncomingMessage} incoming
 */
function bodyOf(incoming) {
  const chunks = incoming.iterator({ destroyOnReturn: false });
  return new ReadableStream(
    {
      async pull(controller) {
        const { done, value } = await chunks.next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
      async cancel() {
        await chunks.return?.();
        incoming.resume();
      },
    },
    { highWaterMark: 0 },
  );
}

/**
 * @param {import('node:http').IncomingMessage} incoming
 * @param {AbortSignal} signal As the request's, it only tells the tenant. As an option of
 *   thread.fetch() it would stop running code, and let any client interrupt the others.
 */
function toRequest(incoming, signal) {
  const { headers, method, rawHeaders, url = '' } = incoming;
  if (!HOST.test(headers.host ?? '') || !url.startsWith('/')) {
    throw new Refusal(400, 'The request needs a host name and a path');
  }
  const pairs = [];
  for (let at = 0; at < rawHeaders.length; at += 2) pairs.push(rawHeaders.slice(at, at + 2));
  const hasBody =
    method !== 'GET' &&
    method !== 'HEAD' &&
    ('transfer-encoding' in headers || Number(headers['content-length']) > 0);
  try {
    return new Request(`http://${headers.host}${url}`, {
      method,
      headers: pairs,
      body: hasBody ? bodyOf(incoming) : null,
      duplex: 'half',
      signal,
    });
  } catch {
    throw new Refusal(400, 'The method or the URL is not supported');
  }
}

/** @param {Response} response */
function headersOf(response) {
  const headers = [];
  for (const [name, value] of response.headers) {
    if (SERVER_HEADERS.has(name)) continue;
    // Headers bars CR and LF; HTTP bars the other control characters too.
    validateHeaderValue(name, value);
    headers.push(name, value);
  }
  return headers;
}

/**
 * @param {Response} response
 * @param {import('node:http').ServerResponse} outgoing
 * @param {AbortSignal} signal Aborts when the connection closes.
 */
async function send(response, outgoing, signal) {
  const reader = response.body?.getReader();
  try {
    if (response.type === 'error') throw new Refusal(502, 'The tenant gave a network error');
    outgoing.writeHead(response.status, response.statusText || undefined, headersOf(response));
    while (reader && outgoing.req.method !== 'HEAD') {
      const { done, value } = await reader.read();
      if (done) break;
      if (!outgoing.write(value)) await once(outgoing, 'drain', { signal });
    }
    outgoing.end();
  } finally {
    // Stops a body that was not read to its end. A failed one has thrown above.
    reader?.cancel().catch(() => {});
  }
}

module.exports = { send, toRequest };
