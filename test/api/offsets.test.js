'use strict';

const assert = require('node:assert/strict');
const { join } = require('node:path');
const vm = require('node:vm');
const { rejection } = require('../support/events');
const { makeFolder } = require('../support/folder');
const { spawn, spawnFile } = require('../support/spawn');

const filename = 'file:///offset.js';
/** Long enough for the code cache, which must not serve one source's offsets to another. */
const PADDING = `\n// ${'-'.repeat(600)}`;
const placeOf = (error) => /offset\.c?js(:-?\d+:-?\d+)/.exec(error.stack)[1];

function placeInVm(source, offsets) {
  try {
    return vm.runInNewContext(source, {}, { filename, displayErrors: false, ...offsets });
  } catch (error) {
    return placeOf(error);
  }
}

describe('lineOffset and columnOffset', () => {
  const failureOf = async (thread) => (await rejection(thread.call('absent'))).cause;
  const roads = {
    'a script': (source, offsets) => failureOf(spawn(source, { filename, ...offsets })),
    'a module': (source, offsets) => failureOf(spawn(source, { type: 'module', filename, ...offsets })),
    'evaluate()': (source, offsets) => rejection(spawn().evaluate(source, { filename, ...offsets })),
    'evaluate() with bindings': (source, offsets) => rejection(spawn().evaluate(source, { filename, bindings: { unused: 1 }, ...offsets })),
  };
  for (const [road, run] of Object.entries(roads)) {
    it(`move the stacks of ${road} as node:vm does`, async () => {
      for (const source of [`    throw new Error('first line');${PADDING}`, `\n\n  throw new Error('third line');${PADDING}`]) {
        for (const offsets of [{}, { lineOffset: 10, columnOffset: 7 }, { lineOffset: source[0] === '\n' ? -1 : 0, columnOffset: -2 }]) {
          assert.equal(placeOf(await run(source, offsets)), placeInVm(source, offsets), JSON.stringify(offsets));
        }
      }
    });
  }

  it('move a CommonJS main file', async () => {
    const file = join(makeFolder({ 'offset.cjs': 'throw new Error();' }), 'offset.cjs');
    assert.equal(placeOf(await failureOf(spawnFile(file, { lineOffset: 10, columnOffset: 7 }))), ':11:14');
  });

  it('move a syntax error, and must be integers', async () => {
    assert.equal(placeOf(await rejection(spawn().evaluate('1 +* 2', { filename, lineOffset: 4, columnOffset: 10 }))), ':5:14');
    assert.throws(() => spawn('', { lineOffset: 0.5 }), { code: 'ERR_OUT_OF_RANGE' });
  });
});
