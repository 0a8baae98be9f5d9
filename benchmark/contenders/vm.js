'use strict';
// A context on the host's own thread and heap: the floor for start-up, with no
// memory limit and no parallelism.

const vm = require('node:vm');
const { expressionSource } = require('../workload');

exports.label = 'node:vm';

exports.load = () => ({
  async start() {
    const functions = vm.runInNewContext(expressionSource);
    return { call: async (name, argument) => functions[name](argument) };
  },
});
