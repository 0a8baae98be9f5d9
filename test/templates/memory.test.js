'use strict';

const assert = require('node:assert/strict');
const { resultOfChild } = require('../support/child');

describe("a template's memory", () => {
  it('counts toward the total, until it is closed', async () => {
    const codes = await resultOfChild(async ({ GreenThread, Template, setTotalMemoryLimit }) => {
      const large = (mb) => Template.create(`/*${'x'.repeat(mb * 2 ** 20)}*/ Math.random()`);
      const [closed, kept, largest] = [await large(12), await large(1), await large(8)];
      const isOpen = (template) => template.evaluate('true').catch(({ code }) => code);
      await closed.close();
      setTotalMemoryLimit(16);
      const before = await isOpen(kept);
      const idle = new GreenThread('');
      await idle.evaluate('0');
      setTotalMemoryLimit(7);
      let outcome;
      do {
        await new Promise((resolve) => setTimeout(resolve, 10));
        try {
          await largest.start().on('error', () => {}).terminate();
        } catch (error) {
          outcome = error.code;
        }
      } while (!outcome);
      setTotalMemoryLimit(Infinity);
      return [before, outcome, await isOpen(kept), await idle.evaluate('true').finally(() => idle.terminate())];
    });
    assert.deepEqual(codes, [true, 'ERR_GREEN_THREAD_OUT_OF_MEMORY', true, true]);
  });

  it('leaves no isolate behind, and holds no process open', async () => {
    const counts = await resultOfChild(async ({ Template, stats }) => {
      const template = await Template.create('');
      await template.setWarmPoolSize(3);
      const { idle } = stats().guests;
      await template.evaluate('0');
      await template.close();
      while (stats().isolates) await new Promise((resolve) => setTimeout(resolve, 5));
      await (await Template.create('')).setWarmPoolSize(2);
      return [idle > 0, stats().abandonedIsolates];
    });
    assert.deepEqual(counts, [true, 0]);
  });
});
