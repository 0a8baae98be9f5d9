'use strict';

const assert = require('node:assert/strict');
const { Console } = require('node:console');
const { Writable } = require('node:stream');
const { runChild } = require('../support/child');
const { spawn } = require('../support/spawn');

function recorder() {
  const output = { out: '', err: '' };
  const stream = (name) => new Writable({ write: (chunk, _, done) => ((output[name] += chunk), done()) });
  return { output, console: new Console(stream('out'), stream('err')) };
}

async function printedBy(source) {
  const { output, console } = recorder();
  await spawn('', { console }).evaluate(`${source}; 0`);
  return output;
}

describe("a guest's console", () => {
  const programs = {
    primitives: 'console.log("a", 1, -0, 2n, null, undefined, true); console.log(); console.info("i"); console.debug("d"); console.warn("w"); console.error("e")',
    formats: 'console.log("%s:%d:%i:%j:%c%O %%", "a", 1.5, 2.5, { a: 1 }, "css", { f() {} }, Symbol("s")); console.log({ f() {}, a: "%s" }, 1)',
    'own conversions': `class P { toString() { return 'p'; } valueOf() { return 2; } toJSON() { return [3]; } }
      console.log('%s %% %d %j %i %x %s %s %O', new P(), new P(), new P(), [4], { toString: () => 'own' }, { a: 1 }, new P())`,
    functions: 'console.log(function f() {}, () => {}, async function g() {}, function* h() {}, class A {}, class B extends Map {}, Object.assign(function p() {}, { a: 1 }))',
    instances: 'class Point { x = 1; #y; } class List extends Array {} console.log(new Point(), [new Point()], List.of(1), Object.create(null), new (class Bag extends Set {})([1]))',
    symbols: 'console.log(Symbol("a"), Symbol.iterator, { [Symbol("k")]: Symbol() }, Math, new (class T { get [Symbol.toStringTag]() { return "T"; } })())',
    'nested uncloneables': 'console.log({ a: [() => {}, new Map([[Symbol("k"), { f() {} }]])], w: new WeakMap(), s: new WeakSet(), d: { e: { f: { g: 1 } } } })',
    'built-ins': 'console.log(new Date(0), /a/g, new Uint8Array(3), new ArrayBuffer(2), Object(1), Object("s"), [1, , 3], Object.assign([1], { a: 2 }), Array(50000).fill(1))',
    accessors: 'console.log({ get a() { throw 1; }, set b(v) {}, get c() { return 1; }, set c(v) {} })',
    cycles: 'const a = { shared: [] }; a.self = a; a.again = a.shared; a.list = [a, new Set([a])]; console.log(a)',
    'custom inspection': 'console.log([{ [Symbol.for("nodejs.util.inspect.custom")]: () => "<mine>" }])',
    errors: `class Mine extends TypeError { code = 'E'; f() {} }
      const bare = (error) => Object.defineProperty(error, 'stack', { value: error.name + ': ' + error.message + '\\n    at a.js:1:1' });
      console.log(bare(new Mine('m', { cause: bare(new Error('c')) })), { nested: bare(new AggregateError([1], 'all')) })`,
    groups: 'console.group("a", 1); console.log("x\\ny", { b: 1 }); console.groupCollapsed(); console.error("z"); console.table([1]); console.groupEnd(); console.groupEnd(); console.groupEnd(); console.log("end")',
    count: 'console.count(); console.count("a"); console.count(); console.countReset(); console.count()',
    assert: 'console.assert(true, "no"); console.assert(false); console.assert(0, "%s!", "why")',
    dir: 'console.dir("s"); console.dir({ a: { b: { c: { d: 1 } } } }, { depth: null }); console.dir({ a: {} }, { depth: 0 })',
    table: 'console.table([{ a: 1, b: "x" }, { a: 2, f() {} }]); console.table({ r: { a: 1, b: 2 } }, ["b"]); console.table(new Map([[1, 2]])); console.table("plain")',
  };
  for (const [name, source] of Object.entries(programs)) {
    it(`prints ${name} as Node does`, async () => {
      const node = recorder();
      new Function('console', source)(node.console);
      assert.deepEqual(await printedBy(source), node.output);
    });
  }

  // Node's own console does so too before version 26.
  it('prints a proxy as its target, and runs no trap', async () => {
    assert.deepEqual(await printedBy('console.log(new Proxy({ a: 1 }, { ownKeys() { throw 1; } }))'), { out: '{ a: 1 }\n', err: '' });
  });

  it('shows the state of a promise', async () => {
    const { out } = await printedBy('const p = Promise.reject(1); p.catch(() => {}); console.log(Promise.resolve({ a: 1 }), p, new Promise(() => {}))');
    assert.equal(out, 'Promise { { a: 1 } } Promise { <rejected> 1 } Promise { <pending> }\n');
  });

  it("times, and traces the guest's stack", async () => {
    const { out, err } = await printedBy('console.time("t"); console.timeLog("t", { a: 1 }); console.timeEnd("t"); console.timeEnd("t");\n(function here() { console.trace("%d left", 3); })()');
    assert.match(out, /^t: [\d.]+m?s \{ a: 1 \}\nt: [\d.]+m?s\n$/);
    assert.equal(err, "No such label 't' for console.timeEnd()\nTrace: 3 left\n    at here (green-thread-eval.js:2:28)\n    at green-thread-eval.js:2:51\n");
  });

  it('keeps its groups to itself', async () => {
    const { output, console } = recorder();
    await spawn('', { console }).evaluate('console.group("open"); console.log("in")');
    await spawn('', { console }).evaluate('console.log("sibling")');
    console.log('host');
    assert.equal(output.out, 'open\n  in\nsibling\nhost\n');
  });

  it('bounds what one call shows', async () => {
    const { out } = await printedBy(`let wide = {}, deep = [];
      for (let i = 0; i < 40; i++) wide = { a: wide, b: wide };
      for (let i = 0; i < 1e4; i++) deep = [deep];
      console.dir(deep, { depth: null }); console.log(wide);
      console.table(Array.from({ length: 5000 }, (_, i) => ({ ['column' + i]: i })))`);
    assert.match(out, /\[Array\][^]*too large to print[^]*column99\b/);
    assert.ok(out.length < 50_000);
  });

  it('falls back on log, and can be silenced', async () => {
    const lines = [];
    await spawn('', { console: { log: (...args) => lines.push(args) } }).evaluate('console.warn("w", { a: [1] })');
    assert.deepEqual(lines, [['w', { a: [1] }]]);
    const silent = await runChild(({ GreenThread }) => void new GreenThread('console.log(1); console.error(2); close()', { console: false }));
    assert.deepEqual(silent, { code: 0, signal: null, stdout: '', stderr: '' });
  });

  it('says how many arguments it left out', async () => {
    assert.match((await printedBy('console.log(...Array(1030).keys(), {})')).out, / 1023 \.\.\. 7 more arguments\n$/);
  });

  it('survives an async method that fails on what the guest logs', async () => {
    const { code, stderr } = await runChild(({ GreenThread }) => {
      new GreenThread('console.log(1n); console.log(2n); close()', { console: { log: async (value) => JSON.stringify(value) } });
    });
    assert.deepEqual([code, stderr.match(/GreenThreadWarning/g)?.length], [0, 1]);
  });

  it('warns once, and does not throw in the host, if output cannot be written', async () => {
    const { code, stdout, stderr } = await runChild(({ GreenThread }) => {
      new GreenThread('console.log("%j", 1n); console.log("%j", 1n); console.log("on"); close()', { console });
    });
    assert.deepEqual([code, stdout, stderr.match(/GreenThreadWarning/g).length], [0, 'on\n', 1]);
  });
});
