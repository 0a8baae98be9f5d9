'use strict';

// Everyday uses of published packages, unbundled. The expected results are those of plain Node.

const assert = require('node:assert/strict');
const path = require('node:path');
const { packages } = require('../..');
const expected = require('../fixtures/library-jobs/expected.json');
const { root } = require('../support/child');
const { spawnFile } = require('../support/spawn');

describe('npm packages', () => {
  for (const [name, result] of Object.entries(expected)) {
    for (const nodeCompat of [true, false]) {
      it(`run the ${name} job with their builds for ${nodeCompat ? 'Node' : 'browsers'}`, async () => {
        const file = path.join(__dirname, '../fixtures/library-jobs', `${name}.mjs`);
        const { run } = await spawnFile(file, { ...packages({ root }), nodeCompat }).exports;
        assert.deepEqual(await run(), result);
      });
    }
  }
});
