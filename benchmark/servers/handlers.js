'use strict';
// The tenants' code, which is the same for every server that has tenants.

const TENANTS = 100;
const CHUNK_BYTES = 65536;
const STREAM_BYTES = 100 * 2 ** 20;

const quiet = (id) => `export default {
  fetch(request) {
    const url = new URL(request.url);
    return Response.json({ tenant: '${id}', path: url.pathname, agent: request.headers.get('user-agent') });
  },
};`;

/** By id. */
const sources = {
  ...Object.fromEntries(Array.from({ length: TENANTS }, (_, index) => [`t${index}`, quiet(`t${index}`)])),
  spin: 'export default { fetch() { for (;;); } };',
  stream: `export default {
    async fetch(request) {
      let size = 0;
      if (request.method === 'POST') {
        for await (const chunk of request.body) size += chunk.length;
        return new Response(String(size));
      }
      return new Response(new ReadableStream({
        pull(body) {
          body.enqueue(new Uint8Array(${CHUNK_BYTES}));
          if ((size += ${CHUNK_BYTES}) === ${STREAM_BYTES}) body.close();
        },
      }));
    },
  };`,
};

/** A body of STREAM_BYTES. */
function* chunks() {
  for (let size = 0; size < STREAM_BYTES; size += CHUNK_BYTES) yield new Uint8Array(CHUNK_BYTES);
}

module.exports = { STREAM_BYTES, TENANTS, chunks, sources };
