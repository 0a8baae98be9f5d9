'use strict';

const assert = require('node:assert/strict');
const { resultOfChild } = require('../support/child');

describe('instances of a branded class', () => {
  it("share one of V8's shapes", async () => {
    function main({ Channel, RpcTarget }) {
      const haveSameShape = new Function('a', 'b', 'return %HaveSameMap(a, b)');
      return [Channel, class extends RpcTarget {}].map((Class) => haveSameShape(new Class(), new Class()));
    }
    assert.deepEqual(await resultOfChild(main, { flags: ['--allow-natives-syntax'] }), [true, true]);
  });
});
