'use strict';

const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const path = require('node:path');
const { promisify } = require('node:util');
const { runInNewContext } = require('node:vm');
const { Channel, sync } = require('../..');
const { spawn, spawnModule } = require('../support/spawn');

/** All that a guest can read of a value. */
function dump(value) {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(dump);
  const fields = Object.fromEntries(Object.getOwnPropertyNames(value).map((key) => [key, dump(value[key])]));
  return value instanceof Error ? { class: value.constructor.name, ...fields } : fields;
}

const config = { headers: { authorization: 'Bearer secret' } };

const SOURCE = `${dump}
  const thrown = () => env.fail().catch(dump);
  function thrownAtOnce() {
    // With no frames of the guest's own, any that show are the host's.
    Error.stackTraceLimit = 0;
    try { env.failSync(); } catch (error) { return dump(error); }
  }
  const nested = async () => dump((await env.give()).list[0]);
  const aborted = (signal) => new Promise((resolve) => (signal.aborted ? resolve() : (signal.onabort = resolve))).then(() => dump(signal.reason));
  const read = (stream) => stream.getReader().read().catch(dump);
  const cancelled = Object.assign(new Promise((resolve) => (globalThis.cancel = resolve)));
  Object.assign(globalThis, { thrown, nested, aborted, read, open: () => new ReadableStream({ cancel }), whyCancelled: () => cancelled.then(dump) });
  const message = new Promise((resolve) => (onmessage = ({ data }) => resolve(dump(data))));`;

const ROADS = {
  thrown: (thread) => thread.call('thrown'),
  'thrown by a sync() function': (thread) => thread.call('thrownAtOnce'),
  'in a result': (thread) => thread.call('nested'),
  'an argument': (thread, error) => thread.call('dump', [error]),
  'a message': (thread, error) => (thread.postMessage(error), thread.evaluate('message')),
  "an aborted signal's reason": (thread, error) => thread.call('aborted', [AbortSignal.abort(error)]),
  "a later abort's reason": (thread, error) => {
    const controller = new AbortController();
    const seen = thread.call('aborted', [controller.signal]);
    controller.abort(error);
    return seen;
  },
  "a stream's error": (thread, error) => thread.call('read', [new ReadableStream({ pull: (controller) => controller.error(error) })]),
  'the reason to cancel a stream': async (thread, error) => (await (await thread.call('open')).cancel(error), thread.call('whyCancelled')),
};

function arrive(error, options = {}, road = ROADS.thrown) {
  const fail = () => {
    throw error;
  };
  return road(spawn(SOURCE, { ...options, env: { fail, failSync: sync(() => fail()), give: () => ({ list: [error] }) } }), error);
}

describe("a host's error", () => {
  const failure = () => {
    const inner = Object.assign(new TypeError('socket'), { code: 'E_SOCKET', config });
    return Object.assign(new AggregateError([inner, { field: 'name', config }], 'all', { cause: { retry: true, config } }), {
      name: 'HttpError', status: 502, config, toJSON: () => config,
    });
  };

  for (const [title, road] of Object.entries(ROADS)) {
    it(`keeps its objects at home when it is ${title}`, async () => {
      assert.deepEqual(await arrive(failure(), {}, road), {
        class: 'AggregateError', name: 'HttpError', message: 'all', stack: 'HttpError: all', status: 502, cause: { retry: true },
        errors: [{ class: 'TypeError', message: 'socket', stack: 'TypeError: socket', code: 'E_SOCKET' }, { field: 'name' }],
      });
    });

    it(`is what exposeError gives when it is ${title}`, async () => {
      const exposeError = (error) => Object.assign(new RangeError(error.name), { details: { status: error.status } });
      assert.deepEqual(await arrive(failure(), { exposeError }, road), {
        class: 'RangeError', message: 'HttpError', stack: 'RangeError: HttpError', details: { status: 502 },
      });
    });
  }

  it('keeps them at home in env, on a channel, and when a request is aborted', async () => {
    const error = Object.assign(new Error('no'), { status: 401, config });
    const channel = new Channel(1);
    await channel.put(error);
    const thread = spawnModule(`${dump}
      let tell;
      const reason = new Promise((resolve) => (tell = resolve));
      export default { fetch: ({ signal }) => (signal.aborted ? tell(signal.reason) : new Promise(() => (signal.onabort = () => tell(signal.reason)))) };
      export const all = async () => dump([env.error, (await env.channel.take()).value, (await reason).cause]);`, { env: { error, channel } });
    const controller = new AbortController();
    const response = thread.fetch(new Request('http://guest.test/', { signal: controller.signal }));
    controller.abort(error);
    await assert.rejects(response, { name: 'AbortError' });
    assert.deepEqual(await thread.call('all'), Array(3).fill({ class: 'Error', message: 'no', stack: 'Error: no', status: 401 }));
  });

  it('is one if it only inherits from Error, of any context', async () => {
    const source = `function ClientError() { Object.assign(this, { message: 'no', status: 404, config }); }
      ClientError.prototype = Object.assign(Object.create(Error.prototype), { toJSON() { return { config }; } });
      new ClientError()`;
    for (const error of [runInNewContext(source, { config }), runInNewContext(source, { config, Error, Object })]) {
      for (const road of [ROADS.thrown, ROADS['in a result']]) {
        assert.deepEqual(await arrive(error, {}, road), { class: 'Error', message: 'no', stack: 'Error: no', status: 404 });
      }
    }
  });

  it('may be any object with a message or a class', async () => {
    class Reply {
      status = 404;
      config = config;
    }
    assert.deepEqual(await arrive({ message: 'no', stack: 'at /srv/app.js', config }), { message: 'no' });
    assert.deepEqual(await arrive(new Reply()), { status: 404 });
  });

  it("never gives a function's source", async () => {
    const hidden = () => 'secret';
    for (const thrown of [hidden, [hidden], Object.assign(new Error('no', { cause: hidden }), { name: hidden })]) {
      assert.doesNotMatch(JSON.stringify(await arrive(thrown)), /secret/);
    }
  });

  it('does not name a program that could not be spawned', async () => {
    const error = await promisify(execFile)(path.join(__dirname, 'no-such-program')).catch((thrown) => thrown);
    const { code, message, syscall } = await arrive(error);
    assert.deepEqual([code, message, syscall], ['ENOENT', 'spawn <path> ENOENT', 'spawn <path>']);
  });

  it('keeps its identity, and a cycle, inside a value', async () => {
    const error = new Error('loop');
    error.cause = error;
    assert.equal(await spawn('function check(a, [b]) { return a === b && a.cause === a; }').call('check', [error, [error]]), true);
  });
});

describe('exposeError', () => {
  const error = Object.assign(new Error('secret'), { details: { inner: Object.assign(new Error('inner'), { list: [1] }) }, fn() {} });

  it('lets all that can be cloned through, but for frames', async () => {
    for (const road of [ROADS.thrown, ROADS['in a result']]) {
      const seen = await arrive(error, { exposeError: (same) => ({ same }) }, road);
      assert.deepEqual(seen.same.details, { inner: { class: 'Error', message: 'inner', stack: 'Error: inner', list: [1] } });
    }
  });

  it('leaves the default to apply if it gives nothing', async () => {
    assert.deepEqual(await arrive(error, { exposeError() {} }), { class: 'Error', message: 'secret', stack: 'Error: secret' });
  });

  it('lets nothing through if it throws', async () => {
    assert.match((await arrive(error, { exposeError: (thrown) => assert.fail(thrown) })).stack, /^Error: The host's exposeError\(\) threw[^\n]*$/);
  });

  it('must be a function', () => {
    assert.throws(() => spawn('', { exposeError: true }), { code: 'ERR_INVALID_ARG_TYPE' });
  });
});
