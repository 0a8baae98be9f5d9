'use strict';

/** @type {import('../runner').Scenario[]} */
module.exports = ['calls', 'payloads', 'buffers', 'load', 'start-up', 'templates', 'memory', 'channels', 'containment', 'scaling', 'tiers', 'crypto-and-zlib']
  .flatMap((group) => require(`./${group}`));
