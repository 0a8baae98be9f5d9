'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { GreenThread, packages } = require('../..');
const { rejection } = require('../support/events');
const { makeFolder } = require('../support/folder');
const { spawn, spawnFile, spawnModule } = require('../support/spawn');

const FOR_THE_WEB = { nodeCompat: false };

/** The default export of `main`, run among `files`. */
async function run(main, files, options) {
  const folder = makeFolder({ 'main.mjs': main, ...files });
  return (await spawnFile(path.join(folder, 'main.mjs'), options).exports).default;
}

const runCommonJs = (source, files, options) =>
  run('export { default } from "./entry.cjs"', { 'entry.cjs': source, ...files }, options);

describe('GreenThread.fromFile()', () => {
  it('runs a module from a path or a file URL, with its options', async () => {
    const folder = makeFolder({ 'plugin.js': 'export default [import.meta.url, env]' });
    const url = pathToFileURL(path.join(folder, 'plugin.js'));
    for (const file of [url, url.href, path.relative('.', path.join(folder, 'plugin.js'))]) {
      assert.deepEqual((await spawnFile(file, { env: 1 }).exports).default, [url.href, 1]);
    }
  });

  it('gives the named exports of a CommonJS file', async () => {
    const folder = makeFolder({ 'index.js': 'exports.twice = (n) => n * require("./two.json")', 'two.json': '2' });
    assert.equal(await (await spawnFile(path.join(folder, 'index.js')).exports).twice(4), 8);
  });

  it("gives all of a CommonJS file's module.exports, whatever its form", async () => {
    const start = (source) => spawnFile(path.join(makeFolder({ 'plugin.cjs': source }), 'plugin.cjs'));
    const literal = start('module.exports = { n: 1, two: () => 2, next() { return ++this.n; }, fetch: () => new Response("hi") }');
    assert.deepEqual([await literal.call('two'), await literal.call('next'), await (await literal.exports).next()], [2, 2, 3]);
    assert.equal(await (await literal.fetch('http://tenant/')).text(), 'hi');
    await assert.rejects(literal.call('constructor'), { code: 'ERR_GREEN_THREAD_RPC_UNKNOWN_EXPORT' });
    assert.equal(await start('module.exports = () => 4').call('default'), 4);
    assert.equal(await start('exports.default = () => 5').call('default'), 5);
    assert.deepEqual(await start('module.exports = "text"').exports, { default: 'text' });
  });

  it('follows a link to the file, and takes the real folder as the root', async () => {
    const folder = makeFolder({
      'current.mjs': { linkTo: 'v2/main.mjs' },
      'v2/main.mjs': 'export { default } from "./part.mjs"',
      'v2/part.mjs': 'export default 2',
    });
    assert.equal((await spawnFile(path.join(folder, 'current.mjs')).exports).default, 2);
  });

  it('serves no files when hooks are given', async () => {
    const attempt = run('import "./a.mjs"', { 'a.mjs': '' }, { resolve() {} });
    await assert.rejects(attempt, { code: 'ERR_MODULE_NOT_FOUND' });
  });

  it('throws at once for a bad path', () => {
    assert.throws(() => GreenThread.fromFile(1), { code: 'ERR_INVALID_ARG_TYPE' });
    assert.throws(() => GreenThread.fromFile(path.join(makeFolder({}), 'gone.js')), { code: 'ENOENT' });
  });
});

describe('packages()', () => {
  it('checks its arguments', () => {
    for (const options of [undefined, {}, { root: 1 }, { root: '.', allow: 'a' }, { root: '.', allow: [1] }]) {
      assert.throws(() => packages(options), { code: 'ERR_INVALID_ARG_TYPE' });
    }
    assert.throws(() => packages({ root: __filename }), { code: 'ERR_INVALID_ARG_VALUE' });
    assert.throws(() => packages({ root: path.join(__dirname, 'gone') }), { code: 'ERR_INVALID_ARG_VALUE' });
  });

  it("gives source that is a string the root's packages", async () => {
    const root = makeFolder({ 'node_modules/a/index.js': 'export default 1' });
    assert.equal((await spawnModule('export { default } from "a"', packages({ root })).exports).default, 1);
  });

  it('without nodeCompat picks the conditions worker, browser and import or require, and never node', async () => {
    const exports = {
      './w': { node: './no.js', worker: './yes.js' },
      './b': { node: './no.js', browser: './yes.js' },
      './k': { import: './yes.js', require: './required.js' },
    };
    const value = await run(
      'import w from "p/w"; import b from "p/b"; import k from "p/k"; import r from "./r.cjs"; export default [w, b, k, r]',
      {
        'r.cjs': 'module.exports = require("p/k")',
        'node_modules/p/package.json': { exports },
        'node_modules/p/yes.js': 'export default "yes"',
        'node_modules/p/required.js': 'module.exports = "required"',
      },
      FOR_THE_WEB,
    );
    assert.deepEqual(value, ['yes', 'yes', 'yes', 'required']);
  });

  it('follows the browser field, for require and for import', async () => {
    const files = {
      'node_modules/p/package.json': { browser: { './io.js': './io-web.js', fs: false } },
      'node_modules/p/index.js': 'module.exports = [require("./io"), require("fs")]',
      'node_modules/p/esm.mjs': 'export { default } from "./io.js"',
      'node_modules/p/io.js': 'module.exports = "node"',
      'node_modules/p/io-web.js': 'module.exports = "web"',
    };
    const main = 'import a from "p"; import b from "p/esm.mjs"; export default [a, b]';
    assert.deepEqual(await run(main, files, FOR_THE_WEB), [['web', {}], 'web']);
  });

  it('gives one instance of a file, however it is named', async () => {
    const main = `import a from './lib/index.js'; import b from './lib'; import c from './lib/index';
      import d from './link.js'; import e from '#lib'; export default new Set([a, b, c, d, e]).size`;
    const files = {
      'package.json': { imports: { '#lib': './lib/index.js' } },
      'lib/index.js': 'import "./sibling.js"; export default {}',
      'lib/sibling.js': '',
      'link.js': { linkTo: 'lib/index.js' },
    };
    assert.equal(await run(main, files), 1);
  });

  it('knows an extension in capitals', async () => {
    const main = 'import a from "./A.JSON" with { type: "json" }; import b from "./B.CJS"; export default [a, b]';
    assert.deepEqual(await run(main, { 'A.JSON': '1', 'B.CJS': 'module.exports = 2' }), [1, 2]);
  });

  it('names a subpath that is not exported, and a broken package.json', async () => {
    const files = { 'node_modules/p/package.json': { exports: './a.js' }, 'node_modules/q/package.json': '{' };
    await assert.rejects(run('import "p/b.js"', files), { code: 'ERR_PACKAGE_PATH_NOT_EXPORTED' });
    await assert.rejects(run('import "q"', files), { code: 'ERR_INVALID_PACKAGE_CONFIG' });
  });

  it('gives process.env.NODE_ENV to a published ES module that would throw without it', async () => {
    const main = `import a from 'p/bare.mjs'; import b from 'p/tests.mjs'; import c from 'p/declares.mjs';
      let own; try { own = process.env.NODE_ENV; } catch (error) { own = error.name; }
      export default [a, b, c, own];`;
    const files = {
      'node_modules/p/bare.mjs': 'const each = (list, process) => { let process2; }; /* let process exit */ export default process.env.NODE_ENV // last line',
      'node_modules/p/tests.mjs': 'export default typeof process === "object" && process.env.NODE_ENV',
      'node_modules/p/declares.mjs': 'const a = 1, process = { env: { NODE_ENV: a } }; export default process.env.NODE_ENV',
    };
    assert.deepEqual(await run(main, files, FOR_THE_WEB), ['production', false, 1, 'ReferenceError']);
  });

  it("says that Node's modules are not there", async () => {
    await assert.rejects(run('import "fs"', {}, FOR_THE_WEB), { code: 'ERR_UNSUPPORTED_ESM_URL_SCHEME', message: /nodeCompat/ });
  });

  const PNPM = {
    'node_modules/a': { linkTo: '.pnpm/a@1/node_modules/a' },
    'node_modules/other': { linkTo: '.pnpm/other@1/node_modules/other' },
    'node_modules/.pnpm/a@1/node_modules/a/package.json': { dependencies: { '@s/b': '1' } },
    'node_modules/.pnpm/a@1/node_modules/a/index.js': 'export { default } from "@s/b"',
    'node_modules/.pnpm/a@1/node_modules/@s/b': { linkTo: '../../../b@1/node_modules/@s/b' },
    'node_modules/.pnpm/b@1/node_modules/@s/b/index.js': 'module.exports = "b"',
    'node_modules/.pnpm/other@1/node_modules/other/index.js': 'module.exports = "other"',
  };

  it("works on pnpm's layout", async () => {
    assert.equal(await run('export { default } from "a"', PNPM), 'b');
  });

  it("follows a browser map to a dependency in pnpm's layout, and from a node: name", async () => {
    const files = {
      ...PNPM,
      'node_modules/.pnpm/a@1/node_modules/a/package.json': { browser: { './index.js': '@s/b', 'node:os': './os.js' } },
      'node_modules/.pnpm/a@1/node_modules/a/os.js': 'module.exports = "os"',
      'node_modules/.pnpm/a@1/node_modules/a/uses.js': 'module.exports = require("node:os")',
      'node_modules/@s/b/index.js': 'module.exports = "another version"',
    };
    assert.deepEqual(await run('import a from "a"; import b from "a/uses.js"; export default [a, b]', files, FOR_THE_WEB), ['b', 'os']);
  });

  it("with allow tells the packages of Yarn's store apart", async () => {
    const root = makeFolder({
      'node_modules/a': { linkTo: '.store/a-1/package' },
      'node_modules/.store/a-1/package/index.js': 'module.exports = "a"',
      'node_modules/.store/b-1/package/index.js': '',
    });
    const thread = spawn('', packages({ root, allow: ['a'] }));
    assert.equal(await thread.evaluate('import("a").then((a) => a.default)'), 'a');
    await assert.rejects(thread.evaluate(`import("${root}/node_modules/.store/b-1/package/index.js")`), { code: 'ERR_ACCESS_DENIED' });
  });

  it('with allow serves the listed packages and their dependencies, and no other by any name', async () => {
    const root = makeFolder({ ...PNPM, 'own.cjs': 'module.exports = require("other")' });
    const thread = spawn('', { ...packages({ root, allow: ['a'] }), filename: path.join(root, 'main.js') });
    const load = (specifier) => thread.evaluate(`import(${JSON.stringify(specifier)}).then((m) => m.default)`);
    assert.equal(await load('a'), 'b');
    for (const specifier of ['other', '@s/b', 'a/../other', `${root}/node_modules/other/index.js`, `${root}/own.cjs`]) {
      await assert.rejects(load(specifier), { code: 'ERR_ACCESS_DENIED' }, specifier);
    }
  });
});

describe('the root of packages()', () => {
  let folder, attempt;
  beforeEach(() => {
    folder = makeFolder({
      'outside.js': 'module.exports = "SECRET"',
      'root-sibling/a.js': 'module.exports = "SECRET"',
      'node_modules/above/index.js': 'module.exports = "SECRET"',
      'package.json': '{ SECRET',
      'root/main.mjs': `import load from './load.cjs';
        export const viaImport = async (name) => (await import(name)).default;
        export const viaRequire = (name) => load(name);`,
      'root/load.cjs': 'module.exports = (name) => require(name)',
      'root/inside.js': 'module.exports = "inside"',
      'root/.env': 'SECRET',
      'root/notes.txt': 'SECRET',
      'root/addon.node': 'SECRET',
      'root/folder.js/keep': '',
      'root/to-outside.js': { linkTo: '../outside.js' },
      'root/to-env.js': { linkTo: '.env' },
      'root/loop.js': { linkTo: 'loop.js' },
      'root/up': { linkTo: '..' },
      'root/node_modules/linked': { linkTo: '../../node_modules/above' },
      'root/node_modules/escapes/package.json': { main: '../../../outside.js' },
    });
    const { exports } = spawnFile(path.join(folder, 'root', 'main.mjs'));
    attempt = async (how, name) => (await exports)[how](name);
  });

  for (const [how, code] of [
    ['viaImport', 'ERR_MODULE_NOT_FOUND'],
    ['viaRequire', 'MODULE_NOT_FOUND'],
  ]) {
    it(`hides what is outside it ${how}`, async () => {
      assert.equal(await attempt(how, './inside.js'), 'inside');
      const outside = path.join(folder, 'outside.js');
      const names = ['../outside.js', './%2e%2e/outside.js', './..%2foutside.js', '../root-sibling/a.js', outside];
      names.push(pathToFileURL(outside).href, './to-outside.js', './up/outside.js', 'above', 'linked', 'escapes');
      for (const name of names) await assert.rejects(attempt(how, name), { code }, name);
    });

    it(`hides what is not a module ${how}`, async () => {
      for (const name of ['./.env', './notes.txt', './notes.txt?.js', './addon.node', './to-env.js', './folder.js', './loop.js', './a\0.js']) {
        await assert.rejects(attempt(how, name), { code }, name);
      }
    });

    it(`does not tell ${how} whether an outside file exists`, async () => {
      const { message } = await rejection(attempt(how, '../outside.js'));
      const other = await rejection(attempt(how, '../missing.js'));
      assert.match(message, /not under the root/);
      assert.equal(message.replaceAll('outside', 'missing'), other.message);
    });
  }
});

describe('CommonJS', () => {
  it('gives module.exports as the default, and named exports, also re-exported', async () => {
    const main = 'import all, { a, b, "not a name" as c } from "./index.cjs"; export default [all.a, a, b, c]';
    const files = {
      'index.cjs': 'module.exports = require("./real.cjs")',
      'real.cjs': 'exports.a = 1; Object.defineProperty(exports, "b", { value: 2 }); exports["not a name"] = 3',
    };
    assert.deepEqual(await run(main, files), [1, 1, 2, 3]);
  });

  it('loads UMD', async () => {
    const umd = `(function (root, factory) {
      typeof exports === 'object' && typeof module !== 'undefined' ? factory(exports) : factory((root.lib = {}));
    })(this, function (exports) { exports.answer = 42; });`;
    assert.equal(await run('export { answer as default } from "./umd.js"', { 'umd.js': umd }), 42);
  });

  it('is sloppy, with `this`, __filename and an early return', async () => {
    const source = `with ({}) this.seen = [__filename.slice(__dirname.length + 1), global === globalThis];
      return; throw 1;`;
    assert.deepEqual(await runCommonJs(source), { seen: ['entry.cjs', true] });
  });

  it('runs a module when it is required, once, and bears cycles', async () => {
    const value = await runCommonJs(
      `exports.order = ['entry']; require('./a'); require('./a.js');
      if (false) require('./never'); exports.order.push('end');`,
      { 'a.js': 'require("./entry.cjs").order.push("a")', 'never.js': 'this is not JavaScript' },
    );
    assert.deepEqual(value.order, ['entry', 'a', 'end']);
  });

  it('shares an instance between import and require', async () => {
    const main = 'import a from "./a.cjs"; import b from "./b.cjs"; export default a === b';
    assert.equal(await run(main, { 'a.cjs': 'module.exports = {}', 'b.cjs': 'module.exports = require("./a.cjs")' }), true);
  });

  it('requires JSON, folders and computed names', async () => {
    const source = 'module.exports = [require("./data"), require("./lib/"), require("./locale/" + "de")]';
    const files = { 'data.json': '{"a":1}', 'lib/index.js': 'module.exports = 2', 'locale/de.js': 'module.exports = 3' };
    assert.deepEqual(await runCommonJs(source, files), [{ a: 1 }, 2, 3]);
  });

  it('tries a module again after it has thrown', async () => {
    const source = 'try { require("./flaky"); } catch {} module.exports = require("./flaky")';
    const flaky = 'if (!globalThis.tried) throw (globalThis.tried = true); module.exports = "second"';
    assert.equal(await runCommonJs(source, { 'flaky.js': flaky }), 'second');
  });

  it('runs a module again that a cancelled call left half done', async () => {
    const folder = makeFolder({
      'main.cjs': 'exports.get = () => require("./slow.cjs").done',
      'slow.cjs': 'if (!globalThis.tried) for (globalThis.tried = true; ; ); exports.done = true',
    });
    const thread = spawnFile(path.join(folder, 'main.cjs'));
    await thread.exports;
    await assert.rejects(thread.call('get', [], { maxCpuTimeMs: 100 }), { code: 'ERR_GREEN_THREAD_CPU_LIMIT' });
    assert.equal(await thread.call('get'), true);
  });

  it('requires a computed name during callSync(), and through async hooks', async () => {
    const root = makeFolder({ 'main.cjs': 'exports.get = (name) => require(name)', 'a.json': '1' });
    const hooks = packages({ root });
    const start = (options) => spawnFile(path.join(root, 'main.cjs'), options);
    assert.equal(start(hooks).callSync('get', ['./a']), 1);
    assert.equal(await start({ load: async (url) => hooks.load(url) }).call('get', ['./a']), 1);
  });

  it('alone sees process.env.NODE_ENV, and nothing of the real environment', async () => {
    const main = 'import env from "./env.cjs"; import own from "./own.cjs"; export default [env, own, typeof process]';
    const files = { 'env.cjs': 'module.exports = process.env', 'own.cjs': 'const process = 1; module.exports = process' };
    assert.deepEqual(await run(main, files, FOR_THE_WEB), [{ NODE_ENV: 'production' }, 1, 'undefined']);
  });

  it('sees a window only if a guest has all that it reads there', async () => {
    const probe = (member) => runCommonJs(`module.exports = typeof window !== 'undefined' && typeof window.${member}`, {}, FOR_THE_WEB);
    assert.deepEqual([await probe('setTimeout'), await probe('document')], ['function', false]);
  });

  it('can use import()', async () => {
    const main = 'import load from "./b.cjs"; export default (await load()).default';
    assert.equal(await run(main, { 'a.mjs': 'export default 1', 'b.cjs': 'module.exports = () => import("./a.mjs")' }), 1);
  });

  it("fails require('fs') only when it runs, and names the importer", async () => {
    assert.equal(await runCommonJs('module.exports = 1; function unused() { require("fs"); }'), 1);
    for (const name of ['fs', 'node:fs']) {
      await assert.rejects(runCommonJs(`require('${name}')`, {}, FOR_THE_WEB), { code: 'MODULE_NOT_FOUND', message: /fs.*entry\.cjs.*nodeCompat/ });
    }
  });

  it('loads where code generation from strings is off', async () => {
    assert.equal(await runCommonJs('module.exports = 1', {}, { codeGeneration: { strings: false } }), 1);
  });

  it('can come from modules or any load hook', async () => {
    const modules = {
      '/a.js': { format: 'commonjs', source: 'exports.sum = 1 + require("./b.js")' },
      '/b.js': { format: 'commonjs', source: 'module.exports = 2' },
    };
    assert.equal((await spawnModule('export { sum } from "/a.js"', { modules }).exports).sum, 3);
  });
});
