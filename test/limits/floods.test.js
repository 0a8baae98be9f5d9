'use strict';
const assert = require('node:assert/strict');
const { V8_REPORT, resultOfChild, runChild } = require('../support/child');

const MB = 2 ** 20;

/** Each is repeated for ever, whatever it throws or rejects with. */
const FLOODS = {
  messages: 'postMessage(text)',
  'empty messages': 'postMessage()',
  'transferred buffers': '{ const bytes = new ArrayBuffer(1e5); postMessage(bytes, [bytes]); }',
  calls: 'env.take(text).catch(ignore)',
  'calls that are never answered': 'env.never().catch(ignore)',
  'console output': 'console.log(text)',
  timers: 'setInterval(ignore, 1)',
  stubs: 'env.keep(() => {}).catch(ignore)',
  ports: '{ const { port1 } = new MessageChannel(); postMessage(port1, [port1]); }',
  'port messages that nobody reads': '(globalThis.pair ??= new MessageChannel()).port1.postMessage(text)',
  broadcasts: '(globalThis.channel ??= new BroadcastChannel("all")).postMessage(text)',
  imports: 'import("./" + Math.random()).catch(ignore)',
};

async function endureFlood({ GreenThread }, step) {
  const { setTimeout: sleep } = require('node:timers/promises');
  const kept = [];
  const progress = new Int32Array(new SharedArrayBuffer(4));
  const source = `
    const text = 'x'.repeat(1000), ignore = () => {};
    (async () => {
      for (;; await (Atomics.add(env.progress, 0, 1) % 1000 || new Promise(setTimeout).catch(ignore))) try { ${step} } catch {}
    })();`;
  const guest = new GreenThread(source, {
    env: { progress, take() {}, never: () => new Promise(() => {}), keep: (stub) => void kept.push(stub) },
    console: { log() {} },
    broadcastScopes: ['all'],
    load: () => new Promise(() => {}),
    resourceLimits: { maxQueuedMb: 1, maxMemoryMb: 128 },
  });
  const sibling = new GreenThread('');
  let mostQueued = 0;
  for (let turns = 0; turns < 20 || Atomics.load(progress, 0) < 5000; turns++) {
    await sleep(1);
    mostQueued = Math.max(mostQueued, guest.usage().queuedBytes);
  }
  const answer = await sibling.evaluate('6 * 7');
  return { mostQueued, answer, exitCodes: await Promise.all([guest.terminate(), sibling.close()]) };
}

/** Repeats a step until it fails, while the host reads nothing. */
async function fillQueue({ GreenThread }, step) {
  const done = new Int32Array(new SharedArrayBuffer(4));
  const source = `
    const text = 'x'.repeat(10000);
    var sent = 0, code;
    (async () => {
      for (; sent < 1000 && !code; sent += !code) {
        try { ${step}?.catch((error) => (code = error.code)); } catch (error) { code = error.code; }
        await 0;
      }
      Atomics.store(env.done, 0, 1);
      Atomics.notify(env.done, 0);
    })();`;
  let arrived = 0;
  const notes = [];
  const take = () => void arrived++;
  const console = { log: take, warn: (note) => notes.push(note) };
  const guest = new GreenThread(source, { env: { done, take }, console, resourceLimits: { maxQueuedMb: 1 } }).on('message', take);
  Atomics.wait(done, 0, 0);
  const outcome = await guest.evaluate('({ sent, code })');
  await guest.close();
  return { ...outcome, arrived, notes };
}

describe('a flood', function () {
  this.timeout(90_000);

  for (const [name, input] of Object.entries(FLOODS)) {
    it(`of ${name} is bounded, and the host and a sibling go on`, async () => {
      const { mostQueued, ...rest } = await resultOfChild(endureFlood, { input, timeoutMs: 80_000 });
      assert.deepEqual(rest, { answer: 42, exitCodes: [1, 0] });
      // One limit each way, and answers may pass theirs.
      assert.ok(mostQueued < 4 * MB, `${mostQueued} bytes were queued`);
    });
  }

  for (const input of ['postMessage(text)', 'env.take(text)']) {
    it(`of ${input} is refused at maxQueuedMb, and all that was accepted arrives`, async () => {
      const { sent, code, arrived } = await resultOfChild(fillQueue, { input });
      assert.equal(code, 'ERR_GREEN_THREAD_QUEUE_FULL');
      assert.ok(sent > 90 && sent <= MB / 10000, `${sent} were sent`);
      assert.equal(arrived, sent);
    });
  }

  it('of console output is dropped at maxQueuedMb, with a count', async () => {
    const { arrived, notes } = await resultOfChild(fillQueue, { input: 'console.log(text)' });
    assert.ok(arrived > 90 && arrived <= MB / 10000, `${arrived} arrived`);
    assert.match(notes.join(), new RegExp(` ${1000 - arrived} console messages dropped`));
  });

  it('of console groups does not indent the host for good', async () => {
    const { stdout } = await runChild(({ GreenThread }) => {
      const source = 'for (let i = 0; i < 1000; i++) console.group(); console.log("guest"); close()';
      new GreenThread(source).on('exit', () => console.log('host'));
    });
    assert.equal(stdout, `${' '.repeat(2 * 16)}guest\nhost\n`);
  });

  it('from the host is refused too, and the guest still ends with its error', async () => {
    const outcome = await resultOfChild(async ({ GreenThread }) => {
      const guest = new GreenThread('for (;;);', { resourceLimits: { maxQueuedMb: 1, maxCpuTimeMs: 1000 } });
      try {
        for (let i = 0; i < 200; i++) guest.postMessage('x'.repeat(10000));
      } catch ({ code }) {
        return [code, (await require('node:events').once(guest, 'error'))[0].code];
      }
      return [];
    });
    assert.deepEqual(outcome, ['ERR_GREEN_THREAD_QUEUE_FULL', 'ERR_GREEN_THREAD_CPU_LIMIT']);
  });
});

describe('a host value that is too large for a guest', function () {
  this.timeout(90_000);
  const VALUES = {
    'a string': '"x".repeat(5e7)',
    'a buffer': 'new Uint8Array(5e7)',
    'many objects': 'Array.from({ length: 5e5 }, () => ({}))',
    'a sparse array': 'Object.assign([], { 4e9: 1 }, { length: 3e7 })',
  };
  for (const [name, input] of Object.entries(VALUES)) {
    it(`is an error and no crash: ${name}`, async () => {
      const send = async ({ GreenThread }, source) => {
        const guest = new GreenThread('function take() {}', { resourceLimits: { maxMemoryMb: 16 } }).on('error', () => {});
        const error = await guest.call('take', [require('node:vm').runInThisContext(source)]).catch((reason) => reason);
        await guest.terminate();
        console.log(error?.cause?.code ?? error?.name);
      };
      const { code, stdout, stderr } = await runChild(send, { input, flags: ['--no-warnings'], timeoutMs: 80_000 });
      assert.deepEqual([code, stderr.replace(V8_REPORT, '')], [0, '']);
      assert.match(stdout.trim(), /^RangeError$|OUT_OF_MEMORY$/);
    });
  }
});
