'use strict';

const assert = require('node:assert/strict');
const { getEventListeners } = require('node:events');
const { Channel, select } = require('../..');
const { coded, nextMessage } = require('../support/events');
const { skipOn, evaluate, spawn, spawnModule } = require('../support/spawn');

const got = (value) => ({ done: false, value });
const DONE = { done: true, value: undefined };

// The same programs run on the host and in a guest.
const programs = {
  'is first in, first out, and clones': [
    async () => {
      const channel = new Channel(2);
      const value = { n: 1 };
      await channel.put(value);
      value.n = 2;
      await channel.put(value);
      return [await channel.take(), await channel.take()];
    },
    [got({ n: 1 }), got({ n: 2 })],
  ],
  'holds a put back while it is full': [
    async () => {
      const seen = [];
      for (const channel of [new Channel(), new Channel(2)]) {
        let accepted = 0;
        const puts = [1, 2, 3].map((value) => channel.put(value).then(() => accepted++));
        await new Promise((resolve) => setTimeout(resolve, 20));
        seen.push(accepted);
        for (const put of puts) await Promise.all([channel.take(), put]);
      }
      return seen;
    },
    [0, 2],
  ],
  'serves waiters first come, first served': [
    async () => {
      const channel = new Channel();
      const takes = [channel.take(), channel.take()];
      for (const value of 'abcd') channel.put(value);
      return (await Promise.all([...takes, channel.take(), channel.take()])).map(({ value }) => value);
    },
    ['a', 'b', 'c', 'd'],
  ],
  'is drained after close()': [
    async () => {
      const channel = new Channel(1);
      await channel.put(undefined);
      channel.close();
      channel.close();
      return [await channel.take(), await channel.take()];
    },
    [got(undefined), DONE],
  ],
  'wakes its waiters at close(), and refuses puts': [
    async () => {
      const [empty, full] = [new Channel(), new Channel()];
      const codeOf = (error) => error.code;
      const waiting = [empty.take(), full.put(1).catch(codeOf)];
      empty.close();
      full.close();
      return Promise.all([...waiting, full.put(2).catch(codeOf), full.take()]);
    },
    [DONE, 'ERR_GREEN_THREAD_CHANNEL_CLOSED', 'ERR_GREEN_THREAD_CHANNEL_CLOSED', DONE],
  ],
  'iterates until closed, and stays open after a break': [
    async () => {
      const channel = new Channel(3);
      for (const value of [1, 2, 3]) await channel.put(value);
      const seen = [];
      for await (const value of channel) if (seen.push(value)) break;
      await channel.put(4);
      channel.close();
      for await (const value of channel) seen.push(value);
      return seen;
    },
    [1, 2, 3, 4],
  ],
  'rejects a value that cannot be cloned': [
    async () => new Channel(1).put(() => {}).catch((error) => error.name),
    'DataCloneError',
  ],
  'selects exactly one of the ready operations': [
    async () => {
      const channels = [new Channel(1), new Channel(1)];
      for (const channel of channels) await channel.put('value');
      const { channel: chosen, done, value } = await select(channels);
      for (const channel of channels) channel.close();
      const other = channels.find((channel) => channel !== chosen);
      return [done, value, await chosen.take(), await other.take()];
    },
    [false, 'value', DONE, got('value')],
  ],
  'selects a put, and withdraws the other operations': [
    async () => {
      const [input, output, unused] = [new Channel(1), new Channel(), new Channel()];
      const selected = select([input, [output, 'out'], [unused, 'never']]);
      const taken = await output.take();
      const { channel } = await selected;
      await input.put('kept');
      unused.put('fresh');
      return [channel === output, taken, await input.take(), await unused.take()];
    },
    [true, got('out'), got('kept'), got('fresh')],
  ],
  'does not match a select with itself': [
    async () => {
      const channel = new Channel();
      const selected = select([channel, [channel, 'own']]);
      await channel.put('other');
      return (await selected).value;
    },
    'other',
  ],
  'selects a closed channel as done': [
    async () => {
      const [open, closing] = [new Channel(), new Channel()];
      const selected = select([open, closing]);
      closing.close();
      const { channel, done } = await selected;
      return [channel === closing, done];
    },
    [true, true],
  ],
  'lets a signal withdraw a select, which then takes nothing': [
    async () => {
      const channel = new Channel(1);
      const controller = new AbortController();
      const attempt = () => select([channel], { signal: controller.signal }).catch((error) => error.name);
      const waiting = attempt();
      controller.abort();
      await channel.put('kept');
      return [await waiting, await attempt(), await channel.take()];
    },
    ['AbortError', 'AbortError', got('kept')],
  ],
  'checks its arguments at once': [
    async () =>
      [
        () => new Channel('1'),
        () => new Channel(-1),
        () => new Channel(1.5),
        () => select('channels'),
        () => select([{}]),
        () => select([new Channel()], { signal: {} }),
        () => select([]),
      ].map((attempt) => {
        try {
          return attempt();
        } catch (error) {
          return error.code.slice('ERR_'.length);
        }
      }),
    [
      'INVALID_ARG_TYPE',
      'OUT_OF_RANGE',
      'OUT_OF_RANGE',
      'INVALID_ARG_TYPE',
      'INVALID_ARG_TYPE',
      'INVALID_ARG_TYPE',
      'INVALID_ARG_VALUE',
    ],
  ],
};

for (const [side, run] of [
  ['on the host', (program) => program()],
  ['in a guest', (program) => evaluate(`(${program})()`)],
]) {
  describe(`a Channel ${side}`, () => {
    for (const [title, [program, expected]] of Object.entries(programs)) {
      it(title, async () => {
        assert.deepEqual(await run(program), expected);
      });
    }
  });
}

describe('a Channel across the boundary', () => {
  it('is passed in env, messages, calls and other channels', async () => {
    const [results, carrier] = [new Channel(), new Channel(1)];
    const thread = spawnModule(
      `env.results.put('env');
      onmessage = ({ data }) => data.results.put('message');
      export const viaCall = (results) => results.put('call');
      env.carrier.take().then(({ value }) => value.put('channel'));`,
      { env: { results, carrier } },
    );
    const { viaCall } = await thread.exports;
    assert.deepEqual(await results.take(), got('env'));
    thread.postMessage({ results });
    assert.deepEqual(await results.take(), got('message'));
    assert.deepEqual((await Promise.all([results.take(), viaCall(results)]))[0], got('call'));
    await carrier.put(results);
    assert.deepEqual(await results.take(), got('channel'));
  });

  it('outlives the guest that made it, with its values', async () => {
    const thread = spawn('const channel = new Channel(1); channel.put("left").then(() => postMessage(channel))');
    const channel = await nextMessage(thread);
    await thread.terminate();
    assert.ok(channel instanceof Channel);
    assert.deepEqual(await channel.take(), got('left'));
  });

  it("joins guests while the host's event loop is blocked", async function () {
    skipOn(this, 'process');
    const env = { channel: new Channel(), sum: new Int32Array(new SharedArrayBuffer(4)) };
    spawn('(async () => { for (let n = 1; n <= 100; n++) await env.channel.put(n); env.channel.close(); })()', { env });
    spawn(
      `(async () => {
        let sum = 0;
        for await (const n of env.channel) sum += n;
        Atomics.store(env.sum, 0, sum); Atomics.notify(env.sum, 0);
      })()`,
      { env },
    );
    Atomics.wait(env.sum, 0, 0, 5000);
    assert.equal(env.sum[0], 5050);
  });

  it('parks invocations, never the guest', async () => {
    const channel = new Channel();
    const { next } = await spawnModule('export const next = async () => (await env.take()).value', { env: channel }).exports;
    const values = Array.from({ length: 1000 }, (_, index) => index);
    const parked = values.map(() => next());
    for (const value of values) await channel.put(value);
    assert.deepEqual(await Promise.all(parked), values);
  });

  it('gives no value to a guest that died while it waited', async () => {
    const channel = new Channel(1);
    const thread = spawn('env.take()', { env: channel });
    await thread.evaluate('0');
    await thread.terminate();
    await channel.put('kept');
    assert.deepEqual(await channel.take(), got('kept'));
  });

  it('takes back a value that a dying guest never saw', async () => {
    const channel = new Channel();
    const thread = spawn('env.take(); postMessage("waiting"); for (;;);', { env: channel });
    await nextMessage(thread);
    const put = channel.put('kept');
    await thread.terminate();
    assert.deepEqual(await channel.take(), got('kept'));
    await put;
  });

  it('withdraws the put of a guest that died while it waited', async () => {
    const channel = new Channel();
    const thread = spawn('env.put("withdrawn")', { env: channel });
    await thread.evaluate('0');
    await thread.terminate();
    channel.put('fresh');
    assert.deepEqual(await channel.take(), got('fresh'));
  });

  it('counts queued values against their sender', async () => {
    const channel = new Channel(1000);
    const thread = spawn('const put = () => env.put(new Uint8Array(2 ** 20))', {
      env: channel,
      resourceLimits: { maxQueuedMb: 4 },
    });
    await assert.rejects(thread.evaluate('(async () => { for (let i = 0; i < 5; i++) await put(); })()'), coded('QUEUE_FULL'));
    await channel.take();
    await thread.evaluate('put()');
  });
});

describe('a wait on a Channel', () => {
  it('leaves no listener on its signal', async () => {
    const { signal } = new AbortController();
    const channel = new Channel();
    const taken = channel.take({ signal });
    assert.equal(getEventListeners(signal, 'abort').length, 1);
    await Promise.all([channel.put(1), taken]);
    assert.equal(getEventListeners(signal, 'abort').length, 0);
  });
});
