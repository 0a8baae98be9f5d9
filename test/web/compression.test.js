'use strict';

const assert = require('node:assert/strict');
const { brotliCompressSync, brotliDecompressSync, gzipSync } = require('node:zlib');
const { GreenThread } = require('../..');
const { agreesWithNode, inGuest } = require('../support/differential');

describe('CompressionStream and DecompressionStream', () => {
  it('agree with Node, however the data is cut', () =>
    agreesWithNode(30, async ({ int, pick, text, note }) => {
      const pipe = (bytes, through) => {
        const cuts = [0, int(bytes.length + 1), int(bytes.length + 1), bytes.length].sort((a, b) => a - b);
        const chunks = cuts.slice(1).map((end, at) => bytes.slice(cuts[at], end));
        return new Response(ReadableStream.from(chunks).pipeThrough(through)).arrayBuffer();
      };
      const format = pick('gzip', 'deflate', 'deflate-raw');
      const plain = new TextEncoder().encode(text(400, ['tea ', 'for ', 'two', 'é']));
      const packed = await note('compress', () => pipe(plain, new CompressionStream(format)));
      await note('decompress', () => pipe(new Uint8Array(packed), new DecompressionStream(format)));
      await note('format', () => new CompressionStream('zip'));
    }));

  it('read and write Brotli', async () => {
    const [packed, text] = await inGuest(async (bytes) => {
      const pipe = (data, through) => new Response(new Blob([data]).stream().pipeThrough(through));
      return [await pipe('tea', new CompressionStream('brotli')).arrayBuffer(), await pipe(Uint8Array.from(bytes), new DecompressionStream('brotli')).text()];
    }, [...brotliCompressSync('two')]);
    assert.deepEqual([`${brotliDecompressSync(packed)}`, text], ['tea', 'two']);
  });

  it('give both sides a TypeError for data that is cut short, corrupt, followed by more, or not bytes', async () => {
    const good = [...gzipSync('tea')];
    const names = await inGuest((inputs) => Promise.all(inputs.map((input) => {
      const { readable, writable } = new DecompressionStream('gzip');
      const writer = writable.getWriter();
      const written = writer.write(Array.isArray(input) ? Uint8Array.from(input) : input).then(() => writer.close());
      return Promise.all([written, new Response(readable).text()].map((promise) => promise.then(() => 'fine', (error) => error.name)));
    })), [good, good.slice(0, -1), good.with(-5, good.at(-5) ^ 1), [...good, 0], 'text']);
    assert.deepEqual(names, [['fine', 'fine'], ...Array(4).fill(['TypeError', 'TypeError'])]);
  });

  it('inflate one chunk to more than the memory limit, as it is read', async () => {
    const thread = new GreenThread(`async function measure(bytes) {
      let size = 0;
      for await (const chunk of ReadableStream.from([bytes]).pipeThrough(new DecompressionStream('gzip'))) size += chunk.length;
      return size;
    }`, { resourceLimits: { maxMemoryMb: 24 } });
    assert.equal(await thread.call('measure', [gzipSync(Buffer.alloc(48e6), { level: 1 })]), 48e6);
    await thread.terminate();
  });
});
