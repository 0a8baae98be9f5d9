'use strict';
// An isolate and a context for each guest.

const { moduleSource } = require('../workload');

function isInstalled() {
  try {
    return Boolean(require.resolve('isolated-vm'));
  } catch {
    return false;
  }
}

exports.label = 'isolated-vm';
exports.flags = ['--no-node-snapshot'];
if (parseInt(process.versions.node, 10) < 24) exports.unavailable = 'needs Node 24 or later';
else if (!isInstalled()) exports.unavailable = 'not installed';

exports.load = () => {
  const { ExternalCopy, Isolate } = require('isolated-vm');
  const moved = (buffer) => new ExternalCopy(buffer, { transferOut: true }).copyInto({ release: true, transferIn: true });
  const ready = [];
  async function build() {
    const isolate = new Isolate();
    return { isolate, context: await isolate.createContext() };
  }
  return {
    async warm(count) {
      while (ready.length < count) ready.push(await build());
    },

    async start({ timeLimitMs } = {}) {
      const { isolate, context } = ready.shift() ?? await build();
      const module = await isolate.compileModule(moduleSource);
      module.instantiateSync(context, () => {});
      await module.evaluate();
      const references = {};
      const find = (name) => (references[name] ??= module.namespace.getSync(name, { reference: true }));
      const copying = { timeout: timeLimitMs, arguments: { copy: true }, result: { copy: true } };
      const plain = { timeout: timeLimitMs };
      return {
        isolate,
        call: (name, argument, transfer) => (transfer
          ? find(name).apply(undefined, [moved(argument)], plain)
          : find(name).apply(undefined, [argument], typeof argument === 'object' ? copying : plain)),
        callSync: (name, argument, timeout) => find(name).applySync(undefined, [argument], { timeout }),
      };
    },
  };
};
