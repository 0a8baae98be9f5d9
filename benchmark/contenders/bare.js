'use strict';
// An isolate and a context with two functions, and no scheduler, queue or limit.

const { existsSync } = require('node:fs');
const path = require('node:path');
const { functions } = require('../workload');

const ADDON = path.join(__dirname, '../bare/build/Release/bare.node');

exports.label = 'a bare isolate';
if (!existsSync(ADDON)) exports.unavailable = 'not built';

exports.load = () => {
  const addon = require(ADDON);
  const names = ['increment', 'quote'];
  return {
    async start() {
      const isolate = addon.start(`[${names.map((name) => functions[name])}]`);
      return { call: async (name, argument) => addon.call(isolate, names.indexOf(name), argument) };
    },
  };
};
