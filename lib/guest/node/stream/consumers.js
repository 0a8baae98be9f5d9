'use strict';
const { Buffer } = require('../buffer/buffer');

/** @param {AsyncIterable<any>} stream */
async function buffer(stream) {
  const chunks = [];
  for await (const chunk of stream) {
    if (ArrayBuffer.isView(chunk)) chunks.push(new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength));
    else chunks.push(Buffer.from(/** @type {any} */ (chunk instanceof ArrayBuffer ? chunk : `${chunk}`)));
  }
  return Buffer.concat(chunks);
}

/** @param {AsyncIterable<any>} stream */
const text = async (stream) => (await buffer(stream)).toString().replace(/^\ufeff/, '');

/** @type {Functions} */
module.exports = {
  arrayBuffer: async (stream) => (await buffer(stream)).buffer,
  blob: async (stream) => new (require('../../web/blob').Blob)([await buffer(stream)]),
  buffer,
  bytes: async (stream) => new Uint8Array((await buffer(stream)).buffer),
  text,
  json: async (stream) => JSON.parse(await text(stream)),
};
