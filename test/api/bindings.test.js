'use strict';

const assert = require('node:assert/strict');
const { spawn } = require('../support/spawn');

describe('evaluate() with bindings', () => {
  it('runs the body of an async function, whose parameters are the keys', async () => {
    const thread = spawn('var base = 100');
    assert.equal(await thread.evaluate('await null; return base + a * b.n', { bindings: { a: 2, b: { n: 3 } } }), 106);
    assert.equal(await thread.evaluate('1 + 1', { bindings: {} }), undefined);
    assert.equal(thread.evaluateSync('return é // and a comment', { bindings: { é: 5 } }), 5);
  });

  it('leaves no name behind', async () => {
    const thread = spawn();
    await thread.evaluate('var local = 1; function inner() {}', { bindings: { given: 1 } });
    assert.deepEqual(await thread.evaluate('[typeof local, typeof inner, typeof given]'), ['undefined', 'undefined', 'undefined']);
  });

  it("sends values as a call's arguments: functions as stubs, and buffers moved", async () => {
    const buffer = new ArrayBuffer(8);
    const many = Object.fromEntries(Array.from({ length: 20 }, (_, i) => [`n${i}`, i]));
    const bindings = { twice: (n) => 2 * n, buffer, ...many };
    assert.equal(await spawn().evaluate('return twice(buffer.byteLength + n19)', { bindings, transfer: [buffer] }), 54);
    assert.equal(buffer.byteLength, 0);
  });

  it("counts the source's own lines and columns, however long it is", async () => {
    const thread = spawn();
    const placeOf = (source) => thread.evaluate(source, { bindings: { a: 1 }, filename: 'step.js' }).catch(({ stack }) => /step\.js:\d+:\d+/.exec(stack)[0]);
    // A long source goes through the code cache, and so the second run reads it.
    for (const tail of ['', ` // ${'x'.repeat(300)}`, ` // ${'x'.repeat(300)}`]) {
      assert.equal(await placeOf(`throw new Error();${tail}`), 'step.js:1:7');
      assert.equal(await placeOf(`await 0;\n  null.x;${tail}`), 'step.js:2:8');
      assert.equal(await placeOf(`a;\n\n a b;${tail}`), 'step.js:3:4');
    }
  });

  it('keeps the limits of a call', async () => {
    const thread = spawn();
    await assert.rejects(thread.evaluate('for (;;);', { bindings: {}, maxCpuTimeMs: 20 }), { code: 'ERR_GREEN_THREAD_CPU_LIMIT' });
    assert.equal(await thread.evaluate('return 1', { bindings: {} }), 1);
  });

  it('refuses a key that cannot name a parameter', () => {
    const thread = spawn();
    for (const name of ['a-b', 'a, b', 'a = 1', '', 'await', 'class']) {
      assert.throws(() => thread.evaluate('', { bindings: { [name]: 1 } }), { code: 'ERR_INVALID_ARG_VALUE' }, name);
    }
    assert.throws(() => thread.evaluate('', { bindings: [1] }), { code: 'ERR_INVALID_ARG_TYPE' });
  });
});
