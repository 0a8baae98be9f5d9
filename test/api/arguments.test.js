'use strict';

const assert = require('node:assert/strict');
const { inspect } = require('node:util');
const { setWarmPoolSize } = require('../..');
const { spawn } = require('../support/spawn');

const TYPE = { name: 'TypeError', code: 'ERR_INVALID_ARG_TYPE' };
const VALUE = { name: 'TypeError', code: 'ERR_INVALID_ARG_VALUE' };
const RANGE = { name: 'RangeError', code: 'ERR_OUT_OF_RANGE' };

const show = (value) => inspect(value, { breakLength: Infinity, depth: 4 });

describe('bad arguments', () => {
  for (const source of [null, 42, {}, () => {}, Symbol('source')]) {
    it(`refuses the source ${show(source)}`, () => {
      assert.throws(() => spawn(source), { ...TYPE, message: /source/ });
    });
  }

  it('refuses options that are not an object', () => {
    const { GreenThread } = require('../..');
    for (const options of [null, 1, 'module']) {
      assert.throws(() => new GreenThread('', options), TYPE);
    }
  });

  const badOptions = [
    [{ type: 'commonjs' }, VALUE],
    [{ filename: 1 }, TYPE],
    [{ type: 'module', filename: 'relative.js' }, VALUE],
    [{ modules: 'text' }, TYPE],
    [{ modules: { 'relative.js': '' } }, VALUE],
    [{ modules: { '/a.js': 1 } }, TYPE],
    [{ resolve: {} }, TYPE],
    [{ load: 'load' }, TYPE],
    [{ broadcastScopes: 'news' }, TYPE],
    [{ broadcastScopes: [1] }, TYPE],
    [{ isolateGroup: 'other' }, VALUE],
    [{ resourceLimits: 1 }, TYPE],
  ];
  for (const [options, expected] of badOptions) {
    it(`refuses ${show(options)}, and names the option`, () => {
      const message = new RegExp(Object.keys(options).at(-1));
      assert.throws(() => spawn('', options), { ...expected, message });
    });
  }

  for (const limit of [
    'maxTaskCpuTimeMs',
    'maxCpuTimeMs',
    'maxMemoryMb',
    'maxOldGenerationSizeMb',
    'maxYoungGenerationSizeMb',
  ]) {
    it(`checks resourceLimits.${limit}`, () => {
      const start = (value) => () => spawn('', { resourceLimits: { [limit]: value } });
      const message = new RegExp(limit);
      assert.throws(start('1'), { ...TYPE, message });
      assert.throws(start(-1), { ...RANGE, message });
      assert.throws(start(NaN), { ...RANGE, message });
    });
  }

  it('refuses an env that cannot be cloned', () => {
    assert.throws(() => spawn('', { env: { key: Symbol('key') } }), { name: 'DataCloneError' });
  });

  it('throws at once from functions that return promises', async () => {
    const thread = spawn();
    assert.throws(() => thread.evaluate(1), TYPE);
    assert.throws(() => thread.evaluate('', 1), TYPE);
    assert.throws(() => thread.evaluate('', { filename: 1 }), TYPE);
    assert.throws(() => thread.close(1), TYPE);
    assert.throws(() => thread.close({ timeoutMs: '1' }), TYPE);
    assert.throws(() => thread.close({ timeoutMs: -1 }), RANGE);
    assert.throws(() => thread.close({ timeoutMs: NaN }), RANGE);
    assert.equal(await thread.evaluate('"still open"'), 'still open');
  });

  it('checks the transfer argument', () => {
    assert.throws(() => spawn().postMessage(1, 1), TYPE);
    assert.throws(() => spawn().postMessage(1, { transfer: 1 }), TYPE);
  });

  it('checks the arguments of setWarmPoolSize', () => {
    assert.throws(() => setWarmPoolSize('1'), TYPE);
    for (const size of [-1, 1.5, NaN, 1025]) assert.throws(() => setWarmPoolSize(size), RANGE);
    assert.throws(() => setWarmPoolSize(1, 1), TYPE);
    assert.throws(() => setWarmPoolSize(1, { resourceLimits: { maxMemoryMb: -1 } }), RANGE);
    assert.throws(() => setWarmPoolSize(1, { isolateGroup: 'other' }), VALUE);
  });
});
