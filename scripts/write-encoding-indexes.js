'use strict';
// Writes lib/guest/web/encodings/indexes/, by asking @exodus/bytes for each entry of the Encoding standard's
// indexes. A guest cannot load that package itself: it is ES modules, and uses built-ins that a guest may replace.
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { TextDecoder } = require('@exodus/bytes/encoding.js');

const FOLDER = join(__dirname, '..', 'lib', 'guest', 'web', 'encodings', 'indexes');
const HEADER = `'use strict';
// Written by scripts/write-encoding-indexes.js. From the indexes of the Encoding standard, copyright WHATWG
// (Apple, Google, Mozilla, Microsoft), under the BSD 3-Clause licence. U+FFFD marks a gap.
`;
const GAP = 0xfffd;

const range = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => first + i);

/** The code point of a sequence, if it is a single one. */
function pointOf(encoding, bytes) {
  const [character, extra] = new TextDecoder(encoding).decode(Uint8Array.from(bytes));
  return extra ? GAP : character.codePointAt(0);
}

const grid = (encoding, leads, trails, prefix = []) => leads.map((lead) => trails.map((trail) => pointOf(encoding, [...prefix, lead, trail])));

/** Escapes what an editor would hide, or normalize. */
function quote(units) {
  const isPlain = (text) => /^[\p{L}\p{N}\p{P}\p{S}]$/u.test(text) && !/['\\\p{sc=Hebrew}\p{scx=Arabic}]/u.test(text) && text.normalize() === text;
  return `'${units.map((unit) => (isPlain(String.fromCharCode(unit)) ? String.fromCharCode(unit) : `\\u${unit.toString(16).padStart(4, '0')}`)).join('')}'`;
}

const text = (rows) => `\n${rows.map((row) => `  ${quote(row)}`).join(' +\n')}`;
const write = (name, value) => writeFileSync(join(FOLDER, `${name}.js`), `${HEADER}module.exports =${value};\n`);

const leads = range(0x81, 0xfe);
const cells = range(0xa1, 0xfe);
const without7f = (last) => range(0x40, last).filter((byte) => byte !== 0x7f);

write('euc-kr', text(grid('euc-kr', range(0x81, 0xfd), range(0x41, 0xfe))));
write('jis0212', text(grid('euc-jp', range(0xa1, 0xed), cells, [0x8f])));
// Shift_JIS alone reaches the end of this index. The decoder works out its private-use rows.
const jis0208 = grid('shift_jis', [...range(0x81, 0x9f), ...range(0xe0, 0xfc)], without7f(0xfc));
write('jis0208', text(jis0208.map((row) => row.map((point) => (point >= 0xe000 && point <= 0xe757 ? GAP : point)))));

const big5 = grid('big5', leads, [...range(0x40, 0x7e), ...cells]);
const planes = big5.map((row) => row.map((point) => 0x30 + (point >> 16)));
write('big5', ` { units:${text(big5.map((row) => row.map((point) => point & 0xffff)))},\nplanes:${text(planes)} }`);

const ranges = [];
for (const pointer of range(0, 39419)) {
  const digits = [pointer / 12600, (pointer / 1260) % 10, (pointer / 10) % 126, pointer % 10];
  const point = pointOf('gb18030', digits.map((digit, i) => Math.floor(digit) + (i % 2 ? 0x30 : 0x81)));
  if (!ranges.length || point - pointer !== ranges.at(-1)[1] - ranges.at(-1)[0]) ranges.push([pointer, point]);
}
write('gb18030', ` { pairs:${text(grid('gb18030', leads, without7f(0xfe)))},\nranges: ${JSON.stringify(ranges)} }`);

const singleByte = [
  'ibm866', ...[2, 3, 4, 5, 6, 7, 8, '8-i', 10, 13, 14, 15, 16].map((part) => `iso-8859-${part}`), 'koi8-r', 'koi8-u', 'macintosh',
  ...[874, ...range(1250, 1258)].map((page) => `windows-${page}`), 'x-mac-cyrillic', 'x-user-defined',
];
write('single-byte', ` {\n${singleByte.map((name) => `  '${name}': ${quote(range(0x80, 0xff).map((byte) => pointOf(name, [byte])))},\n`).join('')}}`);
