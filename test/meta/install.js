'use strict';
// Installs the package into empty folders, as its users do. Needs `npm run build:prebuilt` first.
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const esbuild = require('esbuild');
const { root } = require('../support/child');

const EXAMPLE = path.join(root, 'examples', 'plugin-host');
const NO_COMPILER = { CC: 'false', CXX: 'false' };

/** Gives what the command printed. It must succeed. */
function run(cwd, [command, ...args], env) {
  const { status, error, stdout, stderr } = spawnSync(command, args, { cwd, env: { ...process.env, ...env }, encoding: 'utf8', timeout: 600_000 });
  assert.equal(status, 0, `${command} ${args.join(' ')}\n${error ?? stdout + stderr}`);
  return stdout;
}

/** The plugin host, taking the package by `import`. */
function asModule(source) {
  const changed = source.replace(/const (\{.*\}) = require\('green-threads'\)/, "import $1 from 'green-threads'");
  assert.notEqual(changed, source);
  return `import { createRequire } from 'node:module';
    const require = createRequire(import.meta.url);
    const __dirname = import.meta.dirname;
    ${changed}`;
}

describe('the package', function () {
  this.timeout(0);
  let scratch, tarball, packed, expected;

  before(() => {
    scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'green-threads-')));
    const [{ filename, files }] = Object.values(JSON.parse(run(root, ['npm', 'pack', '--json', '--pack-destination', scratch])));
    tarball = path.join(scratch, filename);
    packed = files.map((file) => file.path);
    expected = run(root, [process.execPath, EXAMPLE]);
    assert.match(expected, /upper: HELLO GREEN THREADS![^]*spin failed: ERR_GREEN_THREAD_CPU_LIMIT/);
  });

  after(() => fs.rmSync(scratch, { recursive: true }));

  function install(spec, flags = [], env = {}) {
    const folder = fs.mkdtempSync(path.join(scratch, 'app-'));
    run(folder, ['npm', 'install', '--prefix', folder, '--prefer-offline', '--no-audit', '--no-fund', ...flags, spec], env);
    fs.cpSync(EXAMPLE, folder, { recursive: true });
    fs.writeFileSync(path.join(folder, 'index.mjs'), asModule(fs.readFileSync(path.join(EXAMPLE, 'index.js'), 'utf8')));
    return folder;
  }

  /** A repository of the files as they are now, committed or not. */
  function gitUrl() {
    const folder = path.join(scratch, 'repository');
    for (const file of run(root, ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard']).split('\0')) {
      if (file && fs.existsSync(path.join(root, file))) fs.cpSync(path.join(root, file), path.join(folder, file));
    }
    run(folder, ['git', 'init']);
    run(folder, ['git', 'add', '.']);
    run(folder, ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false', 'commit', '-m', 'Test']);
    return `git+${pathToFileURL(folder)}`;
  }

  it('holds a binary for this Node, and no build or test', () => {
    const binary = new RegExp(`^prebuilds/${process.platform}-${process.arch}/.*\\.abi${process.versions.modules}\\.`);
    assert.ok(packed.some((file) => binary.test(file)), 'Run `npm run build:prebuilt` first');
    assert.deepEqual(packed.filter((file) => /^(build|test|benchmark)\//.test(file)), []);
    assert.equal(run(root, ['git', 'ls-files', '*.node']), '');
  });

  it('passes publint', () => void run(root, ['npx', '--no', '--', 'publint', '--strict', tarball]));

  it('passes @arethetypeswrong/cli', () => void run(root, ['npx', '--no', '--', 'attw', tarball]));

  for (const [name, isCompiled, makeFolder] of [
    ['its tarball, with no compiler', false, () => install(tarball, [], NO_COMPILER)],
    ['its tarball, with install scripts turned off', false, () => install(tarball, ['--ignore-scripts'], NO_COMPILER)],
    ['a git URL', true, () => install(gitUrl())],
  ]) {
    describe(`installed from ${name}`, () => {
      let folder;
      const node = (...args) => run(folder, [process.execPath, ...args]);

      before(() => {
        folder = makeFolder();
      });

      it(isCompiled ? 'is built from source' : 'is not built', () => {
        assert.equal(fs.existsSync(path.join(folder, 'node_modules/green-threads/build')), isCompiled);
      });

      for (const [how, entry, format] of [['require', 'index.js', 'cjs'], ['import', 'index.mjs', 'esm']]) {
        it(`runs the plugin host by ${how}`, () => assert.equal(node(entry), expected));

        it(`runs the plugin host by ${how} in a bundle`, () => {
          const outfile = path.join(folder, `bundle${path.extname(entry)}`);
          esbuild.buildSync({ entryPoints: [path.join(folder, entry)], outfile, format, bundle: true, platform: 'node', external: ['green-threads'] });
          assert.equal(node(outfile), expected);
        });
      }

      it('serves npm packages to a guest in a helper process', function () {
        if (process.platform !== 'linux') this.skip();
        const program = `const { GreenThread, packages } = require('green-threads');
          const guest = new GreenThread('export { encode } from "@jridgewell/sourcemap-codec"',
            { type: 'module', isolation: 'process', ...packages({ root: '.' }) });
          guest.call('encode', [[[[1, 2, 3, 4]]]]).then(console.log).finally(() => guest.terminate());`;
        assert.equal(node('-e', program), 'CEGI\n');
      });
    });
  }

  it('is mended by each command that its error names', () => {
    const folder = install(tarball, ['--ignore-scripts']);
    const installed = path.join(folder, 'node_modules', 'green-threads');
    for (const [index, env] of [{}, { npm_config_ignore_scripts: 'true' }].entries()) {
      fs.mkdirSync(path.join(installed, 'build/Release'), { recursive: true });
      fs.writeFileSync(path.join(installed, 'build/Release/green_threads.node'), '');
      const message = run(folder, [process.execPath, '-p', 'try { require("green-threads") } catch (error) { error.message }']);
      run(folder, ['sh', '-c', message.match(/(?<=`)npm [^`]+/g)[index]], { ...env, ...NO_COMPILER });
      assert.equal(run(folder, [process.execPath, 'index.js']), expected);
    }
  });
});
