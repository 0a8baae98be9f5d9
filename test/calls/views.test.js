'use strict';

const assert = require('node:assert/strict');
const { MessageChannel, Worker } = require('node:worker_threads');
const fc = require('fast-check');
const { nextMessage } = require('../support/events');
const { openRoads } = require('../support/roads');
const { skipOn, spawn } = require('../support/spawn');

const MB = 2 ** 20;
const SECRET = 0xee;

/** For each view in a value: its bytes, and whether its buffer holds a secret one. */
function findViews(root) {
  const found = [];
  (function visit(value) {
    if (ArrayBuffer.isView(value)) {
      found.push([[...new Uint8Array(value.buffer, value.byteOffset, value.byteLength)], new Uint8Array(value.buffer).includes(0xee)]);
    } else if (value instanceof Map || value instanceof Set) {
      value.forEach((item, key) => visit(value instanceof Map ? [key, item] : item));
    } else if (typeof value === 'object' && value !== null) {
      Object.values(value).forEach(visit);
    }
  })(root);
  return found;
}

describe("a view of a host's buffer", function () {
  this.timeout(60_000);

  class Row {
    constructor(cell) {
      this.cell = cell;
    }
  }
  const HOLDERS = [
    (view) => view,
    (view) => ({ view }),
    (view) => new Map([[view, 1]]),
    (view) => new Map([[1, view]]),
    (view) => new Set([view]),
    (view) => new Row(view),
    (view) => Object.assign([], { extra: view }),
    (view) => Object.assign([], { 70_000: view }),
    (view) => [...Array.from({ length: 200 }, () => ({})), view],
    (view) => Object.defineProperty({}, 'view', { enumerable: true, get: () => view }),
    (view) => Object.defineProperty(new Row(0), 'view', { enumerable: true, get: () => view }),
    (view) => Object.defineProperty([], 0, { enumerable: true, get: () => view }),
  ];
  const BUFFERS = [
    () => new ArrayBuffer(256),
    () => new ArrayBuffer(256, { maxByteLength: 512 }),
    () => new ArrayBuffer(Buffer.poolSize),
    () => new ArrayBuffer(100_000),
    () => new ArrayBuffer(2 * MB),
  ];
  const part = fc.record({
    Class: fc.constantFrom(Uint8Array, Buffer, DataView, Int16Array, Float32Array, BigUint64Array),
    offset: fc.nat(12),
    length: fc.nat(12),
    holders: fc.array(fc.constantFrom(...HOLDERS), { maxLength: 2 }),
  });

  /** Views of one buffer, all of whose other bytes are secret. */
  function build(newBuffer, parts) {
    const buffer = newBuffer();
    const bytes = new Uint8Array(buffer).fill(SECRET);
    const held = parts.map(({ Class, offset, length, holders }) => {
      const size = Class.BYTES_PER_ELEMENT ?? 1;
      for (let at = offset * size; at < (offset + length) * size; at++) bytes[at] = at + 1;
      const view = Class === Buffer ? Buffer.from(buffer, offset, length) : new Class(buffer, offset * size, length);
      return holders.reduce((inner, hold) => hold(inner), view);
    });
    return held.length === 1 ? held[0] : held;
  }

  it('brings its own bytes and no others, on any road and in any holder', async () => {
    const roads = openRoads(findViews);
    for (const [road, send] of Object.entries(roads)) {
      const property = fc.asyncProperty(fc.constantFrom(...BUFFERS), fc.array(part, { minLength: 1, maxLength: 4 }), async (newBuffer, parts) => {
        const value = build(newBuffer, parts);
        assert.deepEqual(await send(value), findViews(value).map(([bytes]) => [bytes, false]), road);
      });
      await fc.assert(property, { numRuns: road === 'env' ? 8 : 60 });
    }
  });

  it('is not taken at its word about its bounds', async () => {
    const view = new Uint8Array(8).fill(SECRET).fill(1, 2, 4).subarray(2, 4);
    Object.defineProperties(view, { byteOffset: { value: 0 }, byteLength: { value: 8 }, length: { value: 8 } });
    assert.deepEqual(await openRoads(findViews).argument(Object.setPrototypeOf(view, Object.prototype)), [[[1, 1], false]]);
  });

  it('still overlaps the views that it did, across arguments too', async () => {
    const thread = spawn('function poke(bytes, { words }) { words.fill(0x0707); return [...bytes]; }');
    for (const size of [64, 2 * MB]) {
      const buffer = new ArrayBuffer(size);
      assert.deepEqual(await thread.call('poke', [new Uint8Array(buffer, 3, 4), { words: new Uint16Array(buffer, 4, 1) }]), [0, 7, 7, 0]);
    }
  });

  it('keeps its place, unless it is a Buffer or a small part of a large buffer', async () => {
    const thread = spawn('function place(view) { return [view.byteOffset, view.buffer.byteLength]; }', { resourceLimits: { maxQueuedMb: 2 } });
    assert.deepEqual(await thread.call('place', [new Uint8Array(64).subarray(8, 12)]), [8, 64]);
    assert.deepEqual(await thread.call('place', [Buffer.alloc(64).subarray(8, 12)]), [0, 4]);
    assert.deepEqual(await thread.call('place', [new Uint8Array(8 * MB).subarray(8, 12)]), [0, 4]);
  });

  it('stays a view of a buffer that is sent too', async () => {
    const bytes = Uint8Array.of(1, 2, 3);
    const thread = spawn('function check(view, buffer) { return [view.buffer === buffer, ...new Uint8Array(buffer)]; }');
    assert.deepEqual(await thread.call('check', [bytes.subarray(1, 2), bytes.buffer]), [true, 1, 2, 3]);
  });

  it('stays a view of a shared buffer', async function () {
    skipOn(this, 'process');
    const shared = new Uint8Array(new SharedArrayBuffer(3));
    await spawn('function poke(view) { view[0] = 9; }').call('poke', [shared.subarray(1, 2)]);
    assert.deepEqual([...shared], [0, 9, 0]);
  });

  it('brings none of the pool if that is listed for transfer', async () => {
    const small = Buffer.from('abc');
    const thread = spawn('function size(view) { return view.buffer.byteLength; }');
    // Node.js 20 cannot tell that it is the pool, which then stays where it is.
    const outcome = await thread.call('size', [small], { transfer: [small.buffer] }).catch((error) => error.name);
    assert.ok(outcome === 3 || outcome === 'DataCloneError', `${outcome}`);
    assert.equal(small.toString(), 'abc');
  });

  it("brings none of a Worker's pool", async () => {
    const { port1, port2 } = new MessageChannel();
    const thread = spawn('function listen(port) { (globalThis.port = port).onmessage = ({ data }) => postMessage(data.buffer.byteLength); }');
    await thread.call('listen', [port2], { transfer: [port2] });
    const source = 'require("node:worker_threads").workerData.postMessage(Buffer.from("abc"))';
    const worker = new Worker(source, { eval: true, workerData: port1, transferList: [port1] });
    assert.equal(await nextMessage(thread), 3);
    await worker.terminate();
  });
});

describe("a host's Buffer, in a guest,", () => {
  const ENCODINGS = ['utf8', 'UTF-8', 'hex', 'base64', 'base64url', 'latin1', 'binary', 'ascii', 'utf16le', 'ucs2'];

  it('is a Uint8Array that decodes, on any road', async () => {
    const roads = openRoads((bytes) => [bytes.constructor === Uint8Array, bytes.toString('utf8'), bytes.subarray(1).toString('hex')]);
    for (const [road, send] of Object.entries(roads)) assert.deepEqual(await send(Buffer.from('hé')), [true, 'hé', 'c3a9'], road);
  });

  it('gives the text that it does on the host', async () => {
    const thread = spawn('function decode(bytes, ...args) { return bytes.toString(...args); }');
    const bound = fc.option(fc.integer({ min: -2, max: 20 }), { nil: undefined });
    await fc.assert(
      fc.asyncProperty(fc.uint8Array(), fc.constantFrom(undefined, ...ENCODINGS), bound, bound, async (bytes, ...args) => {
        assert.equal(await thread.call('decode', [Buffer.from(bytes), ...args]), Buffer.from(bytes).toString(...args));
      }),
    );
    assert.equal(await thread.call('decode', [Buffer.alloc(MB, 'a')]), 'a'.repeat(MB));
    await assert.rejects(thread.call('decode', [Buffer.of(1), 'rot13']), { code: 'ERR_UNKNOWN_ENCODING' });
  });

  it('changes no other Uint8Array', async () => {
    const thread = spawn('function show(buffer, plain) { return [`${buffer}`, plain.toString("hex"), `${Uint8Array.of(97)}`]; }');
    assert.deepEqual(await thread.call('show', [Buffer.from('a'), Uint8Array.of(97)]), ['a', '97', '97']);
    assert.equal(await openRoads((bytes) => `${bytes}`).port(Uint8Array.of(1, 2)), '1,2');
  });
});

describe('a stream that is no body', () => {
  it('keeps the bounds of its chunks, both ways', async () => {
    const sizes = [3, 150_000, 0, 70_000];
    const records = ReadableStream.from(sizes.map((size) => new Uint8Array(size)));
    const thread = spawn('function pass(stream) { return stream.pipeThrough(new TransformStream()); }');
    const seen = [];
    for await (const record of await thread.call('pass', [records])) seen.push(record.length);
    assert.deepEqual(seen, sizes);
  });
});
