'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { Channel, sync } = require('../..');
const { root } = require('../support/child');
const { outcome, rejection } = require('../support/events');
const { evaluate, spawn, spawnModule } = require('../support/spawn');

const framesOf = (error) => error.stack.split('\n    at ').slice(1);
/** The guest's frames whole, and this file's by name. Mocha's and Node's are left out. */
function placesOf(error) {
  assert.ok(!error.stack.includes(path.join(root, 'lib')) && !error.stack.includes('green-threads:'), error.stack);
  const frames = framesOf(error).map((frame) => (frame.includes(__filename) ? `host ${/^(?:async )?(\S+)/.exec(frame)[1]}` : frame));
  const end = frames.findIndex((frame) => frame.startsWith('host '));
  return end === -1 ? frames : frames.slice(0, end + 1);
}

const SOURCE = `function inner() {
  throw new Error('boom');
}
function outer() { [0].forEach(inner); }
function spin() { for (;;); }`;

describe("an error's stack", () => {
  const GUEST_FRAMES = ['inner (plugin.js:2:9)', 'Array.forEach (<anonymous>)', 'outer (plugin.js:4:24)'];
  const ways = {
    call: async function handler(thread, name, options) { await thread.call(name, [], options); },
    callSync: async function handler(thread, name, options) { thread.callSync(name, [], options); },
  };
  for (const [way, handler] of Object.entries(ways)) {
    const failure = (name, options) => rejection(handler(spawn(SOURCE, { filename: 'plugin.js' }), name, options));

    it(`has the guest's frames and then the site of the ${way}`, async () => {
      assert.deepEqual(placesOf(await failure('outer')), [...GUEST_FRAMES, 'host handler']);
    });

    it(`says where a ${way} ran out of CPU`, async () => {
      assert.match(placesOf(await failure('spin', { maxCpuTimeMs: 30 })).join(), /^spin \(plugin\.js:5:\d+\),host handler$/);
    });

    it(`has only the site of a ${way} that failed outside the guest's code`, async () => {
      assert.deepEqual(placesOf(await failure('spin', { timeoutMs: 5 })), ['host handler']);
      assert.deepEqual(placesOf(await failure('spin', { signal: AbortSignal.abort() })), ['host handler']);
      assert.deepEqual(placesOf(await failure('absent')), ['host handler']);
    });
  }

  it("has the site of a stub's call, and of one that the exit rejected", async () => {
    const thread = spawnModule('export function fail() { throw new Error("x"); }\nexport function quit() { close(); return new Promise(() => {}); }');
    const { fail, quit } = await thread.exports;
    async function handler(stub) { await stub(); }
    assert.deepEqual(placesOf(await rejection(handler(fail))), ['Module.fail (file:///green-thread.js:1:32)', 'host handler']);
    assert.deepEqual(placesOf(await rejection(handler(quit))), ['host handler']);
  });

  it('locates a syntax error in a script, a module, an import and an evaluation', async () => {
    const bad = 'let a;\n  let = = 1;';
    const firstFrame = async (thread) => placesOf((await outcome(thread)).errors[0])[0];
    assert.equal(await firstFrame(spawn(bad, { filename: 'a.js' })), 'a.js:2:9');
    assert.match(await firstFrame(spawnModule(bad, { filename: '/b.js' })), /^file:\/\/\/b\.js:2:\d$/);
    assert.match(await firstFrame(spawnModule('import "./c.js"', { modules: { '/c.js': bad } })), /^file:\/\/\/c\.js:2:\d$/);
    assert.equal(framesOf(await rejection(spawn().evaluate(bad, { filename: 'd.js' })))[0], 'd.js:2:9');
  });

  it('says where a guest ran out of CPU', async () => {
    const { errors } = await outcome(spawn(`${SOURCE} spin();`, { filename: 'plugin.js', resourceLimits: { maxCpuTimeMs: 50 } }));
    assert.match(placesOf(errors[0])[0], /^spin \(plugin\.js:5:/);
  });

  it("has none of the runtime's frames inside the guest either", async () => {
    const source = 'new Promise((resolve) => setTimeout(function tick() { resolve(new Error("x").stack); }))';
    assert.match(await evaluate(source), /^Error: x\n {4}at tick \(green-thread-eval\.js:1:63\)$/);
    const uncloneable = await evaluate('env.take(Symbol()).catch((error) => error.stack)', { env: { take() {} } });
    assert.deepEqual(framesOf({ stack: uncloneable }), ['green-thread-eval.js:1:5']);
  });
});

describe("a host's error, in a guest,", () => {
  const SHOW = 'function show(error) { return [error instanceof TypeError, error.message, error.stack, error.cause.stack]; }';
  const BARE = [true, 'bad ✓', 'TypeError: bad ✓', 'Error: why'];
  const made = () => new TypeError('bad ✓', { cause: new Error('why') });
  class Holder { error = made(); }

  const routes = {
    thrown: [() => Promise.reject(made()), 'env.get().catch(show)'],
    'thrown by a sync() function': [sync(() => { throw made(); }), 'try { env.get(); } catch (error) { show(error); }'],
    'the cause of one that is thrown': [() => Promise.reject(new Error('', { cause: made() })), 'env.get().catch((e) => show(e.cause))'],
    'inside a thrown object': [() => Promise.reject({ error: made() }), 'env.get().catch((e) => show(e.error))'],
    returned: [made, 'env.get().then(show)'],
    'deep in a result': [() => [new Map([[1, new Set([new Holder()])]])], 'env.get().then(([map]) => show([...map.get(1)][0].error))'],
    'behind a getter': [() => ({ get error() { return made(); } }), 'env.get().then(({ error }) => show(error))'],
    'beside a signal': [() => [made(), AbortSignal.abort()], 'env.get().then(([error, signal]) => signal.aborted && show(error))'],
    "a signal's reason": [() => AbortSignal.abort(made()), 'env.get().then((signal) => show(signal.reason))'],
    'in env': [made(), 'show(env.get)'],
  };
  for (const [route, [get, source]] of Object.entries(routes)) {
    it(`has no frames when it is ${route}`, async () => {
      assert.deepEqual(await spawn(SHOW, { env: { get } }).evaluate(source), BARE);
    });
  }

  it('has no frames as an argument, a message or on a channel, and the original keeps them', async () => {
    const error = made();
    const channel = new Channel(1);
    const thread = spawn(`${SHOW} var got; onmessage = ({ data }) => (got = data);`, { env: { channel } });
    const buffer = new ArrayBuffer(4);
    thread.postMessage({ error, buffer }, [buffer]);
    await channel.put(error);
    assert.deepEqual(await thread.call('show', [error]), BARE);
    assert.deepEqual(await thread.evaluate('[show(got.error), got.buffer.byteLength]'), [BARE, 4]);
    assert.deepEqual(await thread.evaluate('env.channel.take().then(({ value }) => show(value))'), BARE);
    assert.ok(error.stack.includes(__filename));
  });

  it('leaves text that looks like a stack alone', async () => {
    const value = { text: 'Error\n    at somewhere', when: new Date(0) };
    assert.deepEqual(await spawn('function echo(value) { return value; }').call('echo', [value]), value);
  });

  it('has none of the paths that Node put in it', async () => {
    const missing = path.join(__dirname, 'missing');
    const env = { rename: () => fs.promises.rename(missing, `${missing}2`), load: () => require('./missing') };
    const seen = await evaluate('Promise.all([env.rename(), env.load()].map((p) => p.catch((e) => ({ ...e, text: e.message + e.stack }))))', { env });
    assert.deepEqual(seen.map(({ code }) => code), ['ENOENT', 'MODULE_NOT_FOUND']);
    assert.ok(!JSON.stringify(seen).includes(JSON.stringify(__dirname).slice(1, -1)), JSON.stringify(seen));
  });
});

describe('an inline source map', () => {
  const comment = (map) => `\n//# sourceMappingURL=data:application/json;charset=utf-8;base64,${Buffer.from(JSON.stringify(map)).toString('base64')}\n`;
  // The first line is from line 11, column 5; the second from line 21.
  const MAP = { version: 3, sources: ['src/rule.ts'], names: [], mappings: 'AAUI;AAUA' };
  const CODE = 'globalThis.fail = function fail() { throw new Error("x", { cause: new Error("y") }); };\nglobalThis.spin = function spin() { for (;;); };';

  it('is applied to errors, their causes, CPU limits and console output', async () => {
    const lines = [];
    const thread = spawn(CODE + comment(MAP), { filename: '/app/rule.js', console: { log: (error) => lines.push(error) } });
    const error = await rejection(thread.call('fail'));
    await thread.evaluate('try { fail(); } catch (error) { console.log(error); }');
    for (const each of [error, error.cause, lines[0]]) assert.equal(framesOf(each)[0], 'fail (/app/src/rule.ts:11:5)');
    assert.equal(framesOf(await rejection(thread.call('spin', [], { maxCpuTimeMs: 20 })))[0], 'spin (/app/src/rule.ts:21:5)');
  });

  it('is found in an imported module and in an evaluation', async () => {
    const thread = spawnModule('import "./lib/a.js"; fail();', { modules: { '/lib/a.js': CODE + comment(MAP) } });
    assert.deepEqual(framesOf((await outcome(thread)).errors[0]), ['fail (file:///lib/src/rule.ts:11:5)', 'file:///green-thread.js:1:22']);
    const other = spawn();
    assert.equal(framesOf(await rejection(other.evaluate(`null.x${comment(MAP)}`)))[0], 'src/rule.ts:11:5');
    assert.equal(framesOf(await rejection(other.evaluate('null.x')))[0], 'green-thread-eval.js:1:6');
  });

  const unusable = {
    'no JSON': '\n//# sourceMappingURL=data:application/json;base64,!!!',
    'no map': comment(null),
    'of the wrong shape': comment({ ...MAP, sources: [{}] }),
    'made of too many mappings': comment({ ...MAP, mappings: MAP.mappings + ';'.repeat(2 ** 20) }),
    'too large': comment({ ...MAP, sourcesContent: ['x'.repeat(13 * 2 ** 20)] }),
  };
  for (const [why, text] of Object.entries(unusable)) {
    it(`is ignored if it is ${why}`, async () => {
      assert.equal(framesOf(await rejection(spawn(CODE + text).call('fail')))[0], 'fail (green-thread.js:1:43)');
    });
  }
});

describe('codeGeneration', () => {
  const PROBE = `[() => eval('1'), () => new Function(''), () => (async () => {}).constructor(''),
    () => new WebAssembly.Module(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]))]
    .map((make) => { try { make(); return 'made'; } catch (error) { return error.name; } })`;

  it('forbids strings and Wasm, each on its own', async () => {
    assert.deepEqual(await evaluate(PROBE), ['made', 'made', 'made', 'made']);
    assert.deepEqual(await evaluate(PROBE, { codeGeneration: { strings: false } }), ['EvalError', 'EvalError', 'EvalError', 'made']);
    assert.deepEqual(await evaluate(PROBE, { codeGeneration: { wasm: false } }), ['made', 'made', 'made', 'CompileError']);
  });
});
