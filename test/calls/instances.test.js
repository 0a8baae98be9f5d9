'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { runInNewContext } = require('node:vm');
const { MessageChannel } = require('node:worker_threads');
const { Channel } = require('../..');
const { nextMessage, rejection } = require('../support/events');
const { ECHO } = require('../support/guest-source');
const { spawn, spawnModule } = require('../support/spawn');

// Each gives what arrives when `make()` runs at its start, and says what a path there begins with.
const ROADS = {
  "a host's argument": ['args[1]', (make) => spawn('function last(_, value) { return value; }').call('last', [0, make()])],
  "a host's result": ['result', (make) => spawn('', { env: { make } }).evaluate('env.make()')],
  env: ['env.value', async (make) => spawn('', { env: { value: make() } }).evaluate('env.value')],
  "a guest's argument": ['args[1]', (make) => spawn('', { env: { last: (_, value) => value } }).evaluate(`env.last(0, (${make})())`)],
  "a guest's result": ['result', (make) => spawn(`var make = ${make}`).call('make')],
  "a guest's later result": ['result', (make) => spawn(`var make = async () => (${make})()`).call('make')],
  "a guest's result, once it has streams": ['result', (make) => spawn(`void ReadableStream; var make = ${make}`).call('make')],
  'an evaluation': ['result', (make) => spawn().evaluate(`(${make})()`)],
  'an export': ['exports.value', async (make) => (await spawnModule(`export const first = 1, value = (${make})();`).exports).value],
};

for (const [road, [root, arrive]] of Object.entries(ROADS)) {
  const refused = async (make, ...parts) => {
    const { name, message } = await rejection(arrive(make));
    assert.equal(name, 'DataCloneError');
    for (const part of parts) assert.ok(message.includes(part), `${message} lacks ${part}`);
    assert.doesNotMatch(message, /secret/);
  };

  describe(`as ${road}`, () => {
    it('an instance crosses as what its toJSON gives', async () => {
      const seen = await arrive(() => {
        class Price {
          #cents = 150;
          get cents() { return this.#cents; }
          toJSON() { return `${this.#cents / 100}`; }
        }
        class User {
          password = 'secret';
          toJSON() { return { owes: new Price(), since: new Date(0), self: this }; }
        }
        class Copied {
          shown = 1;
          toJSON() { return Object.assign(new Copied(), { shown: 2 }); }
        }
        return new Map([['all', [new User(), new Copied()]]]);
      });
      const [user, copied] = seen.get('all');
      assert.deepEqual([{ ...user, self: user.self === user }, copied], [{ owes: '1.5', since: new Date(0), self: true }, { shown: 2 }]);
    });

    it('one with only data crosses as that, and built-ins stay what they are', async () => {
      const seen = await arrive(() => [new (class Point { x = 1; })(), new (class Day extends Date {})(5), Object(1n), /a/, Uint8Array.of(1)]);
      assert.deepEqual(seen, [{ x: 1 }, new Date(5), Object(1n), /a/, Uint8Array.of(1)]);
    });

    it('one that would lose its meaning is refused', async () => {
      await refused(() => ({ rows: [new (class Row { id = 'secret'; get total() { return 1; } })()] }), `#<Row> at ${root}.rows[0] `, 'getters', 'RpcTarget');
      await refused(() => ({ get late() { return new (class Vault { #key = 'secret'; opens(key) { return key === this.#key; } })(); } }), `#<Vault> at ${root}.late `, road === 'env' ? 'methods' : 'private state');
    });

    it('what has no clone is refused by its path and kind, and not quoted', async () => {
      await refused(() => ({ 'a b': new Map([['secret', () => 'secret']]) }), `A function at ${root}["a b"].values()[0] `, 'RpcTarget');
      await refused(() => [Symbol('secret')], `A symbol at ${root}[0] `);
      await refused(() => ({ later: Promise.resolve() }), `A Promise at ${root}.later `, 'Await');
      await refused(() => ({ keys: [1].keys() }), `An iterator at ${root}.keys `, 'array');
      await refused(() => ({ ref: new WeakRef({}) }), `#<WeakRef> at ${root}.ref `);
      await refused(() => ({ wrapped: new Proxy(new Date(), {}) }), `A Proxy at ${root}.wrapped `);
      await refused(() => ({ stop: new AbortController() }), `#<AbortController> at ${root}.stop `);
    });
  });
}

describe('an instance with methods', () => {
  class Store {
    password = 'secret';
    read() {}
  }

  it('is refused in env, at any depth', () => {
    assert.throws(() => spawn('', { env: new Store() }), { name: 'DataCloneError', message: /^#<Store> at env could.*methods.*RpcTarget/ });
    assert.throws(() => spawn('', { env: { all: new Set([new Store()]) } }), { message: /^#<Store> at env\.all\.values\(\)\[0\] / });
  });

  it('crosses a call as its own data', async () => {
    assert.deepEqual(await spawn('function echo(value) { return value; }').call('echo', [new Store()]), { password: 'secret' });
  });
});

describe('a plain object of another context', () => {
  it('is no instance', async () => {
    assert.equal(await spawn('', { env: runInNewContext('({ math: { one: () => 1 } })') }).evaluate('env.math.one()'), 1);
  });
});

describe('a message', () => {
  it('is a structured clone, whatever its class', async () => {
    const make = () => new (class { id = 1; get total() { return 2; } toJSON() { return 3; } })();
    const thread = spawn(`postMessage((${make})()); ${ECHO}`);
    assert.deepEqual(await nextMessage(thread), { id: 1 });
    thread.postMessage(make());
    assert.deepEqual(await nextMessage(thread), { id: 1 });
  });

  it('is refused by a path of bounded length', () => {
    let value = { ['k'.repeat(1000)]() {} };
    for (let depth = 0; depth < 100; depth++) value = [value];
    assert.throws(() => spawn().postMessage(value), { message: /^A function at message(\[0\]){8}\[\.\.\.\](\[0\]){7}\["k{64}"\] could/ });
  });

  it('names a detached buffer', () => {
    const gone = new ArrayBuffer(1);
    structuredClone(gone, { transfer: [gone] });
    assert.throws(() => spawn().postMessage({ gone }), { message: /^A detached ArrayBuffer.* at message\.gone / });
  });
});

describe("a Channel on one of Node's ports", () => {
  const SOURCE = 'function send(port) { port.postMessage({ replies: new Channel() }); port.postMessage("next"); }';

  it("is a 'messageerror' if a guest posts it, and the port goes on", async () => {
    const { port1, port2 } = new MessageChannel();
    const seen = [];
    port1.on('messageerror', () => seen.push('messageerror')).on('message', (message) => seen.push(message));
    await Promise.all([spawn(SOURCE).call('send', [port2], { transfer: [port2] }), once(port1, 'message')]);
    port1.close();
    assert.deepEqual(seen, ['messageerror', 'next']);
  });

  it('is refused if the host posts it', () => {
    const { port1 } = new MessageChannel();
    assert.throws(() => port1.postMessage({ replies: new Channel() }), { name: 'DataCloneError' });
    port1.close();
  });
});
