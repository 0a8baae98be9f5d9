'use strict';

const assert = require('node:assert/strict');
const { agreesWithNode, inGuest } = require('../support/differential');
const { seed } = require('../support/seed');

const MULTI_BYTE = ['big5', 'euc-jp', 'euc-kr', 'gb18030', 'gbk', 'iso-2022-jp', 'shift_jis', 'utf-16le', 'utf-16be'];

/** Node's decoders are ICU's, which depart from the standard. This package's follow it. */
async function agreesWithStandard(decodeAll, ...values) {
  const { TextDecoder } = await import('@exodus/bytes/encoding.js');
  const expected = new Function('TextDecoder', `return ${decodeAll}`)(TextDecoder)(...values);
  const actual = await inGuest(decodeAll, ...values);
  assert.equal(actual.length, expected.length);
  expected.forEach((each, i) => assert.deepEqual(actual[i], each));
}

describe('text encodings in a guest', () => {
  it('encodes as Node does', () =>
    agreesWithNode(500, async ({ int, text, note }) => {
      const input = text(12, ['a', '\0', 'é', '€', '😀', '\ud83d', '\ude00', '\ufeff']);
      await note(input, () => new TextEncoder().encode(input));
      const room = new Uint8Array(new (int(4) ? ArrayBuffer : SharedArrayBuffer)(40), 2, int(30));
      await note('into', () => [new TextEncoder().encodeInto(input, room), room]);
    }));

  it('decodes UTF-8 and UTF-16, whole and in pieces, as Node does whole', () =>
    agreesWithNode(2000, async ({ int, pick, list, note }) => {
      const label = pick('utf-8', ' UTF8\n', 'utf-16le', 'utf-16be');
      const pieces = /16/.test(label)
        ? [[0x61, 0x61], [0xd8, 0xd8], [0xdc, 0xdc], [0xff, 0xfe], [0xfe, 0xff]]
        : [[0x61], [0xc3, 0xa9], [0xef, 0xbb, 0xbf], [0xef, 0xbf, 0xbd], [0xf0, 0x9f, 0x98, 0x80], [pick(0x80, 0xc0, 0xe0, 0xed, 0xf4), pick(0x80, 0x90, 0xa0, 0x61)], [0xf0, 0x9f]];
      const input = Uint8Array.from(list(6, () => pick(...pieces)).flat());
      const options = { fatal: int(3) === 0, ignoreBOM: int(2) === 0 };
      const cuts = list(3, () => int(input.length + 1)).sort((a, b) => a - b);
      await note(`${label} ${input} ${JSON.stringify(options)} ${cuts}`, () => {
        const decoder = new TextDecoder(label, options);
        // Node mistakes a byte order mark that is split, so it is the oracle only for the whole.
        if (typeof process === 'object') return [decoder.encoding, decoder.decode(input)];
        const parts = [0, ...cuts].map((from, at) => decoder.decode(input.subarray(from, cuts[at]), { stream: true }));
        return [decoder.encoding, parts.join('') + decoder.decode()];
      });
    }));

  it('decodes legacy encodings in pieces as Node does', () =>
    agreesWithNode(400, async ({ int, pick, list, note }) => {
      const [label, ...characters] = pick(
        ['latin2', [0xa3], [0xf8]],
        ['KOI8-R', [0xc1], [0xff]],
        ['cp1251', [0x88], [0xe0]],
        ['sjis', [0x93, 0xfa], [0xb1]],
        ['euc-jp', [0xc6, 0xfc], [0x8e, 0xb1]],
        ['gb18030', [0xd6, 0xd0], [0x94, 0x39, 0xfc, 0x36]],
        ['big5', [0xa4, 0xa4]],
        ['korean', [0xc7, 0xd1]],
        ['iso-2022-jp', [0x1b, 0x24, 0x42, 0x46, 0x7c, 0x4b, 0x5c, 0x1b, 0x28, 0x42, 0x61]],
        ['no-such-encoding'],
      );
      const input = Uint8Array.from(list(6, () => pick([0x61], ...characters)).flat());
      const cut = int(input.length + 1);
      await note(`${label} ${input} ${cut}`, () => {
        const decoder = new TextDecoder(label, { fatal: true });
        return [decoder.encoding, decoder.decode(input.subarray(0, cut), { stream: true }), decoder.decode(input.subarray(cut))];
      });
    }));

  it("has the standard's character for every byte and pair of bytes", async () => {
    const labels = `ibm866 koi8-r koi8-u macintosh x-mac-cyrillic x-user-defined windows-874 iso-8859-8-i`.split(' ');
    for (const part of [2, 3, 4, 5, 6, 7, 8, 10, 13, 14, 15, 16]) labels.push(`iso-8859-${part}`);
    for (let page = 1250; page <= 1258; page++) labels.push(`windows-${page}`);
    await agreesWithStandard((labels) => labels.map((label) => new TextDecoder(label).decode(Uint8Array.from({ length: 256 }, (_, i) => i))), labels);
    await agreesWithStandard((labels) => {
      const all = (count, bytesAt) => Uint8Array.from(Array.from({ length: count }, (_, i) => bytesAt(i)).flat());
      const pairs = all(0x8000, (i) => [0x80 + (i >> 8), i & 255, 10]);
      return [
        ...labels.map((label) => new TextDecoder(label).decode(pairs)),
        new TextDecoder('euc-jp').decode(all(94 * 94, (i) => [0x8f, 0xa1 + i / 94, 0xa1 + (i % 94)])),
        new TextDecoder('gb18030').decode(all(40_000, (i) => [0x81 + i / 12600, 0x30 + ((i / 1260) % 10), 0x81 + ((i / 10) % 126), 0x30 + (i % 10)])),
      ];
    }, MULTI_BYTE);
  });

  it('decodes malformed bytes, whole and in pieces, as the standard does', () =>
    agreesWithStandard((labels, state) => {
      const int = (below) => ((state = (Math.imul(state, 1103515245) + 12345) | 0) >>> 12) % below;
      const telling = [0x1b, 0x24, 0x28, 0x42, 0x4a, 0x49, 0x30, 0x39, 0x5c, 0x80, 0x81, 0x84, 0x8e, 0x8f, 0x90, 0xa1, 0xd8, 0xdc, 0xe3, 0xfe, 0xff];
      const escapes = [[0x1b, 0x24, 0x42], [0x1b, 0x28, 0x42], [0x1b, 0x28, 0x4a], [0x1b, 0x28, 0x49]];
      return labels.flatMap((label) => {
        const decoders = [new TextDecoder(label), new TextDecoder(label, { fatal: true })];
        return Array.from({ length: 1500 }, () => {
          const piece = () => (label === 'iso-2022-jp' && int(3) === 0 ? escapes[int(4)] : int(5) ? telling[int(telling.length)] : int(256));
          const bytes = Uint8Array.from(Array.from({ length: int(8) }, piece).flat());
          const cut = int(bytes.length + 1);
          const parts = [decoders[0].decode(bytes.subarray(0, cut), { stream: true }), decoders[0].decode(bytes.subarray(cut))];
          try {
            return [label, `${bytes}`, cut, parts, decoders[1].decode(bytes)];
          } catch (error) {
            return [label, `${bytes}`, cut, parts, error.name];
          }
        });
      });
    }, MULTI_BYTE, seed));

  it('reads latin1 as windows-1252, and long input across its slices', async () => {
    const results = await inGuest(() => [
      new TextDecoder('latin1').decode(Uint8Array.of(0x80, 0xe9)),
      new TextDecoder('sjis').decode(Uint8Array.from({ length: 300_000 }, (_, at) => [0x61, 0x93, 0xfa][at % 3])),
    ]);
    assert.deepEqual(results, ['€é', 'a日'.repeat(100_000)]);
  });

  it('does base64 as Node does', () =>
    agreesWithNode(1000, async ({ text, note }) => {
      const binary = text(9, [...'a\0\xff\x80 €']);
      await note(`btoa ${binary}`, () => btoa(binary));
      const digits = text(9, [...'AZaz09+/AZaz09+/ \n-é']) + text(2, '=');
      await note(`atob ${digits}`, () => atob(digits));
    }));

  it('encodes and decodes streams as Node does', () =>
    agreesWithNode(100, async ({ list, text, note }) => {
      const chunks = list(5, () => text(3, ['a', 'é', '\ud83d', '\ude00']));
      await note(`${chunks}`, async () => {
        let all = '';
        const stream = ReadableStream.from(chunks).pipeThrough(new TextEncoderStream());
        for await (const chunk of stream.pipeThrough(new TextDecoderStream())) all += chunk;
        return all;
      });
    }));
});
