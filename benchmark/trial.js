'use strict';
// One run of one contender. A wrong answer ends this process without figures.

const scenarios = require('./scenarios');

const QUICK_DIVISOR = 25;

const { scenario, contender, params, quick } = JSON.parse(process.argv[2]);

/** @param {number} full A count or a duration. */
const size = (full) => (quick ? Math.max(Math.ceil(full / QUICK_DIVISOR), 2) : full);

// This listener also holds the process open for peers whose waits do not.
process.on('disconnect', () => process.exit(1));

scenarios
  .find(({ name }) => name === scenario)
  .run(require(`./contenders/${contender}`).load(), { ...params, size })
  .then((figures) => process.send(figures));
