'use strict';

// The seed of every random choice in the tests, so that a run can be repeated. SEED picks another.
// spawn.js loads this file, so a property test is seeded without asking.

const fc = require('fast-check');

const seed = Number(process.env.SEED ?? 1);
if (!Number.isSafeInteger(seed)) throw new Error(`SEED must be an integer, and is ${process.env.SEED}`);
fc.configureGlobal({ seed });

module.exports = { seed };
