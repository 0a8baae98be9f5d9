'use strict';

const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { Channel, sync } = require('../..');
const { resultOfChild } = require('../support/child');
const { until } = require('../support/events');
const { spawn, spawnModule } = require('../support/spawn');

describe("the async context of a guest's code", () => {
  const user = new AsyncLocalStorage();
  after(() => user.disable());

  function setUp(source, make = spawn, options = {}) {
    const seen = {};
    const note = (what) => void (seen[what] = user.getStore() ?? 'nobody');
    const held = {};
    const env = { note, noteSync: sync(note), hold: () => new Promise((resolve) => (held.release = resolve)), jobs: new Channel() };
    const thread = user.run('maker', () => make(source, { env, console: { log: note }, ...options }));
    const when = async (count) => (await until(() => Object.keys(seen).length >= count), seen);
    return { thread, env, held, note, when };
  }

  it("is the call's for as long as that has work, however many calls follow", async () => {
    const { thread, env, held, when } = setUp(`
      var isDue;
      function order() {
        env.hold().then(() => env.note('answer')).then(() => console.log('after that'));
        env.jobs.take().then(() => env.noteSync('channel'));
        const timer = setInterval(() => isDue && (clearInterval(timer), env.note('timer')), 5);
      }
      function later() { Promise.resolve().then().then().then(() => setTimeout(function again() { isDue ? env.note('late start') : setTimeout(again, 5); })); }
      function ping() {}`);
    await user.run('bob', () => thread.call('order'));
    user.run('bob', () => thread.callSync('later'));
    await user.run('carol', () => Promise.all(Array.from({ length: 1000 }, () => thread.call('ping'))));
    user.run('carol', () => [thread.evaluate('isDue = true'), held.release(), env.jobs.put(1)]);
    assert.deepEqual(await when(5), { answer: 'bob', 'after that': 'bob', channel: 'bob', timer: 'bob', 'late start': 'bob' });
  });

  it("is the maker's only for a script's top level", async () => {
    const { thread, env, when } = setUp(`
      env.note('top').then(() => env.note('its answer'));
      setTimeout(() => env.note('timer'));
      env.jobs.take().then(() => env.note('job'));
      onmessage = () => env.note('message');
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => console.log('port');
      port2.postMessage(0);`);
    await when(4);
    await thread.evaluate('env.note("call")');
    user.run('bob', () => [thread.postMessage(0), env.jobs.put(1)]);
    assert.deepEqual(await when(7), { top: 'maker', 'its answer': 'maker', timer: 'nobody', port: 'nobody', call: 'nobody', job: 'nobody', message: 'nobody' });
  });

  it("is the maker's for a module's imports and top-level await", async () => {
    const load = () => (rig.note('load'), { source: '' });
    const rig = setUp('import "./part.js"; await new Promise((resolve) => setTimeout(resolve, 5)); env.note("top");', spawnModule, { load });
    assert.deepEqual(await rig.when(2), { load: 'maker', top: 'maker' });
  });

  it('is not that of a caller who is blocked on the guest', async () => {
    const { thread, when } = setUp('onmessage = () => env.note("message");');
    thread.postMessage(0);
    user.run('bob', () => thread.evaluateSync('0'));
    assert.deepEqual(await when(1), { message: 'nobody' });
  });

  it('is none in the listeners of events, whoever first used the library or entered a store in one', async () => {
    const seen = await resultOfChild(async ({ GreenThread }) => {
      const storage = new (require('node:async_hooks').AsyncLocalStorage)();
      const stores = [];
      const note = () => {
        stores.push(storage.getStore() ?? 'nobody');
        storage.enterWith('intruder');
      };
      const source = 'onmessage = () => { postMessage(0); postMessage(0); env.note(); env.note(); throw 0; };';
      const thread = storage.run('maker', () => new GreenThread(source, { env: { note } }));
      thread.on('message', note).on('error', note).on('exit', note).postMessage(0);
      await new Promise((resolve) => thread.on('exit', resolve));
      return stores;
    });
    assert.deepEqual(seen, Array(6).fill('nobody'));
  });
});
