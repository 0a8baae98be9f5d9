'use strict';

const assert = require('node:assert/strict');
const zlib = require('node:zlib');
const { agreesWithNode, inNodeGuest } = require('../support/differential');

/** Node for Windows keeps its Brotli to itself, so there that is left out of a scenario's choices. */
const forThisSystem = (scenario) => (process.platform === 'win32' ? (0, eval)(`${scenario}`.replace(/, \['brotliCompress', 'brotliDecompress'\]/i, '')) : scenario);
const agrees = (count, scenario) => agreesWithNode(count, forThisSystem(scenario), { nodeCompat: true });

describe('node:zlib', () => {
  it("gives Node's bytes, and Node's errors for damaged data", () =>
    agrees(100, async ({ int, pick, text, bytes, note }) => {
      const zlib = process.getBuiltinModule('zlib');
      const attempt = (action) => () => {
        try {
          return action();
        } catch ({ code, errno, message }) {
          return { code, errno, message };
        }
      };
      const [pack, unpack] = pick(['gzip', 'gunzip'], ['gzip', 'unzip'], ['deflate', 'inflate'], ['deflate', 'unzip'], ['deflateRaw', 'inflateRaw'], ['brotliCompress', 'brotliDecompress']);
      const plain = text(pick(0, 30, 3000), ['tea ', 'for ', 'two', 'é']);
      const dictionary = pack.startsWith('deflate') ? pick(undefined, Buffer.from('tea for two')) : undefined;
      const options = pack === 'brotliCompress' ? { params: { 1: int(12), 2: 10 + int(10) } } : { level: 1 + int(9), memLevel: 1 + int(9), windowBits: 9 + int(7), strategy: int(5), dictionary };
      const packed = await note('pack', () => zlib[`${pack}Sync`](plain, options));
      const damaged = Buffer.from(packed);
      damaged[int(damaged.length)] ^= 1 << int(8);
      for (const input of [packed, damaged, packed.subarray(0, int(packed.length)), Buffer.concat([packed, pick(packed, Buffer.alloc(3))])]) {
        await note('unpack', attempt(() => `${zlib[`${unpack}Sync`](input, { dictionary })}`));
      }
      await note('without the dictionary', attempt(() => zlib[`${unpack}Sync`](packed).length));
      await note('capped', attempt(() => zlib[`${unpack}Sync`](packed, { dictionary, maxOutputLength: 50 }).length));
      await note('callback', () => new Promise((resolve) => zlib[unpack](damaged, { dictionary }, (error, out) => resolve(error?.code ?? out.length))));
      await note('crc32', () => zlib.crc32(bytes(int(99)), int(1e9)));
      await note('bad option', () => zlib.deflateSync('', pick({ level: 10 }, { windowBits: 7 }, { chunkSize: 1 }, { memLevel: '1' }, { dictionary: 'a' })));
    }));

  it('streams as Node does, with flushes and a change of level', () =>
    agrees(30, async ({ int, pick, text, note }) => {
      const zlib = process.getBuiltinModule('zlib');
      const collect = async (stream) => Buffer.concat(await stream.toArray());
      const [Pack, Unpack] = pick(['Gzip', 'Gunzip'], ['Deflate', 'Unzip'], ['DeflateRaw', 'InflateRaw'], ['BrotliCompress', 'BrotliDecompress']);
      const packer = zlib[`create${Pack}`]({ chunkSize: pick(64, 16384) });
      const output = collect(packer);
      packer.write(text(2000, ['tea ', 'for ', 'two']));
      await new Promise((resolve) => (Pack !== 'BrotliCompress' && int(2) ? packer.params(1, 0, resolve) : packer.flush(resolve)));
      packer.end(text(2000, ['tea ', 'é']));
      const packed = await output;
      const unpacker = new zlib[Unpack]({ chunkSize: 64, highWaterMark: 64 });
      const cut = int(packed.length);
      unpacker.write(packed.subarray(0, cut));
      unpacker.end(packed.subarray(cut));
      await note('stream', async () => [`${await collect(unpacker)}`, packer.bytesWritten, unpacker.bytesWritten === packed.length]);
      await note('cut short', () => collect(zlib[`create${Unpack}`]().end(packed.subarray(0, -1))).catch(({ code }) => code));
    }));

  it('exchanges data of many slices with Node', async () => {
    const plain = Array.from({ length: 50000 }, (_, at) => `row ${(at * at) % 977};`).join('');
    const packed = await inNodeGuest((text, gzipped, brotlied) => {
      const zlib = process.getBuiltinModule('zlib');
      if (`${zlib.gunzipSync(Buffer.from(gzipped, 'hex'))}${zlib.brotliDecompressSync(Buffer.from(brotlied, 'hex'))}` !== text + text) throw new Error('Wrong text');
      return [zlib.gzipSync(text), zlib.gzipSync(text, { level: 0 }), ...[0, 5, 10].map((quality) => zlib.brotliCompressSync(text, { params: { 1: quality } }))];
    }, plain, zlib.gzipSync(plain).toString('hex'), zlib.brotliCompressSync(plain, { params: { 1: 4 } }).toString('hex'));
    packed.forEach((bytes, at) => assert.equal(`${(at < 2 ? zlib.gunzipSync : zlib.brotliDecompressSync)(bytes)}`, plain));
  });
});
