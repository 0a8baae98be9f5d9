'use strict';

const assert = require('node:assert/strict');
const { agreesWithNode, inGuest } = require('../support/differential');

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
