'use strict';
// Installs the package into empty folders, as its users do. Needs `npm run build:prebuilt` first.
const assert = require('node:assert/strict');
const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const esbuild = require('esbuild');
const { root } = require('../support/child');

const EXAMPLE = path.join(root, 'examples', 'plugin-host');
const NO_COMPILER = { CC: 'false', CXX: 'false' };
const MANAGERS = ['npm10@npm:npm@10', 'npm12@npm:npm@12.2.3', 'pnpm@12.31.0', '@yarnpkg/cli-dist@4.19.0'];

/** Gives what the command printed. It must succeed. */
function run(cwd, [command, ...args], env) {
  const { status, error, stdout, stderr } = spawnSync(command, args, { cwd, env: { ...process.env, ...env }, encoding: 'utf8', timeout: 600_000 });
  assert.equal(status, 0, `${command} ${args.join(' ')}\n${error ?? stdout + stderr}`);
  return stdout;
}

/** What the plugin host printed, less the plugins' logs and bills, which differ from run to run. */
const resultsIn = (output) => output.replace(/^ +\[.*\n/gm, '');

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
    expected = resultsIn(run(root, [process.execPath, EXAMPLE]));
    assert.match(expected, /Upper: HELLO GREEN THREADS![^]*spin failed: ERR_GREEN_THREAD_CPU_LIMIT/);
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
  function makeRepository() {
    const folder = path.join(scratch, 'repository.git');
    for (const file of run(root, ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard']).split('\0')) {
      if (file && fs.existsSync(path.join(root, file))) fs.cpSync(path.join(root, file), path.join(folder, file));
    }
    run(folder, ['git', 'init']);
    run(folder, ['git', 'add', '.']);
    run(folder, ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false', 'commit', '-m', 'Test']);
    return folder;
  }

  it('holds a binary for this Node, and no build or test', () => {
    const binary = new RegExp(`^prebuilds/${process.platform}-${process.arch}/.*\\.abi${process.versions.modules}\\.`);
    assert.ok(packed.some((file) => binary.test(file)), 'Run `npm run build:prebuilt` first');
    assert.deepEqual(packed.filter((file) => /^(build|test|benchmark)\//.test(file)), []);
    assert.equal(run(root, ['git', 'ls-files', '*.node']), '');
  });

  it('passes publint', () => void run(root, ['npx', '--no', '--', 'publint', '--strict', tarball]));

  it('passes @arethetypeswrong/cli', () => void run(root, ['npx', '--no', '--', 'attw', tarball]));

  for (const [name, flags] of [['with no compiler', []], ['with install scripts turned off', ['--ignore-scripts']]]) {
    describe(`installed from its tarball, ${name}`, () => {
      let folder;
      const node = (...args) => run(folder, [process.execPath, ...args]);

      before(() => {
        folder = install(tarball, flags, NO_COMPILER);
      });

      it('is not built', () => assert.equal(fs.existsSync(path.join(folder, 'node_modules/green-threads/build')), false));

      for (const [how, entry, format] of [['require', 'index.js', 'cjs'], ['import', 'index.mjs', 'esm']]) {
        it(`runs the plugin host by ${how}`, () => assert.equal(resultsIn(node(entry)), expected));

        it(`runs the plugin host by ${how} in a bundle`, () => {
          const outfile = path.join(folder, `bundle${path.extname(entry)}`);
          esbuild.buildSync({ entryPoints: [path.join(folder, entry)], outfile, format, bundle: true, platform: 'node', external: ['green-threads'] });
          assert.equal(resultsIn(node(outfile)), expected);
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

  // These are the commands of docs/installing.md.
  describe('with each package manager', () => {
    let repository, daemon, daemonUrl, yarnSettings;
    const tool = (file) => [process.execPath, path.join(scratch, 'tools/node_modules', file)];
    const npm10 = (...args) => [...tool('npm10/bin/npm-cli.js'), ...args];
    const npm12 = (...args) => [...tool('npm12/bin/npm-cli.js'), ...args];
    const pnpm = (...args) => [...tool('pnpm/bin/pnpm.mjs'), ...args];
    const yarn = (...args) => [...tool('@yarnpkg/cli-dist/bin/yarn.js'), ...args];

    before(async function () {
      // npm 12 runs on no older Node.
      if (parseInt(process.versions.node) < 22) this.skip();
      run(scratch, ['npm', 'install', '--prefix', 'tools', '--ignore-scripts', '--no-bin-links', '--prefer-offline', '--no-audit', ...MANAGERS]);
      repository = `git+${pathToFileURL(makeRepository())}`;

      // Yarn takes no git URL of a file.
      const probe = net.createServer().listen(0, '127.0.0.1');
      await once(probe, 'listening');
      const { port } = probe.address();
      await once(probe.close(), 'close');
      daemon = spawn('git', ['daemon', '--listen=127.0.0.1', `--port=${port}`, '--export-all', `--base-path=${scratch}`], { stdio: 'ignore' });
      daemonUrl = `git://127.0.0.1:${port}/repository.git`;

      const registry = new URL(run(root, ['npm', 'config', 'get', 'registry']).trim());
      yarnSettings = {
        YARN_ENABLE_TELEMETRY: '0', YARN_ENABLE_IMMUTABLE_INSTALLS: '0', YARN_GLOBAL_FOLDER: path.join(scratch, 'yarn'),
        YARN_NPM_REGISTRY_SERVER: registry.href, YARN_UNSAFE_HTTP_WHITELIST: registry.hostname,
      };
    });

    after(() => daemon?.kill());

    for (const [name, commands] of Object.entries({
      'npm 10, from the tarball': () => [npm10('install', tarball)],
      'npm 12, from the tarball': () => [npm12('install', tarball)],
      'pnpm, from the tarball': () => [pnpm('add', '--ignore-scripts', tarball)],
      'Yarn, from the tarball': () => [yarn('add', `green-threads@${tarball}`)],
      'npm 10, from a git URL': () => [npm10('install', '--allow-git=root', repository)],
      'npm 12, from a git URL': () => [npm12('install', '--allow-git=root', repository)],
      'pnpm, from a git URL': () => [pnpm('add', '--ignore-scripts', repository), npm12('run', 'install', '--prefix', 'node_modules/green-threads')],
      'Yarn, from a git URL': () => [
        yarn('config', 'set', 'approvedGitRepositories', '--json', JSON.stringify([daemonUrl])),
        yarn('add', `green-threads@${daemonUrl}`),
      ],
    })) {
      it(`runs the plugin host: ${name}`, () => {
        const folder = fs.mkdtempSync(path.join(scratch, 'app-'));
        const isYarn = name.startsWith('Yarn');
        fs.cpSync(EXAMPLE, folder, { recursive: true });
        fs.writeFileSync(path.join(folder, 'package.json'), '{}');
        if (isYarn) fs.writeFileSync(path.join(folder, 'yarn.lock'), '');
        const env = { npm_config_prefer_offline: 'true', ...(isYarn && yarnSettings), ...(name.endsWith('tarball') && NO_COMPILER) };
        for (const command of commands()) run(folder, command, env);
        assert.equal(resultsIn(run(folder, isYarn ? yarn('node', 'index.js') : [process.execPath, 'index.js'], env)), expected);
      });
    }
  });

  it('is mended by each command that its error names', () => {
    const folder = install(tarball, ['--ignore-scripts']);
    const installed = path.join(folder, 'node_modules', 'green-threads');
    for (const [index, env] of [{}, { npm_config_ignore_scripts: 'true' }].entries()) {
      fs.mkdirSync(path.join(installed, 'build/Release'), { recursive: true });
      fs.writeFileSync(path.join(installed, 'build/Release/green_threads.node'), '');
      const message = run(folder, [process.execPath, '-p', 'try { require("green-threads") } catch (error) { error.message }']);
      run(folder, ['sh', '-c', message.match(/(?<=`)npm [^`]+/g)[index]], { ...env, ...NO_COMPILER });
      assert.equal(resultsIn(run(folder, [process.execPath, 'index.js'])), expected);
    }
  });
});
