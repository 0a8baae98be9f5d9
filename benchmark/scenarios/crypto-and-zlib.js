'use strict';
// node:crypto and node:zlib in a guest, against the same function in plain Node.

const { MB, THROUGHPUT, check, throughput, variantsOf } = require('../measure');

/** This reaches a guest as text. Its value is a function that does the work so many times. */
function prepare(name, size) {
  const rows = Array.from({ length: size / 8 }, (_, at) => `row ${(at * at) % 99991};`);
  const data = Buffer.from(rows.join('')).subarray(0, size);
  const work = {
    sha256: () => process.getBuiltinModule('crypto').createHash('sha256').update(data).digest('hex'),
    gzip: () => process.getBuiltinModule('zlib').gzipSync(data).subarray(-8).toString('hex'),
  }[name];
  return (count) => Array.from({ length: count }, work).at(-1);
}

const measure = (name, fullCount) => async (contender, { size, isPlain }) => {
  const plain = prepare(name, MB);
  const thread = isPlain ? undefined : new contender.library.GreenThread(`var run = (${prepare})('${name}', ${MB});`, { nodeCompat: true });
  const run = thread ? (count) => thread.call('run', [count]) : plain;
  const expected = plain(1);
  await run(3);
  return throughput(async () => {
    check(await run(size(fullCount)), expected);
    return size(fullCount);
  });
};

module.exports = [
  { name: 'node-sha256', title: 'SHA-256 of 1 MB, with node:crypto', run: measure('sha256', 500) },
  { name: 'node-gzip', title: 'gzip of 1 MB, with node:zlib', run: measure('gzip', 30) },
].map((scenario) => ({
  metrics: THROUGHPUT,
  entrants: variantsOf({ 'green-threads': {}, 'plain Node': { params: { isPlain: true } } }),
  ...scenario,
}));
