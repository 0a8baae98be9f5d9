'use strict';
// Runs users' formulas over 100,000 rows, synchronously. One formula never ends
// on one row, and that row is all that is lost.
const { GreenThread, setUnresponsiveTimeouts } = require('green-threads');

// From Node 24 on, V8 can take seconds to stop a loop in a function that it is just optimising.
setUnresponsiveTimeouts({ gracePeriodMs: 10_000 });

const formulas = {
  total: 'return row.price * row.quantity;',
  // Nobody thought of a parcel that weighs nothing.
  shipping: `let parcels = 1;
    for (let load = row.weight; load < 20; load *= 2) parcels++;
    return parcels;`,
};

const rows = Array.from({ length: 100_000 }, (_, i) => ({ price: 1 + (i % 100), quantity: 1 + (i % 3), weight: i === 4242 ? 0 : 1 + (i % 30) }));

for (const [name, formula] of Object.entries(formulas)) {
  const thread = new GreenThread(`function formula(row) { ${formula} }`, {
    filename: `${name}.js`,
    codeGeneration: { strings: false, wasm: false },
    resourceLimits: { maxMemoryMb: 32 },
  });
  let done = 0;
  let sum = 0;
  for (const [index, row] of rows.entries()) {
    try {
      sum += Number(thread.callSync('formula', [row], { maxCpuTimeMs: 100, timeoutMs: 30_000 }));
      done++;
    } catch (error) {
      const { code, stack = '' } = /** @type {NodeJS.ErrnoException} */ (error);
      console.log(`row ${index}: stopped at ${/\w+\.js:\d+/.exec(stack)} (${code})`);
    }
  }
  console.log(`${name}: ${done} rows, sum ${sum}`);
  thread.terminate();
}
