'use strict';
// What every contender runs. These functions reach guests as text, so they may
// refer only to each other.

const functions = {
  increment: function increment(number) {
    return number + 1;
  },

  fib: function fib(n) {
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
  },

  quote: function quote({ id, quantity, price }) {
    return { id, total: quantity * price };
  },

  countStock: function countStock({ items }) {
    return items.reduce((sum, item) => sum + item.stock, 0);
  },

  lastByte: function lastByte(buffer) {
    return new Uint8Array(buffer)[buffer.byteLength - 1];
  },

  spin: function spin() {
    for (;;);
  },

  // The count of rounds stands for the CPU time that it was given.
  spinBetween: function spinBetween([from, until]) {
    let rounds = 0;
    for (let now, noise = 1; (now = Date.now()) < until;) {
      for (let i = 0; i < 10000; i++) noise = Math.imul(noise, 48271) | 1;
      if (now >= from) rounds += noise & 1;
    }
    return rounds;
  },

  makeGarbage: function makeGarbage(count) {
    return Array.from({ length: count }, (_, index) => ({ index, text: `row ${index}` })).length;
  },
};

const declarations = Object.values(functions).join('\n');
const names = Object.keys(functions);
const expressionSource = `(() => { ${declarations}\nreturn { ${names} }; })()`;

module.exports = {
  functions,
  names,
  // The same closure for all: V8 recurses more slowly through an exported binding.
  moduleSource: `export const { ${names} } = ${expressionSource};`,
  /** Its value is an object of the functions. */
  expressionSource,
};
