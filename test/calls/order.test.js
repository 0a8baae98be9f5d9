'use strict';
const assert = require('node:assert/strict');
const { skipOn, spawn } = require('../support/spawn');

/** Keeps the event loop from turning until the guest has run that many tasks. */
function blockUntilTasks(thread, count) {
  for (const limit = Date.now() + 20_000; thread.usage().tasks < count;) assert.ok(Date.now() < limit);
}

describe('the results of two guests', () => {
  it('settle in the order that they were given, though the host was busy', async function () {
    // A helper's count of tasks comes late.
    skipOn(this, 'process');
    const threads = [spawn(), spawn()];
    // What follows runs as a result is delivered, when the next may take a short cut.
    for (const thread of threads) await thread.evaluate('0');
    const results = threads.map((thread, index) => {
      const result = thread.evaluate(`${index}`);
      // Its start, and two calls.
      blockUntilTasks(thread, 3);
      return result;
    });
    assert.equal(await Promise.race(results), 0);
    await Promise.all(results);
  });
});
