'use strict';
// Larger values go in; a number that depends on them comes back.

const { MB, THROUGHPUT, check, entrantsOf, warmThroughput } = require('../measure');

async function sendObjects(contender, { size }) {
  const guest = await contender.start();
  // Its JSON is 1 KB.
  const items = Array.from({ length: 16 }, (_, id) => ({ id, name: `Article number ${id}`, stock: 1, onSale: id < 8 }));
  return warmThroughput(size(30000), 1, async (index) => {
    items[0].stock = index;
    check(await guest.call('countStock', { items }), index + items.length - 1);
  });
}

const sendBuffers = (transfers) => async (contender, { size }) => {
  const guest = await contender.start();
  let bytes = new Uint8Array(MB).fill(1);
  return warmThroughput(size(3000), 1, async (index) => {
    if (transfers) bytes = new Uint8Array(MB);
    bytes[MB - 1] = index;
    check(await guest.call('lastByte', bytes.buffer, transfers ? [bytes.buffer] : undefined), index % 256);
    check(bytes.length, transfers ? 0 : MB);
  });
};

module.exports = [
  { name: 'payload-object', title: 'A 1 KB object, copied', run: sendObjects },
  { name: 'payload-copy', title: 'A 1 MB buffer, copied', run: sendBuffers(false) },
  { name: 'payload-transfer', title: 'A new 1 MB buffer, transferred', run: sendBuffers(true) },
].map((scenario) => ({
  metrics: THROUGHPUT,
  entrants: entrantsOf(['green-threads', 'worker', 'piscina', 'isolated-vm']),
  ...scenario,
}));
