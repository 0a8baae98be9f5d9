'use strict';
// Every contender's `load()` gives `start(options)`, which resolves to a guest
// that is ready to run the workload: `call(name, argument, transfer)`, and where
// the contender has it `callSync`. With `timeLimitMs`, a call that
// runs for that long rejects. Some have `warm(count)`, which does ahead of time
// what that many starts can.

const { once } = require('node:events');
const { moduleSource } = require('../workload');

const RALLY = `
  onmessage = ({ data: { port, hits } }) => {
    port.onmessage = ({ data }) => (data === hits ? postMessage(data) : port.postMessage(data + 1));
    if (hits) port.postMessage(1);
  };`;

exports.label = 'green-threads';

exports.load = () => {
  const library = require('../..');
  const { GreenThread } = library;
  return {
    library,

    warm: library.setWarmPoolSize,

    async start({ timeLimitMs, resourceLimits, callLimits, callOptions, byName, isolation, withEnv } = {}) {
      const thread = new GreenThread(moduleSource, {
        type: 'module',
        isolation,
        callLimits,
        // A stub makes the guest load the runtime that it could otherwise do without.
        env: withEnv ? { log() {} } : undefined,
        resourceLimits: timeLimitMs ? { maxTaskCpuTimeMs: timeLimitMs } : resourceLimits,
      });
      const stubs = await thread.exports;
      return {
        call: (name, argument, transfer) => (transfer || byName
          ? thread.call(name, [argument], transfer ? { transfer } : callOptions)
          : stubs[name](argument)),
        callSync: (name, argument, timeoutMs) => thread.callSync(name, [argument], { timeoutMs }),
      };
    },

    /** An emitter that answers each number posted to it with the next. */
    startEcho: () => new GreenThread('onmessage = ({ data }) => postMessage(data + 1);'),

    /** Two guests on one port pair. Gives a function that has them exchange `hits` messages. */
    async startRally() {
      const server = new GreenThread(`${RALLY}
        const { port1, port2 } = new MessageChannel();
        postMessage(port2, [port2]);
        const play = onmessage;
        onmessage = ({ data: hits }) => play({ data: { port: port1, hits } });`);
      const [port] = await once(server, 'message');
      new GreenThread(RALLY).postMessage({ port }, [port]);
      return async (hits) => {
        server.postMessage(hits);
        return (await once(server, 'message'))[0];
      };
    },
  };
};
