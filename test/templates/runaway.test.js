'use strict';
// A few of the runaway programs, in each kind of guest that a template has. benchmark/containment.js runs them all.

const assert = require('node:assert/strict');
const cases = require('../fixtures/runaway-guests.json');
const { runNode } = require('../support/child');
const { canSnapshot } = require('../support/templates');

const LIMITS = JSON.stringify({ maxMemoryMb: 64, maxCpuTimeMs: 200 });

describe('a runaway program in a template', () => {
  for (const [where, name] of [['top-level', 'heap-objects'], ['saved', 'loop-empty'], ['saved', 'heap-map'], ['guest', 'wasm-memory-js-grow']]) {
    it(`is contained: ${name}, ${where}`, async function () {
      if (where === 'saved' && !canSnapshot) this.skip();
      const { source } = cases.find((each) => each.name === name);
      const { code, stdout, stderr } = await runNode([require.resolve('../fixtures/run-runaway.js'), source, LIMITS, where]);
      assert.equal(code, 7, stderr);
      const { siblingAnswer, newcomerAnswer, growthMb } = JSON.parse(stdout);
      assert.deepEqual([siblingAnswer, newcomerAnswer, growthMb < 256], [42, 42, true]);
    });
  }
});
