'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { programOf, root, runNode } = require('../support/child');
const { makeFolder } = require('../support/folder');
const { hasHelpers } = require('../support/system');

const PERMISSION = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission';
const mayRead = (...folders) => folders.map((folder) => `--allow-fs-read=${path.join(folder, '*')}`);

/** What `main(library, input)` resolves to, or the code that it fails with, in a host that may read the package. */
async function outcomeWith(flags, main, input) {
  const program = `(async () => ${programOf(main, input).slice(0, -1)})()
    .catch((error) => (error.cause ?? error).code).then((outcome) => console.log(JSON.stringify(outcome)))`;
  const { stdout, ...ending } = await runNode([PERMISSION, '--no-warnings', ...mayRead(root), ...flags, '-e', program]);
  assert.deepEqual(ending, { code: 0, signal: null, stderr: '' });
  return JSON.parse(stdout);
}

const outcomeOf = (main, input, flags = []) => outcomeWith(['--allow-addons', ...flags], main, input);

async function multiply({ GreenThread, SharedIsolate, SharedProcess }, tier) {
  const Shared = { SharedIsolate, SharedProcess }[tier];
  const guest = new GreenThread('', { isolation: Shared ? new Shared() : tier });
  return guest.evaluate('6 * 7').finally(() => guest.terminate());
}

describe("under Node's permission model", () => {
  it('the package does not load without --allow-addons', async () => {
    assert.equal(await outcomeWith([], multiply), 'ERR_DLOPEN_DISABLED');
  });

  it('guests in the process need nothing more', async () => {
    for (const tier of ['isolate', 'SharedIsolate']) assert.equal(await outcomeOf(multiply, tier), 42);
  });

  it('loading leaves the environment as it was', async () => {
    assert.equal(await outcomeOf(() => process.env.LIBC ?? null), process.env.LIBC ?? null);
  });

  describe('a helper process', () => {
    before(function () {
      if (!hasHelpers) this.skip();
    });

    const warm = ({ setWarmPoolSize }) => setWarmPoolSize(1, { isolation: 'process' }).then(() => 42);
    for (const [name, main, tier] of [['of its own', multiply, 'process'], ['shared', multiply, 'SharedProcess'], ['warm', warm]]) {
      it(`needs --allow-child-process: ${name}`, async () => {
        assert.equal(await outcomeOf(main, tier), 'ERR_ACCESS_DENIED');
        assert.equal(await outcomeOf(main, tier, ['--allow-child-process']), 42);
      });
    }
  });

  describe('files', () => {
    let folder;
    const inFolder = (...names) => names.map((name) => path.join(folder, name));

    beforeEach(() => {
      folder = makeFolder({
        'open/package.json': {},
        'open/plain.mjs': 'export default "plain"',
        'open/main.mjs': 'export { default } from "./plain.mjs"',
        'open/link.mjs': { linkTo: '../closed/secret.mjs' },
        'open/way-out': { linkTo: '../closed' },
        'closed/secret.mjs': 'export default "secret"',
        'node_modules/closed/package.json': { main: 'index.js' },
        'node_modules/closed/index.js': 'module.exports = "secret"',
      });
    });

    async function fromFile({ GreenThread }, file) {
      const guest = GreenThread.fromFile(file);
      return (await guest.exports.finally(() => guest.terminate())).default;
    }

    it('fromFile() reads only what the host may', async () => {
      const flags = mayRead(...inFolder('open'));
      const [main, ...closed] = inFolder('open/main.mjs', 'closed/secret.mjs', 'open/link.mjs');
      assert.equal(await outcomeOf(fromFile, main, flags), 'plain');
      for (const file of closed) {
        assert.equal(await outcomeOf(fromFile, file, flags), 'ERR_ACCESS_DENIED');
        assert.equal(await outcomeOf(fromFile, file, mayRead(folder)), 'secret');
      }
    });

    async function importFrom({ GreenThread, packages }, { root, specifier, isolation }) {
      const source = `export { default } from ${JSON.stringify(specifier)}`;
      const guest = new GreenThread(source, { type: 'module', filename: `${root}/guest.mjs`, isolation, ...packages({ root }) });
      return (await guest.exports.finally(() => guest.terminate())).default;
    }

    for (const isolation of hasHelpers ? ['isolate', 'process'] : ['isolate']) {
      const load = (root, specifier, readable) => outcomeOf(
        importFrom, { root: path.join(folder, root), specifier, isolation }, ['--allow-child-process', ...mayRead(...inFolder(readable))]);

      it(`packages() takes no root that the host may not read: ${isolation}`, async () => {
        for (const [root, specifier] of [['.', 'closed'], ['closed', './secret.mjs'], ['open/way-out', './secret.mjs']]) {
          assert.equal(await load(root, specifier, '.'), 'secret');
          assert.equal(await load(root, specifier, 'open'), 'ERR_ACCESS_DENIED');
        }
      });

      it(`packages() does not let a guest tell what exists where the host may not look: ${isolation}`, async () => {
        assert.equal(await load('open', './plain.mjs', 'open'), 'plain');
        for (const specifier of ['../closed/secret.mjs', '../closed/absent.mjs', './link.mjs', 'closed']) {
          assert.equal(await load('open', specifier, 'open'), 'ERR_MODULE_NOT_FOUND', specifier);
        }
      });
    }
  });
});
