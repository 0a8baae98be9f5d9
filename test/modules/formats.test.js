'use strict';

const assert = require('node:assert/strict');
const { stripTypeScriptTypes } = require('node:module');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { GreenThread, packages } = require('../..');
const { resultOfChild } = require('../support/child');
const { coded, rejection } = require('../support/events');
const { guestPath, makeFolder } = require('../support/folder');
const { spawnFile, spawnModule } = require('../support/spawn');

const defaultOf = async (thread) => (await thread.exports).default;
const start = (files, options) => spawnFile(path.join(makeFolder(files), Object.keys(files)[0]), options);

describe("a .js file's format", () => {
  const KIND = 'globalThis.kind = this === undefined ? "module" : "commonjs";';
  const SOURCES = {
    plain: '',
    comment: '// await import export',
    'inner await': 'async () => await 1;',
    'await as a name': 'var await = 1;',
    'dynamic import': '() => import("x");',
    'top-level await': '/* require("x") */ await 1;',
    'await in a call': 'String(await 1);',
    'an export': 'export {};',
    'import.meta': '() => import.meta;',
    'its own require': 'const require = 1;',
    broken: 'let = = 1;',
  };
  const WITH_NO_TYPE = ['top-level await', 'await in a call', 'an export', 'import.meta', 'its own require'];
  const ONLY = { commonjs: ['await as a name'], module: WITH_NO_TYPE };

  for (const type of [undefined, 'module', 'commonjs']) {
    it(`goes by "type": ${type}, and then by the parser, for a main file and an import`, async () => {
      for (const [name, text] of Object.entries(SOURCES)) {
        const format = type ?? (WITH_NO_TYPE.includes(name) ? 'module' : 'commonjs');
        const fails = name === 'broken' || ONLY[format === 'module' ? 'commonjs' : 'module'].includes(name);
        const files = { 'index.js': `${KIND}\n${text}`, 'package.json': { type } };
        for (const main of [{}, { 'main.mjs': 'import "./index.js"' }]) {
          const thread = start({ ...main, ...files });
          const seen = await thread.exports.then(() => thread.evaluate('kind'), (error) => error.name);
          assert.equal(seen, fails ? 'SyntaxError' : format, name);
        }
      }
    });
  }

  it('reports the fault in an ES module, and not its module syntax', async () => {
    for (let again = 0; again < 2; again++) {
      const error = await rejection(spawnModule('import "/a.js"', { modules: { '/a.js': { format: 'detect', source: `export {};\nlet = = 1; // ${'x'.repeat(300)}` } } }).exports);
      assert.match(error.stack, /a\.js:2:/);
    }
  });
});

describe('a CommonJS main file', () => {
  it('has the exports that it gave a wrapper', async () => {
    assert.equal(await start({ 'plugin.js': '((api) => { api.run = () => 1; })(typeof exports === "object" ? exports : {})' }).call('run'), 1);
  });

  it("has its class's methods, and none of a built-in's", async () => {
    const source = 'class A extends Map { one() { return this.n; } } class B extends A { n = 1; two() {} } module.exports = new B();';
    const thread = start({ 'plugin.cjs': source });
    assert.equal(await thread.call('one'), 1);
    for (const name of ['clear', 'constructor', 'toString']) await assert.rejects(thread.call(name), coded('RPC_UNKNOWN_EXPORT'));
    assert.equal(await start({ 'plugin.cjs': 'module.exports = class { static run() { return 2; } }' }).call('run'), 2);
  });

  it('is not a folder', () => {
    const folder = makeFolder({});
    assert.throws(() => GreenThread.fromFile(folder), (error) => error.code === 'ERR_FS_EISDIR' && error.message.includes(folder));
  });
});

describe('require()', () => {
  const run = (source, files) => defaultOf(start({ 'main.mjs': 'export { default } from "./a.cjs"', 'a.cjs': source, ...files }));

  it('gives an ES module as Node does, and the instance that import gets', async () => {
    const files = {
      'both.mjs': 'export { n } from "./deep.js"; export default {};',
      'deep.js': 'import two from "./two.cjs"; export const n = two;',
      'two.cjs': 'module.exports = 2',
      'own.mjs': 'const f = 3; export { f as "module.exports" };',
    };
    const source = `const both = require('./both.mjs');
      module.exports = Promise.all([Object.keys(both), both.n, Object.keys(require('./deep.js')), require('./own' + '.mjs'),
        both === require('./both.mjs'), import('./both.mjs').then((found) => found.default === both.default)]);`;
    const thread = start({ 'main.mjs': 'import all from "./a.cjs"; export default await all', 'a.cjs': source, ...files });
    assert.deepEqual(await defaultOf(thread), [['__esModule', 'default', 'n'], 2, ['n'], 3, true, true]);
  });

  it("throws an ES module's error each time, and the guest lives", async () => {
    const source = 'module.exports = [0, 1].map(() => { try { require("./b.mjs"); } catch (error) { return error.message; } })';
    assert.deepEqual(await run(source, { 'b.mjs': 'throw new Error("no")' }), ['no', 'no']);
  });

  it('refuses top-level await, which import() still takes', async () => {
    const files = { 'b.mjs': 'export { default } from "./c.mjs"', 'c.mjs': 'export default await 1' };
    const source = 'exports.run = async () => { try { require("./b.mjs"); } catch ({ code }) { return [code, (await import("./b.mjs")).default]; } }';
    assert.deepEqual(await start({ 'main.cjs': source, ...files }).call('run'), ['ERR_REQUIRE_ASYNC_MODULE', 1]);
  });

  it('refuses a cycle through an ES module', async () => {
    const refusal = { code: 'ERR_REQUIRE_CYCLE_MODULE' };
    await assert.rejects(run('require("./main.mjs")'), refusal);
    await assert.rejects(run('require("./b.mjs")', { 'b.mjs': 'import "./main.mjs"' }), refusal);
    await assert.rejects(run('require("./c.cjs")', { 'c.cjs': 'require("./b.mjs")', 'b.mjs': 'import "./c.cjs"' }), refusal);
  });

  it('has a cache that the guest can change, and gives each module its parent', async () => {
    const source = `const name = require.resolve('./count');
      const seen = [require('./count'), require('./count'), require.cache[name].parent === module, module.children.length];
      delete require.cache[name];
      seen.push(require('./count'));
      require.cache[name] = { exports: 'mock' };
      module.exports = [...seen, require('./count')];`;
    assert.deepEqual(await run(source, { 'count.js': 'module.exports = globalThis.n = (globalThis.n ?? 0) + 1' }), [1, 1, true, 1, 2, 'mock']);
  });

  it('keeps the columns of the first line', async () => {
    for (const nodeCompat of [true, false]) {
      assert.match((await rejection(start({ 'a.cjs': '  throw new Error()' }, { nodeCompat }).exports)).stack, /a\.cjs:1:9\b/);
      assert.match((await rejection(start({ 'a.cjs': '  let = = 1' }, { nodeCompat }).exports)).stack, /a\.cjs:1:9\b/);
    }
  });
});

describe('a long source', () => {
  for (const word of ['plain', 'é', '€']) {
    it(`keeps its text and its names, with ${word} in it`, async () => {
      const padding = `\n// ${'x'.repeat(1.1 * 2 ** 20)}`;
      const files = { 'a.js': `#!/bin/node\nexports.a = '${word}';${padding}`, 'b.js': `export const b = '${word}';${padding}`, 'c.mjs': `export const c = '${word}';${padding}` };
      const main = 'import { a } from "./a.js"; import { b } from "./b.js"; import { c } from "./c.mjs"; export default [a, b, c]';
      assert.deepEqual(await defaultOf(start({ 'main.mjs': main, ...files })), [word, word, word]);
    });
  }

  it('may be the text of several modules, of either kind', async () => {
    const source = `#!/bin/node\nglobalThis.runs = (globalThis.runs ?? 0) + 1; // ${'x'.repeat(40_000)}`;
    const load = async (url) => ({ source, format: url.endsWith('.cjs') ? 'commonjs' : 'module' });
    assert.equal(await defaultOf(spawnModule('import "/a.mjs"; import "/b.cjs"; import "/c.mjs"; import "/d.cjs"; export default runs', { load })), 4);
  });

  for (const format of ['module', 'commonjs']) {
    it(`is held once for all guests, as ${format}`, async () => {
      const copies = await resultOfChild(async ({ GreenThread, terminateAll }, format) => {
        const size = 12 * 2 ** 20;
        const modules = { '/a.js': { format, source: `globalThis.kept = () => {}; // ${'x'.repeat(size)}` } };
        const add = async (count) => {
          for (let i = 0; i < count; i++) await new GreenThread('globalThis.load = () => import("/b.js").then(() => {})', { modules: { ...modules, '/b.js': 'import "/a.js"' } }).call('load');
          return process.memoryUsage.rss();
        };
        const before = await add(2);
        const after = await add(8);
        await terminateAll();
        return (after - before) / size;
      }, { input: format, env: { MALLOC_MMAP_THRESHOLD_: '131072' } });
      assert.ok(copies < 4, `eight more guests took the room of ${copies} copies`);
    });
  }

  it("counts against its guest's limit, though its text is shared", async () => {
    const source = 'for (let i = 0; i < 100; i++) (globalThis.kept ??= []).push(await import(`/${i}.js`));';
    const load = (url) => ({ source: `export const f = () => "${url}"; // ${'x'.repeat(2 ** 20)}` });
    await assert.rejects(spawnModule(source, { load, resourceLimits: { maxMemoryMb: 32 } }).exports, coded('OUT_OF_MEMORY'));
  });
});

describe('import', () => {
  it('has one instance of a file, however it is spelled', async () => {
    const main = `import a from './[id]~.mjs'; import b from './%5Bid%5D%7E.mjs'; import c from './[%69d]~.mjs'; import d from './[id]~.mjs?2';
      export default [new Set([a, b, c]).size, a === d];`;
    assert.deepEqual(await defaultOf(start({ 'main.mjs': main, '[id]~.mjs': 'export default {}' })), [1, false]);
    const modules = { '/[id]~.mjs': 'export default {}', 'file:///[id]~.mjs?2': 'export default {}' };
    assert.deepEqual(await defaultOf(spawnModule(main, { modules })), [1, false]);
  });

  it('asks again after a hook has thrown, once for all that waited', async () => {
    let asked = 0;
    const load = async () => (++asked === 1 ? assert.fail('busy') : { source: 'export default 7' });
    const source = 'const get = () => import("/a.js").then((found) => found.default, (error) => error.message); export default [await Promise.all([get(), get()]), await get()]';
    assert.deepEqual([await defaultOf(spawnModule(source, { load })), asked], [[['busy', 'busy'], 7], 2]);
  });

  it('has meta.resolve, filename and dirname', async () => {
    const root = makeFolder({ 'a b/main.mjs': 'const { resolve, filename, dirname } = import.meta; export default [resolve("../x.json"), resolve("p"), resolve("fs"), filename, dirname]', 'node_modules/p/index.js': '' });
    const url = pathToFileURL(root);
    const wanted = [`${url}/x.json`, `${url}/node_modules/p/index.js`, 'node:fs', guestPath(root, 'a b/main.mjs'), guestPath(root, 'a b')];
    assert.deepEqual(await defaultOf(spawnFile(path.join(root, 'a b/main.mjs'), packages({ root }))), wanted);
    assert.deepEqual(await defaultOf(spawnModule('export default Object.keys(import.meta)', { filename: 'app:/main.js' })), ['resolve', 'url']);
  });

  it('takes text and bytes, also of a module', async () => {
    const source = `import a from '/a.js'; import text from '/a.js' with { type: 'text' }; import bytes from '/a.js' with { type: 'bytes' };
      import page from '/page.html'; import blob from '/blob'; export default [a, text, bytes.length, page, blob, blob.buffer.byteLength];`;
    const modules = { '/a.js': 'export default "é"', '/page.html': { source: '<p>', format: 'text' }, '/blob': { source: Buffer.from([0, 255]), format: 'bytes' } };
    assert.deepEqual(await defaultOf(spawnModule(source, { modules })), ['é', 'export default "é"', 19, '<p>', new Uint8Array([0, 255]), 2]);
    await assert.rejects(start({ 'main.mjs': 'import "./notes.txt" with { type: "text" }', 'notes.txt': '' }).exports, { code: 'ERR_MODULE_NOT_FOUND' });
  });

  it('takes WebAssembly, with its own imports', async () => {
    // (import "./h.mjs" "f" (func (result i32))) (func (export "run") (result i32) call 0) (global (export "g") i32 (i32.const 5))
    const wasm = Buffer.from('0061736d010000000105016000017f020d01072e2f682e6d6a7301660000030201000606017f0041050b070b020372756e0001016703000a0601040010000b', 'hex');
    const files = { 'main.mjs': 'import { run, g } from "./a.wasm"; export default [run(), g]', 'a.wasm': wasm, 'h.mjs': 'export const f = () => 4' };
    assert.deepEqual(await defaultOf(start(files)), [4, 5]);
    await assert.rejects(start(files, { codeGeneration: { wasm: false } }).exports, { name: 'CompileError' });
  });

  it('of the source phase is an error, and no crash', async () => {
    const modules = { '/a.js': '' };
    for (const source of ['import source a from "/a.js"', 'await import.source("/a.js")']) await assert.rejects(spawnModule(source, { modules }).exports, SyntaxError);
  });
});

describe('TypeScript', () => {
  const FILES = {
    'main.ts': 'import { type N, twice } from "./lib.mts"; export const run = (n: N): N => twice(n);',
    'lib.mts': 'import two from "./two.cts"; export type N = number; export const twice = (n: N) => n * two;',
    'two.cts': 'const two: number = 2; module.exports = two;',
  };

  if (!stripTypeScriptTypes) {
    it('is named as the trouble where Node cannot strip it', () => assert.rejects(start(FILES).exports, { code: 'ERR_NO_TYPESCRIPT', message: /TypeScript/ }));
    return;
  }

  it('runs from files, also during callSync()', async () => {
    assert.equal(start(FILES).callSync('run', [4]), 8);
    assert.equal(await start({ 'index.ts': 'exports.run = (): number => require("./" + "b.ts")', 'b.ts': 'module.exports = 3 as number' }).call('run'), 3);
  });

  it('keeps lines and columns', async () => {
    const line = 'export function fail<T>(a?: T): never { throw new Error(); }';
    const error = await rejection(spawnModule(`interface A {\n  é: '€😀';\n}\n${line}`, { type: 'module-typescript', filename: '/a.ts' }).call('fail'));
    assert.match(error.stack, new RegExp(`a\\.ts:4:${line.indexOf('new') + 1}\\b`));
  });

  it('is served to other guests only if asked', async () => {
    const root = makeFolder(FILES);
    const run = (typescript) => spawnModule(`export { run } from "${guestPath(root)}/main.ts"`, packages({ root, typescript })).exports;
    await assert.rejects(run(undefined), { code: 'ERR_MODULE_NOT_FOUND', message: /typescript: true/ });
    assert.equal(await (await run(true)).run(1), 2);
  });

  it('names the place of what cannot be stripped', async () => {
    await assert.rejects(start({ 'a.ts': '\nenum A {}' }).exports, { name: 'SyntaxError', code: /TYPESCRIPT_SYNTAX/, message: /a\.ts:2/ });
    await assert.rejects(start({ 'a.ts': ';'.repeat(2 ** 21 + 1) }).exports, { code: 'ERR_FS_FILE_TOO_LARGE' });
  });

  it('that breaks the stripper fails only its own guest', async () => {
    await assert.rejects(start({ 'a.ts': '['.repeat(200_000) }).exports, { code: 'ERR_INVALID_TYPESCRIPT_SYNTAX' });
    assert.equal(await defaultOf(start({ 'a.ts': 'export default 1 as 1' })), 1);
  });

  it("that is slow to strip holds up neither a call's deadline nor other guests", async () => {
    const slow = start({ 'a.ts': `${'<T>(a = '.repeat(60)}1${')'.repeat(60)}` });
    assert.throws(() => slow.callSync('run', [], { timeoutMs: 50 }), coded('TIMEOUT'));
    const first = await Promise.race([slow.exports, defaultOf(start({ 'a.ts': 'export default 2 as 2' }))]);
    assert.equal(first, 2);
  });
});
