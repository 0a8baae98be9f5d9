'use strict';
// Guests that the process has no room for. A limit on address space brings that about after a few isolates.
const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const { promisify } = require('node:util');
const { SharedIsolate, SharedProcess } = require('../..');
const { programOf } = require('../support/child');
const { spawn } = require('../support/spawn');
const { childTimeoutMs, hasHelpers } = require('../support/system');

const withHelpers = hasHelpers ? describe : describe.skip;

/** Gives what `main(library, local)` resolves to, in a process that the guests `local` have filled. */
async function resultWhenFull(main, { flags = [] } = {}) {
  const fillFirst = `async (library) => {
    const local = [];
    try {
      for (;;) {
        local.push(new library.GreenThread('', { isolation: 'isolate' }));
        await local.at(-1).evaluate('0');
      }
    } catch (error) {
      if (error.code !== 'ERR_GREEN_THREAD_CAPACITY') throw error;
    }
    console.log(JSON.stringify(await (${main})(library, local)));
    await library.terminateAll();
  }`;
  const command = ['-c', 'ulimit -v 12000000 && exec "$@"', 'sh', process.execPath, '--no-warnings', ...flags, '-e', programOf(fillFirst)];
  const { stdout } = await promisify(execFile)('sh', command, { timeout: childTimeoutMs, killSignal: 'SIGKILL' });
  return JSON.parse(stdout);
}

withHelpers('a guest that the process has no room for', () => {
  it('has an isolation that says where it runs, as any guest does', () => {
    const tiers = [undefined, 'isolate', new SharedIsolate(), 'process', new SharedProcess()];
    const names = tiers.map((isolation) => spawn('', { isolation }).isolation);
    assert.deepEqual(names.slice(1), ['isolate', 'shared-isolate', 'process', 'shared-process']);
    if (!process.env.GREEN_THREADS_TEST_ISOLATION) assert.equal(names[0], 'isolate');
  });

  it("starts in a helper, past one helper's room too, and is reported and counted", async () => {
    const outcome = await resultWhenFull(async ({ GreenThread, stats }, local) => {
      const [warnings, messages] = [[], []];
      process.on('warning', ({ name, code, cause }) => warnings.push([name, code, cause]));
      require('node:diagnostics_channel').subscribe('green-threads:spill', (message) => messages.push(message));
      const guests = Array.from({ length: 20 }, (_, i) => new GreenThread(`var number = ${i}`, { filename: 'late.js' }));
      const answers = await Promise.all(guests.map((guest) => guest.evaluate('number')));
      const now = stats();
      const counted = Object.values(now.guests).reduce((sum, count) => sum + count);
      await Promise.all(guests.map((guest) => guest.close()));
      return {
        answers: answers.every((answer, i) => answer === i),
        places: [...new Set(guests.map((guest) => guest.isolation))],
        counts: [now.spilledGuests, now.isolates - local.length, counted - local.length, stats().spilledGuests],
        warnings,
        published: messages.filter(({ thread, filename, cause }, i) => thread === guests[i] && filename === 'late.js' && cause === 'address-space').length,
      };
    });
    assert.deepEqual(outcome, {
      answers: true,
      places: ['shared-process'],
      counts: [20, 20, 20, 0],
      warnings: [['GreenThreadWarning', 'GREEN_THREADS_SPILL', 'address-space']],
      published: 20,
    });
  });

  it('starts in the process again once there is room', async () => {
    const places = await resultWhenFull(async ({ GreenThread, stats }, local) => {
      const first = new GreenThread('');
      await Promise.all(local.map((guest) => guest.terminate()));
      while (stats().isolates > 1) await new Promise((resolve) => setTimeout(resolve, 5));
      return [first.isolation, new GreenThread('').isolation];
    });
    assert.deepEqual(places, ['shared-process', 'isolate']);
  });

  it('outlives a neighbour that meets a fatal error or cannot be stopped', async () => {
    const outcome = await resultWhenFull(async ({ GreenThread, setUnresponsiveTimeouts }) => {
      setUnresponsiveTimeouts({ gracePeriodMs: 50 });
      let abandoned = 0;
      require('node:diagnostics_channel').subscribe('green-threads:abandon', () => abandoned++);
      const [neighbours, codes] = [[], []];
      for (const [source, maxCpuTimeMs] of [
        ['Array.prototype.toSorted.call({ length: 2 ** 30 })', 5000],
        ['Array.prototype.includes.call({ length: 2 ** 50 }, 1)', 50],
      ]) {
        neighbours.push(new GreenThread(''));
        const guest = new GreenThread(source, { resourceLimits: { maxMemoryMb: 24, maxCpuTimeMs } });
        codes.push((await require('node:events').once(guest, 'error'))[0].code);
      }
      return [codes, abandoned, await Promise.all(neighbours.map((guest) => guest.evaluate('6 * 7')))];
    });
    const codes = ['OUT_OF_MEMORY', 'CPU_LIMIT'].map((name) => `ERR_GREEN_THREAD_${name}`);
    assert.deepEqual(outcome, [codes, 2, [42, 42]]);
  });

  it('leaves deadlocks to be found, its own too, and is waited for while it works', async () => {
    const outcome = await resultWhenFull(async ({ Channel, GreenThread }, [local]) => {
      const channel = new Channel();
      const source = 'var take = (channel) => channel.take(); var putSoon = (channel) => void setTimeout(() => channel.put(7), 50);';
      const spilled = new GreenThread(source);
      await local.evaluate(source);
      await spilled.call('putSoon', [channel]);
      const { value } = local.callSync('take', [channel]);
      return [value, ...[local, spilled].map((guest) => {
        try {
          return guest.callSync('take', [channel]);
        } catch ({ code }) {
          return code;
        }
      })];
    });
    assert.deepEqual(outcome, [7, 'ERR_GREEN_THREAD_WOULD_DEADLOCK', 'ERR_GREEN_THREAD_WOULD_DEADLOCK']);
  });

  it('is refused, with the reason, where helpers are not allowed', async () => {
    const permission = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission';
    const codes = await resultWhenFull(({ GreenThread }) => {
      try {
        return new GreenThread('').isolation;
      } catch ({ code, cause }) {
        return [code, cause.code];
      }
    }, { flags: [permission, '--allow-fs-read=*', '--allow-addons'] });
    assert.deepEqual(codes, ['ERR_GREEN_THREAD_CAPACITY', 'ERR_ACCESS_DENIED']);
  });
});
