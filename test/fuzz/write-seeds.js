'use strict';

// Usage: node write-seeds.js FUZZER FOLDER
// Writes the valid inputs that a fuzzer starts from.

const assert = require('node:assert/strict');
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { Serializer } = require('node:v8');

function clone(value) {
  const serializer = new Serializer();
  serializer.writeHeader();
  serializer.writeValue(value);
  return serializer.releaseBuffer();
}

function clones() {
  const cycle = { name: 'é€', 1000: -1.5 };
  cycle.self = cycle;
  const buffer = new ArrayBuffer(4, { maxByteLength: 2 ** 30 });
  let pairs = [];
  for (let level = 0; level < 24; level++) pairs = [pairs, pairs];
  return [
    cycle,
    pairs,
    Object.assign(new Array(3e7), { 5: null, key: true }),
    [new Uint8Array(buffer), new DataView(buffer, 1, 2), new ArrayBuffer(2)],
    new Map([[1n, new Set([new Date(0), /a/g, Object('a'), Object(1), Object(1n), Object(true)])]]),
    Object.assign(new RangeError('a', { cause: [undefined] }), { stack: 'at b' }),
  ].map(clone);
}

function modules() {
  const section = (id, ...bytes) => [id, bytes.length, ...bytes];
  const oneFunction = [section(1, 1, 0x60, 0, 0), section(3, 1, 0)];
  const growByOne = section(10, 1, 7, 0, 0x41, 1, 0x40, 0, 0x1a, 0x0b);
  return [
    [section(5, 1, 0, 1)],
    [section(5, 1, 3, 1, 0x80, 1)],
    [section(5, 1, 1, 1, 9), section(7, 1, 1, 0x6d, 2, 0)],
    [...oneFunction, section(5, 1, 1, 1, 9), growByOne],
  ].map((sections) => {
    const bytes = Uint8Array.from([0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, ...sections.flat()]);
    assert.ok(WebAssembly.validate(bytes));
    return bytes;
  });
}

// The wire's fuzzer supplies a sound prefix by itself.
const seeds = { clone_weight: clones, estimate: modules, wire: () => [] };

const [fuzzer, folder] = process.argv.slice(2);
seeds[fuzzer]().forEach((bytes, index) => writeFileSync(join(folder, `seed-${index}`), bytes));
