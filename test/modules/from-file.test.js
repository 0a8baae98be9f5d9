'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { GreenThread, packages } = require('../..');
const { root, runNode } = require('../support/child');
const { rejection } = require('../support/events');
const { makeFolder } = require('../support/folder');
const { spawnFile } = require('../support/spawn');

const READER = `export const read = async (name) =>
  (await import(name, name.endsWith('.json') ? { with: { type: 'json' } } : undefined)).default;`;
const REFUSED = { code: 'ERR_MODULE_NOT_FOUND', message: /pass packages\(\{ root \}\)/ };

function start(name, files, options) {
  const folder = makeFolder({ [name]: READER, 'beside.json': '"beside"', ...files });
  const thread = spawnFile(path.join(folder, name), options?.(folder));
  return (specifier) => thread.call('read', [specifier]);
}

describe('fromFile() with no hooks', () => {
  for (const [name, manifest] of [
    ['index.mjs'],
    ['main.js'],
    ['INDEX.JS'],
    ['index.mjs', { main: 'other.js' }],
    ['plugin.js', { main: 'plugin' }],
    ['plugin.js', '\ufeff{\r\n"main": "./plugin.js"\r\n}'],
    ['plugin.mjs', { main: 'other.js', module: 'plugin.mjs' }],
    ['plugin.mjs', { browser: 'plugin.mjs' }],
    ['plugin.mjs', { exports: './plugin.mjs' }],
    ['plugin.mjs', { exports: { '.': { require: null, import: ['./plugin.mjs'] } } }],
  ]) {
    it(`serves the folder of ${name}, whose package.json is ${JSON.stringify(manifest)}`, async () => {
      assert.equal(await start(name, manifest && { 'package.json': manifest })('./beside.json'), 'beside');
    });
  }

  for (const [name, manifest] of [
    ['plugin.mjs'],
    ['domain.mjs'],
    ['main.alice.mjs'],
    ['plugin.mjs', { name: 'plugin.mjs', main: 'server.js' }],
    ['plugin.mjs', { exports: { './*': './*.mjs' } }],
    ['plugin.mjs', { main: 1, browser: { './a.js': './plugin.mjs' } }],
    ['plugin.mjs', '{ "main": "plugin.mjs"'],
  ]) {
    it(`serves ${name} alone, whose package.json is ${JSON.stringify(manifest)}`, async () => {
      await assert.rejects(start(name, manifest && { 'package.json': manifest })('./beside.json'), REFUSED);
    });
  }

  it('goes by the real name of a link', async () => {
    await assert.rejects(start('index.mjs', { 'index.mjs': { linkTo: 'a.mjs' }, 'a.mjs': READER })('./beside.json'), REFUSED);
  });

  it('refuses files and packages alike, whether they exist or not', async () => {
    const read = start('plugin.mjs', { 'there.mjs': '', 'node_modules/there/index.js': '' }, () => ({ nodeCompat: false }));
    for (const specifier of ['./there.mjs', 'there']) {
      await assert.rejects(read(specifier), REFUSED);
      const [there, gone] = [await rejection(read(specifier)), await rejection(read(specifier.replace('there', 'gone')))];
      assert.equal(there.message.replace('there', 'gone'), gone.message);
    }
    await assert.rejects(read('fs'), { code: 'ERR_UNSUPPORTED_ESM_URL_SCHEME' });
  });

  it('names the cure to require() too', async () => {
    const folder = makeFolder({ 'plugin.cjs': 'exports.read = () => require("./beside.json")', 'beside.json': '1' });
    await assert.rejects(spawnFile(path.join(folder, 'plugin.cjs')).call('read'), { ...REFUSED, code: 'MODULE_NOT_FOUND' });
  });

  it('keeps options that are inherited', async () => {
    const file = path.join(makeFolder({ 'plugin.mjs': 'export default globalThis.env' }), 'plugin.mjs');
    const thread = GreenThread.fromFile(file, Object.create({ env: 'inherited' }));
    assert.equal((await thread.exports.finally(() => thread.terminate())).default, 'inherited');
  });

  it('gives a lone file options.modules, or the folder if asked', async () => {
    const modules = (folder) => ({ modules: { [path.join(folder, 'given.mjs')]: 'export default "given"' } });
    assert.equal(await start('plugin.mjs', {}, modules)('./given.mjs'), 'given');
    assert.equal(await start('plugin.mjs', {}, (folder) => packages({ root: folder }))('./beside.json'), 'beside');
  });
});

describe("fromFile() on an entry point, beside the host's program", () => {
  const TRY = `const thread = require(${JSON.stringify(root)}).GreenThread.fromFile('app/main.mjs');
    thread.call('read', ['./config.json']).catch((error) => error.code).then(console.log).then(() => thread.terminate());`;
  const inWorker = (...args) => `new (require('node:worker_threads').Worker)(...${JSON.stringify(args)})`;
  const files = {
    'app/main.mjs': READER,
    'app/config.json': '"read"',
    'app/package.json': { main: 'src/server.js' },
    'app/src/server.js': TRY,
    'app/server.mjs': 'import "../outside.js"',
    'app/starts-worker.js': inWorker(TRY, { eval: true }),
    'app/node_modules/runner/bin.js': 'require("../../../outside.js")',
    'app-tools/server.js': TRY,
    'outside.js': TRY,
    'link.js': { linkTo: 'app/server.mjs' },
    'manager.js': 'require("node:module")._load(require.resolve("./app/src/server.js"), null, true)',
    'worker-inside.js': inWorker('./app/server.mjs'),
    'worker-outside.js': inWorker('./outside.js'),
  };

  for (const [host, args, isServed] of [
    ['a CommonJS host', ['app/src/server.js']],
    ['a host named without its extension', ['app/src/server']],
    ['a host named by its folder', ['app']],
    ['an ES-module host', ['app/server.mjs']],
    ['a host started through a link', ['--preserve-symlinks', 'link.js']],
    ['a test runner that is installed there', ['app/node_modules/runner/bin.js']],
    ['a host that a process manager loads', ['manager.js']],
    ['a Worker whose file is there', ['worker-inside.js']],
    ['a Worker whose process started there', ['--no-deprecation', 'app/starts-worker.js']],
    ['a host elsewhere', ['app-tools/server.js', 'app/main.mjs'], true],
    ['a Worker elsewhere', ['worker-outside.js', 'app/main.mjs'], true],
    ['a host with no main file', ['-e', TRY, 'app/main.mjs'], true],
  ]) {
    it(`${isServed ? 'serves' : 'hides'} the folder for ${host}`, async () => {
      const { stdout, stderr } = await runNode(args, { cwd: makeFolder(files) });
      assert.deepEqual([stdout.trim(), stderr], [isServed ? 'read' : REFUSED.code, '']);
    });
  }
});

describe('hidden files', () => {
  const files = {
    '.env.json': '"secret"',
    '.secrets.cjs': 'module.exports = "secret"',
    '.tool/deep/settings.json': '"secret"',
    'node_modules/.package-lock.json': '"secret"',
    'link.json': { linkTo: '.env.json' },
    'package.json': { imports: { '#there.json': './.env.json', '#gone.json': './.gone.json' } },
    '.build/part.mjs': 'export default "built"',
    'node_modules/p/.data.json': '"published"',
  };

  it('are not served, by any name', async () => {
    const read = start('index.mjs', files);
    for (const name of ['./.env.json', './%2eenv.json', './.gone.json', './.secrets.cjs', './.tool/deep/settings.json', './node_modules/.package-lock.json']) {
      await assert.rejects(read(name), { code: REFUSED.code, message: /hidden files are not served. Rename it/ }, name);
    }
    for (const name of ['./link.json', '#there.json', '#gone.json']) {
      await assert.rejects(read(name), { code: REFUSED.code, message: /imported from/ }, name);
    }
  });

  it('do not include built code, the files of a package, or all under a hidden root', async () => {
    const read = start('index.mjs', files);
    assert.deepEqual([await read('./.build/part.mjs'), await read('p/.data.json')], ['built', 'published']);
    assert.equal(await start('.plugins/index.mjs', { '.plugins/own.json': '"own"' })('./own.json'), 'own');
  });
});
