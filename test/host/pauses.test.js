'use strict';
// A process that is stopped for a while, as by a debugger or a frozen container.
const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { readFileSync, readdirSync } = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { programOf } = require('../support/child');
const { childTimeoutMs, hasHelpers } = require('../support/system');

/** Longer than each limit here, and than the time that a helper has to stop a guest. */
const PAUSE_MS = 2500;

/** Runs `main(library, pause)`, and gives its result. `pause()` stops the host and its helpers, and returns afterwards. */
async function resultAcrossPause(main) {
  const program = `async (library) => {
    const pause = () => { require('node:fs').writeSync(3, 'pause'); require('node:fs').readSync(3, Buffer.alloc(1)); };
    process.stdout.write(JSON.stringify(await (${main})(library, pause)), () => process.exit());
  }`;
  const host = spawn(process.execPath, ['-e', programOf(program)], { stdio: ['ignore', 'pipe', 'inherit', 'pipe'], timeout: childTimeoutMs, killSignal: 'SIGKILL' });
  const output = host.stdout.toArray();
  await once(host.stdio[3], 'data');
  host.kill('SIGSTOP');
  const threads = `/proc/${host.pid}/task`;
  const helpers = readdirSync(threads).flatMap((id) => readFileSync(`${threads}/${id}/children`, 'utf8').match(/\d+/g) ?? []).map(Number);
  for (const pid of helpers) process.kill(pid, 'SIGSTOP');
  await sleep(PAUSE_MS);
  for (const pid of [...helpers, host.pid]) process.kill(pid, 'SIGCONT');
  host.stdio[3].write('.');
  return JSON.parse((await output).join(''));
}

const SCENARIOS = {
  'the grace period': [0, async ({ GreenThread, setUnresponsiveTimeouts }, pause) => {
    setUnresponsiveTimeouts({ gracePeriodMs: 2400 });
    let abandoned = 0;
    require('node:diagnostics_channel').subscribe('green-threads:abandon', () => abandoned++);
    // The search takes no interrupts, and finds a zero once the host grows the buffer.
    const buffer = new SharedArrayBuffer(0, { maxByteLength: 2 ** 30 });
    const source = 'Array.prototype.includes.call({ __proto__: new Uint8Array(env.buffer), length: 2 ** 50 }, 0)';
    const guest = new GreenThread(source, { env: { buffer }, isolation: 'isolate' });
    const use = async (ms) => {
      for (const until = guest.usage().cpuTimeMs + ms; !abandoned && guest.usage().cpuTimeMs < until;) await require('node:timers/promises').setTimeout(2);
    };
    await use(50);
    const ended = guest.terminate();
    await use(30);
    pause();
    await use(10);
    buffer.grow(buffer.maxByteLength);
    await ended;
    return abandoned;
  }],
  "a call's timeoutMs, which still passes": [['done', 'ERR_GREEN_THREAD_TIMEOUT'], async ({ GreenThread }, pause) => {
    const guest = new GreenThread('var answer = () => env.answer(), hang = () => env.hang()', { env: { answer: () => (pause(), 'done'), hang: () => new Promise(() => {}) } });
    await guest.evaluate('1');
    return Promise.all(['answer', 'hang'].map((name) => guest.call(name, [], { timeoutMs: 2000 }).catch((error) => error.code)));
  }],
  'the timeoutMs of close()': [0, async ({ GreenThread }, pause) => {
    const { setTimeout: wait } = require('node:timers/promises');
    const guest = new GreenThread('var work = () => env.step()', { env: { step: () => (pause(), wait(20)) } });
    await guest.evaluate('1');
    guest.call('work').catch(() => {});
    return guest.close({ timeoutMs: 2000 });
  }],
  ...(hasHelpers && { 'the time that a helper has to stop a guest': [42, async ({ GreenThread, SharedProcess }, pause) => {
    const isolation = new SharedProcess();
    const [guest, neighbour] = [0, 1].map(() => new GreenThread('', { isolation }).on('error', () => {}));
    await Promise.all([guest.evaluate('1'), neighbour.evaluate('1')]);
    // Stopped ahead of its host, so that the order to stop is still open in the pause.
    const fs = require('node:fs');
    const helper = fs.readdirSync('/proc/self/task').map((id) => fs.readFileSync(`/proc/self/task/${id}/children`, 'utf8')).join('');
    process.kill(Number(helper), 'SIGSTOP');
    const ended = guest.terminate();
    pause();
    await ended;
    return neighbour.evaluate('6 * 7').catch((error) => error.code);
  }] }),
};

(process.platform === 'linux' ? describe : describe.skip)('a pause of the whole process', () => {
  // They mostly wait, so they run together.
  let outcomes;
  before(async () => {
    outcomes = await Promise.allSettled(Object.values(SCENARIOS).map(([, main]) => resultAcrossPause(main)));
  });

  Object.entries(SCENARIOS).forEach(([name, [value]], index) => {
    it(`does not count against ${name}`, () => assert.deepEqual(outcomes[index], { status: 'fulfilled', value }));
  });
});
