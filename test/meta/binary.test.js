'use strict';
// Each test gives a copy of the package a binary of its own making.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { loadBinary } = require('../../lib/host/native/binary');
const manifest = require('../../package.json');
const { root, runNode } = require('../support/child');
const { copyOfPackage } = require('../support/package-copy');

const BUILT = 'build/Release/green_threads.node';
const prebuiltFor = (abi) => `prebuilds/${process.platform}-${process.arch}/green-threads.abi${abi}.node`;
const PREBUILT = prebuiltFor(process.versions.modules);
const good = fs.readFileSync(loadBinary().path);

/** The good binary, with each `text` overwritten by another of the same length. */
function patched(text, replacement) {
  assert.equal(replacement.length, text.length);
  assert.ok(good.includes(text));
  return Buffer.from(good.toString('latin1').replaceAll(text, replacement), 'latin1');
}

/** What a guest makes of `source`, or the error on the way there. The process must end cleanly. */
async function evaluateIn(cwd, { source = '6 * 7', isolation, flags = [], env } = {}) {
  const program = `(async () => {
    const guest = new (require('./lib').GreenThread)('', ${JSON.stringify({ isolation })});
    return { value: await guest.evaluate(${JSON.stringify(source)}).finally(() => guest.terminate()) };
  })().catch(({ code, message }) => ({ code, message })).then((result) => console.log(JSON.stringify(result)))`;
  const { stdout, ...ending } = await runNode([...flags, '-e', program], { cwd, env });
  assert.deepEqual(ending, { code: 0, signal: null, stderr: '' });
  return JSON.parse(stdout);
}

async function assertRefused(files, reason) {
  const { code, message } = await evaluateIn(copyOfPackage(files));
  assert.equal(code, 'ERR_GREEN_THREAD_BAD_BINARY');
  assert.match(message, reason);
  assert.match(message, /Run `npm rebuild green-threads`/);
}

// Other systems sign their binaries, or name symbols in other ways.
const itOnLinux = process.platform === 'linux' ? it : it.skip;

describe("the addon's binary", () => {
  const otherAbi = () => patched(`Node ABI ${process.versions.modules}`, 'Node ABI 108');

  it('is the prebuilt one for this ABI', async () => {
    const folder = copyOfPackage({ [prebuiltFor(108)]: otherAbi(), [PREBUILT]: good });
    assert.deepEqual(await evaluateIn(folder), { value: 42 });
  });

  it('is reported if there is none', () => assertRefused({}, /has no binary for Node v\d+/));

  it('is reported if there are only those of other ABIs', () => assertRefused({ [prebuiltFor(108)]: good }, /has no binary/));

  it('is refused if built for another ABI', () => assertRefused({ [BUILT]: otherAbi() }, /for Node ABI 108, but .* is needed/));

  it('is refused if built for another version of the package', () =>
    assertRefused({ [PREBUILT]: good, 'package.json': { ...manifest, version: '99.0.0' } }, /but version 99\.0\.0 /));

  it('is refused if it is some other file', () => assertRefused({ [BUILT]: 'text '.repeat(100) }, /is not a build of/));

  itOnLinux('is refused if cut short anywhere', async () => {
    for (const length of [0, 63, 4096, good.length >> 1, good.length - 1]) {
      await assertRefused({ [PREBUILT]: good.subarray(0, length) }, /is cut short/);
    }
  });

  itOnLinux('is refused if it needs a function that this Node lacks', () =>
    assertRefused({ [BUILT]: patched('uv_cond_timedwait', 'uv_cond_timedwaiX') }, /cannot be loaded: .*uv_cond_timedwaiX/));

  it('is not blamed for --no-addons', async () => {
    assert.equal((await evaluateIn(root, { flags: ['--no-addons'] })).code, 'ERR_DLOPEN_DISABLED');
  });

  itOnLinux('is the same in a helper process, however the host found it', async () => {
    const folder = copyOfPackage({ [BUILT]: otherAbi(), [PREBUILT]: good });
    assert.deepEqual(await evaluateIn(folder, { isolation: 'process', env: { PREBUILDS_ONLY: '1' } }), { value: 42 });
  });

  it('is uncovered by the install script, if a stale build hides it', async () => {
    const folder = copyOfPackage({ [BUILT]: otherAbi(), [PREBUILT]: good });
    const { code } = await runNode(['scripts/install.js'], { cwd: folder });
    assert.equal(code, 0);
    assert.deepEqual(await evaluateIn(folder), { value: 42 });
  });

  describe('in a Node that exports only what its headers declare', () => {
    itOnLinux("makes isolates only if Node's snapshot is not in use", async () => {
      const folder = copyOfPackage({ [BUILT]: patched('_ZN4node10NewIsolate', '_ZN4node10NotIsolate') });
      assert.deepEqual(await evaluateIn(folder, { flags: ['--no-node-snapshot'] }), { value: 42 });
      assert.deepEqual(await evaluateIn(folder, { env: { NODE_OPTIONS: '--no-node-snapshot' } }), { value: 42 });
      const unflagged = await evaluateIn(folder);
      if (String(process.config.variables.node_use_node_snapshot) === 'false') return assert.deepEqual(unflagged, { value: 42 });
      assert.equal(unflagged.code, 'ERR_GREEN_THREAD_UNSUPPORTED');
      assert.match(unflagged.message, /--no-node-snapshot/);
    });

    itOnLinux('parses URLs all the same', async () => {
      const folder = copyOfPackage({ [BUILT]: patched('ada_%s%s', 'not_%s%s') });
      const source = 'Object.assign(new URL("../b c", "https://B\\u00dcCHER.example/a/"), { port: 1, search: "d" }).href';
      assert.deepEqual(await evaluateIn(folder, { source }), { value: 'https://xn--bcher-kva.example:1/b%20c?d' });
    });
  });
});
