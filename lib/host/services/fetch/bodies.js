'use strict';
// The bodies that pass through allowOrigins(), within its maxBodyBytes.
const { once } = require('node:events');
const { setImmediate } = require('node:timers/promises');
const { coded } = require('../../../rpc/errors');

/** @typedef {ReadableStreamDefaultReader<Uint8Array>} Reader */

/** The most of a request's body that the host holds, so that it can send it again after a redirect. */
const MAX_HELD_BYTES = 1 << 20;

/** @type {(what: string, max: number) => Error} */
const tooLarge = (what, max) => coded('ERR_OUT_OF_RANGE', `The body of the ${what} has more than maxBodyBytes, which is ${max}`, RangeError);

/**
 * @param {Pick<Reader, 'read' | 'cancel'>} reader
 * @param {string} what
 * @param {number} max
 * @returns {ReadableStream<Uint8Array>} Fails in place of the chunk that passes `max`.
 */
function limited(reader, what, max) {
  let size = 0;
  return new ReadableStream(
    {
      async pull(controller) {
        const { done, value } = await reader.read();
        if (done) return controller.close();
        if ((size += value.byteLength) <= max) return controller.enqueue(value);
        const error = tooLarge(what, max);
        controller.error(error);
        return reader.cancel(error);
      },
      cancel: (reason) => reader.cancel(reason),
    },
    { highWaterMark: 0 },
  );
}

/**
 * Gives a small body as bytes, which have a length and can be sent twice. Any other stays a stream.
 * @param {ReadableStream<Uint8Array>} body
 * @param {number | undefined} length What the request's header says.
 * @param {number} max
 * @param {AbortSignal} signal
 * @returns {Promise<Uint8Array | ReadableStream<Uint8Array>>}
 */
async function requestBody(body, length, max, signal) {
  const reader = body.getReader();
  if (length !== undefined && length > max) {
    reader.cancel().catch(() => {});
    throw tooLarge('request', max);
  }
  if (length !== undefined && length > MAX_HELD_BYTES) return limited(reader, 'request', max);
  // A Request does not say whether its body is whole. If it is, reading it takes no turn of the event loop.
  const patience = length === undefined ? setImmediate() : once(signal, 'abort').then(() => undefined);
  /** @type {ReturnType<Reader['read']>[]} */
  const reads = [];
  /** @type {Uint8Array[]} */
  const chunks = [];
  // Chunks are counted too, since they may be empty.
  for (let size = 0; size <= MAX_HELD_BYTES && chunks.length < 1024; ) {
    const read = reader.read();
    reads.push(read);
    const next = await Promise.race([read, patience]);
    if (!next) break;
    if (next.done) return Buffer.concat(chunks);
    chunks.push(next.value);
    if ((size += next.value.byteLength) <= max) continue;
    reader.cancel().catch(() => {});
    throw tooLarge('request', max);
  }
  return limited({ read: () => reads.shift() ?? reader.read(), cancel: (reason) => reader.cancel(reason) }, 'request', max);
}

module.exports = { limited, requestBody };
