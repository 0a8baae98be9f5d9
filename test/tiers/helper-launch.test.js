'use strict';
// How helper processes start and end, in hosts whose surroundings change.
const assert = require('node:assert/strict');
const { execFileSync, spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { join } = require('node:path');
const { programOf, resultOfChild, root } = require('../support/child');
const { until } = require('../support/events');
const { makeFolder } = require('../support/folder');
const { copyOfPackage } = require('../support/package-copy');
const { childTimeoutMs, hasHelpers } = require('../support/system');

const NOBODY = 65534;
const itAsRoot = process.getuid?.() === 0 ? it : it.skip;

function isRunning(pid) {
  try {
    return /^State:\t[^Z]/m.test(fs.readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}

const helperOf = (host) => Number(fs.readdirSync(`/proc/${host}/task`).map((id) => fs.readFileSync(`/proc/${host}/task/${id}/children`, 'utf8')).join(''));

/** A Node of the test's own, in a folder that any user can read. A Node that is linked to a library finds that beside it. */
function copyOfNode() {
  const folder = makeFolder({ 'bin/.keep': '', lib: { linkTo: join(process.execPath, '../../lib') } });
  fs.chmodSync(folder, 0o755);
  fs.copyFileSync(process.execPath, join(folder, 'bin/node'), fs.constants.COPYFILE_FICLONE);
  return join(folder, 'bin/node');
}

/** Runs a host that has a helper and then calls `prepare`, and calls `check(host, helper)`. On any input, it terminates its guest. */
async function withHost(check, { prepare = () => {}, node = process.execPath, env } = {}) {
  const main = `async ({ GreenThread }) => {
    const guest = new GreenThread('', { isolation: 'process' });
    await guest.evaluate('0');
    (${prepare})();
    console.log('up');
    process.stdin.once('data', () => guest.terminate().then(console.log));
  }`;
  const host = spawn(node, ['-e', programOf(main)], { env: { ...process.env, ...env }, stdio: ['pipe', 'pipe', 'inherit'] });
  let helper;
  try {
    await once(host.stdout, 'data');
    helper = helperOf(host.pid);
    assert.ok(isRunning(helper));
    await check(host, helper);
  } finally {
    if (helper && isRunning(helper)) process.kill(helper, 'SIGKILL');
    host.kill('SIGKILL');
  }
}

(hasHelpers ? describe : describe.skip)('a helper', () => {
  it('starts after Node and the package have been replaced on disk', () => {
    const program = programOf(async (_, folder) => {
      const files = require('node:fs');
      const { GreenThread } = require(folder);
      for (const path of [`${folder}/lib`, `${folder}/build`, process.execPath]) files.rmSync(path, { recursive: true });
      files.writeFileSync(process.execPath, '#!/bin/sh\nexit 1\n', { mode: 0o755 });
      const guest = new GreenThread('', { isolation: 'process' });
      console.log(await guest.evaluate('new Response("42").text()').finally(() => guest.terminate()));
    }, copyOfPackage());
    assert.equal(execFileSync(copyOfNode(), ['-e', program], { encoding: 'utf8', timeout: childTimeoutMs }), '42\n');
  });

  for (const [fault, script, cause] of [
    ['is missing', undefined, /could not be run: no such file or directory \(ENOENT\)$/],
    ['fails', 'echo libnode is missing >&2; exit 9', /it exited with status 9\nlibnode is missing$/],
    ['is killed', 'kill -9 $$', /it was ended by signal 9$/],
  ]) {
    it(`whose Node ${fault} says so`, async () => {
      const node = join(makeFolder({}), 'node');
      if (script) fs.writeFileSync(node, `#!/bin/sh\n${script}\n`, { mode: 0o700 });
      const errors = await resultOfChild(async ({ GreenThread, setWarmPoolSize }, path) => {
        process.execPath = path;
        const plain = ({ code, message }) => ({ code, message });
        const all = [await setWarmPoolSize(1, { isolation: 'process' }).catch(plain)];
        await setWarmPoolSize(0, { isolation: 'process' });
        for (let i = 0; i < 10; i++) all.push(await new GreenThread('', { isolation: 'process' }).evaluate('0').catch(({ cause }) => plain(cause)));
        return all;
      }, { input: node });
      assert.deepEqual(errors.map(({ code }) => code), ['ERR_GREEN_THREAD_CAPACITY', ...Array(10).fill('ERR_GREEN_THREAD_CRASHED')]);
      for (const { message } of errors) assert.match(message, cause);
    });
  }

  it('is refused in Electron, where other guests work', async () => {
    const [refusal, answer] = await resultOfChild(({ GreenThread }) => {
      process.versions.electron = '40.0.0';
      try {
        return [new GreenThread('', { isolation: 'process' }).unref() && 'started'];
      } catch ({ code, message }) {
        return [`${code} ${message}`, new GreenThread('').unref().evaluateSync('6 * 7')];
      }
    });
    assert.match(refusal, /^ERR_GREEN_THREAD_UNSUPPORTED .* in Electron/);
    assert.equal(answer, 42);
  });

  it('is given the folders of libraries and ICU data that its host uses, and no other variable', () => {
    const library = /\/\S+\/libm\.so\.6|\/\S+\/libm-[\d.]+so/.exec(fs.readFileSync('/proc/self/maps', 'utf8'))[0];
    const used = makeFolder({ 'libm.so.6': { linkTo: library } });
    const env = { LD_LIBRARY_PATH: `${makeFolder({})}:${used}`, NODE_ICU_DATA: 'icu', SECRET: '1' };
    return withHost((_, helper) => {
      assert.equal(fs.readFileSync(`/proc/${helper}/environ`, 'utf8'), `LD_LIBRARY_PATH=${used}\0NODE_ICU_DATA=${join(process.cwd(), 'icu')}\0`);
    }, { env });
  });

  it('has the one core limit that also stops a dump into a pipe', () => withHost((_, helper) => {
    // It cannot be set under a hard limit of 0. /proc gives root the files of a process that cannot be dumped.
    const limit = /^Max core file size +(\d+)/m.exec(fs.readFileSync(`/proc/${helper}/limits`, 'utf8'))[1];
    assert.ok(limit === '1' || (/^Max core file size +0 +0 /m.test(fs.readFileSync('/proc/self/limits', 'utf8')) && fs.statSync(`/proc/${helper}/fd`).uid === 0));
  }));

  // A stopped helper stands for one that has been taken over: neither ends when its socket closes.
  async function diesWithHost(host, helper) {
    process.kill(helper, 'SIGSTOP');
    host.kill('SIGKILL');
    await until(() => !isRunning(helper));
  }

  const dropsRoot = { prepare: `() => process.setuid(${NOBODY})` };

  itAsRoot('is killed by a host that has dropped root', () => withHost(async (host, helper) => {
    process.kill(helper, 'SIGSTOP');
    host.stdin.write('end');
    await once(host.stdout, 'data');
    assert.ok(!isRunning(helper));
  }, dropsRoot));

  itAsRoot('dies with a host that has dropped root', () => withHost(diesWithHost, dropsRoot));

  itAsRoot('dies with a host whose Node has file capabilities', async function () {
    const node = copyOfNode();
    const asNobody = `exec setpriv --reuid=${NOBODY} --regid=${NOBODY} --clear-groups '${node}' "$@"`;
    fs.writeFileSync(`${node}.sh`, `#!/bin/sh\n${asNobody}\n`, { mode: 0o755 });
    // The system may lack the tools or refuse capabilities, and the tree may be closed to other users.
    if (spawnSync('setcap', ['cap_net_bind_service=ep', node]).status !== 0 || spawnSync(`${node}.sh`, ['-r', root, '-e', '0']).status !== 0) this.skip();
    await withHost(diesWithHost, { node: `${node}.sh` });
  });
});
