'use strict';

// A sample for each row of the table in docs/values.md. `make` and `look` run on either side, from their source. `look`
// makes plain data of what arrives, which must equal `seen`, or `ownData` where the table says so.
/* global Channel, RpcTarget */

const KINDS = {
  'Primitives, plain objects, arrays, `Date`, `RegExp`, `Map`, `Set`': {
    make: () => [1n, null, { at: new Date(5) }, /a/g, new Map([[1, new Set(['b'])]])],
    look: (value) => value,
    seen: [1n, null, { at: new Date(5) }, /a/g, new Map([[1, new Set(['b'])]])],
  },
  '`ArrayBuffer` and its views': {
    make: () => [Uint8Array.of(1, 2).buffer, Int16Array.of(-3)],
    look: ([buffer, view]) => [buffer.byteLength, view.constructor.name, view[0]],
    seen: [2, 'Int16Array', -3],
  },
  '`Buffer`': { nodeCompat: true, make: () => Buffer.from('tea'), look: (value) => [Buffer.isBuffer(value), value.toString('hex')], seen: [true, '746561'] },
  'An error': {
    make: () => Object.assign(new RangeError('old', { cause: Object.assign(new TypeError('why'), { code: 'E_WHY' }) }), { name: 'AgeError', limit: 120 }),
    look: (error) => [error instanceof RangeError, error.name, error.message, error.limit, error.cause instanceof TypeError, error.cause.code],
    seen: [true, 'AgeError', 'old', 120, true, 'E_WHY'],
  },
  '`URL`, `URLSearchParams`, `Headers`': {
    make: () => [new URL('https://bücher.test/a?b=1#c'), new URLSearchParams([['?a', '1 &'], ['?a', '']]), new Headers([['set-cookie', 'a'], ['set-cookie', 'b']])],
    look: ([url, params, headers]) => [url instanceof URL, url.href, params instanceof URLSearchParams, params.getAll('?a'), headers.getSetCookie()],
    seen: [true, 'https://xn--bcher-kva.test/a?b=1#c', true, ['1 &', ''], ['a', 'b']],
  },
  '`Blob`, `File`, `FormData`': {
    make: () => {
      const form = new FormData();
      form.append('note', 'hi');
      form.append('file', new File(['x'], 'b.txt', { type: 'a/b' }));
      return [new Blob(['secret', '', ',a', Uint8Array.of(98)]).slice(7, 9, 'text/csv'), new File([], 'a.txt', { lastModified: 7 }), form];
    },
    look: async ([blob, file, form]) => [
      blob instanceof Blob, await blob.text(), blob.type, file instanceof File, file.name, file.lastModified,
      form instanceof FormData, form.get('note'), form.get('file').name, form.get('file').type, await form.get('file').text(),
    ],
    seen: [true, 'ab', 'text/csv', true, 'a.txt', 7, true, 'hi', 'b.txt', 'a/b', 'x'],
  },
  'A `Proxy` of data': {
    make: () => new Proxy({ list: new Proxy([1], {}), n: 1 }, { get: (target, key) => (key === 'n' ? 2 : target[key]) }),
    look: (value) => value,
    seen: { list: [1], n: 2 },
  },
  '`Channel`': {
    make: () => {
      const channel = new Channel(1);
      channel.put('job');
      return channel;
    },
    look: async (channel) => (await channel.take()).value,
    seen: 'job',
  },
  'An instance with `toJSON`': { make: () => new (class { id = 1; toJSON() { return 'one'; } })(), look: (value) => value, seen: 'one', ownData: { id: 1 } },
  'An instance with methods': { make: () => new (class { id = 1; save() {} })(), ownData: { id: 1 } },
  'An instance with getters': { make: () => new (class { id = 1; get total() { return 2; } })(), ownData: { id: 1 } },
  '`RpcTarget`': { make: () => new (class extends RpcTarget { twice(n) { return n * 2; } })(), look: (stub) => stub.twice(4), seen: 8 },
  'A function that is the whole argument or result': { isWhole: true, make: () => (n) => n + 1, look: (stub) => stub(1), seen: 2 },
  'A class that extends `RpcTarget`, likewise': {
    isWhole: true,
    make: () => class extends RpcTarget { constructor(tag) { super(); this.tag = tag; } read() { return this.tag; } },
    look: async (Class) => (await new Class('shop')).read(),
    seen: 'shop',
  },
  'A function inside plain objects and arrays': { make: () => [{ id: 3, read() { return this.id; } }], look: ([holder]) => holder.read(), seen: 3 },
  'A promise inside a value': {
    make: () => [Promise.resolve('ok'), new Promise((resolve) => setTimeout(resolve, 1, 'late'))],
    look: async (promises) => [promises[0] instanceof Promise, ...(await Promise.all(promises))],
    seen: [true, 'ok', 'late'],
  },
  'A generator, plain or async': {
    make: () => [(function* () { yield 1; yield Promise.resolve(2); })(), (async function* () { yield 3; })()],
    look: async (generators) => {
      const items = [];
      for (const generator of generators) for await (const item of generator) items.push(item);
      return items;
    },
    seen: [1, 2, 3],
  },
  'Another async iterable': {
    make: () => ({ page: 1, async *[Symbol.asyncIterator]() { yield this.page; } }),
    look: async (iterable) => {
      const items = [iterable.page];
      for (let round = 0; round < 2; round++) for await (const item of iterable) items.push(item);
      return items;
    },
    seen: [1, 1, 1],
    ownData: { page: 1 },
  },
  '`AbortSignal`': { make: () => AbortSignal.abort('stop'), look: (signal) => [signal instanceof AbortSignal, signal.reason], seen: [true, 'stop'] },
  '`Request`, `Response`': {
    make: () => [new Request('https://a.test/', { method: 'PUT', body: 'in' }), new Response('out', { status: 201 })],
    look: async ([request, response]) => [request.method, await request.text(), response.status, await response.text()],
    seen: ['PUT', 'in', 201, 'out'],
  },
  '`ReadableStream`': { make: () => new Blob(['tea']).stream(), look: (stream) => new Response(stream).text(), seen: 'tea' },
  '`WritableStream`': {
    // The sink can answer only by failing.
    make: () => {
      const chunks = [];
      return new WritableStream({ write: (chunk) => void chunks.push(chunk), close: () => Promise.reject(new Error(chunks.join())) });
    },
    look: (stream) => ReadableStream.from(['a', 'b']).pipeTo(stream).catch((error) => error.message),
    seen: 'a,b',
  },
  '`MessagePort`': {
    make: () => {
      const { port1, port2 } = new MessageChannel();
      port1.postMessage('hello');
      return port2;
    },
    look: (port) => new Promise((resolve) => (port.onmessage = ({ data }) => (resolve(data), port.close()))),
    seen: 'hello',
  },
  'A symbol': { make: () => Symbol('secret') },
  '`WeakMap`, `AbortController`, `CryptoKey` and other built-ins': { make: () => new WeakMap() },
};

module.exports = { KINDS };
