'use strict';

const assert = require('node:assert/strict');
const { format } = require('node:util');
const { inGuest } = require('../support/differential');
const { spawn } = require('../support/spawn');

const CLASSES = `AbortController AbortSignal Blob ByteLengthQueuingStrategy CountQueuingStrategy CustomEvent DOMException Event EventTarget File
  FormData Headers MessageEvent Navigator Performance PerformanceEntry PerformanceMark PerformanceMeasure PerformanceObserver
  PerformanceObserverEntryList ReadableByteStreamController ReadableStream ReadableStreamBYOBReader ReadableStreamBYOBRequest
  ReadableStreamDefaultController ReadableStreamDefaultReader Request Response TextDecoder TextDecoderStream TextEncoder TextEncoderStream
  TransformStream TransformStreamDefaultController URL URLPattern URLSearchParams WritableStream WritableStreamDefaultController
  WritableStreamDefaultWriter Crypto CryptoKey SubtleCrypto CompressionStream DecompressionStream`.split(/\s+/);

/** Runs on both sides. Gives each fact about the classes by a name such as `URL#href get`. */
async function factsOf(names) {
  const facts = {};
  const outcome = async (action) => {
    let result;
    try {
      result = action();
    } catch (error) {
      return `throws ${error.name}`;
    }
    return Promise.resolve(result).then(() => 'accepts', (error) => `rejects ${error.name}`);
  };
  const addMembers = async (prefix, holder, hasReceiver) => {
    for (const key of [...Object.getOwnPropertyNames(holder), Symbol.toStringTag, Symbol.iterator, Symbol.asyncIterator]) {
      const found = Object.getOwnPropertyDescriptor(holder, key);
      if (!found) continue;
      const name = `${prefix}${String(key)}`;
      for (const flag of ['enumerable', 'configurable', 'writable']) facts[`${name} ${flag}`] = found[flag];
      if (Object(found.value) !== found.value) facts[`${name} value`] = found.value;
      for (const part of key === 'constructor' ? [] : ['value', 'get', 'set']) {
        if (typeof found[part] !== 'function') continue;
        facts[`${name} ${part}`] = `${found[part].name}/${found[part].length}`;
        if (hasReceiver) facts[`${name} receiver of ${part}`] = await outcome(() => found[part].call({}, 'a', 'b'));
      }
    }
  };
  for (const name of names) {
    const Class = globalThis[name];
    facts[`${name} parent`] = Object.getPrototypeOf(Class) === (globalThis[Object.getPrototypeOf(Class).name] ?? Function.prototype) && Object.getPrototypeOf(Class).name;
    facts[`${name} inherits`] = Object.getPrototypeOf(Class.prototype).constructor.name;
    facts[`${name} owns`] = Class.prototype.constructor === Class;
    facts[`${name} call`] = await outcome(() => Class());
    facts[`${name} new`] = await outcome(() => new Class());
    await addMembers(`${name}.`, Class, false);
    await addMembers(`${name}#`, Class.prototype, true);
  }
  for (const iterator of [new Headers().keys(), new FormData().keys(), new URLSearchParams().keys()]) {
    await addMembers(`${iterator[Symbol.toStringTag]}#`, Object.getPrototypeOf(iterator), true);
  }
  return facts;
}

const EXCUSED = [
  // What a guest lacks.
  /^(Navigator#locks|Request#attribute|URL\.\w+ObjectURL|Performance#(\w*[rR]esource\w+|eventLoopUtilization|nodeTiming|timerify)) /,
  /^SubtleCrypto(\.supports|#getPublicKey|#..capsulate\w+) /,
  // Where Node departs from Web IDL.
  /^(AbortSignal[.#]\w+|PerformanceObserver\.supportedEntryTypes) enumerable/,
  /^(Event#isTrusted|PerformanceM\w+#toJSON) (enumerable|configurable|receiver)/,
  /^Navigator#language receiver /,
  /^URLPattern(\.(arguments|caller|prototype) |#\w+ (configurable|get$))/,
];

describe('the shapes of the web classes', () => {
  it("are Node's", async function () {
    // Each version of Node departs from the standards in its own ways.
    if (!process.version.startsWith('v24.')) this.skip();
    const [ours, nodes] = await Promise.all([inGuest(factsOf, CLASSES), factsOf(CLASSES)]);
    assert.ok(Object.keys(nodes).length > 2000);
    const differing = Object.keys(nodes).filter((name) => ours[name] !== nodes[name] && !EXCUSED.some((pattern) => pattern.test(name)));
    assert.equal(differing.length, 0, differing.map((name) => `${name}: ${ours[name]}, not ${nodes[name]}`).join('\n'));
  });

  it('hide the brand, and keep their subclasses and statics', async () => {
    const found = await inGuest(() => {
      class Link extends URL {}
      return [
        [URL, Blob, EventTarget, DOMException].map((Class) => Object.getPrototypeOf(Class) === Function.prototype),
        [Object.getPrototypeOf(File) === Blob, new File([], 'a') instanceof Blob, new Link('a:b') instanceof Link, URL.parse('a:b').constructor === URL],
      ].flat();
    });
    assert.deepEqual(found, Array(8).fill(true));
  });

  it("give a Blob's text as a stream", async () => {
    assert.equal(await inGuest(async () => (await new Blob(['é€']).textStream().getReader().read()).value), 'é€');
  });

  it('print what they hold', async () => {
    const lines = [];
    const values = `[new Blob(['12345'], { type: 'a/b' }), new AbortController(), new URL('https://a.test/b?c=1&c=2'),
      new Response('', { status: 418, headers: { accept: 'text/csv' } }), new CustomEvent('save', { detail: [5] }), new ReadableStream()]`;
    await spawn('', { console: { log: (...args) => lines.push(format(...args)) } }).evaluate(`${values}.forEach((value) => console.log(value))`);
    const wanted = [
      /^Blob { size: 5, type: 'a\/b' }$/, /^AbortController { signal: AbortSignal { aborted: false } }$/, /^URL {.*URLSearchParams { c: \[ '1', '2' \] }/s,
      /^Response {\s+status: 418,.*Headers {\s+accept: 'text\/csv'/s, /^CustomEvent {.*detail: \[ 5 \]/s, /^ReadableStream { locked: false, state: 'readable' }$/,
    ];
    wanted.forEach((pattern, i) => assert.match(lines[i], pattern));
  });
});
