'use strict';
// Uses the package under real test runners and loaders, which it installs into a temporary folder.
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { root } = require('../support/child');

const TOOLS = ['jest@30.5.2', 'vitest@4.1.12', '@yarnpkg/cli-dist@4.19.0', 'postject@1.0.0-alpha.6'];

/** Gives all that the command printed. It must end with `status`. */
function run(cwd, [command, ...args], { env, status: wanted = 0 } = {}) {
  const { status, error, stdout, stderr } = spawnSync(command, args, { cwd, env: { ...process.env, NO_COLOR: '1', ...env }, encoding: 'utf8', timeout: 300_000 });
  assert.equal(status, wanted, `${command} ${args.join(' ')}\n${error ?? stdout + stderr}`);
  return stdout + stderr;
}

/** The body of a test file. `runner` has the same few functions for each runner. */
function suite({ test, same, fakeTimers, resetModules }, { Channel, GreenThread }) {
  const make = () => ({ list: [1, { a: new Date(0) }], map: new Map([[1, new Uint8Array(2)]]), buffer: new ArrayBuffer(1) });
  for (const isolation of ['isolate', 'process']) {
    test(`a guest in its own ${isolation}`, async () => {
      fakeTimers(true);
      resetModules();
      const source = `var make = ${make}, put = async (channel, signal) => channel.put(await env.answer(), { signal });
        var fetch = (request) => new Response(request.body)`;
      const guest = new GreenThread(source, { isolation, env: { answer: () => 42 } });
      same(await guest.call('make'), make());
      same(guest.callSync('make'), make());
      same(await guest.evaluate('null.a').catch((error) => error instanceof TypeError), true);
      const channel = new Channel(1);
      await guest.call('put', [channel, new AbortController().signal]);
      same((await channel.take()).value, 42);
      same(await (await guest.call('fetch', [new Request('http://localhost/', { method: 'POST', body: 'text' })])).text(), 'text');
      same(await guest.evaluate('for (;;);', { timeoutMs: 20 }).catch((error) => error.code), 'ERR_GREEN_THREAD_TIMEOUT');
      guest.evaluate('new Promise(() => setInterval(() => {}, 1000))').catch(() => {});
      await guest.close({ timeoutMs: 20 });
      fakeTimers(false);
    });
  }
}

const expecting = (api) => `{
  test, same: (a, b) => expect(a).toStrictEqual(b), resetModules: () => ${api}.resetModules(),
  fakeTimers: (on) => (on ? ${api}.useFakeTimers() : ${api}.useRealTimers()),
}`;

describe('the package', function () {
  this.timeout(0);
  let scratch;
  const tool = (name) => [process.execPath, path.join(scratch, 'node_modules', name)];

  before(() => {
    scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'green-threads-')));
    const [{ filename }] = Object.values(JSON.parse(spawnSync('npm', ['pack', '--json', '--pack-destination', scratch], { cwd: root }).stdout));
    run(scratch, ['npm', 'install', '--prefix', scratch, '--prefer-offline', '--no-audit', '--no-fund', '--ignore-scripts', `./${filename}`, ...TOOLS]);
  });

  after(() => fs.rmSync(scratch, { recursive: true }));

  function project(files) {
    const folder = fs.mkdtempSync(path.join(scratch, 'app-'));
    for (const [name, text] of Object.entries({ 'package.json': '{}', ...files })) fs.writeFileSync(path.join(folder, name), text);
    return folder;
  }

  const thrice = (extension, text) => project(Object.fromEntries(['a', 'b', 'c'].map((name) => [`${name}.test.${extension}`, text])));

  describe('under Jest', () => {
    const jest = (folder, flags, options) =>
      run(folder, [...tool('jest/bin/jest.js'), '--no-watchman', '--transform={}', `--cacheDirectory=${scratch}/cache`, ...flags], options);

    for (const flags of [['--runInBand', '--detectLeaks'], ['--detectOpenHandles'], ['--maxWorkers=2', '--workerThreads']]) {
      it(`works with ${flags.join(' ')}`, () => {
        const output = jest(thrice('js', `(${suite})(${expecting('jest')}, require('green-threads'))`), flags);
        assert.match(output, /Tests: +6 passed/);
        assert.doesNotMatch(output, /open handle|did not exit|Warning|torn down/);
      });
    }

    it('keeps the status of a failed run after a guest was abandoned', () => {
      const fatal = `test('fails', async () => {
        await new (require('green-threads').GreenThread)('').evaluate("'a'.repeat(2 ** 28).split('')");
      })`;
      assert.match(jest(project({ 'a.test.js': fatal }), ['--runInBand'], { status: 1 }), /Tests: +1 failed/);
    });
  });

  for (const pool of ['threads', 'forks', 'vmThreads', 'vmForks']) {
    it(`works in Vitest's pool ${pool}`, () => {
      const file = `import { expect, test, vi } from 'vitest'; import * as library from 'green-threads'; (${suite})(${expecting('vi')}, library)`;
      const output = run(thrice('mjs', file), [...tool('vitest/vitest.mjs'), 'run', `--pool=${pool}`, '--maxWorkers=1', '--testTimeout=60000']);
      assert.match(output, /Tests +6 passed/);
      assert.doesNotMatch(output, /Warning/);
    });
  }

  it('works under node:test', () => {
    const file = `const { mock, test } = require('node:test');
      const fakeTimers = (on) => (on ? mock.timers.enable() : mock.timers.reset());
      (${suite})({ test, same: require('node:assert').deepStrictEqual, fakeTimers, resetModules() {} }, require('green-threads'))`;
    assert.match(run(thrice('js', file), [process.execPath, '--test', '--test-reporter=tap']), /# pass 6/);
  });

  const bothTiers = (library) => `for (const isolation of ['isolate', 'process']) {
    try {
      console.log(new (${library}.GreenThread)('', { isolation }).unref().evaluateSync('new ReadableStream() && 42'));
    } catch (error) {
      console.log(error.code);
    }
  }`;

  it("works under Yarn Plug'n'Play", () => {
    const tarball = path.join(scratch, fs.readdirSync(scratch).find((name) => name.endsWith('.tgz')));
    const manifest = JSON.stringify({ dependencies: { 'green-threads': `file:${tarball}` } });
    const folder = project({ 'package.json': manifest, 'yarn.lock': '', 'main.js': bothTiers("require('green-threads')") });
    const registry = new URL(spawnSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' }).stdout.trim());
    const env = {
      YARN_ENABLE_TELEMETRY: '0', YARN_ENABLE_IMMUTABLE_INSTALLS: '0', YARN_GLOBAL_FOLDER: path.join(scratch, 'yarn'),
      YARN_NPM_REGISTRY_SERVER: registry.href, YARN_UNSAFE_HTTP_WHITELIST: registry.hostname,
    };
    run(folder, [...tool('@yarnpkg/cli-dist/bin/yarn.js'), 'install', '--mode=skip-build'], { env });
    assert.equal(run(folder, [process.execPath, '--require', './.pnp.cjs', 'main.js']), '42\n42\n');
  });

  it('refuses only helpers in a single-executable application', () => {
    const folder = project({
      'main.js': bothTiers("require('node:module').createRequire(process.execPath)('green-threads')"),
      'sea.json': JSON.stringify({ main: 'main.js', output: 'blob', disableExperimentalSEAWarning: true }),
    });
    run(folder, [process.execPath, '--experimental-sea-config', 'sea.json']);
    fs.copyFileSync(process.execPath, path.join(folder, 'app'));
    run(folder, [...tool('postject/dist/cli.js'), 'app', 'NODE_SEA_BLOB', 'blob', '--sentinel-fuse', 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2']);
    assert.equal(run(folder, ['./app']), '42\nERR_GREEN_THREAD_UNSUPPORTED\n');
  });
});
