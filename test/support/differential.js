'use strict';

// Runs one function here and in a guest, with the same seeded choices, and
// expects the same results. SEED picks another run; WEB_ROUNDS multiplies its length.

const assert = require('node:assert/strict');
const { GreenThread } = require('../..');
const { seed: FIRST_SEED } = require('./seed');

const ROUNDS = Number(process.env.WEB_ROUNDS ?? 1);

// Like a scenario, this is sent as text, so it can use nothing outside itself.
async function runSeeds(scenario, first, count) {
  const plain = (value) => {
    if (value instanceof ArrayBuffer) return { buffer: [...new Uint8Array(value)].join() };
    return ArrayBuffer.isView(value) ? { view: value.join() } : value;
  };
  const results = [];
  for (let seed = first; seed < first + count; seed++) {
    let state = seed;
    const int = (below) => {
      state = (state + 0x9e3779b9) | 0;
      let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
      mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
      return ((mixed ^ (mixed >>> 16)) >>> 0) % below;
    };
    const pick = (...choices) => choices[int(choices.length)];
    const list = (most, make) => Array.from({ length: int(most + 1) }, make);
    const text = (most, pieces) => list(most, () => pick(...pieces)).join('');
    const bytes = (length) => Uint8Array.from({ length }, () => int(256));
    const steps = [];
    // Messages differ between implementations; an error's name must not.
    const note = async (label, action) => {
      try {
        const value = await action();
        steps.push([label, JSON.stringify(value, (_, part) => plain(part)) ?? 'undefined']);
        return value;
      } catch (error) {
        // Older Nodes call one of them InvalidAccessException.
        steps.push([label, `throws ${error.name.replace(/Exception$/, 'Error')}`]);
        return undefined;
      }
    };
    await scenario({ int, pick, list, text, bytes, note });
    results.push(steps);
  }
  return results;
}

async function agreesWithNode(count, scenario, options = {}) {
  const thread = new GreenThread('', options);
  try {
    const seeds = [FIRST_SEED, count * ROUNDS];
    const [actual, expected] = await Promise.all([
      thread.evaluate(`'use strict'; (${runSeeds})(${scenario}, ${seeds})`),
      runSeeds(scenario, ...seeds),
    ]);
    expected.forEach((steps, at) => {
      steps.forEach(([label, outcome], step) => {
        const got = actual[at][step]?.[1];
        if (got === outcome) return;
        const before = JSON.stringify(steps.slice(0, step));
        assert.fail(`Seed ${FIRST_SEED + at}, ${label}\nguest: ${got}\nNode:  ${outcome}\nafter: ${before}`);
      });
      assert.equal(actual[at].length, steps.length);
    });
    // Two sides that both throw at a slip in the scenario would agree too.
    const outcomes = expected.flat().map(([, outcome]) => outcome);
    assert.ok(!outcomes.includes('throws ReferenceError'));
    assert.ok(outcomes.filter((outcome) => !outcome.startsWith('throws')).length > outcomes.length / 3);
  } finally {
    await thread.terminate();
  }
}

/** Runs `action` in a new guest, with clones of `values`. */
const runnerWith = (options) => async (action, ...values) => {
  const thread = new GreenThread('', options);
  try {
    return await thread.evaluate(`(${action})(...${JSON.stringify(values)})`);
  } finally {
    await thread.terminate();
  }
};

module.exports = { agreesWithNode, inGuest: runnerWith({}), inNodeGuest: runnerWith({ nodeCompat: true }) };
