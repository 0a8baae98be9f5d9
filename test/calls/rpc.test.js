'use strict';

const assert = require('node:assert/strict');
const { getEventListeners } = require('node:events');
const { RpcTarget } = require('../..');
const { connectionOf } = require('../../lib/green-thread');
const { coded, rejection, until } = require('../support/events');
const { evaluate, spawn, spawnModule } = require('../support/spawn');
const { collectGarbage, hostTableSizes, tableSizes } = require('../support/tables');

class Base extends RpcTarget {
  inherited() {
    return 'inherited';
  }
}

class Counter extends Base {
  #count = 0;
  field = 'private';
  get computed() {
    return this.#count;
  }
  add(step) {
    return (this.#count += step);
  }
}

const GUEST = `${Base} ${Counter}
  const counter = new Counter();
  let kept;
  export const echo = (value) => value;
  export const apply = (fn, ...args) => fn(...args);
  export const same = (a, b) => a === b;
  export const keep = (value) => { const was = kept; kept = value; return was === value; };
  export const useKept = () => kept();
  export const keptIsAborted = () => kept.aborted;
  export const disposeKept = () => kept[Symbol.dispose]();
  export const adder = (a) => (b) => a + b;
  export const getCounter = () => counter;
  export const nested = () => ({ list: [new Map([['counter', counter]])] });
  export const isCounter = (value) => value === counter;
  export const uncloneable = () => [counter, Symbol()];
  export const never = () => new Promise(() => {});
  export const reasonOf = ({ deep: [signal] }) => signal.aborted ? ['already', signal.reason] :
    new Promise((resolve) => signal.addEventListener('abort', () => resolve(['later', signal.reason])));`;

async function start() {
  const thread = spawnModule(GUEST, { resourceLimits: { maxMemoryMb: 128 } });
  const guest = await thread.exports;
  const baseline = await tableSizes(thread);
  const tablesAreBack = async () => {
    assert.deepEqual(await tableSizes(thread), baseline);
  };
  const released = async () => {
    await until(async () => {
      await collectGarbage(thread);
      return tablesAreBack().then(() => true, () => false);
    });
    // Naming the exports here keeps them, and so the baseline, alive.
    assert.equal(await guest.echo(1), 1);
  };
  return { thread, guest, tablesAreBack, released };
}

describe('env', () => {
  it('has stubs for functions at any depth, and clones of the rest', async () => {
    const env = { name: 'app', at: new Date(1), db: { tables: [{ read: (key) => `row ${key}` }] } };
    const source = '(async () => [env.name, env.at, await env.db.tables[0].read(4)])()';
    assert.deepEqual(await evaluate(source, { env }), ['app', new Date(1), 'row 4']);
  });

  it('gives promises, also for a synchronous function', async () => {
    assert.equal(await evaluate('env.one() instanceof Promise', { env: { one: () => 1 } }), true);
  });

  it("calls a function with its container as `this`", async () => {
    const store = {
      count: 0,
      bump() {
        return ++this.count;
      },
    };
    assert.equal(await evaluate('const { bump } = env.store; bump()', { env: { store } }), 1);
    assert.equal(store.count, 1);
  });

  it('gives one function the right `this` in each of two containers', async () => {
    function who() {
      return this.name;
    }
    const env = { a: { name: 'a', who }, b: { name: 'b', who } };
    assert.deepEqual(await evaluate('Promise.all([env.a.who(), env.b.who()])', { env }), ['a', 'b']);
  });

  it("keeps cycles, and leaves the host's object as it was", async () => {
    const one = () => 1;
    const env = { one };
    env.self = env;
    assert.equal(await evaluate('env.self === env && env.self.one()', { env }), 1);
    assert.equal(env.one, one);
  });

  it('has stubs for functions behind getters, which are read once', async () => {
    let reads = 0;
    const env = {
      get one() {
        reads++;
        return () => 1;
      },
    };
    assert.deepEqual([await evaluate('env.one()', { env }), reads], [1, 1]);
  });

  it('holds RpcTargets, or is one', async () => {
    assert.equal(await evaluate('env.deep[0].add(2)', { env: { deep: [new Counter()] } }), 2);
    assert.equal(await evaluate('env.add(3)', { env: new Counter() }), 3);
  });
});

describe('RPC', () => {
  let guest, thread, tablesAreBack, released;
  beforeEach(async () => {
    ({ guest, thread, tablesAreBack, released } = await start());
  });
  afterEach('the tables return to where they began', async function () {
    if (thread.exitCode === undefined) await released().catch((error) => this.test.error(error));
  });

  it('passes functions that are direct arguments or results', async () => {
    assert.equal(await guest.apply((a, b) => a * b, 6, 7), 42);
    assert.equal(await (await guest.adder(1))(2), 3);
  });

  it('lets calls nest in both directions', async () => {
    const down = async (n) => (n === 0 ? 0 : 1 + (await guest.apply(down, n - 1)));
    assert.equal(await down(20), 20);
  });

  it('matches many answers to their calls', async () => {
    const values = Array.from({ length: 2000 }, (_, index) => index);
    assert.deepEqual(await Promise.all(values.map((value) => guest.echo(value))), values);
    await tablesAreBack();
  });

  it('does not pass a function inside a value', async () => {
    await assert.rejects(guest.echo({ fn() {} }), { name: 'DataCloneError' });
  });

  it('passes an RpcTarget at any depth', async () => {
    const counter = (await guest.nested()).list[0].get('counter');
    assert.deepEqual([await counter.add(2), await counter.add(3)], [2, 5]);
    const mine = new Counter();
    assert.equal((await guest.echo({ set: new Set([mine]) })).set.has(mine), true);
  });

  it("gives a target's stub its methods and nothing else", async () => {
    const counter = await guest.getCounter();
    assert.deepEqual(Object.keys(counter).sort(), ['add', 'inherited']);
    assert.equal(await counter.inherited(), 'inherited');
    assert.deepEqual([counter.field, counter.computed], [undefined, undefined]);
    assert.equal(Object.hasOwn(counter, 'constructor'), false);

    const source = '[Object.keys(env).sort(), env.field, env.computed, Object.hasOwn(env, "constructor")]';
    assert.deepEqual(await evaluate(source, { env: new Counter() }), [['add', 'inherited'], undefined, undefined, false]);
  });

  it('gives the same stub for the same object', async () => {
    assert.equal(await guest.getCounter(), await guest.getCounter());
    const fn = () => {};
    assert.equal(await guest.same(fn, fn), true);
    assert.deepEqual([await guest.keep(fn), await guest.keep(fn)], [false, true]);
    await guest.keep(null);
  });

  it('gives the original for a stub that is sent home', async () => {
    const fn = () => {};
    assert.equal(await guest.echo(fn), fn);
    assert.equal(await guest.isCounter(await guest.getCounter()), true);
  });

  it("passes one guest's stub to another", async () => {
    const other = await spawnModule('export const bump = (counter) => counter.add(4)').exports;
    assert.equal(await other.bump(await guest.getCounter()), 4);
    await thread.terminate();
  });

  it('releases a stub that the host disposes of', async () => {
    const counter = await guest.getCounter();
    await assert.rejects(tablesAreBack(), { code: 'ERR_ASSERTION' });
    counter[Symbol.dispose]();
    counter[Symbol.dispose]();
    await tablesAreBack();
    const disposed = { name: 'TypeError', ...coded('RPC_DISPOSED') };
    await assert.rejects(counter.add(1), disposed);
    await assert.rejects(guest.echo(counter), disposed);
    assert.equal(await (await guest.getCounter()).add(1), 1);
  });

  it('releases a stub that the guest disposes of', async () => {
    await guest.keep(() => 'alive');
    assert.equal(await guest.useKept(), 'alive');
    await guest.disposeKept();
    await tablesAreBack();
    await assert.rejects(guest.useKept(), { name: 'TypeError', ...coded('RPC_DISPOSED') });
  });

  it('keeps an object whose release crosses a second sending', async () => {
    const first = await guest.getCounter();
    const second = guest.getCounter();
    first[Symbol.dispose]();
    assert.equal(await (await second).add(1), 1);
  });

  it('releases stubs that are garbage, on both sides', async () => {
    for (let round = 0; round < 50; round++) {
      await guest.adder(round);
      await guest.apply(() => round);
    }
    await released();
  });

  it("keeps a target alive while one of its stub's methods is", async () => {
    const { add } = await guest.getCounter();
    for (let round = 0; round < 3; round++) await collectGarbage(thread);
    assert.equal(await add(1), 1);
  });

  it('rejects an uncloneable argument or result, and leaks nothing', async () => {
    const uncloneable = { name: 'DataCloneError' };
    await assert.rejects(guest.apply(() => {}, new Counter(), Symbol()), uncloneable);
    await assert.rejects(guest.uncloneable(), uncloneable);
    await tablesAreBack();
    await assert.rejects(guest.apply(() => new WeakMap()), uncloneable);
  });

  it('gives nothing away with a call that does not fit the queue', async () => {
    // It reads nothing, so the first of two halves stays in its queue.
    const busy = spawn('for (;;);', { resourceLimits: { maxQueuedMb: 1 } });
    const half = 'x'.repeat(2 ** 19);
    busy.postMessage(half);
    const stream = new Blob(['kept']).stream();
    const { signal } = new AbortController();
    const before = hostTableSizes(busy);
    await assert.rejects(busy.call('any', [() => {}, stream, signal, half]), coded('QUEUE_FULL'));
    assert.deepEqual(hostTableSizes(busy), before);
    assert.equal(await new Response(stream).text(), 'kept');
  });

  it('limits the stubs that are held at once, and not those that were ever sent', async () => {
    class Wide extends RpcTarget {}
    for (let i = 0; i < 1023; i++) Wide.prototype[`method${i}`] = () => i;
    const targets = Array.from({ length: 513 }, () => new Wide());
    const other = spawn('function count(stub) { return Object.keys(stub).length; }');
    await assert.rejects(other.call('count', [targets]), { ...coded('QUEUE_FULL'), message: /Too many stubs/ });
    assert.equal(await other.call('count', [targets[0]]), 1023);
  });

  it("leaves `then` off a target's stub, which would pass for a promise", async () => {
    const [stub] = await spawn('function make() { return [new (class extends RpcTarget { then() {} ping() {} })()]; }').call('make');
    assert.deepEqual(Object.keys(stub), ['ping']);
  });

  it('lets a stream have one read under way, which fails if it is cancelled', async () => {
    const lender = spawn('function lend() { return new ReadableStream(); }');
    const stream = await lender.call('lend');
    const pull = () => connectionOf(lender).call(1, 0, []);
    const first = rejection(pull());
    await assert.rejects(pull(), { code: 'ERR_INVALID_STATE', message: /already being read/ });
    // A stream that was cut short must not look complete to its reader.
    await stream.cancel();
    assert.match((await first).message, /cancelled before its end/);
  });

  it('rejects a method that has gone since the stub was made', async () => {
    class Fleeting extends RpcTarget {
      method() {}
    }
    const other = spawn('', { env: new Fleeting() });
    delete Fleeting.prototype.method;
    await assert.rejects(other.evaluate('env.method()'), { name: 'TypeError', ...coded('RPC_NO_SUCH_METHOD') });
  });

  it("refuses an id that is forged, stale or another guest's", async () => {
    const connection = connectionOf(thread);
    const counter = await guest.getCounter();
    const counterId = (await tableSizes(thread)).guest.exports;
    assert.equal(await connection.call(counterId, 1, [2]), 2);
    await assert.rejects(connection.call(counterId, 99, []), coded('RPC_NO_SUCH_METHOD'));
    await assert.rejects(connection.call(counterId, 0, []), coded('RPC_NO_SUCH_METHOD'));

    const unknown = { name: 'TypeError', ...coded('RPC_UNKNOWN_EXPORT') };
    await assert.rejects(connectionOf(spawn()).call(counterId, 1, [2]), unknown);
    counter[Symbol.dispose]();
    await guest.getCounter();
    for (const id of [counterId, 2 ** 40]) await assert.rejects(connection.call(id, 1, [2]), unknown);
  });

  it('does not pass stubs in messages', () => {
    assert.throws(() => thread.postMessage(guest.echo), { name: 'DataCloneError' });
  });

  it('rejects pending and later calls when the guest exits', async () => {
    const pending = rejection(guest.never());
    await thread.terminate();
    assert.equal((await pending).code, 'ERR_GREEN_THREAD_EXITED');
    await assert.rejects(guest.echo(1), coded('EXITED'));
  });

  it('ignores a host function that settles after the exit', async () => {
    let fail;
    const call = rejection(guest.apply(() => new Promise((_, reject) => (fail = reject))));
    await until(() => fail);
    await thread.terminate();
    fail(new Error('too late'));
    assert.equal((await call).code, 'ERR_GREEN_THREAD_EXITED');
  });

  describe('an AbortSignal', () => {
    it('is followed at any depth, with a clone of the reason', async () => {
      const controller = new AbortController();
      const reason = guest.reasonOf({ deep: [controller.signal] });
      await guest.echo(0);
      controller.abort({ why: [1] });
      assert.deepEqual(await reason, ['later', { why: [1] }]);
      assert.equal(getEventListeners(controller.signal, 'abort').length, 0);
    });

    it('arrives aborted if it already is', async () => {
      const [when, reason] = await guest.reasonOf({ deep: [AbortSignal.abort()] });
      assert.deepEqual([when, reason.name], ['already', 'AbortError']);
    });

    it('goes from a guest to the host', async () => {
      const watch = (signal) => {
        assert.ok(signal instanceof AbortSignal);
        return new Promise((resolve) => (signal.onabort = () => resolve(signal.reason)));
      };
      const source = `const controller = new AbortController();
        setTimeout(() => controller.abort('stop'), 5); env.watch(controller.signal)`;
      assert.equal(await evaluate(source, { env: { watch } }), 'stop');
    });

    it('is not aborted when its original is collected', async () => {
      await guest.keep(new AbortController().signal);
      await released();
      assert.equal(await guest.keptIsAborted(), false);
    });

    it('keeps no listener after the exit', async () => {
      const { signal } = new AbortController();
      await guest.keep(signal);
      await thread.terminate();
      assert.equal(getEventListeners(signal, 'abort').length, 0);
    });
  });
});
