'use strict';
// One pool serves every guest. Piscina does not keep tenants apart, so where
// there are many it does less than the others.

const { availableParallelism } = require('node:os');

exports.label = 'Piscina';

exports.load = () => {
  const { Piscina } = require('piscina');
  const threads = availableParallelism();
  const pool = new Piscina({ filename: __filename, name: 'serve', minThreads: threads, maxThreads: threads });
  const call = (name, argument, transferList) => pool.run([name, argument], { transferList });
  return { start: async () => ({ call }) };
};

const { functions } = require('../workload');

exports.serve = ([name, argument]) => functions[name](argument);
