'use strict';

// Every way by which a host's value gets to a guest.

const { BroadcastChannel, MessageChannel } = require('node:worker_threads');
const { Channel, select, sync } = require('../..');
const { spawn } = require('./spawn');

const SOURCE = `
  const inbox = [];
  let wake;
  const arrive = ({ data }) => (inbox.push(data), wake?.());
  const arrival = async () => (inbox.length || (await new Promise((resolve) => (wake = resolve))), look(inbox.shift()));
  onmessage = env.port.onmessage = (globalThis.topic = new BroadcastChannel(env.topic)).onmessage = arrive;
  Object.assign(globalThis, {
    arrival,
    argument: (value) => look(value),
    result: async () => look(await env.give()),
    syncResult: () => look(env.giveSync()),
    taken: async () => look((await env.channel.take()).value),
    chunk: async (stream) => look((await stream.getReader().read()).value),
    thrown: () => env.fail().catch((error) => look(error.held)),
    reason: (signal) => look(signal.reason.held),
  });`;

let topics = 0;

/**
 * Starts a guest, and gives a function for each road. That sends a value, and resolves to what
 * `look`, which runs in the guest, makes of it there.
 */
function openRoads(look) {
  let held;
  const channel = new Channel(1);
  const { port1, port2 } = new MessageChannel();
  const topic = new BroadcastChannel(`roads ${++topics}`);
  const options = { broadcastScopes: [topic.name], exposeError: (error) => (error?.held ? error : undefined) };
  const env = { channel, topic: topic.name, give: () => held, giveSync: sync(() => held), fail: () => Promise.reject({ held }) };
  const thread = spawn(`const look = ${look}; function start(port) { env.port = port; ${SOURCE} }`, { ...options, env });
  thread.callSync('start', [port2], { transfer: [port2] });
  thread.once('exit', () => (port1.close(), topic.close()));

  const ask = (name) => (value) => ((held = value), thread.call(name));
  const post = (sender) => (value) => (sender.postMessage(value), thread.call('arrival'));
  return {
    argument: (value) => thread.call('argument', [value]),
    result: ask('result'),
    'sync() result': ask('syncResult'),
    env: async (value) => {
      const other = spawn('', { env: { value } });
      return other.evaluate(`(${look})(env.value)`).finally(() => other.terminate());
    },
    message: post(thread),
    port: post(port1),
    broadcast: post(topic),
    channel: (value) => channel.put(value).then(() => thread.call('taken')),
    select: (value) => select([[channel, value]]).then(() => thread.call('taken')),
    chunk: (value) => thread.call('chunk', [ReadableStream.from([value])]),
    thrown: ask('thrown'),
    reason: (value) => thread.call('reason', [AbortSignal.abort(Object.assign(new Error(), { held: value }))]),
  };
}

module.exports = { openRoads };
