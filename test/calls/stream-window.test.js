'use strict';

const assert = require('node:assert/strict');
const { Limit } = require('../../lib/rpc/protocol');
const { ChunkReader } = require('../../lib/rpc/streams');
const { spawn, spawnModule } = require('../support/spawn');

const collect = async (stream) => {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return chunks;
};

describe("a stream's window", () => {
  it('carries many chunks in one round trip', async () => {
    const guest = spawn('function* count() { for (let n = 0; n < 5000; n++) yield { n }; } var open = () => ReadableStream.from(count());');
    assert.deepEqual(await collect(await guest.call('open')), Array.from({ length: 5000 }, (_, n) => ({ n })));
    assert.ok(guest.usage().tasks < 1000, `${guest.usage().tasks} tasks`);
  });

  for (const [what, chunk, most] of [
    ['small chunks', () => 1, Limit.WINDOW_CHUNKS],
    ['bytes', () => new Uint8Array(Limit.WINDOW_BYTES / 4), 4],
    ['records of long text', () => ({ list: ['a'.repeat(Limit.WINDOW_BYTES / 4)] }), 4],
    ['values that it cannot weigh', () => new Map(), 1],
  ]) {
    it(`bounds how far ahead it reads ${what}`, async () => {
      let ahead = 0;
      const reader = new ChunkReader({ getReader: () => ({ read: () => (ahead++, { done: false, value: chunk() }) }) }, false);
      for (let i = 0; i < 30; i++) {
        const { length } = await reader.next();
        await new Promise(setImmediate);
        ahead -= length;
        assert.ok(ahead <= most, `${ahead} ahead`);
      }
    });
  }

  it('sends each chunk as it was, though its source reuses it', async () => {
    const guest = spawn(`
      var open = () => {
        const [bytes, record, map] = [new Uint8Array(1), { list: [] }, new Map()];
        let n = 0;
        return new ReadableStream({
          pull(out) {
            map.set('n', (bytes[0] = record.list[0] = n));
            n === 200 ? out.close() : out.enqueue(n++ % 20 === 19 ? map : n % 2 ? bytes : record);
          },
        }, { highWaterMark: 0 });
      };`);
    const numbers = (await collect(await guest.call('open'))).map((chunk) => chunk.get?.('n') ?? (chunk.list ?? chunk)[0]);
    assert.deepEqual(numbers, Array.from({ length: 200 }, (_, n) => n));
  });

  for (const [last, name] of [['throw new RangeError()', 'RangeError'], ['yield Symbol()', 'DataCloneError']]) {
    it(`gives every chunk that came before: ${last}`, async () => {
      const guest = spawn(`function* count() { for (let n = 0; n < 100; n++) yield n; ${last}; } var open = () => ReadableStream.from(count());`);
      const reader = (await guest.call('open')).getReader();
      for (let n = 0; n < 100; n++) assert.equal((await reader.read()).value, n);
      await assert.rejects(reader.read(), { name });
    });
  }

  it("gives a handler's body to a BYOB reader, to its end", async () => {
    const guest = spawnModule(`export default {
      async fetch(request) {
        const reader = request.body.getReader({ mode: 'byob' });
        let text = '';
        for (let next; !(next = await reader.read(new Uint8Array(2))).done; ) text += new TextDecoder().decode(next.value) + '|';
        return new Response(text);
      },
    };`);
    const body = ReadableStream.from(['abc', '', 'd'].map((text) => Buffer.from(text)));
    assert.equal(await (await guest.fetch(new Request('http://a.test/', { method: 'POST', body, duplex: 'half' }))).text(), 'ab|c|d|');
  });
});
