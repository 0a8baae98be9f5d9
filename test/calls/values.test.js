'use strict';

// Holds each cell of the table in docs/values.md to what it says.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { Channel, RpcTarget } = require('../..');
const { root } = require('../support/child');
const { nextMessage, rejection } = require('../support/events');
const { KINDS } = require('../support/kinds');
const { spawn, spawnModule } = require('../support/spawn');

function readTable() {
  const lines = fs.readFileSync(path.join(root, 'docs/values.md'), 'utf8').split('\n');
  const start = lines.findIndex((line) => line.startsWith('| kind |'));
  const [head, , ...rows] = lines.slice(start, lines.indexOf('', start)).map((line) => line.split('|').slice(1, -1).map((cell) => cell.trim()));
  return rows.map(([kind, , ...cells]) => ({ kind, cells: Object.fromEntries(cells.map((cell, i) => [head[i + 2], cell])) }));
}

/** What each word of the table means without deep stubs, and with them. */
const WORDS = {
  yes: ['seen', 'seen'],
  transfer: ['refused', 'refused'],
  deep: ['refused', 'seen'],
  'own data': ['ownData', 'ownData'],
  'deep, or own data': ['ownData', 'seen'],
  no: ['refused', 'refused'],
};

/** One side's code for a sample. A value travels inside another, unless its row is of whole ones. */
const sideOf = ({ make, look, isWhole }) => `
  const make = ${make}, look = ${look};
  const give = () => ${isWhole ? 'make()' : '({ list: [make()] })'};
  const inside = (given) => ${isWhole ? 'given' : 'given.list[0]'};
  const take = (given, outcome) => (outcome === 'seen' ? look(inside(given)) : outcome === 'ownData' ? inside(given) : 'it crossed');
  const post = (send, transfers) => { const given = give(); send(given, transfers ? [inside(given)] : []); };`;

const GUEST = `
  export { give, take };
  export const sample = give();
  export const pass = (outcome) => env.take(give(), outcome);
  export const ask = async (outcome) => take(await env.give(), outcome);
  export const send = (transfers) => post(postMessage, transfers);
  let message;
  onmessage = ({ data }) => (message = data);
  export const takeMessage = (outcome) => take(message, outcome);`;

/** By column and direction. Each gives what the receiver makes of the sample. */
const ROADS = {
  calls: {
    'to a guest': ({ thread, host }, outcome) => thread.call('take', [host.give(), outcome]),
    'to the host': ({ thread }, outcome) => thread.call('pass', [outcome]),
  },
  results: {
    'to a guest': ({ thread }, outcome) => thread.call('ask', [outcome]),
    'to the host': async ({ thread, host }, outcome) => host.take(await thread.call('give'), outcome),
  },
  messages: {
    async 'to a guest'({ thread, host }, outcome, transfers) {
      host.post(thread.postMessage.bind(thread), transfers);
      return thread.call('takeMessage', [outcome]);
    },
    async 'to the host'({ thread, host }, outcome, transfers) {
      const [message] = await Promise.all([nextMessage(thread), thread.call('send', [transfers])]);
      return host.take(message, outcome);
    },
  },
  '`env`': {
    'to a guest': async ({ side, options, host }, outcome) => spawn(side, { ...options, env: { sample: host.give() } }).evaluate(`take(env.sample, '${outcome}')`),
  },
  '`exports`': {
    'to the host': async ({ thread, host }, outcome) => host.take((await thread.exports).sample, outcome),
  },
};

async function checkCell(setting, sample, road, outcome, transfers, where) {
  const arrival = road(setting, outcome, transfers);
  if (outcome !== 'refused') return assert.deepEqual(await arrival, sample[outcome], where);
  const { name, message } = await rejection(arrival);
  assert.equal(name, 'DataCloneError', `${where}: ${message}`);
  assert.match(message, sample.isWhole ? / at message could not be cloned\. \w/ : / at \S+\.list\[0\]\S* could not be cloned\. \w/, `${where}: ${message}`);
  return assert.doesNotMatch(message, /secret/);
}

describe('the table of values', () => {
  const table = readTable();

  it('has a sample for each row, and a road for each column', () => {
    assert.deepEqual(table.map(({ kind }) => kind), Object.keys(KINDS));
    assert.deepEqual(Object.keys(table[0].cells), Object.keys(ROADS));
  });

  for (const { kind, cells } of table) {
    for (const [mode, stubs] of ['direct', 'deep'].entries()) {
      it(`holds for ${kind}, with ${stubs} stubs`, async () => {
        const sample = KINDS[kind];
        const side = sideOf(sample);
        const host = new Function('Channel', 'RpcTarget', `${side} return { give, take, post };`)(Channel, RpcTarget);
        const options = { stubs, nodeCompat: sample.nodeCompat };
        const thread = spawnModule(side + GUEST, { ...options, env: { give: host.give, take: host.take } });
        for (const [column, word] of Object.entries(cells)) {
          for (const [direction, road] of Object.entries(ROADS[column])) {
            const check = (outcome, transfers) => checkCell({ thread, host, side, options }, sample, road, outcome, transfers, `${column}, ${direction}`);
            await check(WORDS[word][mode], false);
            if (word === 'transfer') await check('seen', true);
          }
        }
      });
    }
  }
});
