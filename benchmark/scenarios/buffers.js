'use strict';
// Buffer's busiest methods on 1 MB, in a guest with nodeCompat and in plain Node.

const { THROUGHPUT, check, throughput } = require('../measure');

/** Reaches the guest as text. Gives a function that takes a number of rounds, and says how many were right. */
function prepare(name) {
  const MB = 1 << 20;
  const ascii = Buffer.alloc(MB, 'The quick brown fox jumps over the lazy dog. ');
  const mixed = Buffer.alloc(MB, 'Zoë paid 12 €; ok, 谢谢 😀');
  const copy = Buffer.from(ascii);
  const roundTrip = (bytes, encoding) => () => Buffer.from(bytes.toString(encoding), encoding).length === MB;
  const step = {
    'ascii': roundTrip(ascii, 'utf8'),
    'utf8': roundTrip(mixed, 'utf8'),
    'base64': roundTrip(mixed, 'base64'),
    'hex': roundTrip(mixed, 'hex'),
    'index-of': () => ascii.indexOf('lazy cat') + ascii.indexOf(0) === -2,
    'compare': () => ascii.compare(copy) === 0,
  }[name];
  return (rounds) => {
    let right = 0;
    for (let i = 0; i < rounds; i++) right += step();
    return right;
  };
}

const scenario = (name, title, rounds) => ({
  name: `buffer-${name}`,
  title: `Buffer: 1 MB ${title}`,
  metrics: THROUGHPUT,
  entrants: [{ contender: 'green-threads' }, { contender: 'vm', label: 'plain Node' }],
  async run({ library }, { size }) {
    const thread = library && new library.GreenThread(`var repeat = (${prepare})('${name}');`, { nodeCompat: true });
    const repeat = thread ? (count) => thread.call('repeat', [count]) : prepare(name);
    await repeat(size(rounds / 10));
    return throughput(async () => (check(await repeat(size(rounds)), size(rounds)), size(rounds)));
  },
});

module.exports = [
  scenario('ascii', 'of ASCII, to text and back as UTF-8', 500),
  scenario('utf8', 'of mixed UTF-8, to text and back', 100),
  scenario('base64', 'to base64 and back', 500),
  scenario('hex', 'to hex and back', 200),
  scenario('index-of', 'searched for a word and a byte', 1000),
  scenario('compare', 'compared', 5000),
];
