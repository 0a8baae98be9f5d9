'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { packages } = require('../..');
const { ModuleHost } = require('../../lib/host/services/module-host');
const { SourceMaps } = require('../../lib/host/services/source-maps');
const { HostService } = require('../../lib/rpc/protocol');
const { resultOfChild } = require('../support/child');
const { guestPath, makeFolder } = require('../support/folder');
const { spawn, spawnFile, spawnModule } = require('../support/spawn');

const defaultOf = async (thread) => (await thread.exports).default;

describe('nodeCompat', () => {
  const PROBE = 'export default typeof process';

  it('is on for what packages() or fromFile serves, and off for bare source', async () => {
    const root = makeFolder({ 'plugin.mjs': PROBE });
    const file = path.join(root, 'plugin.mjs');
    const on = [spawnFile(file), spawnFile(file, { load() {} }), spawnModule(PROBE, packages({ root })), spawnModule(PROBE, { nodeCompat: true })];
    const off = [spawnModule(PROBE), spawnModule(PROBE, { load() {} }), spawnModule(PROBE, { nodeCompat: false, ...packages({ root }) })];
    assert.deepEqual(await Promise.all([...on, ...off].map(defaultOf)), [...on.map(() => 'object'), ...off.map(() => 'undefined')]);
    assert.throws(() => spawn('', { nodeCompat: 1 }), { code: 'ERR_INVALID_ARG_TYPE' });
  });

  it('gives one built-in to import and require, with and without the prefix', async () => {
    const source = `import a, { env } from 'process'; import b from 'node:process'; import { createRequire } from 'module';
      const require = createRequire(import.meta.url);
      export default [new Set([a, b, require('process'), require('node:process'), process]).size, env === process.env, require.resolve('process')];`;
    assert.deepEqual(await defaultOf(spawnModule(source, { nodeCompat: true })), [1, true, 'process']);
    await assert.rejects(spawnModule('import "node:absent"', { nodeCompat: true }).exports, { code: 'ERR_UNKNOWN_BUILTIN_MODULE' });
  });

  for (const nodeCompat of [true, false]) {
    it(`${nodeCompat}: the host is asked about a built-in first`, async () => {
      const asked = [];
      const source = 'import a from "os"; import b from "node:fs"; import c from "node:process"; export default [a, b, c]';
      const thread = spawnModule(source, {
        nodeCompat,
        modules: { 'node:os': 'export default "modules"', 'own:fs': 'export default "resolve"' },
        resolve: (specifier, { conditions }) => (asked.push([specifier, conditions.includes('node')]), specifier === 'node:fs' ? { url: 'own:fs' } : undefined),
        load: (url) => ({ source: `export default "load ${url}"` }),
      });
      assert.deepEqual(await defaultOf(thread), ['modules', 'resolve', 'load node:process']);
      assert.deepEqual(asked, [['os', nodeCompat], ['node:fs', nodeCompat], ['node:process', nodeCompat]]);
    });
  }

  it('is named by the error for a built-in', async () => {
    for (const name of ['fs', 'node:fs']) await assert.rejects(spawnModule(`import "${name}"`).exports, /nodeCompat/);
  });
});

describe("what a guest's fs may see", () => {
  const FILES = {
    'main.js': 'main',
    'notes.txt': 'SECRET',
    '.env.json': 'SECRET',
    'types.ts': 'SECRET',
    'to-notes.js': { linkTo: 'notes.txt' },
    'node_modules/.cache/build.log': 'SECRET',
    'node_modules/a/data/50% #1.txt': 'data',
    'node_modules/a/leak.txt': { linkTo: '../../notes.txt' },
    'node_modules/b/data.txt': 'b',
  };
  const finder = (options) => new ModuleHost(options, new SourceMaps()).services()[HostService.FILE].run;
  const textOf = (entry) => entry && Buffer.from(entry.bytes).toString();

  it('is the modules under the root, and all of an allowed package', () => {
    const root = makeFolder(FILES);
    const find = finder(packages({ root, allow: ['a'] }));
    const readable = Object.keys(FILES).filter((name) => find(`${root}/${name}`, 'bytes'));
    assert.deepEqual(readable, ['main.js', 'node_modules/a/data/50% #1.txt']);
    assert.equal(textOf(find(`${root}//node_modules/a/./data/50% #1.txt`, 'bytes')), 'data');
    assert.deepEqual(find(root, 'names').names, [{ name: 'main.js', isFolder: false }]);
    assert.deepEqual(find(`${root}/node_modules/a`, 'names').names, [{ name: 'data', isFolder: true }]);
    for (const name of [`${root}/..`, __filename, `${root}/main`, `${root}/main.js\0`]) assert.equal(find(name, 'facts'), undefined, name);
    assert.equal(finder(packages({ root }))(`${root}/node_modules/.cache/build.log`, 'bytes'), undefined);
  });

  it('is no more than a hook that wraps packages() serves', async () => {
    const root = makeFolder(FILES);
    const hooks = packages({ root });
    const find = finder({ ...hooks, load: async (url, context) => (url.includes('/b/') ? hooks.load(url, context) : undefined) });
    assert.deepEqual([textOf(await find(`${root}/node_modules/b/data.txt`, 'bytes')), await find(`${root}/main.js`, 'bytes')], ['b', undefined]);
  });

  it('includes options.modules and their folders', () => {
    const find = finder({ modules: { '/app/[id].js': 'é', '/app/lib/a.js': '' } });
    assert.deepEqual([textOf(find('/app/[id].js', 'bytes')), find('/app/[id].js', 'facts').size], ['é', 2]);
    assert.deepEqual(find('/app', 'names').names, [{ name: '[id].js', isFolder: false }, { name: 'lib', isFolder: true }]);
  });

  it('is what require.resolve() finds', async () => {
    const root = makeFolder({ ...FILES, 'main.cjs': 'exports.find = (name, options) => require.resolve(name, options)' });
    const thread = spawnFile(path.join(root, 'main.cjs'));
    assert.equal(thread.callSync('find', ['b/data.txt']), guestPath(root, 'node_modules/b/data.txt'));
    assert.equal(await thread.call('find', ['./data.txt', { paths: ['/', guestPath(root, 'node_modules/b')] }]), guestPath(root, 'node_modules/b/data.txt'));
    await assert.rejects(thread.call('find', ['./notes.txt']), { code: 'MODULE_NOT_FOUND' });
  });
});

describe('resolution with nodeCompat', () => {
  const self = 'module.exports = __filename';
  const FILES = {
    'package.json': { name: 'app', exports: { './own': './own.js' }, imports: { '#own': './own.js', '#dep': 'plain', '#process': 'process' } },
    'own.js': self,
    'chart.js/index.js': self,
    'main.mjs': `import { createRequire } from 'node:module';
      const brief = (value) => (typeof value === 'string' ? value : typeof value);
      export const viaImport = (name) => import(name).then((found) => brief(found.default), (error) => error.code);
      export function viaRequire(name) {
        try { return brief(createRequire(import.meta.url)(name)); } catch (error) { return error.code; }
      }`,
    'node_modules/plain/package.json': { browser: { './index.js': './web.js' }, module: './web.js' },
    'node_modules/plain/index.js': self,
    'node_modules/plain/web.js': self,
    'node_modules/process/index.js': self,
    'node_modules/p/package.json': {
      exports: {
        '.': { browser: './a.js', node: { import: './b.js', require: './c.js' } },
        './sync': { 'module-sync': './a.js', default: './b.js' },
        './web': { browser: './a.js' },
        './lib/*': './*.js',
        './lib/c': null,
        './up': '../plain/index.js',
        './second': ['bad', './b.js'],
        './gone': './gone.js',
      },
    },
    'node_modules/p/a.js': self,
    'node_modules/p/b.js': self,
    'node_modules/p/c.js': self,
  };
  const NAMES = ['plain', 'plain/web.js', 'process', 'p', 'p/sync', 'p/web', 'p/lib/a', 'p/lib/c', 'p/up', 'p/second', 'p/gone', 'p/a.js',
    'app/own', '#own', '#dep', 'absent'];

  it("gives Node's own answers", async () => {
    const file = path.join(makeFolder(FILES), 'main.mjs');
    const node = await import(pathToFileURL(file));
    const guest = await spawnFile(file).exports;
    const asInGuest = (side, answer) => (side === node && path.isAbsolute(answer) ? guestPath(answer) : answer);
    const answers = async (side, how, names) => Object.fromEntries(await Promise.all(names.map(async (name) => [name, asInGuest(side, await side[how](name))])));
    for (const [how, more] of [['viaImport', ['#process', '#absent']], ['viaRequire', ['./chart.js', './own', 'plain/web', 'process/']]]) {
      assert.deepEqual(await answers(guest, how, [...NAMES, ...more]), await answers(node, how, [...NAMES, ...more]));
    }
  });

  it('takes conditions and aliases', async () => {
    const root = makeFolder(FILES);
    const alias = { tool: 'plain', os: './own.js', off: false, env: 'node:process' };
    const { viaImport } = await spawnFile(path.join(root, 'main.mjs'), packages({ root, conditions: ['browser'], alias, allow: ['p', 'plain'] })).exports;
    const found = await Promise.all(['p/web', 'tool/web.js', 'os', 'off', 'env'].map((name) => viaImport(name)));
    assert.deepEqual(found, [...['node_modules/p/a.js', 'node_modules/plain/web.js', 'own.js'].map((name) => guestPath(root, name)), 'object', 'object']);
    for (const bad of [{ conditions: 'a' }, { alias: [] }, { alias: { a: 1 } }, { typescript: 1 }]) {
      assert.throws(() => packages({ root, ...bad }), { code: 'ERR_INVALID_ARG_TYPE' });
    }
  });
});

describe('the cache behind packages()', () => {
  const { sleep } = require('../support/events');
  /** A file that has only just changed is never taken from the cache. */
  const age = () => sleep(40);

  it('reads a file once for all guests and all sets of hooks', async () => {
    const root = makeFolder({ 'node_modules/a/package.json': { main: 'a.js' }, 'node_modules/a/a.js': 'module.exports = 1' });
    await age();
    const { openSync } = fs;
    const opened = [];
    fs.openSync = (file, ...rest) => (String(file).startsWith(root) && opened.push(path.basename(file)), openSync(file, ...rest));
    try {
      for (let i = 0; i < 3; i++) assert.equal(await defaultOf(spawnModule('export { default } from "a"', packages({ root }))), 1);
    } finally {
      fs.openSync = openSync;
    }
    assert.deepEqual(opened, ['package.json', 'a.js']);
  });

  it('sees each kind of change', async () => {
    const root = makeFolder({
      'node_modules/a/package.json': { main: 'one.js', dependencies: { b: '1' } },
      'node_modules/a/one.js': 'module.exports = 1',
      'node_modules/a/two.js': 'module.exports = require("b")',
      'node_modules/b/index.js': 'module.exports = 3',
      'v1/index.js': 'module.exports = __filename.at(-10)',
    });
    const at = (name) => path.join(root, name);
    const write = (name, content) => (fs.mkdirSync(path.dirname(at(name)), { recursive: true }), fs.writeFileSync(at(name), content));
    const link = (target) => (fs.rmSync(at('node_modules/a'), { recursive: true }), fs.symlinkSync(at(target), at('node_modules/a')));
    fs.mkdirSync(at('v2'));
    fs.linkSync(at('v1/index.js'), at('v2/index.js'));
    const hooks = packages({ root, allow: ['a'] });
    const load = () => defaultOf(spawnModule('export { default } from "./node_modules/a/"', { ...hooks, filename: at('main.js') })).catch((error) => error.code);
    for (const [change, wanted] of [
      [() => {}, 1],
      [() => write('node_modules/a/one.js', 'module.exports = 2'), 2],
      [() => write('node_modules/a/package.json', '{ "main": "two.js", "dependencies": { "b": "1" } }'), 3],
      [() => write('node_modules/a/package.json', '{ "main": "two.js" }'), 'ERR_ACCESS_DENIED'],
      [() => write('node_modules/a/package.json', '{ "main": "two.js", "dependencies": { "b": "1" } }'), 3],
      [() => write('node_modules/a/node_modules/b/index.js', 'module.exports = 4'), 4],
      [() => fs.rmSync(at('node_modules/a/two.js')), 'ERR_MODULE_NOT_FOUND'],
      [() => link('v1'), '1'],
      [() => link('v2'), '2'],
    ]) {
      change();
      await age();
      assert.equal(await load(), wanted, String(change));
    }
  });

  it('sees edits that follow each other at once', () => {
    const root = makeFolder({});
    const { load } = packages({ root });
    for (let i = 100; i < 300; i++) {
      fs.writeFileSync(path.join(root, 'a.js'), `${i}`);
      assert.equal(load(`${pathToFileURL(root)}/a.js`).source, `${i}`);
    }
  });

  it('sees them on a disk that counts whole seconds, under a fake Date, in a process that was slow to start', async () => {
    const stale = await resultOfChild(({ packages }, root) => {
      const fs = require('node:fs');
      const [{ statSync }, { uptime }] = [fs, process];
      const rounded = (ms) => ms - (ms % 1000);
      fs.statSync = (...args) => {
        const stats = statSync(...args);
        return stats && Object.assign(stats, { ctimeMs: rounded(stats.ctimeMs), mtimeMs: rounded(stats.mtimeMs) });
      };
      process.uptime = () => uptime() - 5;
      Date.now = () => 0;
      const { load } = packages({ root });
      return ['1', '2', '3', '4'].filter((text) => {
        fs.writeFileSync(`${root}/a.js`, text);
        return load(`${require('node:url').pathToFileURL(root)}/a.js`).source !== text;
      });
    }, { input: makeFolder({}) });
    assert.deepEqual(stale, []);
  });

  it('leaves the rest of a slow batch for the guest to ask again', () => {
    const load = () => (Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5), { source: '' });
    const service = new ModuleHost({ load }, new SourceMaps()).services()[HostService.LOAD];
    assert.equal(service.run([['file:///a.js', ''], ['file:///b.js', '']]).length, 1);
  });
});
